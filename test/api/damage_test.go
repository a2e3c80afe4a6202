package api

import (
	"fmt"
	"testing"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testdb"
)

func TestADamagedRowFailsOnlyTheCallsThatNeedIt(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testdb.MySQL(t)
	writer := open(t, url, taograph.Options{})
	prepare(ctx, t, writer)
	var adds, gets []tao.Call
	for i := range 9 {
		id := fmt.Sprint("u", i)
		adds = append(adds, tao.ObjectAdd{ID: id, Type: "user"}, follow(id, "star"))
		gets = append(gets, tao.ObjectGet{ID: id}, tao.AssocCount{From: id, Type: "follows"})
	}
	must(writer.Batch(ctx, tao.Batch{Calls: adds, Atomic: true}))(t)

	raw := testdb.SQL(t, url)
	store := func(id, header string) {
		key := layout.Row(id, layout.VertexRow).Key
		must(raw.ExecContext(ctx, "UPDATE default_edgestore SET g_value = ? WHERE g_key = ?", []byte(header), []byte(key)))(t)
	}
	var sound string
	key := []byte(layout.Row("u0", layout.VertexRow).Key)
	equal(t, raw.QueryRowContext(ctx, "SELECT g_value FROM default_edgestore WHERE g_key = ?", key).Scan(&sound), nil)
	damage := map[string]string{"u2": "\x09no header", "u7": "\x01\x01\x09no vertex"}
	for id, header := range damage {
		store(id, header)
		defer store(id, sound)
	}

	for _, o := range []taograph.Options{{}, {CacheBytes: tao.NoCache}} {
		reader := open(t, url, o)
		for _, strong := range []bool{false, true} {
			results := must(reader.Batch(ctx, tao.Batch{Calls: gets, Consistency: tao.Consistency{Strong: strong}}))(t).Results
			for i, r := range results {
				switch call, isObject := gets[i].(tao.ObjectGet); {
				case damage[call.ID] != "":
					wantError(t, r.Err, kcv.ErrCorrupt, call.ID)
				case isObject:
					equal(t, must(r.Object.ID, r.Err)(t), call.ID)
				default:
					equal(t, must(r.Count, r.Err)(t), 1)
				}
			}
		}
	}
}
