package console_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/cmd/taograph/demo"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/tao"
)

// site is a server on an embedded store of its own.
type site struct {
	t   *testing.T
	db  *taograph.DB
	url string
}

func emptySite(t *testing.T) *site {
	t.Helper()
	browser(t)
	db, err := taograph.Open(t.Context(), t.TempDir(), taograph.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	s, err := server.Listen(db, server.Options{HTTP: "127.0.0.1:0", GRPC: "127.0.0.1:0", Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- s.Serve(ctx) }()
	t.Cleanup(func() {
		cancel()
		require.NoError(t, <-served)
	})
	return &site{t, db, "http://" + s.HTTPAddr() + "/"}
}

func demoSite(t *testing.T) *site {
	t.Helper()
	s := emptySite(t)
	require.NoError(t, demo.Load(t.Context(), s.db))
	return s
}

func (s *site) declare(schema graph.Schema) {
	s.t.Helper()
	_, err := s.db.SchemaApply(s.t.Context(), schema)
	require.NoError(s.t, err)
}

func (s *site) write(calls ...tao.Call) {
	s.t.Helper()
	_, err := s.db.Batch(s.t.Context(), tao.Batch{Calls: calls, Atomic: true})
	require.NoError(s.t, err)
}

func (s *site) upsert(entities ...catalog.Entity) {
	s.t.Helper()
	_, err := s.db.Catalog().Upsert(s.t.Context(), catalog.Upsert{Entities: entities})
	require.NoError(s.t, err)
}

// entity makes one whose relationship attributes are pairs of a name and a guid.
func entity(typeName, guid, name string, related ...string) catalog.Entity {
	e := catalog.Entity{
		GUID: guid, TypeName: typeName, Attributes: props(map[string]string{"qualifiedName": guid + "@test", "name": name}),
		RelationshipAttributes: map[string]catalog.Refs{},
	}
	for i := 0; i < len(related); i += 2 {
		e.RelationshipAttributes[related[i]] = catalog.To(catalog.Ref{GUID: related[i+1]})
	}
	return e
}

func props(fields map[string]string) graph.Props {
	p, _ := graph.MarshalProps(fields) // strings always can be
	return p
}

// view is the hash of a page, with pairs of a parameter and its value.
func view(page string, params ...string) string {
	query := url.Values{}
	for i := 0; i < len(params); i += 2 {
		query.Add(params[i], params[i+1])
	}
	return fmt.Sprintf("#/%s?%s", page, query.Encode())
}
