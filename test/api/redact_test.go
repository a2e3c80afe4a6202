package api

import (
	"strings"
	"testing"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testdb"
)

func TestPurgeAcrossDatabasesHidesPropertiesAndRepeatsNoVersion(t *testing.T) {
	t.Parallel()
	url := testdb.MySQL(t)
	writer := open(t, url, taograph.Options{})
	ctx, watcher := spreadInOne(t, writer), remote(t, open(t, url, taograph.Options{}))
	me, other := apart("blocks", 1, 2)
	link := func(props tao.Props) (token tao.Token, versions [2]uint64) {
		for i, ends := range [][2]string{{me, other}, {other, me}} {
			token = token.Merge(must(writer.AssocAdd(ctx, tao.AssocAdd{From: ends[0], Type: "blocks", To: ends[1], Props: props}))(t).Token)
			versions[i] = must(writer.AssocGet(ctx, tao.AssocGet{From: ends[1], Type: "blocked_by", To: ends[:1]}))(t)[0].Version
		}
		return token, versions
	}
	start, _ := link("")
	_, had := link(`{"secret":1}`)
	equal(t, must(writer.ObjectPurge(ctx, tao.ObjectPurge{ID: me}))(t).Job, "")
	end, has := link(`{"public":1}`)
	equal(t, has[0] > had[0] && has[1] > had[1], true)

	var props tao.Props
	for commit, err := range watcher.Watch(ctx, start) {
		for _, c := range must(commit, err)(t).Changes {
			if c.Edge != nil {
				props += c.Edge.Props
			}
		}
		if commit.Token.Merge(end) == commit.Token {
			break
		}
	}
	equal(t, string(props), strings.Repeat(`{"public":1}`, 2))
}
