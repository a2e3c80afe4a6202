package cache

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
)

// checkTable compares the table's accounts with what it holds.
func checkTable(t *table) error {
	x := t.index.Load()
	count, live := 0, map[uint32]int{}
	for i := range uint32(len(x.slots)) {
		if s := x.load(i); s != 0 {
			count++
			live[s.location().slab()] += recordBytes(x.record(s).open())
		}
	}
	bytes := uint64(len(x.slots)) * slotBytes
	for _, s := range t.slabs {
		if s == nil {
			continue
		}
		bytes += s.bytes()
		if live[s.number] != len(s.data)-s.dead || s.sparse() {
			return fmt.Errorf("a slab of %d bytes has %d live, and counts %d dead", len(s.data), live[s.number], s.dead)
		}
	}
	if count != t.count || bytes != t.bytes.Load() || bytes > t.limit.Load() {
		return fmt.Errorf("it holds %d entries in %d bytes, and counts %d in %d", count, bytes, t.count, t.bytes.Load())
	}
	return nil
}

func TestTableAgreesWithAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		table, plain := newTable(), map[string]string{}
		roomy := rapid.Bool().Draw(t, "roomy")
		table.limit.Store(4000)
		if roomy {
			table.limit.Store(1 << 20)
		}
		given := map[string]string{} // what readers got, by a copy of it
		read := func(key string) {
			want, exists := plain[key]
			got, found := table.get(table.hash(key), key)
			if (found && (!exists || got != want)) || (roomy && found != exists) {
				t.Fatalf("%s gave %q, %t; want %q, %t", key, got, found, want, exists)
			}
			given[strings.Clone(got)] = got
		}
		for step, n := range rapid.SliceOfN(rapid.IntRange(0, 1<<16), 200, 600).Draw(t, "steps") {
			switch key := strconv.Itoa(n % 97); n % 7 {
			case 0, 1:
				delete(plain, key)
				table.delete(key)
			case 2:
				read(key)
			case 3:
				plain[key] = strings.Repeat(strconv.Itoa(step), n%211)
				table.set(key, plain[key])
			default:
				plain[key] = strings.Repeat(strconv.Itoa(step), n%13)
				table.set(key, plain[key])
			}
		}
		for n := range 97 {
			read(strconv.Itoa(n))
		}
		for was, is := range given {
			if was != is {
				t.Fatalf("a reader's %q has become %q", was, is)
			}
		}
		if err := checkTable(table); err != nil {
			t.Fatal(err)
		}
		if keys := slices.Collect(table.keys()); len(keys) != table.count {
			t.Fatalf("it lists %d keys of %d", len(keys), table.count)
		}
	})
}

func TestReaderOnAnOldIndexIsNotLedToAnotherSlab(t *testing.T) {
	table := newTable()
	table.limit.Store(1 << 20)
	value := func(n int) string { return strings.Repeat(strconv.Itoa(n%10), 20+n%50) }
	var stalled []*index
	for n := range 2000 { // which uses the numbers of slabs again and again
		table.set("key", value(n))
		if x := table.index.Load(); !slices.Contains(stalled, x) {
			stalled = append(stalled, x)
		}
		for _, x := range stalled {
			if _, r, entry := x.find(table.hash("key"), "key"); r != nil && entry != value(n) {
				t.Fatalf("after %d writes, an old index gave %q", n, entry)
			}
		}
	}
	if len(stalled) < 10 {
		t.Fatalf("the directory was renewed only %d times", len(stalled))
	}
}

func TestReadersNeverSeeAnOutdatedEntry(t *testing.T) {
	table := newTable()
	table.limit.Store(5000) // so that entries are evicted and moved all the time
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
	queries := []lookup.Query{newest("a"), get("49"), get("0"), get("none"), {Kind: lookup.Vertex, ID: "a"}, {Kind: lookup.Count, ID: "a", List: follows, Window: list.Newest(0)}}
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
