package api

import (
	"testing"
	"time"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testdb"
)

func TestAStrongReadHeedsATTLThatAnotherProcessHasJustChanged(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testdb.MySQL(t)
	writer, reader := open(t, url, taograph.Options{}), open(t, url, taograph.Options{PollInterval: time.Minute})
	prepare(ctx, t, writer)
	old := tao.AssocAdd{From: "a", Type: "blocks", To: "b", Time: time.Now().Add(-2 * time.Hour)}
	for _, step := range []struct {
		ttl  time.Duration
		want int64
	}{{0, 1}, {time.Hour, 0}, {0, 1}} {
		must(writer.SchemaApply(ctx, graph.Schema{Edges: map[string]graph.EdgeType{"blocks": {TTL: new(graph.Duration(step.ttl))}}}))(t)
		for _, j := range must(writer.JobList(ctx))(t) {
			must(writer.JobWait(ctx, j.ID))(t)
		}
		must(writer.AssocAdd(ctx, old))(t)
		equal(t, must(reader.AssocCount(ctx, tao.AssocCount{From: "a", Type: "blocks", Consistency: tao.Consistency{Strong: true}}))(t), step.want)
	}
}
