package catalogfile

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testdb"
)

// A site is an empty catalogue, which is checked when its test ends.
type site struct {
	Target
	t     *testing.T
	ctx   context.Context
	notes []string
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{t: t, ctx: tenant.With(context.Background(), tenant.Default)}
	db, err := taograph.Open(s.ctx, t.TempDir(), taograph.Options{})
	require.NoError(t, err)
	s.Target = Target{API: db.Catalog(), Notify: func(m string) { s.notes = append(s.notes, m) }, Progress: func(int64) {}}
	t.Cleanup(func() {
		defer db.Close()
		report, err := db.Catalog().Check(s.ctx)
		require.NoError(t, err)
		require.Empty(t, report.Problems)
		report, err = db.Check(s.ctx)
		require.NoError(t, err)
		require.Empty(t, report.Problems)
	})
	return s
}

type file struct{ name, text string }

func (s *site) public(names Names, folder string) (files []file) {
	paths, err := names.Within(testdb.PublicData(s.t, folder))
	require.NoError(s.t, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(s.t, err)
		files = append(files, file{path, string(text)})
	}
	return files
}

func (s *site) tryEvents(files ...file) (EventSummary, error) {
	events := Events{Target: s.Target}
	for _, f := range files {
		opened, err := OpenEvents(f.name, strings.NewReader(f.text))
		if err == nil {
			err = events.Read(s.ctx, opened)
		}
		if err != nil {
			return events.Summary, err
		}
	}
	err := events.Flush(s.ctx)
	return events.Summary, err
}

func (s *site) tryAtlas(files ...file) (AtlasSummary, error) {
	var a Atlas
	defer a.Close()
	for _, f := range files {
		if err := a.Read(f.name, strings.NewReader(f.text)); err != nil {
			return AtlasSummary{}, err
		}
	}
	return a.Import(s.ctx, s.Target)
}

func (s *site) tryDBT(files ...file) (DBTSummary, error) {
	var d DBT
	for _, f := range files {
		if err := d.Read(f.name, strings.NewReader(f.text)); err != nil {
			return DBTSummary{}, err
		}
	}
	return d.Import(s.ctx, s.Target)
}

func must[T any](s *site, load func(...file) (T, error), files ...file) T {
	s.t.Helper()
	summary, err := load(files...)
	require.NoError(s.t, err)
	return summary
}

func (s *site) all(typeName string) []catalog.Header {
	s.t.Helper()
	found, err := s.Search(s.ctx, catalog.Search{Types: []string{typeName}, ExactTypes: true, Limit: 6000})
	require.NoError(s.t, err)
	return found.Entities
}

func (s *site) get(typeName, name string) catalog.Entity {
	s.t.Helper()
	found, err := s.Get(s.ctx, catalog.Get{Refs: []catalog.Ref{{TypeName: typeName, QualifiedName: name}}})
	require.NoError(s.t, err)
	return found.Entities[0]
}

// related returns the names of the active entities in a relationship attribute.
func related(e catalog.Entity, attribute string) (names []string) {
	for _, ref := range e.RelationshipAttributes[attribute].Items {
		if ref.RelationshipStatus != catalog.Deleted && ref.EntityStatus != catalog.Deleted {
			names = append(names, ref.DisplayText)
		}
	}
	return names
}

// flows returns the steps of lineage that lead straight into the entities of a type.
func (s *site) flows(typeName string) (flows []catalog.Flow) {
	for _, h := range s.all(typeName) {
		g, err := s.Lineage(s.ctx, catalog.Lineage{Ref: catalog.Ref{GUID: h.GUID}, Direction: catalog.Upstream, Depth: 1})
		require.NoError(s.t, err)
		for _, flow := range g.Relations {
			if flow.To == h.GUID {
				flows = append(flows, flow)
			}
		}
	}
	return flows
}

// state returns the types and every entity, with their versions and times.
func (s *site) state() (catalog.TypeDefs, []catalog.Entity) {
	defs, err := s.Types(s.ctx)
	require.NoError(s.t, err)
	found, err := s.Search(s.ctx, catalog.Search{Limit: 6000, IncludeDeleted: true})
	require.NoError(s.t, err)
	var get catalog.Get
	for _, h := range found.Entities {
		get.Refs = append(get.Refs, catalog.Ref{GUID: h.GUID})
	}
	entities, err := s.Get(s.ctx, get)
	require.NoError(s.t, err)
	return defs, entities.Entities
}

// twice imports files, and then again to see that nothing changes. It returns the first summary.
func twice[T any](s *site, load func(...file) (T, error), files ...file) T {
	s.t.Helper()
	summary := must(s, load, files...)
	defs, entities := s.state()
	must(s, load, files...)
	defsAfter, entitiesAfter := s.state()
	require.Equal(s.t, defs, defsAfter)
	require.Equal(s.t, entities, entitiesAfter)
	return summary
}
