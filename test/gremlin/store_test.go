package gremlin

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testdb"
)

var rewrite = flag.Bool("rewrite", false, "write the actual results to the files in testdata")

func TestMain(m *testing.M) { testdb.Main(m) }

// store gives each graph a tenant. All that only read a graph share one.
type store struct {
	t       testing.TB
	db      *taograph.DB
	shared  map[string]gremlin.Store
	tenants int
}

func openStore(t testing.TB, url string) *store {
	db, err := taograph.Open(context.Background(), url, taograph.Options{Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return &store{t: t, db: db, shared: map[string]gremlin.Store{}}
}

// load returns a new tenant with a graph.
func (s *store) load(name string) (gremlin.Store, error) {
	data, err := readGraph(s.t, name)
	if err != nil {
		return gremlin.Store{}, err
	}
	s.tenants++
	spec := tenant.Spec{Name: fmt.Sprint("t", s.tenants), Shards: 1}
	ctx := tenant.With(context.Background(), spec.Name)
	if _, err := s.db.TenantCreate(ctx, spec); err != nil {
		return gremlin.Store{}, err
	}
	g, err := s.db.Graph(ctx)
	if err != nil {
		return gremlin.Store{}, err
	}
	if err := data.write(ctx, g); err != nil {
		return gremlin.Store{}, err
	}
	reader, err := s.db.Reader(ctx)
	return gremlin.Store{Graph: g, Reader: reader, MayWrite: true, MayDeclare: true}, err
}

// view is a graph that becomes a copy of its own at its first write.
type view struct {
	store *store
	name  string
	own   *gremlin.Store
}

func (v *view) tenant(writes bool) (gremlin.Store, error) {
	if v.own != nil {
		return *v.own, nil
	}
	if shared, ok := v.store.shared[v.name]; ok && !writes {
		return shared, nil
	}
	loaded, err := v.store.load(v.name)
	if err != nil {
		return loaded, fault.Internal.Errorf("load the graph %s: %w", v.name, err)
	}
	if writes {
		v.own = &loaded
	} else {
		v.store.shared[v.name] = loaded
	}
	return loaded, nil
}

// check runs the integrity check on a graph that was written to.
func (v *view) check() error {
	if v.own == nil {
		return nil
	}
	report, err := v.own.Graph.Check(context.Background())
	if err == nil && len(report.Problems) > 0 {
		return fmt.Errorf("the graph is damaged: %q", report.Problems)
	}
	return err
}

const maxResults = 1 << 20

// run returns a request's results, each as often as its bulk says. A panic is an internal error.
func (v *view) run(r gremlin.Request) (results gtype.List, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fault.Internal.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	on, err := v.tenant(r.Writes())
	if err != nil {
		return nil, err
	}
	_, err = gremlin.Run(context.Background(), on, r, func(batch []gtype.Traverser) error {
		for _, t := range batch {
			if t.Bulk > int64(maxResults-len(results)) {
				return fault.TooLarge.Errorf("there are more than %d results", maxResults)
			}
			results = append(results, slices.Repeat(gtype.List{t.Value}, int(t.Bulk))...)
		}
		return nil
	})
	return results, err
}

func (v *view) query(text string, bindings map[string]gtype.Value, version gtype.Version) (gtype.List, error) {
	script, err := gremlin.Parse(text, bindings, version)
	if err != nil {
		return nil, err
	}
	return v.run(gremlin.Request{Script: script, Version: version})
}

// write adds the vertices and edges of d to an empty graph.
func (d graphData) write(ctx context.Context, g *graph.Graph) error {
	if len(d.vertices) == 0 {
		return nil
	}
	schema, ops := d.ops()
	if _, err := g.ApplySchema(ctx, schema); err != nil {
		return err
	}
	for some := range slices.Chunk(ops, 1000) {
		if err := g.Write(ctx, some...).Err; err != nil {
			return err
		}
	}
	return nil
}
