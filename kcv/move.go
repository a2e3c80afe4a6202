package kcv

import (
	"context"
	"time"
)

// MoveSide is the source of a move, or its copy.
type MoveSide struct {
	// Move is the move's ID, which is greater than that of every earlier move of the log.
	Move      uint64
	Log       uint64
	Namespace string
	Shards    int
}

// Mover is a [Backend] that can move a namespace while it is in use. Each call may be cut off and made
// again, by any process, and is safe beside those of others.
type Mover interface {
	// MoveOut returns nil once the source is sealed. From then on the copy, which is in a Mover of the
	// same type, is the namespace, and the source answers [GoneError].
	MoveOut(ctx context.Context, source MoveSide, to Mover, target MoveSide, report func(MoveProgress)) error
	// MoveUndo ends a move, unless it is too late for that.
	MoveUndo(ctx context.Context, source MoveSide) (sealed bool, err error)
	// MoveDrop drops a side. It spares a namespace of that name that is not this move's.
	MoveDrop(ctx context.Context, s MoveSide, only DropCondition) error
}

// DropCondition is what must hold for a side to be dropped.
type DropCondition int

// The conditions.
const (
	DropAlways    DropCondition = iota
	DropIfSealed                // a source that has been left
	DropIfPartial               // a copy that nobody can be using
)

// MovePhase is a part of MoveOut. It is stored as a number.
type MovePhase byte

// The phases, in their order.
const (
	MoveCopying MovePhase = iota
	MoveVerifying
	MoveSwitching
)

// MoveProgress is how far MoveOut has got.
type MoveProgress struct {
	Phase            MovePhase
	Copied, Verified int64 // bytes
	Paused           time.Duration
}

// GoneError wraps the error of a driver whose namespace is not where it was.
type GoneError struct {
	Err error
	// By is the ID of the move that sealed it, or 0 if its tables are missing.
	By uint64
}

func (g *GoneError) Error() string { return g.Err.Error() }

func (g *GoneError) Unwrap() error { return g.Err }
