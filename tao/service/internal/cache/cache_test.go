package cache

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/kcv"
)

// source gives every list the same edges. With a gate, it holds each answer back after reading it.
type source struct {
	mu      sync.Mutex
	version uint64
	edges   list.Edges
	err     error

	gate  chan struct{}
	reads atomic.Int64
}

func (s *source) Read(_ context.Context, queries []lookup.Query, answers []lookup.Answer) error {
	if len(queries) == 0 {
		return nil
	}
	s.reads.Add(1)
	s.mu.Lock()
	n, _ := s.edges.Len()
	prefix, err := list.NewPrefix(s.version, uint64(n), s.edges, n, len(s.edges)), s.err
	s.mu.Unlock()
	for i := range queries {
		a := &answers[i]
		*a = lookup.Answer{Version: prefix.Version(), Count: prefix.Count()}
		if q := &queries[i]; q.Kind == lookup.Get {
			a.Edges, _ = lookup.Gather(q, func(peer string) (list.Edges, bool) { return prefix.Find(peer), true })
		} else if q.Kind == lookup.Range {
			a.Edges, a.More, _ = prefix.Page(&q.Window)
		}
		if q := &queries[i]; q.Counts() {
			a.Count, _ = prefix.CountWithin(&q.Window)
		}
	}
	if s.gate != nil {
		<-s.gate
	}
	return err
}

// add commits an edge, and returns the log's word of it.
func (s *source) add(peer string, time int64) []kcv.Change {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, _ := s.edges.Len()
	delta := list.Delta{Count: uint64(n + 1), Added: list.Edge{Place: list.Place{Time: time, Peer: peer}, Version: 1}.Packed()}
	s.edges, s.version = s.edges.Apply(delta, true), s.version+1
	return []kcv.Change{{Mutation: kcv.Mutation{Row: layout.Row("a", follows)}, Header: kcv.Header{Version: s.version}, Note: delta.Encode()}}
}

var follows = layout.Out(1)

func newest(id string) lookup.Query {
	return lookup.Query{Kind: lookup.Range, ID: id, List: follows, Window: list.Newest(2)}
}

func get(peer string) lookup.Query {
	return lookup.Query{Kind: lookup.Get, ID: "a", List: follows, Window: list.Newest(1), Peers: []string{peer}}
}

func ask(t *testing.T, c *Cache, q lookup.Query) string {
	answers := make([]lookup.Answer, 1)
	if err := c.Read(context.Background(), []lookup.Query{q}, answers); err != nil {
		t.Error(err)
	}
	var peers []string
	for e := range answers[0].Edges.All() {
		peers = append(peers, e.Peer)
	}
	return strings.Join(peers, ",")
}

func expect(t *testing.T, c *Cache, q lookup.Query, want string, reads int64) {
	t.Helper()
	got := ask(t, c, q)
	if made := c.source.(*source).reads.Load(); got != want || made != reads {
		t.Errorf("got %q after %d reads of the database, want %q after %d", got, made, want, reads)
	}
}

// duringFill runs meanwhile after the database has answered q, and before the cache hears of it.
func duringFill(t *testing.T, c *Cache, q lookup.Query, meanwhile func()) {
	s := c.source.(*source)
	s.gate = make(chan struct{})
	go ask(t, c, q)
	synctest.Wait()
	meanwhile()
	close(s.gate)
	synctest.Wait()
}

func TestFillThatRacesAChangeInstallsTheNewState(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &source{}
		c := New(s, NewBudget(1<<20), 2)
		defer c.Close()
		s.add("old", 1)
		duringFill(t, c, newest("a"), func() {
			c.Apply(s.add("new", 2))
			go expect(t, c, newest("a"), "new,old", 1) // joins the fill, holding the new commit's token
			synctest.Wait()
		})
		expect(t, c, newest("a"), "new,old", 1)

		// The same for "no such edge" on a list that is longer than what is held.
		c.Apply(s.add("older", 0))
		duringFill(t, c, get("oldest"), func() { c.Apply(s.add("oldest", -1)) })
		expect(t, c, get("oldest"), "oldest", 2)
		expect(t, c, get("none"), "", 3)
		expect(t, c, get("none"), "", 3)
	})
}

func TestFillThatRacesAFlushIsNotInstalled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &source{}
		c := New(s, NewBudget(1<<20), 10)
		defer c.Close()
		duringFill(t, c, newest("a"), func() {
			s.add("missed", 1)
			c.Flush()
		})
		expect(t, c, newest("a"), "missed", 2)
	})
}

func TestOldChangeIsIgnoredAndAGapDropsTheEntry(t *testing.T) {
	s := &source{}
	c := New(s, NewBudget(1<<20), 10)
	first := s.add("b", 1)
	expect(t, c, newest("a"), "b", 1)
	c.Apply(first)
	expect(t, c, newest("a"), "b", 1)
	s.add("c", 2)
	c.Apply(s.add("d", 3))
	expect(t, c, newest("a"), "d,c", 2)
}

func TestAChangeThatLeavesOutItsEdgesDropsTheEntry(t *testing.T) {
	s := &source{}
	c := New(s, NewBudget(1<<20), 2)
	defer c.Close()
	s.add("a", 1)
	s.add("b", 2)
	expect(t, c, newest("a"), "b,a", 1)
	changes := s.add("c", 3)
	changes[0].Note = list.Delta{Count: 3}.Encode()
	c.Apply(changes)
	expect(t, c, newest("a"), "c,b", 2)
}

