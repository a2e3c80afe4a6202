package wire

import (
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
)

// edgeType has the fields of the message. Protobuf does not tell an empty list from none, so that takes one more.
type edgeType struct {
	graph.EdgeType
	NoRankings bool `json:"no_rankings,omitzero"`
}

func edgeTypeToProto(t graph.EdgeType) *pb.EdgeType {
	m := &pb.EdgeType{}
	ToProto(edgeType{t, t.Rankings != nil && len(t.Rankings) == 0}, m)
	if t.Tombstones == graph.NoTombstones {
		m.Tombstones.Reset()
	}
	return m
}

func edgeTypeFromProto(_ string, m *pb.EdgeType) (graph.EdgeType, error) {
	var t edgeType
	if m == nil {
		return t.EdgeType, nil
	}
	if err := FromProto(m, &t); err != nil {
		return graph.EdgeType{}, err
	}
	if m.Tombstones != nil && t.Tombstones == 0 {
		t.Tombstones = graph.NoTombstones
	}
	if t.NoRankings && len(t.Rankings) > 0 {
		return graph.EdgeType{}, fault.Invalid.Errorf(`an edge type has both "rankings" and "no_rankings": leave one out`)
	}
	if t.NoRankings {
		t.Rankings = []graph.Ranking{}
	}
	return t.EdgeType, nil
}
