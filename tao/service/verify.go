package service

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/service/internal/cache"
)

const (
	// verifiedTogether bounds the memory of a comparison, each entry of which may hold 1,000 edges.
	verifiedTogether = 128
	sampledEntries   = 16
	sampleTimeout    = 5 * time.Second
	maxProblems      = 100
)

// CheckCaches implements [tao.Admin].
func (s *Service) CheckCaches(ctx context.Context) (tao.CacheReport, error) {
	e, err := s.admit(ctx, inspection)
	if err != nil {
		return tao.CacheReport{}, err
	}
	return e.verify(ctx, -1)
}

// SampleCache compares a few entries of one tenant that has readers with the database, for
// [tao.Figures].
func (s *Service) SampleCache(ctx context.Context) {
	var awake []*engine
	for _, e := range s.engines.All() {
		if e.lag() > 0 {
			awake = append(awake, e)
		}
	}
	if len(awake) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, sampleTimeout)
	defer cancel()
	e := awake[rand.IntN(len(awake))]
	report, _ := e.verify(ctx, sampledEntries) // a database in trouble is told of elsewhere
	if len(report.Problems) > 0 {
		s.options.Logger.Error("the cache held entries that the database does not, and has dropped them",
			"tenant", e.name, "entries", len(report.Problems))
	}
}

// verify compares up to limit entries, or all if that is negative.
func (e *engine) verify(ctx context.Context, limit int) (tao.CacheReport, error) {
	report, schema := tao.CacheReport{Caches: 1}, e.types.View()
	if err := schema.Use(ctx, (*types.Set).Known); err != nil {
		return report, err
	}
	var keys []string
	compare := func() error {
		reference := cache.Reference{Storage: stored{e}, Lagging: e.databases.Replica(), CatchUp: e.catchUp, Field: e.filterField}
		reference.Gone = e.types.Get().Gone
		compared, wrong, err := e.cache.Verify(ctx, reference, keys)
		keys, report.Entries = keys[:0], report.Entries+int64(compared)
		e.verified.Add(uint64(compared))
		e.wrong.Add(uint64(len(wrong)))
		for _, w := range wrong[:min(len(wrong), maxProblems-len(report.Problems))] {
			what := "the object "
			if w.List != layout.VertexRow {
				what = "the " + typeName(schema.Set, w.List) + " list of "
			}
			report.Problems = append(report.Problems, what+fault.Quote(w.ID)+" "+w.What)
		}
		return err
	}
	for key := range e.cache.Keys() {
		keys = append(keys, key)
		if len(keys) == limit {
			break
		}
		if len(keys) == verifiedTogether {
			if err := compare(); err != nil {
				return report, err
			}
		}
	}
	if len(keys) == 0 {
		return report, nil
	}
	err := compare()
	return report, err
}

func (e *engine) filterField(list layout.List, filter uint32) (string, bool) {
	t := e.types.Get().Edge(list.Type())
	if t == nil {
		return "", false
	}
	i := slices.IndexFunc(t.Filters, func(f types.Index) bool { return f.ID == filter })
	if i < 0 {
		return "", false
	}
	return t.Filters[i].Name, true
}

// typeName returns the name by which callers read a list, or "" for a vertex or an unknown type.
func typeName(set *types.Set, list layout.List) string {
	switch t := set.Edge(list.Type()); {
	case t == nil:
		return ""
	case list.Incoming() && t.Inverse != "":
		return t.Inverse
	default:
		return t.Name
	}
}
