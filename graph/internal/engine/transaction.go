package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Transaction is Ops to apply in order: all of them, or on an error none.
type Transaction struct {
	Ops   []Op
	Bytes int // of the properties of the Ops that were given to Add
	// Request, unless nil, makes it take effect once.
	Request *Request
	// Guard, unless nil, runs first, and fails the transaction as a whole.
	Guard func(*Draft) error
	// Recheck, unless nil, guards what no lock covers, such as the absence of rows. It is called once the group has run. It
	// fails the transaction, or returns a position that the commit must directly follow.
	Recheck func(context.Context) (kcv.Position, error)
	refusal error // from Recheck
	// Now, unless 0, is the time that it goes by.
	Now int64
	// Cause is that of its events, unless an Op gives them another.
	Cause event.Cause
	// Catalog is set if it is the catalogue's, which alone may change that.
	Catalog bool
	// Purges is set if it purges an id: see Traits.
	Purges bool
	// Tentative is set if it is run only to be read, as by a graph.Tx that reads its own writes.
	Tentative bool
	// Unnumbered leaves the numbers of Ops out of its errors.
	Unnumbered bool
	// Earlier is how many Ops of that Tx came before these.
	Earlier int
	// Reads has how many Ops came before each such read. Lists are held to their caps there, and at the end.
	Reads []int

	// Located, unless nil, is the schema by which it was sent to its database.
	Located *types.Set
	// Pinned keeps it in Database, wherever its Ops are placed.
	Pinned   bool
	Database int
	// Mirrors has the other databases that hold a half of one of its edges, as Locate last found them.
	Mirrors []int

	// After, unless nil, must take effect before it.
	After *Transaction
	// Delay says whether its group left it out. If so, it has no Outcome yet.
	Delay Delay

	Outcome
}

// Delay is why a group left a transaction out: see [Bounds].
type Delay uint8

// The kinds of Delay.
const (
	NoDelay   Delay = iota
	NextGroup       // the group was full, or left out the transaction before it
	Aside           // it would hold the others up
)

// Outcome is the result of a transaction.
type Outcome struct {
	Err     error
	Effects []Effect
	Token   kcv.Token
}

// Add appends a caller's Ops. It may keep the slice.
func (t *Transaction) Add(ops []Op) {
	if t.Ops == nil {
		t.Ops = ops
	} else {
		t.Ops = append(t.Ops, ops...)
	}
	for _, op := range ops {
		traits := op.Traits()
		t.Bytes += traits.Bytes
		t.Purges = t.Purges || traits.Purges
	}
}

// Numbered returns the error of the Op at an index, with its number where there is a choice.
func Numbered(ops []Op, at int, err error) error {
	counts := func(op Op) bool { return op == nil || !op.Traits().Uncounted }
	if len(ops) == 1 || !counts(ops[at]) {
		return err
	}
	n := 0
	for _, op := range ops[:at+1] {
		if counts(op) {
			n++
		}
	}
	return fmt.Errorf("call %d: %w", n, err)
}

func (t *Transaction) run(d *Draft) {
	t.Outcome = Outcome{}
	if t.Located != nil && t.Located.Renumbered < d.Schema.Renumbered && len(d.Schema.Further) > 0 {
		t.Err = ErrMisplaced // its names may now mean types in other databases
		return
	}
	if t.Request != nil && t.replay(d) {
		return
	}
	if t.refusal != nil {
		t.Err = t.refusal
		return
	}
	if t.Guard != nil {
		t.Err = t.Guard(d)
	}
	effects := make([]Effect, len(t.Ops))
	for i, op := range t.Ops {
		// An error that may come of something unread does not stop it from asking for the rest.
		if d.exhausted() || (t.Err != nil && d.Complete()) {
			break
		}
		var err error
		effects[i], err = op.Run(d)
		if err != nil && t.Err == nil {
			if unmet, ok := errors.AsType[*fault.RequirementError](err); ok {
				unmet.Index = t.Earlier + i
			}
			t.Err = err
			if !t.Unnumbered {
				t.Err = Numbered(t.Ops, i, err)
			}
		}
		if _, read := slices.BinarySearch(t.Reads, i+1); read || i == len(t.Ops)-1 {
			effects[i].Trimmed = d.trimGrown()
		}
	}
	if t.Err != nil {
		return
	}
	t.Effects = effects
	if t.Request != nil {
		t.saveReceipt(d)
	}
}
