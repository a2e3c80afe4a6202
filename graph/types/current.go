package types

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/taograph/taograph/kcv"
)

// Current is a process's latest copy of a tenant's schema. It may be behind, so
// whoever meets an unknown name reloads it before saying so.
type Current struct {
	db        *kcv.DB
	fence     Fence // nil for a reader
	onRestore func()
	mu        sync.Mutex // held to change set
	set       atomic.Pointer[Set]
}

// Fence stores the schema of a database in this format, unless it is in that already.
type Fence func(context.Context, *kcv.DB) error

// NewCurrent loads the schema of db, unless a restore is under way.
func NewCurrent(ctx context.Context, db *kcv.DB) (*Current, error) { return NewFenced(ctx, db, nil) }

// NewFenced is NewCurrent for a writer. It calls fence whenever it finds an older format, as it may again after a
// failover. So no write is ever planned under a schema that an older release could still use.
func NewFenced(ctx context.Context, db *kcv.DB, fence Fence) (*Current, error) {
	c := &Current{db: db, fence: fence, onRestore: func() {}}
	c.set.Store(forgotten(0))
	if _, err := c.Reload(ctx); !errors.Is(err, ErrRestoring) {
		return c, err
	}
	return c, nil
}

// OnRestore has fn called just before a copy from the other side of a restore comes into use.
func (c *Current) OnRestore(fn func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.onRestore = fn
}

// Get returns the copy in hand.
func (c *Current) Get() *Set { return c.set.Load() }

// keep makes s the copy if it is better than the one in hand.
func (c *Current) keep(s *Set, better func(old *Set) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.Get(); s.Restored > old.Restored || better(old) {
		if s.Restored != old.Restored {
			c.onRestore()
		}
		c.set.Store(s)
	}
}

// Reload reads the schema again. It keeps what it read only if nothing else has
// changed the copy meanwhile: epochs cannot tell which is newer, after a failover.
func (c *Current) Reload(ctx context.Context) (*Set, error) {
	before := c.Get()
	s, err := c.load(ctx)
	if err == nil {
		c.keep(s, func(old *Set) bool { return old == before })
	} else if errors.Is(err, ErrRestoring) {
		c.Forget()
	}
	return s, err
}

func (c *Current) load(ctx context.Context) (*Set, error) {
	for {
		stored, err := read(ctx, c.db)
		if err != nil {
			return nil, err
		}
		if stored.Format == Format || c.fence == nil {
			return NewSet(stored)
		}
		if err := c.fence(ctx, c.db); err != nil {
			return nil, err
		}
	}
}

// Follow takes the schema from a change of Row in the log.
func (c *Current) Follow(data string) {
	if s, err := Decode(data); err != nil {
		c.Forget()
	} else {
		c.keep(s, func(old *Set) bool { return s.Restored == old.Restored && s.Epoch > old.Epoch })
	}
}

// Forget drops the copy, so that the next name is unknown and brings a reload.
func (c *Current) Forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.set.Store(forgotten(c.Get().Restored))
}

func forgotten(restored uint64) *Set {
	s, _ := Decode("") // cannot fail
	s.Restored = restored
	s.forgotten = true
	return s
}

// Known returns nil unless s only stands in for a copy that was forgotten.
func (s *Set) Known() error {
	if s.forgotten {
		return Lacks(ErrRestoring)
	}
	return nil
}

type lack struct{ error }

func (l lack) Unwrap() error { return l.error }

// Lacks marks an error that a newer schema might not give.
func Lacks(err error) error { return lack{err} }

// Lacking reports whether err is so marked.
func Lacking(err error) bool {
	_, ok := errors.AsType[lack](err)
	return ok
}

// View is the schema for one request.
type View struct {
	*Set
	current *Current // nil once there is no newer one to be had
	err     error
}

// View returns the copy in hand, to be reloaded once if it lacks something.
func (c *Current) View() *View { return &View{Set: c.Get(), current: c} }

// Fixed returns a View that is never reloaded.
func (s *Set) Fixed() *View { return &View{Set: s} }

// Refresh reloads the schema, unless that has been done.
func (v *View) Refresh(ctx context.Context) error {
	if v.current != nil {
		set, err := v.current.Reload(ctx)
		v.current = nil
		v.err = err
		if err == nil {
			v.Set = set
		}
	}
	return v.err
}

// Use calls fn, and again with a fresh schema if it lacked something.
func (v *View) Use(ctx context.Context, fn func(*Set) error) error {
	if err := fn(v.Set); !Lacking(err) {
		return err
	}
	if err := v.Refresh(ctx); err != nil {
		return err
	}
	return fn(v.Set)
}
