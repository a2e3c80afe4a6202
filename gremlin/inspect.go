package gremlin

import (
	"slices"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// This file is for a server that passes a request on.

// Places returns those of a script's instructions, always in the same order.
func Places(script gtype.Script) (places []*gtype.Place) {
	plan.WalkInPlace(gtype.List(script), func(in *gtype.Instruction) { places = append(places, &in.Place) })
	return places
}

// Commits reports whether the request has g.tx().commit().
func (r Request) Commits() bool {
	return slices.ContainsFunc(r.Script, func(statement gtype.Value) bool { return isTx(statement, commit) })
}

// RollsBack reports whether the request is g.tx().rollback() alone.
func (r Request) RollsBack() bool { return len(r.Script) == 1 && isTx(r.Script[0], rollback) }

func isTx(statement gtype.Value, want string) bool {
	command, _ := txCommand(statement) // a malformed one is refused when it runs
	return command == want
}
