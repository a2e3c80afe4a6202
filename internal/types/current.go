package types

import (
	"context"
	"sync/atomic"

	"github.com/taograph/taograph/kcv"
)

// Current is a process's latest copy of a tenant's schema. It may be behind, so
// whoever meets an unknown name reloads it before saying so.
type Current struct {
	db  *kcv.DB
	set atomic.Pointer[Set]
}

// NewCurrent loads the schema of db.
func NewCurrent(ctx context.Context, db *kcv.DB) (*Current, error) {
	c := &Current{db: db}
	c.Forget()
	_, err := c.Reload(ctx)
	return c, err
}

// Get returns the copy in hand.
func (c *Current) Get() *Set { return c.set.Load() }

// Reload reads the schema again. It keeps what it read only if nothing else has
// changed the copy meanwhile: epochs cannot tell which is newer, after a restore.
func (c *Current) Reload(ctx context.Context) (*Set, error) {
	before := c.Get()
	s, err := Load(ctx, c.db)
	if err == nil {
		c.set.CompareAndSwap(before, s)
	}
	return s, err
}

// Follow takes the schema from a change of Row in the log.
func (c *Current) Follow(data string) {
	if s, err := Decode(data); err != nil {
		c.Forget()
	} else if s.Epoch > c.Get().Epoch {
		c.set.Store(s)
	}
}

// Forget drops the copy, so that the next name is unknown and brings a reload.
func (c *Current) Forget() {
	empty, _ := Decode("") // cannot fail
	c.set.Store(empty)
}
