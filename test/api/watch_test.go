package api

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testdb"
)

// changeText is a change without its times and properties.
func changeText(c graph.Change) string {
	words := []string{c.Kind}
	if c.Edge != nil {
		words = append(words, c.Edge.From, c.Edge.Type, c.Edge.To)
	}
	if c.Vertex != nil {
		words = append(words, c.Vertex.ID)
	}
	return strings.Join(strings.Fields(strings.Join(append(words, c.Type, c.NewName, c.Cause), " ")), " ")
}

// changesUntil returns what a watch gives before a change that names the id "end".
func changesUntil(ctx context.Context, t *testing.T, s store, which graph.WatchSelection) string {
	t.Helper()
	var lines []string
	for commit, err := range s.WatchSelected(ctx, which) {
		for _, c := range must(commit, err)(t).Changes {
			if strings.Contains(changeText(c)+" ", " end ") {
				return strings.Join(lines, "; ")
			}
			lines = append(lines, changeText(c))
		}
	}
	return "the watch ended"
}

func TestWatchPicksTypesAndGivesCauses(t *testing.T) {
	everywhere(t, func(t *testing.T, s store) {
		ctx := t.Context()
		start := must(s.AssocAdd(ctx, follow("too", "early")))(t).Token
		must(s.Batch(ctx, tao.Batch{Atomic: true, Calls: []tao.Call{
			tao.ObjectAdd{ID: "ann", Type: "user"}, follow("ann", "bob"), tao.ObjectAdd{ID: "memo", Type: "note"},
			tao.AssocAdd{From: "cy", Type: "blocks", To: "dan"},
		}}))(t)
		for _, call := range []tao.Call{
			tao.ObjectHide{ID: "ann"}, tao.ObjectUnhide{ID: "ann"}, tao.ObjectHide{ID: "memo"}, tao.ObjectDelete{ID: "ann"},
			tao.ObjectPurge{ID: "dan"}, tao.ObjectAdd{ID: "end", Type: "user"}, follow("a", "end"), tao.AssocAdd{From: "a", Type: "blocks", To: "end"},
		} {
			must(s.Do(ctx, call))(t)
		}
		const follows = "assoc_put ann follows bob; assoc_delete ann follows bob hide; assoc_put ann follows bob unhide; " +
			"assoc_delete ann follows bob delete"
		for types, want := range map[string]string{
			"follows":             follows,
			"followed_by follows": follows,
			"user":                "object_put ann; object_hide ann; object_unhide ann; object_delete ann; object_purge dan",
			"note blocked_by":     "object_put memo; assoc_put cy blocks dan; object_hide memo; assoc_delete cy blocks dan purge; object_purge dan",
		} {
			equal(t, changesUntil(ctx, t, s, graph.WatchSelection{After: start, Types: strings.Fields(types)}), want)
		}
		for _, err := range s.WatchSelected(ctx, graph.WatchSelection{Types: []string{"user", "folows"}}) {
			wantError(t, err, tao.ErrInvalid, `"folows"`, "followed_by, follows", "user")
		}
	})
}

func TestWatchStartsAtATime(t *testing.T) {
	onBothBackEnds(t, func(t *testing.T, db *taograph.DB) {
		ctx, s := t.Context(), remote(t, db)
		var tokens []tao.Token
		for _, to := range []string{"a", "b", "c", "end"} {
			tokens = append(tokens, must(db.AssocAdd(ctx, follow("x", to)))(t).Token)
		}
		var times []time.Time
		for commit, err := range s.WatchSelected(ctx, graph.WatchSelection{Since: time.Unix(1, 0)}) {
			if len(must(commit, err)(t).Changes) > 0 {
				times = append(times, commit.Time)
			}
			if len(times) == len(tokens) {
				break
			}
		}
		since := func(at time.Time, after tao.Token) string {
			return strings.ReplaceAll(changesUntil(ctx, t, s, graph.WatchSelection{Since: at, After: after}), "assoc_put x follows ", "")
		}
		equal(t, since(times[1], tao.Token{}), "b; c")
		equal(t, since(times[1].Add(time.Microsecond), tao.Token{}), "c")
		equal(t, since(times[0], tokens[1]), "c")
		equal(t, since(times[2], tokens[0]), "c")

		equal(t, must(db.Graph(ctx))(t).TrimLog(ctx, times[2]), nil)
		equal(t, since(times[2], tao.Token{}), "c")
		equal(t, since(times[0], tokens[1]), "c")
		for _, err := range s.WatchSelected(ctx, graph.WatchSelection{Since: times[1]}) {
			wantError(t, err, tao.ErrTokenLost, "--log-retention")
		}
	})
}

