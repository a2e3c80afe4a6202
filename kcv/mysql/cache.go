package mysql

import (
	"encoding/binary"
	"sync"
	"sync/atomic"
	"time"

	"github.com/VictoriaMetrics/fastcache"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/kcv"
)

const (
	// cacheBytes is for all the namespaces of the process together. The oldest cells make room.
	cacheBytes     = 64 << 20
	maxCachedBytes = 32 << 10 // of one value

	// Each sight of another writer adds rivalCost to a cache's rivalry, and each write that finds no sign of one takes
	// 1 off. The cache is used up to rivalCost. So one stray commit costs one attempt, and a steady rival at most one in 9.
	rivalCost  = 8
	maxRivalry = 4 * rivalCost

	// Reads fill the cache only for so long after a write, which spares a process that only reads.
	warmingTime = time.Minute
)

var (
	cachedCells    = sync.OnceValue(func() *fastcache.Cache { return fastcache.New(cacheBytes) })
	lastGeneration atomic.Uint64
)

// writeCache knows some cells of a namespace, absent ones too, as they are at one head of its log. The process's own
// commits carry it forward. At any other head it starts empty, so it is never wrong: it can only be of a head that
// has passed, and a commit checks that.
type writeCache struct {
	mu sync.Mutex
	cacheState
	rivalry int
	scratch []byte
}

// cacheState is what a writeCache holds at one moment.
type cacheState struct {
	head head // zero if it is not known
	// generation starts the key of each cell. A new one leaves the old cells to be pushed out.
	generation uint64
	written    time.Time // when a write last found the head to be this one
}

// state also reports whether a write without locks is likely to succeed.
func (c *writeCache) state() (_ cacheState, usable bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.cacheState, c.head != head{} && c.head.stage != frozen && c.rivalry <= rivalCost
}

func (c *writeCache) isAt(s cacheState) bool { return c.head == s.head && c.generation == s.generation }

func (c *writeCache) restart(at head) {
	c.head = at
	c.generation = lastGeneration.Add(1)
}

// forget is for a head that has proved to be old.
func (c *writeCache) forget(s cacheState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isAt(s) {
		c.restart(head{})
	}
}

// advance is told of each write that succeeded: the heads on either side of it, and its changes. before is zero
// if it is not known.
func (c *writeCache) advance(before, after head, rows []kcv.Row, changes []kcv.RowPlan) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if before == c.head && before != (head{}) {
		c.head = after
		c.rivalry = max(0, c.rivalry-1)
	} else {
		c.restart(after)
		c.rivalry = min(maxRivalry, c.rivalry+rivalCost)
	}
	c.written = time.Now()
	if c.rivalry > rivalCost+1 { // nobody will ask soon
		c.restart(after)
		return
	}
	for _, p := range changes {
		row := rows[p.Index]
		c.put(row, "", p.Header, p.Header != "")
		for _, column := range p.Delete {
			c.put(row, column, "", false)
		}
		for _, e := range p.Put {
			c.put(row, e.Column, e.Value, true)
		}
	}
}

// learn keeps the single columns of a read. The read must have begun in the state s, and found the head to be the
// same. A head that it was the first to see would not do: MariaDB can show a commit without the one before.
func (c *writeCache) learn(s cacheState, queries []kcv.Query, results [][]kcv.Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.isAt(s) {
		return
	}
	for i, q := range queries {
		switch {
		case !q.Single():
		case len(results[i]) == 0:
			c.put(q.Row, q.Start, "", false)
		default:
			c.put(q.Row, q.Start, results[i][0].Value, true)
		}
	}
}

// get knows nothing once the cache has left the state s.
func (c *writeCache) get(s cacheState, row kcv.Row, column string) (value string, present, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.isAt(s) {
		return "", false, false
	}
	stored, known := cachedCells().HasGet(nil, c.key(row, column))
	if len(stored) == 0 {
		return "", false, known
	}
	return enc.Freeze(stored[1:]), true, true
}

// put stores an absent cell as nothing, and a value behind one byte.
func (c *writeCache) put(row kcv.Row, column, value string, present bool) {
	key := c.key(row, column)
	switch {
	case !present:
		cachedCells().Set(key, nil)
	case len(value) > maxCachedBytes:
		cachedCells().Del(key)
	default:
		c.scratch = append(append(key, 1), value...)
		cachedCells().Set(key, c.scratch[len(key):])
	}
}

func (c *writeCache) key(row kcv.Row, column string) []byte {
	b := binary.AppendUvarint(c.scratch[:0], c.generation)
	c.scratch = append(enc.AppendString(enc.AppendString(b, row.Store), row.Key), column...)
	return c.scratch
}
