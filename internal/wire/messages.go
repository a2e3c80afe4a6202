package wire

import (
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/pb"
	"github.com/taograph/taograph/tenant"
)

// Each returns f of every item.
func Each[A, B any](items []A, f func(A) B) []B {
	var out []B
	if len(items) > 0 {
		out = make([]B, len(items))
	}
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// Assoc returns e as a message.
func Assoc(e graph.Edge) *pb.Assoc {
	return &pb.Assoc{
		From: e.From, Type: e.Type, To: e.To, Time: timestamppb.New(e.Time),
		Props: e.Props.String(), UpdateTime: timestamppb.New(e.UpdateTime), Version: e.Version,
	}
}

// FromAssoc undoes Assoc.
func FromAssoc(m *pb.Assoc) graph.Edge {
	e := graph.Edge{From: m.From, Type: m.Type, To: m.To, Time: m.Time.AsTime(), UpdateTime: m.UpdateTime.AsTime(), Version: m.Version}
	if m.Props != "{}" {
		e.Props = graph.Props(m.Props)
	}
	return e
}

// Schema returns s as a message.
func Schema(s graph.Schema) *pb.Schema {
	m := &pb.Schema{Vertices: map[string]*pb.VertexType{}, Edges: map[string]*pb.EdgeType{}}
	for name := range s.Vertices {
		m.Vertices[name] = &pb.VertexType{}
	}
	for name, t := range s.Edges {
		m.Edges[name] = &pb.EdgeType{Inverse: t.Inverse, Symmetric: t.Symmetric, OneWay: t.OneWay}
		if t.Tombstones != 0 {
			m.Edges[name].Tombstones = durationpb.New(time.Duration(t.Tombstones))
		}
	}
	return m
}

// FromSchema undoes Schema.
func FromSchema(m *pb.Schema) graph.Schema {
	s := graph.Schema{Vertices: map[string]graph.VertexType{}, Edges: map[string]graph.EdgeType{}}
	for name := range m.GetVertices() {
		s.Vertices[name] = graph.VertexType{}
	}
	for name, t := range m.GetEdges() {
		s.Edges[name] = graph.EdgeType{
			Inverse: t.GetInverse(), Symmetric: t.GetSymmetric(), OneWay: t.GetOneWay(),
			Tombstones: graph.Duration(t.GetTombstones().AsDuration()),
		}
	}
	return s
}

// Tenant returns t as a message.
func Tenant(t tenant.Info) *pb.Tenant {
	return &pb.Tenant{Name: t.Name, Shards: int64(t.Shards), Databases: t.Databases, Created: timestamppb.New(t.Created)}
}

// FromTenant undoes Tenant.
func FromTenant(m *pb.Tenant) tenant.Info {
	return tenant.Info{Name: m.GetName(), Shards: int(m.GetShards()), Databases: m.GetDatabases(), Created: m.GetCreated().AsTime()}
}
