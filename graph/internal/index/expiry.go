package index

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/kcv"
)

// The index of a type that expires has a column for each vertex, or for each list that edges leave: a time, and
// then the key of that row. The time is the vertex's creation, or one that no edge of the list is older than.

const timeBytes = 8

// ExpiryRow returns one of the rows of such an index. Each lies in the database of its lists.
func ExpiryRow(x *types.Expiry, shard int) kcv.Row {
	row := OrderedRow(x.TimeIndex)
	row.Key += string(binary.AppendUvarint(nil, uint64(shard)))
	return row
}

// ExpiryEntry returns where the index holds the row of an id.
func ExpiryEntry(x *types.Expiry, id string, code layout.List, time int64) Entry {
	shard := int(xxhash.Sum64String(id) % uint64(x.Shards)) // as the id's database is picked
	return Entry{ExpiryRow(x, shard), string(layout.AppendKey([]byte(ExpiryStart(time)), id, code))}
}

// ExpiryStart returns what the columns with a time start with.
func ExpiryStart(time int64) string {
	return string(binary.BigEndian.AppendUint64(nil, uint64(time)^1<<63))
}

// SplitExpiry undoes ExpiryEntry.
func SplitExpiry(column string) (id string, code layout.List, time int64, ok bool) {
	if len(column) <= timeBytes {
		return "", 0, 0, false
	}
	id, code, ok = layout.SplitKey(column[timeBytes:])
	return id, code, int64(enc.Uint64(column) ^ 1<<63), ok
}

// Database returns the number of the database that holds a row of any index.
func Database(set *types.Set, key string) int {
	if len(set.Further) == 0 {
		return 0
	}
	r := enc.NewReader(key)
	number, shard := r.Uvarint(), r.Uvarint()
	for i := range set.Edges {
		if t := &set.Edges[i]; uint64(t.TimeIndex) == number && shard < uint64(len(t.Databases)) {
			return t.Databases[shard]
		}
	}
	return 0
}
