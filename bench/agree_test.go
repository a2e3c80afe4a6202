package main

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/proc"
	"github.com/taograph/taograph/bench/internal/system"
)

// fake is a system in memory, with a fault of the test's choosing.
type fake struct {
	system.System
	spoil func(*gen.Answer)
	lose  bool // the first write

	mu      sync.Mutex
	graph   *gen.Graph
	pending []gen.Edge
}

func (f *fake) Do(_ context.Context, ops []gen.Op, answers []gen.Answer) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if ops[0].Kind == gen.Add {
		if !f.lose {
			f.pending = append(f.pending, ops[0].Edge())
		}
		f.lose = false
		return nil
	}
	if len(f.pending) > 0 {
		f.graph, f.pending = f.graph.With(f.pending), nil
	}
	for i, op := range ops {
		answers[i] = f.graph.Answer(op)
		answers[i].Entries = slices.Clone(answers[i].Entries)
		if f.spoil != nil {
			f.spoil(&answers[i])
		}
	}
	return nil
}

func (*fake) Audit(context.Context, int64) error                { return nil }
func (*fake) WaitIdle(context.Context) error                    { return nil }
func (*fake) Counters(context.Context) (system.Counters, error) { return system.Counters{}, nil }
func (*fake) Processes() proc.Group                             { return nil }

func TestWrongAnswersFailTheRun(t *testing.T) {
	g := gen.NewGraph(1, 1000)
	inLongLists := func(spoil func([]gen.Entry) []gen.Entry) *fake {
		return &fake{spoil: func(a *gen.Answer) {
			if len(a.Entries) > 2 {
				a.Entries = spoil(a.Entries)
			}
		}}
	}
	for name, c := range map[string]struct {
		workload string
		system   *fake
		want     string // in the error, or empty for none
	}{
		"right reads":  {"tao-read", &fake{}, ""},
		"right writes": {"write", &fake{}, ""},
		"id":           {"range", inLongLists(func(e []gen.Entry) []gen.Entry { e[2].Peer++; return e }), "edge 3 is"},
		"time":         {"range", inLongLists(func(e []gen.Entry) []gen.Entry { e[2].Time++; return e }), "edge 3 is"},
		"payload":      {"range", inLongLists(func(e []gen.Entry) []gen.Entry { e[2].Data += " "; return e }), "edge 3 is"},
		"order":        {"range", inLongLists(func(e []gen.Entry) []gen.Entry { slices.Reverse(e); return e }), "edge 1 is"},
		"short page":   {"range", inLongLists(func(e []gen.Entry) []gen.Entry { return e[:19] }), "19 edges, not 20"},
		"count":        {"single", &fake{spoil: func(a *gen.Answer) { a.Count *= 2 }}, "the count is"},
		"object":       {"tao-read", &fake{spoil: func(a *gen.Answer) { a.Data = "" }}, "the payload is"},
		"lost write":   {"lone", &fake{lose: true}, "the count is"},
	} {
		t.Run(name, func(t *testing.T) {
			c.system.graph = g
			l := &lab{
				options: options{scale: scale{schedule: schedule{checked: 1000, rounds: 1, round: time.Millisecond}}, workloads: []string{c.workload}},
				log:     slog.New(slog.DiscardHandler),
				graph:   g,
				arms:    []*arm{newArm(taograph, &fake{graph: g}, g), newArm(mysql, c.system, g)},
			}
			_, err := l.compare(t.Context(), l.plan()[0])
			if c.want == "" {
				if err != nil {
					t.Error(err)
				}
			} else if err == nil || !strings.HasPrefix(err.Error(), "mysql: wrong answer") || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want a wrong answer from mysql with %q", err, c.want)
			}
		})
	}
}
