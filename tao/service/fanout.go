package service

import (
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/graph/lookup"
)

// errand is the queries of a read that go one way.
type errand struct {
	at      []int // nil if it has them all
	queries []lookup.Query
}

// split groups queries by the way that each goes.
func split[K comparable](queries []lookup.Query, way func(*lookup.Query) K) map[K]*errand {
	ways, errands := make([]K, len(queries)), map[K]*errand{}
	for i := range queries {
		ways[i] = way(&queries[i])
	}
	if len(ways) > 0 && !slices.ContainsFunc(ways, func(k K) bool { return k != ways[0] }) {
		errands[ways[0]] = &errand{queries: queries}
		return errands
	}
	for i, k := range ways {
		if errands[k] == nil {
			errands[k] = &errand{}
		}
		errands[k].at, errands[k].queries = append(errands[k].at, i), append(errands[k].queries, queries[i])
	}
	return errands
}

// runErrands answers them all at once, each with read.
func runErrands[K comparable](errands map[K]*errand, answers []lookup.Answer, read func(K, []lookup.Query, []lookup.Answer) error) error {
	ways := slices.Collect(maps.Keys(errands))
	return atOnce(len(ways), func(i int) error {
		errand := errands[ways[i]]
		if errand.at == nil {
			return read(ways[i], errand.queries, answers)
		}
		got := make([]lookup.Answer, len(errand.queries))
		err := read(ways[i], errand.queries, got)
		for j, at := range errand.at {
			answers[at] = got[j]
		}
		return err
	})
}

// atOnce calls fn with each number below n, and returns the first error.
func atOnce(n int, fn func(int) error) error {
	if n == 1 {
		return fn(0)
	}
	var all errgroup.Group
	for i := range n {
		all.Go(func() error { return fn(i) })
	}
	return all.Wait()
}
