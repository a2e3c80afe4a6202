package gremlin

import (
	"context"
	"errors"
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
	shared  map[string]string
	tenants int
	// reuses has a tenant emptied and kept as the spare, since on MySQL a new one takes seconds. It keeps its schema.
	reuses bool
	spare  string
}

func openStore(t testing.TB, url string) *store {
	db, err := taograph.Open(context.Background(), url, taograph.Options{Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return &store{t: t, db: db, shared: map[string]string{}}
}

// load returns the name of a tenant that has only a graph.
func (s *store) load(name string) (string, error) {
	data, err := readGraph(s.t, name)
	if err != nil {
		return "", err
	}
	spec := tenant.Spec{Name: s.spare, Shards: 1}
	s.spare = ""
	if spec.Name == "" {
		s.tenants++
		spec.Name = fmt.Sprint("t", s.tenants)
		if _, err := s.db.TenantCreate(context.Background(), spec); err != nil {
			return "", err
		}
	}
	on, err := s.open(spec.Name)
	if err != nil {
		return "", err
	}
	return spec.Name, data.write(context.Background(), on.Graph)
}

// open is called for each request, since a Reader keeps the schema that it was made with.
func (s *store) open(name string) (gremlin.Store, error) {
	ctx := tenant.With(context.Background(), name)
	g, err := s.db.Graph(ctx)
	if err != nil {
		return gremlin.Store{}, err
	}
	reader, err := s.db.Reader(ctx)
	return gremlin.Store{Graph: g, Reader: reader, MayWrite: true, MayDeclare: true}, err
}

// view is a graph that becomes a copy of its own at its first write.
type view struct {
	store *store
	name  string
	own   string // the tenant, once it has one
}

func (v *view) tenant(writes bool) (gremlin.Store, error) {
	if v.own != "" {
		return v.store.open(v.own)
	}
	if shared, ok := v.store.shared[v.name]; ok && !writes {
		return v.store.open(shared)
	}
	loaded, err := v.store.load(v.name)
	if err != nil {
		return gremlin.Store{}, fault.Internal.Errorf("load the graph %s: %w", v.name, err)
	}
	if writes {
		v.own = loaded
	} else {
		v.store.shared[v.name] = loaded
	}
	return v.store.open(loaded)
}

// drop runs the integrity check on a graph that was written to, and deletes it.
func (v *view) drop() error {
	if v.own == "" {
		return nil
	}
	ctx := tenant.With(context.Background(), v.own)
	report, err := v.store.db.Check(ctx)
	if err == nil && len(report.Problems) > 0 {
		return fmt.Errorf("the graph is damaged: %q", report.Problems)
	}
	if v.store.reuses {
		return errors.Join(err, v.store.empty(ctx, v.own))
	}
	return errors.Join(err, v.store.db.TenantDelete(ctx, v.own))
}

func (s *store) empty(ctx context.Context, name string) error {
	g, err := s.db.Graph(ctx)
	if err != nil {
		return err
	}
	var edges, vertices []graph.Op
	for element, err := range g.Elements(ctx) {
		if err != nil {
			return err
		}
		if e := element.Edge; e != nil {
			edges = append(edges, graph.DeleteEdge{From: e.From, Type: e.Type, To: e.To, Key: e.Key})
		} else {
			vertices = append(vertices, graph.DeleteVertex{ID: element.Vertex.ID})
		}
	}
	s.spare = name
	if len(edges)+len(vertices) == 0 {
		return nil
	}
	return g.Write(ctx, append(edges, vertices...)...).Err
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
