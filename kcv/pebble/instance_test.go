package pebble

import (
	"fmt"
	"testing"

	"github.com/cockroachdb/pebble/v2"
)

func TestBlocksAreCachedOnceTheMemtablesHaveGrown(t *testing.T) {
	b, err := Open(t.TempDir())
	check(t, err)
	t.Cleanup(func() { check(t, b.Close()) })
	db := b.current.db
	key := func(i int) []byte { return fmt.Appendf(nil, "\xfftest %d", i) }
	value := make([]byte, 16<<10)
	for i := range 4 * int(b.memTableSize) / len(value) { // each memtable is twice the size of the last, up to its limit
		check(t, db.Set(key(i), value, pebble.NoSync))
	}
	check(t, db.Flush())
	const reads = 1000
	misses := 0
	for range reads {
		// An iterator counts its own blocks. The cache's counters include those that a compaction reads meanwhile.
		it, err := db.NewIter(nil)
		check(t, err)
		found := it.SeekGE(key(0))
		stats := it.Stats().InternalStats
		check(t, it.Close())
		if !found || stats.BlockBytes == 0 {
			t.Fatal("the key was not read from a file")
		}
		if stats.BlockBytesInCache < stats.BlockBytes {
			misses++
		}
	}
	if misses > reads/2 { // each file that a compaction writes is missed once
		t.Fatalf("%d of %d reads of one key missed the cache", misses, reads)
	}
}
