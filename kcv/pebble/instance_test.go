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
	read := func() (misses int64) {
		_, closer, err := db.Get(key(0))
		check(t, err)
		check(t, closer.Close())
		return db.Metrics().BlockCache.Misses
	}
	const reads = 1000
	before := read()
	for range reads {
		read()
	}
	if misses := read() - before; misses > reads/2 { // a compaction may cause a few
		t.Fatalf("%d reads of one key missed the cache %d times", reads, misses)
	}
}
