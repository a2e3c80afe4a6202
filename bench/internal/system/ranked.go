package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

// While edges are added, the top is read so often, and so many ids of it.
const (
	topInterval = 100 * time.Millisecond
	topLimit    = 100
)

// Ranked is a Taograph with a ranking of the most followed ids, which it reads while edges are added.
type Ranked struct {
	*Taograph
	top     tao.AssocTop
	reading errgroup.Group

	mu        sync.Mutex
	followers map[int64]int64
	lastRead  time.Time
	latencies []time.Duration
}

// Rank declares the ranking on a Taograph that is empty. A window must take in all the edges.
func (t *Taograph) Rank(ctx context.Context, window time.Duration) (*Ranked, error) {
	r := &Ranked{Taograph: t, followers: map[int64]int64{}}
	r.top = tao.AssocTop{Type: inverseType, Window: graph.Duration(window), Limit: topLimit}
	r.reading.SetLimit(1)
	ranked := graph.EdgeType{Inverse: inverseType, Rankings: []graph.Ranking{{List: inverseType, Window: r.top.Window}}}
	_, err := t.client.SchemaApply(ctx, graph.Schema{Edges: map[string]graph.EdgeType{edgeType: ranked}})
	return r, err
}

// Load implements [System].
func (r *Ranked) Load(ctx context.Context, vertices []gen.Vertex, edges []gen.Edge) error {
	for _, e := range edges {
		r.followers[e.Peer]++
	}
	return r.Taograph.Load(ctx, vertices, edges)
}

// Do implements [System], for requests whose only writes are new edges.
func (r *Ranked) Do(ctx context.Context, ops []gen.Op, answers []gen.Answer) error {
	if ops[0].Kind == gen.Add {
		r.mu.Lock()
		r.followers[ops[0].Peer]++
		if time.Since(r.lastRead) >= topInterval && r.reading.TryGo(func() error { return r.read(context.WithoutCancel(ctx)) }) {
			r.lastRead = time.Now()
		}
		r.mu.Unlock()
	}
	return r.Taograph.Do(ctx, ops, answers)
}

func (r *Ranked) read(ctx context.Context) error {
	start := time.Now()
	_, err := r.client.AssocTop(ctx, r.top)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latencies = append(r.latencies, time.Since(start))
	return err
}

// Latencies returns how long each read of the top took.
func (r *Ranked) Latencies() []time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.latencies)
}

// Audit implements [System]. It also compares the top with the edges that were sent.
func (r *Ranked) Audit(ctx context.Context, edges int64) error {
	var want []graph.IDCount
	for id, n := range r.followers {
		want = append(want, graph.IDCount{ID: formatID(id), Count: n})
	}
	slices.SortFunc(want, func(a, b graph.IDCount) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.ID, b.ID)) })
	want = want[:min(len(want), topLimit)]
	got, err := r.client.AssocTop(ctx, r.top)
	if err == nil && !slices.Equal(got.Top, want) {
		err = fmt.Errorf("its top is %v, not %v", got.Top, want)
	}
	return errors.Join(err, r.reading.Wait(), r.Taograph.Audit(ctx, edges))
}
