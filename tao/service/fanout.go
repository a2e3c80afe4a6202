package service

import (
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/graph/lookup"
)

// queryGroup is the queries of a read that go one way.
type queryGroup struct {
	at      []int // nil if it has them all
	queries []lookup.Query
}

func (g *queryGroup) add(at int, q lookup.Query) {
	g.at = append(g.at, at)
	g.queries = append(g.queries, q)
}

// groupReader answers the queries that go one way.
type groupReader[K comparable] func(K, []lookup.Query, []lookup.Answer) error

// split groups queries by the way that each goes.
func split[K comparable](queries []lookup.Query, way func(*lookup.Query) K) map[K]*queryGroup {
	ways, groups := make([]K, len(queries)), map[K]*queryGroup{}
	for i := range queries {
		ways[i] = way(&queries[i])
	}
	if len(ways) > 0 && !slices.ContainsFunc(ways, func(k K) bool { return k != ways[0] }) {
		groups[ways[0]] = &queryGroup{queries: queries}
		return groups
	}
	for i, k := range ways {
		if groups[k] == nil {
			groups[k] = &queryGroup{}
		}
		groups[k].add(i, queries[i])
	}
	return groups
}

// readGroups answers them all at once, each with read.
func readGroups[K comparable](groups map[K]*queryGroup, answers []lookup.Answer, read groupReader[K]) error {
	ways := slices.Collect(maps.Keys(groups))
	return inParallel(len(ways), func(i int) error {
		group := groups[ways[i]]
		if group.at == nil {
			return read(ways[i], group.queries, answers)
		}
		got := make([]lookup.Answer, len(group.queries))
		err := read(ways[i], group.queries, got)
		for j, at := range group.at {
			answers[at] = got[j]
		}
		return err
	})
}

// inParallel calls fn with each number below n, and returns the first error.
func inParallel(n int, fn func(int) error) error {
	if n == 1 {
		return fn(0)
	}
	var all errgroup.Group
	for i := range n {
		all.Go(func() error { return fn(i) })
	}
	return all.Wait()
}
