package api

import (
	"fmt"
	"testing"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testdb"
)

// A purge erases the rows whose versions caches go by.
func TestCachesStayTrueWhenAPurgedIDComesBack(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testdb.MySQL(t)
	writer, polling, lagging := open(t, url, deaf), open(t, url, taograph.Options{}), open(t, url, deaf)
	prepare(ctx, t, writer)
	var version uint64
	for round := range 4 {
		fan, props := fmt.Sprint("fan", round), tao.Props(fmt.Sprintf(`{"round":%d}`, round))
		added := must(writer.Batch(ctx, tao.Batch{Atomic: true, Calls: []tao.Call{
			tao.ObjectAdd{ID: "me", Type: "user", Props: props}, follow(fan, "me"), tao.AssocAdd{From: "visitor", Type: "viewed", To: "me"},
		}}))(t).Token
		before, after := version, tao.Consistency{After: []tao.Token{added}}
		for _, s := range []store{writer, polling, lagging} {
			me := must(s.ObjectGet(ctx, tao.ObjectGet{ID: "me", Consistency: after}))(t)
			version = me.Version
			equal(t, me.Props, props)
			equal(t, version > before, true)
			equal(t, peers(must(s.AssocRange(ctx, tao.AssocRange{From: "me", Type: "followed_by"}))(t).Assocs), fan)
			equal(t, count(ctx, t, s, "visitor", "viewed"), 1)
		}

		purged := must(writer.ObjectPurge(ctx, tao.ObjectPurge{ID: "me"}))(t)
		equal(t, purged.Job, "")
		for _, s := range []store{writer, polling} { // lagging meets the purge and the return together
			equal(t, count(ctx, t, s, "me", "followed_by", purged.Token)+count(ctx, t, s, "visitor", "viewed"), 0)
			_, err := s.ObjectGet(ctx, tao.ObjectGet{ID: "me"})
			wantError(t, err, tao.ErrNotFound)
		}
	}
}
