package types

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// A restore gives the numbers of types other meanings, so rows make sense only with a schema whose
// Restored is theirs. Writers are kept to that by the epoch, and readers by what is in this file.

// RestoreRow repeats in its header what the schema says of restores, and its Renumbered, in few enough bytes to be read
// along with every read. In the log, the change with which a restore begins has the schema that it
// replaces as its note.
var RestoreRow = kcv.Row{Store: layout.SystemRows, Key: "restore"}

// ErrRestoring stands in for the schema from a restore's first commit until its last.
var ErrRestoring = fault.Unavailable.Errorf(
	"the tenant is being restored from a backup: wait for that to end or, if it was interrupted, run taograph restore again")

// ErrRestored is for a call whose rows and schema turn out not to fit.
var ErrRestored = fault.Unavailable.Errorf("the tenant was restored from a backup during the call: try again")

// Stamp returns the data of RestoreRow's header.
func (s Stored) Stamp() string {
	if s.Renumbered == 0 {
		return s.restoreStamp()
	}
	return s.restoreStamp() + "+" + strconv.FormatUint(s.Renumbered, 10)
}

func (s Stored) restoreStamp() string {
	switch {
	case s.Restoring:
		return "under way"
	case s.Restored == 0:
		return ""
	}
	return strconv.FormatUint(s.Restored, 10)
}

// Checked reads rows from one of the tenant's databases, provided that they belong to the copy in hand.
// If they do not, it reloads that and fails.
type Checked struct {
	*Current
	From layout.Reader
	// Further is set for a database other than the first, which may have been added since the last restore.
	Further bool
}

// Read implements layout.Reader.
func (c Checked) Read(ctx context.Context, queries ...kcv.Query) ([]kcv.Result, error) {
	if len(queries) == 0 {
		return nil, nil
	}
	known := c.Get().Renumbered
	results, err := c.From.Read(ctx, append(slices.Clip(queries), layout.HeaderOf(RestoreRow))...)
	if err != nil {
		return nil, err
	}
	stamp, renumbered := splitStamp(results[len(queries)].Header.Data)
	stale := ErrRestored
	if stamp == c.Get().restoreStamp() || (c.Further && stamp == "") {
		if c.Further || renumbered >= known {
			return results[:len(queries)], c.followStamp(ctx, renumbered)
		}
		stale = errBehind
	}
	if _, err := c.Reload(ctx); err != nil {
		return nil, err
	}
	return nil, stale
}

// ReadWhole reads rows that need no schema, unless a restore is under way.
func ReadWhole(ctx context.Context, from layout.Reader, queries ...kcv.Query) ([]kcv.Result, error) {
	results, err := from.Read(ctx, append(slices.Clip(queries), layout.HeaderOf(RestoreRow))...)
	if err != nil {
		return nil, err
	}
	if results[len(queries)].Header.Data == (Stored{Restoring: true}).Stamp() {
		return nil, ErrRestoring
	}
	return results[:len(queries)], nil
}

// LogSchema gives a reader of the log a schema that fits each record, even across restores.
type LogSchema struct {
	DB  *kcv.DB
	set *Set
}

// Use calls fn, and again with a fresh schema if it lacked something. It must see every record, in order.
func (l *LogSchema) Use(ctx context.Context, r kcv.Record, fn func(*Set) error) (err error) {
	if l.set == nil || slices.ContainsFunc(r.Changes, func(c kcv.Change) bool { return c.Row == RestoreRow }) {
		l.set = forgotten(0)
	}
	if err := fn(l.set); !Lacking(err) {
		return err
	}
	if l.set, err = at(ctx, l.DB, r.Position); err != nil {
		return err
	}
	return fn(l.set)
}

// Last returns the schema that Use last gave.
func (l *LogSchema) Last() *Set { return l.set }

// At returns a schema that names the types of the commit at p.
func (l *LogSchema) At(ctx context.Context, p kcv.Position) (*Set, error) { return at(ctx, l.DB, p) }

func restoreChange(r kcv.Record) *kcv.Change {
	for i := range r.Changes {
		if r.Changes[i].Row == RestoreRow && r.Changes[i].Note != layout.Unlogged { // which is that of a new Renumbered
			return &r.Changes[i]
		}
	}
	return nil
}

// at returns a schema that names the types of the commit at p: the present one or, if a restore has
// begun since, the one that it replaced.
func at(ctx context.Context, db *kcv.DB, p kcv.Position) (*Set, error) {
	set, err := Load(ctx, db)
	if !errors.Is(err, ErrRestoring) && (err != nil || set.Since() <= p.Seq) {
		return set, err
	}
	for {
		records, err := db.Log(ctx, p, 256)
		if err != nil {
			return nil, err
		}
		if len(records) == 0 {
			return nil, fault.TokenLost.Errorf("the tenant was restored from a backup since the token: read the data afresh")
		}
		for _, r := range records {
			if c := restoreChange(r); c != nil {
				return Decode(c.Note)
			}
			p = r.Position
		}
	}
}