func TestWatchLeavesOutReservedTypesUnlessAsked(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), open(t, folder(t), taograph.Options{})
	prepare(ctx, t, db)
	start := must(db.AssocAdd(ctx, follow("a", "b")))(t).Token
	must(db.SchemaApply(ctx, graph.Schema{Vertices: map[string]graph.VertexType{"import.mysql": {}}}))(t)
	must(db.ObjectAdd(ctx, tao.ObjectAdd{ID: "import.mysql/follows", Type: "import.mysql"}))(t)
	entity := catalog.Entity{GUID: "orders", TypeName: "DataSet", Attributes: `{"qualifiedName": "orders", "name": "orders"}`}
	must(db.Catalog().Upsert(ctx, catalog.Upsert{Entities: []catalog.Entity{entity}}))(t)
	must(db.AssocAdd(ctx, follow("a", "orders")))(t)
	last := must(db.ObjectAdd(ctx, tao.ObjectAdd{ID: "end", Type: "user"}))(t).Token

	equal(t, changesUntil(ctx, t, db, graph.WatchSelection{After: start}), "assoc_put a follows orders")
	asked := graph.WatchSelection{After: start, Types: []string{"import.mysql", "catalog.entity", "user"}}
	equal(t, changesUntil(ctx, t, db, asked), "object_put import.mysql/follows; object_put orders")

	for commit, err := range db.WatchSelected(ctx, graph.WatchSelection{After: start, Types: []string{"note"}}) {
		equal(t, len(must(commit, err)(t).Changes), 0)
		if commit.Token.Merge(last) == commit.Token { // a mark has moved past all that was left out
			break
		}
	}
}

func TestAWatchFromABackupsTokenGivesWhatTheBackupLacks(t *testing.T) {
	t.Parallel()
	db := open(t, testdb.MySQL(t), taograph.Options{})
	ctx, s := spreadInOne(t, db), remote(t, db)
	const writers, each = 4, 60
	var writing sync.WaitGroup
	halfway := make(chan struct{}, writers)
	for w := range writers {
		writing.Go(func() {
			for i := range each {
				if i == each/3 {
					halfway <- struct{}{}
				}
				if _, err := db.AssocAdd(ctx, follow(fmt.Sprint(w, "/", i), fmt.Sprint("to", i))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	<-halfway
	var file bytes.Buffer
	info := must(s.Backup(ctx, &file))(t)
	writing.Wait()

	restored := tenant.With(t.Context(), "restored")
	must(db.TenantCreate(restored, tenant.Spec{Name: "restored"}))(t)
	equal(t, must(s.Restore(restored, &file, graph.RestoreOptions{}))(t).Token, tao.Token{})
	seen := map[string]int{}
	for e, err := range db.ExportEdges(restored, "follows") {
		seen[must(e, err)(t).From]++
	}
	// One more edge in each database shows where its log ends.
	ends := map[string]bool{}
	for n := range 3 {
		from, _ := apart("follows", n, 0)
		must(db.AssocAdd(ctx, follow(from, "end")))(t)
		ends[from] = true
	}
	for commit, err := range s.Watch(ctx, info.Token) {
		for _, c := range must(commit, err)(t).Changes {
			seen[c.Edge.From]++
			delete(ends, c.Edge.From)
		}
		if len(ends) == 0 {
			break
		}
	}
	equal(t, len(seen), writers*each+3)
	maps.DeleteFunc(seen, func(_ string, times int) bool { return times == 1 })
	equal(t, fmt.Sprint(seen), "map[]")
}
