package main

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/bench/internal/gen"
)

// stalling is a system whose first write takes a while.
type stalling struct {
	*fake
	stall time.Duration
	once  sync.Once
}

func (s *stalling) Do(ctx context.Context, ops []gen.Op, answers []gen.Answer) error {
	s.once.Do(func() { time.Sleep(s.stall) })
	return s.fake.Do(ctx, ops, answers)
}

// afterStall has one caller send 20 writes that are due over 20 ms.
func afterStall(t *testing.T, stall time.Duration) row {
	g := gen.NewGraph(1, 100)
	l := &lab{log: slog.New(slog.DiscardHandler), options: options{workloads: []string{"lone"}}}
	l.schedule = schedule{round: 20 * time.Millisecond, rate: 1000}
	w := l.plan()[0]
	d := &driver{arm: newArm(taograph, &stalling{fake: &fake{graph: g}, stall: stall}, g), workload: w, stream: w.stream(g, w.name)}
	require.NoError(t, d.time(t.Context()))
	r, err := l.rowOf(t.Context(), d)
	require.NoError(t, err)
	return r
}

func TestAStallCountsAgainstEveryRequestThatWasDue(t *testing.T) {
	r := afterStall(t, 100*time.Millisecond)
	assert.Equal(t, 20, r.Ops+r.Rate.Unsent)
	assert.GreaterOrEqual(t, r.P50, micros(80*time.Millisecond), "timed from sending, only one would be slow")
	assert.False(t, r.Rate.KeptUp)
	assert.Contains(t, printed(t, []row{r}), "COULD NOT KEEP UP with 1000 requests a second")
}

func TestPaceIsNeverEarlyAndGivesUpAfterItsOvertime(t *testing.T) {
	p := pace{perSecond: 1000, duration: 10 * time.Millisecond, callers: 1, overtime: time.Minute}
	var due []time.Time
	made, err := p.run(t.Context(), func() func(context.Context, dueCall) error {
		return func(_ context.Context, c dueCall) error {
			assert.False(t, time.Now().Before(c.due))
			due = append(due, c.due)
			return nil
		}
	})
	require.NoError(t, err)
	require.Equal(t, 10, made)
	assert.Equal(t, 9*time.Millisecond, due[9].Sub(due[0]))

	p.overtime = time.Millisecond
	made, err = p.run(t.Context(), func() func(context.Context, dueCall) error {
		return func(ctx context.Context, _ dueCall) error { return pause(ctx, 2*p.duration) }
	})
	require.NoError(t, err)
	assert.LessOrEqual(t, made, 2)
}
