package cache

import (
	"cmp"
	"math"
	"slices"
	"sync"
)

// Budget divides one amount of memory among caches. Each can always have an equal share,
// whatever the others do, and may borrow what they leave unused.
type Budget struct {
	total uint64

	mu     sync.Mutex
	shares map[*Cache]*share
}

type share struct {
	cache *Cache
	// room is how much more may be filled before the budget is looked at again.
	room  uint64
	need  uint64
	quota uint64 // unless 0
}

// NewBudget returns a budget of that many bytes.
func NewBudget(bytes uint64) *Budget { return &Budget{total: bytes, shares: map[*Cache]*share{}} }

func (b *Budget) join(c *Cache) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.shares[c] = &share{cache: c}
}

func (b *Budget) leave(c *Cache) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.shares, c)
}

// SetMax bounds the cache's part of the budget from now on. Zero lifts the bound.
func (c *Cache) SetMax(bytes uint64) {
	b := c.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if s := b.shares[c]; s != nil && s.quota != bytes {
		s.quota = bytes
		b.divide(s)
	}
}

// grow is called before c takes in that many bytes.
func (b *Budget) grow(c *Cache, bytes uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := b.shares[c]
	if s == nil {
		return
	}
	if bytes > s.room {
		b.divide(s)
	}
	s.room -= min(bytes, s.room)
}

// divide serves the caches in order of need, each up to an equal part of what is left.
// The one that is growing is taken to need all that it can get.
func (b *Budget) divide(growing *share) {
	shares := make([]*share, 0, len(b.shares))
	for _, s := range b.shares {
		held := s.cache.entries.bytes.Load()
		s.need = 2*held + 64<<10
		if s == growing {
			s.need = math.MaxUint64
		}
		s.need = min(s.need, cmp.Or(s.quota, math.MaxUint64))
		shares = append(shares, s)
	}
	slices.SortFunc(shares, func(s, t *share) int { return cmp.Compare(s.need, t.need) })
	left := b.total
	for i, s := range shares {
		limit := min(s.need, left/uint64(len(shares)-i))
		left -= limit
		s.cache.setLimit(limit)
		// Half of what is free allows for the table's doubling. A cache that has all it can get goes on
		// filling as it evicts, and need not ask each time.
		s.room = (limit - min(limit, s.cache.entries.bytes.Load())) / 2
		if limit < s.need || limit == s.quota {
			s.room = max(s.room, limit/8)
		}
	}
}

func (c *Cache) setLimit(limit uint64) {
	c.entries.limit.Store(limit)
	if c.entries.bytes.Load() > limit {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.entries.fit()
	}
}
