package cache

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/taograph/taograph/graph/lookup"
)

func TestTableAgreesWithAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		table, plain := newTable(), map[string]string{}
		roomy := rapid.Bool().Draw(t, "roomy")
		table.limit.Store(2000)
		if roomy {
			table.limit.Store(1 << 20)
		}
		for _, n := range rapid.SliceOfN(rapid.IntRange(0, 1<<16), 200, 600).Draw(t, "steps") {
			if key := strconv.Itoa(n % 97); n%5 < 3 {
				plain[key] = strings.Repeat("v", n%41)
				table.set(key, plain[key])
			} else {
				delete(plain, key)
				table.delete(key)
			}
		}
		held, bytes := 0, uint64(len(*table.slots.Load()))*slotBytes
		for n := range 97 {
			key := strconv.Itoa(n)
			want, exists := plain[key]
			if got, found := table.peek(key); (found && (!exists || got != want)) || (roomy && found != exists) {
				t.Fatalf("%s gave %q, %t; want %q, %t", key, got, found, want, exists)
			} else if found {
				held, bytes = held+1, bytes+weigh(key, got)
			}
		}
		if held != table.count || bytes != table.bytes.Load() || bytes > table.limit.Load() {
			t.Fatalf("it holds %d entries in %d bytes, and counts %d in %d", held, bytes, table.count, table.bytes.Load())
		}
	})
}

func TestReadersNeverSeeAnOutdatedEntry(t *testing.T) {
	table := newTable()
	table.limit.Store(6000) // so that entries are evicted and moved all the time
	var written [200]atomic.Int64
	var done atomic.Bool
	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			for i := 0; !done.Load(); i++ {
				key := strconv.Itoa(i % len(written))
				least := written[i%len(written)].Load()
				entry, found := table.get(table.hash(key), key)
				if n, _ := strconv.ParseInt(entry, 10, 64); found && (n < least || int(n)%len(written) != i%len(written)) {
					t.Errorf("%s gave %s after %d was written", key, entry, least)
					return
				}
			}
		})
	}
	for n := range 200_000 {
		table.set(strconv.Itoa(n%len(written)), strconv.Itoa(n))
		written[n%len(written)].Store(int64(n))
	}
	done.Store(true)
	readers.Wait()
}

func TestEntriesInUseOutliveAFlood(t *testing.T) {
	c := New(&source{}, NewBudget(256<<10), 10)
	for i := range 20_000 {
		ask(t, c, newest(fmt.Sprint("once:", i)))
		ask(t, c, newest(fmt.Sprint("hot:", i%200)))
	}
	if hits := c.Stats().Hits; hits < 19_500 {
		t.Fatalf("200 hot lists were found %d times of 20,000", hits)
	}
}

func TestHitAllocatesNothing(t *testing.T) {
	s := &source{}
	for i := range 50 {
		s.add(strconv.Itoa(i), int64(i))
	}
	c := New(s, NewBudget(1<<20), 20)
	queries := []lookup.Query{newest("a"), get("49"), get("0"), get("none"), {Kind: lookup.Vertex, ID: "a"}, {Kind: lookup.Count, ID: "a", List: follows}}
	answers := make([]lookup.Answer, len(queries))
	if err := c.Read(t.Context(), queries, answers); err != nil {
		t.Fatal(err)
	}
	// The race detector makes pools lose things at random, so the best of many runs counts.
	least := 1.0
	for range 50 {
		least = min(least, testing.AllocsPerRun(1, func() {
			if !c.Try(queries, answers) {
				t.Fatal("not cached")
			}
		}))
	}
	if least != 0 {
		t.Fatal("every hit allocated")
	}
}
