package graph

import (
	"cmp"
	"context"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/load"
	"github.com/taograph/taograph/graph/internal/ranking"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
)

// LoadBegin asks for a bulk load: the first edges of a type, sent as sorted lists, and shown all at once.
type LoadBegin struct {
	Type string `json:"type"`
	// Edges is about how many will be sent, which bounds the search for any that the type has. With 0, nothing is
	// begun: the call only fails if a short look shows that a load would.
	Edges int64 `json:"edges,omitzero"`
	// AsOf, unless zero, is that of every edge, as in [PutEdge].
	AsOf time.Time `json:"as_of,omitzero"`
}

// Load names a load by its job.
type Load struct {
	Job string `json:"job"`
}

// LoadPart is some halves of a load. A list is written once for each part that has some of it.
type LoadPart struct {
	Job string `json:"job"`
	// Number counts from 1. A part may be sent once that [PartsAtOnce] before it has been answered, and sent again until
	// that so many after it is.
	Number int64 `json:"number"`
	// Halves has them as [Half.Append] gives them, in the order of [Half.AppendSortKey].
	Halves []byte `json:"halves"`
}

// The bounds of a [LoadPart].
const (
	PartsAtOnce   = engine.PartsAtOnce
	MaxPartBytes  = load.MaxPartBytes
	MaxPartHalves = load.MaxPartHalves
)

// Half is an edge as one of its lists holds it. It has these fields:
//
//	ID         string     whose list it is
//	Incoming   bool       set if the edge leads from Other to ID. A symmetric edge is outgoing at both ends
//	Other, Key string
//	Time       time.Time  if zero, the time at which the load began
//	Props      string
type Half = load.Half

// CutSortKey undoes [Half.AppendSortKey] at the start of a text, and returns the rest of that.
func CutSortKey(text string) (h Half, rest string) { return load.CutSortKey(text) }

// CheckHalf returns the error that a load into t would have for the properties of h. It is for a row that is not
// sent, because another of its edge takes its place.
func CheckHalf(t EdgeType, typeName string, h Half) error {
	stored := &types.Edge{Name: typeName, Properties: storedProperties(t.Properties)}
	for _, field := range t.Filters {
		stored.Filters = append(stored.Filters, types.Index{Name: field})
	}
	return engine.CheckProps(engine.NewEdgeID(h.ID, types.Side{Edge: stored, Reversed: h.Incoming}, h.Other, h.Key), h.Props)
}

// LoadEnd publishes a load, or abandons it.
type LoadEnd struct {
	Job     string `json:"job"`
	Abandon bool   `json:"abandon,omitzero"`
}

// Loaded is what a part has added to its load, or a load to the graph.
type Loaded struct {
	Edges int64     `json:"edges"`
	Token kcv.Token `json:"token,omitzero"`
}

func (g *Graph) loader() load.Loader { return load.Loader{Parts: g.parts, Jobs: g.runner} }

// BeginLoad starts a load. It is a conflict if the type has had any edge, or has databases of its own.
//
// Until the load is published the type stays empty, and can be used. A write to it abandons the load, as do a later
// load, ten minutes without a part, and a hide, a purge or a delete that bears on the load's edges.
func (g *Graph) BeginLoad(ctx context.Context, b LoadBegin) (Load, error) {
	var negative error
	if b.Edges < 0 {
		negative = fault.Invalid.Errorf("edges cannot be negative")
	}
	if err := cmp.Or(negative, valid.Time("as_of", b.AsOf)); err != nil {
		return Load{}, err
	}
	job, err := g.loader().Begin(ctx, b.Type, b.Edges, b.AsOf)
	return Load{job}, err
}

// AddToLoad stores a part, out of sight. It refuses the whole part for any edge that [PutEdge] would refuse.
func (g *Graph) AddToLoad(ctx context.Context, p LoadPart) (Loaded, error) {
	edges, err := g.loader().Part(ctx, p.Job, p.Number, p.Halves)
	return Loaded{Edges: edges}, err
}

// EndLoad shows all of a load's edges in one commit, provided that each has come with both of its halves. It can
// be repeated.
func (g *Graph) EndLoad(ctx context.Context, e LoadEnd) (Loaded, error) {
	if e.Abandon {
		return Loaded{}, g.loader().Abandon(ctx, e.Job)
	}
	edges, token, err := g.loader().Publish(ctx, e.Job)
	if err != nil {
		return Loaded{}, err
	}
	g.ranker.Build(ctx, ranking.Origin{})
	return Loaded{edges, token}, nil
}

// AwaitAbandonedLoads is for a process that is about to end, where no other may be there to remove the lists of abandoned
// loads. It returns once they are gone, or a load that is under way holds that up. Meanwhile it calls report with their jobs.
func (g *Graph) AwaitAbandonedLoads(ctx context.Context, report func(Job)) error {
	return g.runner.AwaitAbandonedLoads(ctx, func(j engine.Job) { report(jobOf(j)) })
}
