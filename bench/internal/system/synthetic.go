package system

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

// SyntheticStore is a Taograph whose lists are synthetic. It checks its own answers.
type SyntheticStore struct {
	*Taograph
	Synthetic gen.Synthetic
}

// StartSynthetic starts a MySQL that is not durable, and a server with no cache, and loads the lists with no inverses.
func StartSynthetic(ctx context.Context, binary string, pool int64, synthetic gen.Synthetic) (SyntheticStore, error) {
	d, err := startDatabase(ctx, pool, "--innodb-flush-log-at-trx-commit=0",
		"--innodb-doublewrite=OFF", "--skip-log-bin", "--innodb-redo-log-capacity=2G")
	if err != nil {
		return SyntheticStore{}, err
	}
	t, err := startTaographOn(ctx, d, binary, Settings{Cache: NoCache}, graph.Schema{
		Edges: map[string]graph.EdgeType{edgeType: {OneWay: true}},
	})
	return SyntheticStore{t, synthetic}, err
}

// Fill stores the lists.
func (s SyntheticStore) Fill(ctx context.Context) error {
	const lists, loaders = 500, 3
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(loaders)
	for first := int64(1); first <= int64(s.Synthetic) && ctx.Err() == nil; first += lists {
		group.Go(func() error {
			calls := make([]tao.Call, 0, lists*gen.SyntheticEdges)
			for id := first; id < first+lists && id <= int64(s.Synthetic); id++ {
				from := formatID(id)
				for _, e := range s.Synthetic.List(id) {
					calls = append(calls, tao.AssocAdd{From: from, Type: edgeType, To: formatID(e.Peer), Time: time.UnixMicro(e.Time)})
				}
			}
			_, err := s.client.Batch(ctx, tao.Batch{Calls: calls, Atomic: true})
			return err
		})
	}
	return group.Wait()
}

// WithCache is that of [Taograph].
func (s SyntheticStore) WithCache(ctx context.Context, bytes int64) (SyntheticStore, error) {
	t, err := s.Taograph.WithCache(ctx, bytes)
	return SyntheticStore{t, s.Synthetic}, err
}

// Do implements [System].
func (s SyntheticStore) Do(ctx context.Context, ops []gen.Op, answers []gen.Answer) error {
	if err := s.Taograph.Do(ctx, ops, answers); err != nil {
		return err
	}
	return s.Synthetic.Verify(ops, answers)
}

// ReadEvery reads every so many of the lists up to last, and returns how many that is.
func (s SyntheticStore) ReadEvery(ctx context.Context, step, last int64) (lists int64, err error) {
	const perRequest, readers = 50, 8
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for id := int64(1); id <= last && ctx.Err() == nil; {
		var ops []gen.Op
		for ; len(ops) < perRequest && id <= last; id, lists = id+step, lists+1 {
			ops = append(ops, s.Synthetic.Read(id))
		}
		group.Go(func() error { return s.Do(ctx, ops, make([]gen.Answer, len(ops))) })
	}
	return lists, group.Wait()
}
