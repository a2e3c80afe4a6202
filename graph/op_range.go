package graph

import (
	"cmp"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/internal/valid"
)

// DeleteEdges deletes the edges of a list between two times, hidden ones too. Up to 256 go in the same commit. More, or
// any of a type with databases of its own, are left to a job, which spares those that are written after this.
type DeleteEdges struct {
	From, Type string
	// High and Low, unless zero, are inclusive bounds on time.
	High, Low time.Time
}

type deleteEdges DeleteEdges

func (DeleteEdges) name() string { return "DeleteEdges" }

func (op DeleteEdges) prepare() (engine.Op, error) {
	return deleteEdges(op), cmp.Or(valid.ID("from", op.From), valid.Time("high", op.High), valid.Time("low", op.Low))
}

func (deleteEdges) Placement() engine.Placement { return engine.Everywhere() }

func (deleteEdges) Traits() engine.Traits { return engine.Traits{} }

func (op deleteEdges) Run(d *engine.Draft) (Effect, error) {
	side, err := d.Schema.Side(op.Type)
	if err != nil {
		return Effect{}, err
	}
	if d.Schema.CatalogEdge(side.Edge) {
		return Effect{}, engine.ReservedForCatalog("type", op.Type)
	}
	w := list.Window{High: micros(op.High, list.NoHigh), Low: micros(op.Low, list.NoLow)}
	return Effect{Job: d.DeleteRange(op.From, side, w)}, nil
}
