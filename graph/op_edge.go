package graph

import (
	"cmp"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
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

func checkAsOf(asOf time.Time, conditional bool) error {
	if conditional && !asOf.IsZero() {
		return fault.Invalid.Errorf("as_of is a condition of its own: leave out if_absent, if_newer, and the time of a delete")
	}
	return valid.Time("as_of", asOf)
}

// changedSince needs tombstones to know of a delete.
func changedSince(d *engine.Draft, e *engine.Edge, asOf time.Time) (bool, error) {
	if asOf.IsZero() {
		return false, nil
	}
	if e.Type.Tombstones == 0 {
		return false, types.Lacks(fault.Invalid.Errorf("as_of needs deletes to be remembered: give the type %s tombstones", e.Type.Name))
	}
	edge, tombstone := e.Get(), e.Tombstone()
	return (edge.Exists() && edge.Updated > asOf.UnixMicro()) || (tombstone.Expires > d.Now && tombstone.Time > asOf.UnixMicro()), nil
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

type putEdge PutEdge

func (PutEdge) name() string { return "PutEdge" }

func (op PutEdge) prepare() (_ engine.Op, err error) {
	op.Props, err = op.Props.stored(valid.MaxEdgeProps)
	err = cmp.Or(checkEdge(op.From, op.To, op.Key, op.Time, op.IfNewer), checkAsOf(op.AsOf, op.IfAbsent || op.IfNewer), err)
	return (*putEdge)(&op), err
}

func (op *putEdge) Placement() engine.Placement { return engine.WithEdge(op.From, op.Type, op.To) }

func (op *putEdge) Traits() engine.Traits {
	return engine.Traits{
		Bytes: len(op.Props), ReachesParked: !op.AsOf.IsZero(), RecordsCutOver: op.Type == valid.CutOverType, Ends: [2]string{op.From, op.To},
	}
}

func (op *putEdge) Run(d *engine.Draft) (Effect, error) {
	if side, ok := d.Schema.FindSide(op.Type); ok && side.Multi() && op.Key == "" {
		if op.IfAbsent || op.IfNewer || !op.AsOf.IsZero() {
			return Effect{}, fault.Invalid.Errorf("%s edges may be parallel, so as_of, if_absent and if_newer need a key", op.Type)
		}
		op.Key = NewID() // and later runs keep it
	}
	e, err := d.WritableEdge(op.From, op.Type, op.To, op.Key)
	if err != nil {
		return Effect{}, err
	}
	props := string(op.Props)
	if op.AsOf.IsZero() {
		err = e.Check(props)
	} else { // the other system has taken the write, so a mark cannot refuse it
		e = d.TargetOfCopy(e)
		if e == nil {
			return Effect{Key: op.Key}, nil
		}
		err = e.CheckType(props)
	}
	if err != nil {
		return Effect{}, err
	}
	if stale, err := changedSince(d, e, op.AsOf); stale || err != nil {
		return Effect{Key: op.Key}, err
	}
	old := e.Get()
	at := micros(op.Time, old.Time)
	if !old.Exists() && op.Time.IsZero() {
		at = e.NewTime()
	}
	tombstone := e.Tombstone()
	deletedLater := tombstone.Expires > d.Now && tombstone.Time >= at
	older := old.Exists() && cmp.Or(cmp.Compare(at, old.Time), cmp.Compare(props, old.Props)) < 0
	if op.IfAbsent && old.Exists() {
		e.Spare()
		return Effect{Key: op.Key}, nil
	}
	if op.IfNewer && (deletedLater || older) {
		return Effect{Key: op.Key}, nil
	}
	err = e.Put(at, props)
	if err == nil && !op.AsOf.IsZero() { // even if nothing else changes, to keep older copies out
		stamped := e.Get()
		stamped.Updated = op.AsOf.UnixMicro()
		e.Set(stamped)
	}
	return Effect{Created: !old.Exists(), Key: op.Key}, err
}

// AddEdge is a PutEdge that never overwrites: an edge that exists is a conflict. A Key is to come from [NewID].
type AddEdge struct {
	From, Type, To, Key string
	Time                time.Time
	Props               Props
}

type addEdge struct{ *putEdge }

func (AddEdge) name() string { return "AddEdge" }

func (op AddEdge) prepare() (engine.Op, error) {
	put, err := PutEdge{From: op.From, Type: op.Type, To: op.To, Key: op.Key, Time: op.Time, Props: op.Props}.prepare()
	return addEdge{put.(*putEdge)}, err
}

func (op addEdge) Traits() engine.Traits {
	traits := op.putEdge.Traits()
	traits.NewKey = op.Key != ""
	return traits
}

func (op addEdge) Run(d *engine.Draft) (Effect, error) {
	effect, err := op.putEdge.Run(d)
	if err == nil && !effect.Created {
		err = fault.Conflict.Errorf("the %s edge from %s to %s exists already: update it, or drop it first",
			op.Type, fault.Quote(op.From), fault.Quote(op.To))
	}
	return effect, err
}

// UpdateEdge sets each field of Props in an edge, or removes it where the value is null. A
// missing edge is ErrNotFound.
type UpdateEdge struct {
	From, Type, To, Key string
	// Time, unless zero, moves the edge in its lists.
	Time  time.Time
	Props Props
	// Increment is as in UpdateVertex.
	Increment Props
}

type updateEdge UpdateEdge

func (UpdateEdge) name() string { return "UpdateEdge" }

func (op UpdateEdge) prepare() (_ engine.Op, err error) {
	op.Props, op.Increment, err = storedUpdate(op.Props, op.Increment, valid.MaxEdgeProps)
	return updateEdge(op), cmp.Or(checkEdge(op.From, op.To, op.Key, op.Time, false), err)
}

func (op updateEdge) Placement() engine.Placement { return engine.WithEdge(op.From, op.Type, op.To) }

func (op updateEdge) Traits() engine.Traits {
	return engine.Traits{Bytes: len(op.Props) + len(op.Increment), Ends: [2]string{op.From, op.To}}
}

func (op updateEdge) Run(d *engine.Draft) (Effect, error) {
	e, err := d.WritableEdge(op.From, op.Type, op.To, op.Key)
	if err != nil {
		return Effect{}, err
	}
	old := e.Get()
	props, sums, err := updated(old.Props, op.Props, op.Increment, valid.MaxEdgeProps)
	switch err := cmp.Or(err, e.Check(props)); {
	case !old.Exists():
		return Effect{}, fault.NotFound.Errorf("there is no %s", e.EdgeID)
	case err != nil:
		return Effect{}, err
	}
	onlyIncrements := op.Props == "" && op.Time.IsZero()
	return Effect{Values: sums}, d.Merging(onlyIncrements, func() error { return e.Put(micros(op.Time, old.Time), props) })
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

type deleteEdge DeleteEdge

func (DeleteEdge) name() string { return "DeleteEdge" }

func (op DeleteEdge) prepare() (engine.Op, error) {
	err := cmp.Or(checkEdge(op.From, op.To, op.Key, op.Time, op.IfNewer), checkAsOf(op.AsOf, op.IfNewer || !op.Time.IsZero()))
	return deleteEdge(op), err
}

func (op deleteEdge) Placement() engine.Placement { return engine.WithEdge(op.From, op.Type, op.To) }

func (op deleteEdge) Traits() engine.Traits {
	traits := engine.Traits{ReachesParked: true, Ends: [2]string{op.From, op.To}}
	if op.IfNewer {
		traits.ForcedTombstone = op.Type
	}
	return traits
}

func (op deleteEdge) Run(d *engine.Draft) (Effect, error) {
	live, err := d.WritableEdge(op.From, op.Type, op.To, op.Key)
	if err != nil {
		return Effect{}, err
	}
	e := live
	mark := d.EdgeMark(live.EdgeID)
	if mark != engine.Unmarked {
		if parked := d.Edge(live.Park()); parked.Get().Exists() && !parked.Expired() {
			e = parked
		}
	}
	if stale, err := changedSince(d, e, op.AsOf); stale || err != nil {
		return Effect{}, err
	}
	old := e.Get()
	at := micros(op.Time, d.Now)
	if old.Exists() {
		if op.IfNewer && old.Time > at {
			return Effect{}, nil
		}
		at = max(at, old.Time) // or a replay of its own add could bring it back
	}
	lifetime := live.Type.Tombstones
	if op.IfNewer {
		lifetime = cmp.Or(lifetime, engine.DefaultTombstones.Microseconds())
	}
	e.Set(list.Edge{})
	if mark != engine.Purging {
		live.RememberDelete(micros(op.AsOf, at), lifetime)
	}
	return Effect{Deleted: old.Exists()}, nil
}

// RetypeEdge moves an edge to another type with its time and properties, over any edge of that
// type between the same ends. A missing edge is ErrNotFound.
type RetypeEdge struct {
	From, Type, To, Key, NewType string
}

type retypeEdge RetypeEdge

func (RetypeEdge) name() string { return "RetypeEdge" }

func (op RetypeEdge) prepare() (engine.Op, error) {
	return retypeEdge(op), checkEdge(op.From, op.To, op.Key, time.Time{}, false)
}

func (op retypeEdge) Placement() engine.Placement {
	return engine.WithTwoEdges(op.From, op.Type, op.NewType, op.To)
}

func (retypeEdge) Traits() engine.Traits { return engine.Traits{} }

func (op retypeEdge) Run(d *engine.Draft) (Effect, error) {
	key := func(typeName string) string { // either type may be the one with keys
		if side, ok := d.Schema.FindSide(typeName); ok && side.Multi() {
			return op.Key
		}
		return ""
	}
	sourceKey := key(op.Type)
	if key(op.NewType) == "" {
		sourceKey = op.Key // so that a key that fits neither is refused
	}
	source, err := d.WritableEdge(op.From, op.Type, op.To, sourceKey)
	if err != nil {
		return Effect{}, err
	}
	target, err := d.WritableEdge(op.From, op.NewType, op.To, key(op.NewType))
	if err != nil {
		return Effect{}, err
	}
	old := source.Get()
	switch err := target.Check(old.Props); {
	case !old.Exists():
		return Effect{}, fault.NotFound.Errorf("there is no %s", source.EdgeID)
	case err != nil || target == source:
		return Effect{}, err
	}
	source.Set(list.Edge{})
	source.RememberDelete(max(d.Now, old.Time), source.Type.Tombstones)
	return Effect{}, target.Put(old.Time, old.Props)
}

// RequireEdge fails its transaction with a conflict unless an edge exists or, with Absent, does not.
type RequireEdge struct {
	From, Type, To, Key string
	Absent              bool
	// Version, unless 0, must be the edge's.
	Version uint64
}

type requireEdge RequireEdge

func (RequireEdge) name() string { return "RequireEdge" }

func (op RequireEdge) prepare() (engine.Op, error) {
	return requireEdge(op), cmp.Or(checkEdge(op.From, op.To, op.Key, time.Time{}, false), checkRequirement(op.Absent, op.Version))
}

func (op requireEdge) Placement() engine.Placement { return engine.WithEdge(op.From, op.Type, op.To) }

func (requireEdge) Traits() engine.Traits { return engine.Traits{Uncounted: true} }

func (op requireEdge) Run(d *engine.Draft) (Effect, error) {
	e, err := d.NamedEdge(op.From, op.Type, op.To, op.Key)
	if err != nil {
		return Effect{}, err
	}
	return Effect{}, checkVersion(e.String(), e.Get().Version, op.Absent, op.Version)
}