func TestMissesCollapse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &source{}
		s.add("b", 1)
		c := New(s, NewBudget(1<<20), 10)
		defer c.Close()
		duringFill(t, c, newest("a"), func() {
			for range 1000 {
				go expect(t, c, newest("a"), "b", 1)
			}
			// One waiter giving up harms none of the others.
			ctx, cancel := context.WithCancel(t.Context())
			cancel()
			if err := c.Read(ctx, []lookup.Query{newest("a")}, make([]lookup.Answer, 1)); !errors.Is(err, context.Canceled) {
				t.Errorf("a cancelled read gave %v", err)
			}
			synctest.Wait()
		})
		batch := []lookup.Query{newest("x"), newest("y"), newest("x"), newest("a"), {Kind: lookup.Vertex, ID: "z"}}
		if err := c.Read(t.Context(), batch, make([]lookup.Answer, len(batch))); err != nil || s.reads.Load() != 2 {
			t.Errorf("a batch of misses gave %v after %d reads in all, want 2", err, s.reads.Load())
		}
	})
}

func TestFailedFillIsNotCached(t *testing.T) {
	s := &source{err: errors.New("down")}
	c := New(s, NewBudget(1<<20), 10)
	if err := c.Read(t.Context(), []lookup.Query{newest("a")}, make([]lookup.Answer, 1)); !errors.Is(err, s.err) {
		t.Fatalf("got %v", err)
	}
	s.err = context.DeadlineExceeded
	if err := c.Read(t.Context(), []lookup.Query{newest("a")}, make([]lookup.Answer, 1)); !errors.Is(err, errFillTimeout) {
		t.Fatalf("the fill's own time-out gave %v", err)
	}
	s.err = nil
	s.add("b", 1)
	expect(t, c, newest("a"), "b", 3)
}

func load(t *testing.T, c *Cache, lists int) {
	queries, answers := make([]lookup.Query, 100), make([]lookup.Answer, 100)
	for i := 0; i < lists; i += len(queries) {
		for j := range queries {
			queries[j] = newest(fmt.Sprint("user:", i+j))
		}
		if err := c.Read(t.Context(), queries, answers); err != nil {
			t.Fatal(err)
		}
	}
}

func liveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestBulkBudgetHoldsInRealMemory(t *testing.T) {
	const budget = 4 << 20
	for _, edges := range []int{0, 3, 100} {
		s := &source{}
		for i := range edges {
			s.add(fmt.Sprint("user:", i), int64(i))
		}
		before := liveHeap()
		c := New(s, NewBudget(budget), 1000)
		load(t, c, 10*budget/(64+25*edges))
		if used := liveHeap() - before; used > budget || used < budget/2 || c.Stats().Bytes > budget {
			t.Errorf("with lists of %d edges, a budget of %d took %d bytes of heap and counted %d", edges, budget, used, c.Stats().Bytes)
		} else {
			t.Logf("lists of %d edges: %d%% of the budget", edges, 100*used/budget)
		}
		c.Close()
	}
}

func TestEachTenantGetsItsShare(t *testing.T) {
	const total = 2 << 20
	budget := NewBudget(total)
	greedy, modest := New(&source{}, budget, 10), New(&source{}, budget, 10)
	within := func(c *Cache, least, most uint64) {
		t.Helper()
		if got := c.Stats().Bytes; got < least || got > most || greedy.Stats().Bytes+modest.Stats().Bytes > total {
			t.Fatalf("a cache holds %d bytes, want %d to %d", got, least, most)
		}
	}
	load(t, greedy, 60_000)
	within(greedy, total*3/4, total) // it borrows what the other leaves unused

	load(t, modest, 2000)
	load(t, greedy, 60_000)
	load(t, modest, 2000)
	if stats := modest.Stats(); stats.Hits != 2000 {
		t.Fatalf("another tenant's flood left %d of 2000 entries", stats.Hits)
	}
	load(t, modest, 60_000)
	load(t, greedy, 60_000)
	within(greedy, total/3, total/2)
	within(modest, total/3, total/2)
}

func TestFillOfOneEdgeThatRacesAnEraseIsReadAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &source{}
		s.add("old", 1)
		s.add("new", 2)
		c := New(s, NewBudget(1<<20), 1)
		defer c.Close()
		expect(t, c, get("new"), "new", 1)
		erase := list.Delta{Removed: []list.Place{{Time: 2, Peer: "new"}, {Time: 1, Peer: "old"}}}
		duringFill(t, c, get("old"), func() {
			s.edges, s.version = "", 0
			c.Apply([]kcv.Change{{Mutation: kcv.Mutation{Row: layout.Row("a", follows)}, Erase: true, Note: erase.Encode()}})
		})
		expect(t, c, get("old"), "", 4)
	})
}

func TestAnswersThatAreKeptDoNotKeepTheirSlabs(t *testing.T) {
	const budget = 1 << 20
	s := &source{}
	for i := range 10 {
		s.add(fmt.Sprint("user:", i), int64(i))
	}
	c := New(s, NewBudget(budget), 1000)
	defer c.Close()
	before := liveHeap()
	var kept []lookup.Answer
	for i := range 30_000 { // ten times the budget
		q := newest(fmt.Sprint("user:", i))
		ask(t, c, q)
		if i%20 == 0 {
			hit, _ := lookup.One(t.Context(), c, q)
			kept = append(kept, hit)
		}
	}
	if used := liveHeap() - before; used > budget*3/2 {
		t.Errorf("a cache of %d bytes and %d answers take %d", budget, len(kept), used)
	}
	runtime.KeepAlive(kept)
}
