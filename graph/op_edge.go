package graph

import (
	"cmp"
	"time"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

func checkEdge(from, to, key string, t time.Time, ifNewer bool) error {
	if ifNewer && t.IsZero() {
		return fault.Invalid.Errorf("if_newer needs a time to compare")
	}
	return cmp.Or(valid.ID("from", from), valid.ID("to", to), valid.Key("key", key), valid.Time("time", t))
}

func micros(t time.Time, otherwise int64) int64 {
	if t.IsZero() {
		return otherwise
	}
	return t.UnixMicro()
}

// PutEdge adds an edge or overwrites it.
type PutEdge struct {
	From, Type, To string
	// Key is for a type with parallel edges. If it is empty there, one is generated.
	Key string
	// Time, if zero, is now for a new edge, and stays as it is for an existing one.
	Time  time.Time
	Props Props
	// IfAbsent leaves an existing edge alone.
	IfAbsent bool
	// IfNewer does nothing unless Time is later than that of the existing edge or of a
	// remembered delete. Between equal times, the Props that sort later win, so that
	// the order of arrival never matters.
	IfNewer bool
	// AsOf, unless zero, makes the write a copy of what another system had at that time. It becomes the
	// edge's UpdateTime, and does nothing if the edge has been changed or deleted since. While an end is
	// hidden, such a write is kept out of sight with that end's other edges. While one is being deleted
	// or purged, it does nothing.
	AsOf time.Time
}

func checkAsOf(asOf time.Time, conditional bool) error {
	if conditional && !asOf.IsZero() {
		return fault.Invalid.Errorf("as_of is a condition of its own: leave out if_absent, if_newer, and the time of a delete")
	}
	return valid.Time("as_of", asOf)
}

// changedSince needs tombstones to know of a delete.
func (d *draft) changedSince(e *edgeDraft, asOf time.Time) (bool, error) {
	if asOf.IsZero() {
		return false, nil
	} else if e.typ.Tombstones == 0 {
		return false, types.Lacks(fault.Invalid.Errorf("as_of needs deletes to be remembered: give the type %s tombstones", e.typ.Name))
	}
	grave := d.grave(e)
	return e.now.Exists() && e.now.Updated > asOf.UnixMicro() || grave.Expires > d.now && grave.Time > asOf.UnixMicro(), nil
}

func (PutEdge) name() string { return "PutEdge" }

func (op PutEdge) prepare() (_ Op, _ int, err error) {
	op.Props, err = op.Props.stored(valid.MaxEdgeProps)
	return &putEdge{PutEdge: op}, len(op.Props), cmp.Or(checkEdge(op.From, op.To, op.Key, op.Time, op.IfNewer), checkAsOf(op.AsOf, op.IfAbsent || op.IfNewer), err)
}

// putEdge keeps a generated key from one run to the next.
type putEdge struct{ PutEdge }

func (op *putEdge) run(d *draft) (Effect, error) {
	if side, err := d.types.Side(op.Type); err == nil && side.Multi() && op.Key == "" {
		if op.IfAbsent || op.IfNewer || !op.AsOf.IsZero() {
			return Effect{}, fault.Invalid.Errorf("%s edges may be parallel, so as_of, if_absent and if_newer need a key", op.Type)
		}
		op.Key = NewID()
	}
	return op.PutEdge.run(d)
}

func (op PutEdge) run(d *draft) (Effect, error) {
	e, err := d.changeable(op.From, op.Type, op.To, op.Key)
	if err != nil {
		return Effect{}, err
	}
	admit := d.admit
	if !op.AsOf.IsZero() { // the other system has taken the write, so a mark cannot refuse it
		e, admit = d.placeOfCopy(e), d.fits
		if e == nil {
			return Effect{Key: op.Key}, nil
		}
	}
	old, at, props := e.now, micros(op.Time, d.now), string(op.Props)
	if old.Exists() {
		at = micros(op.Time, old.Time)
	}
	if err := admit(e, props); err != nil {
		return Effect{}, err
	}
	if stale, err := d.changedSince(e, op.AsOf); stale || err != nil {
		return Effect{Key: op.Key}, err
	}
	grave := d.grave(e)
	buried := grave.Expires > d.now && grave.Time >= at
	older := old.Exists() && cmp.Or(cmp.Compare(at, old.Time), cmp.Compare(props, old.Props)) < 0
	if (op.IfAbsent && old.Exists()) || (op.IfNewer && (buried || older)) {
		return Effect{Key: op.Key}, nil
	}
	if err = d.putEdge(e, at, props); err == nil && !op.AsOf.IsZero() { // even if nothing else changes, to keep older copies out
		stamped := e.now
		stamped.Updated = op.AsOf.UnixMicro()
		d.setEdge(e, stamped)
	}
	return Effect{Created: !old.Exists(), Key: op.Key}, err
}

// UpdateEdge sets each field of Props in an edge, or removes it where the value is null. A
// missing edge is ErrNotFound.
type UpdateEdge struct {
	From, Type, To, Key string
	// Time, unless zero, moves the edge in its lists.
	Time  time.Time
	Props Props
}

func (UpdateEdge) name() string { return "UpdateEdge" }

func (op UpdateEdge) prepare() (_ Op, _ int, err error) {
	op.Props, err = op.Props.stored(valid.MaxEdgeProps)
	return op, len(op.Props), cmp.Or(checkEdge(op.From, op.To, op.Key, op.Time, false), err)
}

func (op UpdateEdge) run(d *draft) (Effect, error) {
	e, err := d.changeable(op.From, op.Type, op.To, op.Key)
	if err != nil {
		return Effect{}, err
	}
	props := value.Merge(e.now.Props, string(op.Props))
	switch err := d.admit(e, props); {
	case !e.now.Exists():
		return Effect{}, fault.NotFound.Errorf("there is no %s", e.edgeID)
	case err != nil:
		return Effect{}, err
	case len(props) > valid.MaxEdgeProps:
		return Effect{}, value.TooLarge("props, once merged,", len(props), valid.MaxEdgeProps)
	}
	return Effect{}, d.putEdge(e, micros(op.Time, e.now.Time), props)
}

// DeleteEdge deletes an edge, if it exists, even while one of its ends is hidden.
type DeleteEdge struct {
	From, Type, To, Key string
	// Time is when the delete happened, now if zero. A type with tombstones remembers it.
	Time time.Time
	// IfNewer leaves alone an edge whose time is later than Time. Such a delete is always remembered:
	// for a week, if the type has no Tombstones.
	IfNewer bool
	// AsOf is as in PutEdge, and stands for Time.
	AsOf time.Time
}

func (DeleteEdge) name() string { return "DeleteEdge" }

func (op DeleteEdge) prepare() (Op, int, error) {
	return op, 0, cmp.Or(checkEdge(op.From, op.To, op.Key, op.Time, op.IfNewer), checkAsOf(op.AsOf, op.IfNewer || !op.Time.IsZero()))
}

func (op DeleteEdge) run(d *draft) (Effect, error) {
	live, err := d.changeable(op.From, op.Type, op.To, op.Key)
	if err != nil {
		return Effect{}, err
	}
	e, at := live, micros(op.Time, d.now)
	from, to := d.mark(live.from), d.mark(live.to)
	if max(from.kind, to.kind) != unmarked {
		if parked := d.edge(live.park()); parked.now.Exists() {
			e = parked
		}
	}
	if stale, err := d.changedSince(e, op.AsOf); stale || err != nil {
		return Effect{}, err
	}
	old := e.now
	if old.Exists() {
		if op.IfNewer && old.Time > at {
			return Effect{}, nil
		}
		at = max(at, old.Time) // or a replay of its own add could bring it back
	}
	lifetime := live.typ.Tombstones
	if op.IfNewer {
		lifetime = cmp.Or(lifetime, defaultTombstones.Microseconds())
	}
	d.setEdge(e, layout.Edge{})
	if from.kind != purging && to.kind != purging {
		d.bury(live, micros(op.AsOf, at), lifetime)
	}
	return Effect{Deleted: old.Exists()}, nil
}

// RetypeEdge moves an edge to another type with its time and properties, over any edge of that
// type between the same ends. A missing edge is ErrNotFound.
type RetypeEdge struct {
	From, Type, To, Key, NewType string
}

func (RetypeEdge) name() string { return "RetypeEdge" }

func (op RetypeEdge) prepare() (Op, int, error) {
	return op, 0, checkEdge(op.From, op.To, op.Key, time.Time{}, false)
}

func (op RetypeEdge) run(d *draft) (Effect, error) {
	key := func(typeName string) string { // either type may be the one with keys
		if side, err := d.types.Side(typeName); err == nil && side.Multi() {
			return op.Key
		}
		return ""
	}
	sourceKey := key(op.Type)
	if key(op.NewType) == "" {
		sourceKey = op.Key // so that a key that fits neither is refused
	}
	source, err := d.changeable(op.From, op.Type, op.To, sourceKey)
	if err != nil {
		return Effect{}, err
	}
	target, err := d.changeable(op.From, op.NewType, op.To, key(op.NewType))
	if err != nil {
		return Effect{}, err
	}
	old := source.now
	switch err := d.admit(target, old.Props); {
	case !old.Exists():
		return Effect{}, fault.NotFound.Errorf("there is no %s", source.edgeID)
	case err != nil || target == source:
		return Effect{}, err
	}
	d.setEdge(source, layout.Edge{})
	d.bury(source, max(d.now, old.Time), source.typ.Tombstones)
	return Effect{}, d.putEdge(target, old.Time, old.Props)
}

// RequireEdge fails its transaction with a conflict unless an edge exists or, with Absent, does not.
type RequireEdge struct {
	From, Type, To, Key string
	Absent              bool
	// Version, unless 0, must be the edge's.
	Version uint64
}

func (RequireEdge) name() string { return "RequireEdge" }

func (op RequireEdge) prepare() (Op, int, error) {
	return op, 0, cmp.Or(checkEdge(op.From, op.To, op.Key, time.Time{}, false), checkRequirement(op.Absent, op.Version))
}

func (op RequireEdge) run(d *draft) (Effect, error) {
	e, err := d.named(op.From, op.Type, op.To, op.Key)
	if err != nil {
		return Effect{}, err
	}
	return Effect{}, judgeRequirement(e.String(), e.now.Version, op.Absent, op.Version)
}

func checkRequirement(absent bool, version uint64) error {
	if absent && version != 0 {
		return fault.Invalid.Errorf("what is required to be absent cannot have a version")
	}
	return nil
}

// judgeRequirement judges a thing whose version is 0 if it does not exist.
func judgeRequirement(thing string, has uint64, absent bool, version uint64) error {
	switch {
	case absent && has != 0:
		return fault.Conflict.Errorf("a requirement does not hold: the %s exists", thing)
	case !absent && has == 0:
		return fault.Conflict.Errorf("a requirement does not hold: there is no %s", thing)
	case version != 0 && has != version:
		return fault.Conflict.Errorf("a requirement does not hold: the %s has version %d, not %d", thing, has, version)
	}
	return nil
}
