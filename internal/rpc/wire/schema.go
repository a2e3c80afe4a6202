package wire

import (
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/rpc/pb"
)

// eachValue returns f of every value, or nil for an empty map.
func eachValue[A, B any](items map[string]A, f func(A) B) map[string]B {
	if len(items) == 0 {
		return nil
	}
	out := make(map[string]B, len(items))
	for name, item := range items {
		out[name] = f(item)
	}
	return out
}

// Schema returns s as a message.
func Schema(s graph.Schema) *pb.Schema {
	return &pb.Schema{Vertices: eachValue(s.Vertices, vertexType), Edges: eachValue(s.Edges, edgeType)}
}

// FromSchema undoes Schema.
func FromSchema(m *pb.Schema) graph.Schema {
	s := graph.Schema{Vertices: map[string]graph.VertexType{}, Edges: map[string]graph.EdgeType{}}
	for name, t := range m.GetVertices() {
		s.Vertices[name] = graph.VertexType{Properties: eachValue(t.GetProperties(), fromProperty), Indexes: Each(t.GetIndexes(), fromIndex)}
	}
	for name, t := range m.GetEdges() {
		s.Edges[name] = graph.EdgeType{
			Inverse: t.GetInverse(), Symmetric: t.GetSymmetric(), OneWay: t.GetOneWay(),
			Tombstones: graph.Duration(t.GetTombstones().AsDuration()), Multiplicity: t.GetMultiplicity(),
			From: t.GetFrom(), To: t.GetTo(), Properties: eachValue(t.GetProperties(), fromProperty), Filters: t.GetFilters(),
			Databases: Each(t.GetDatabases(), func(n int64) int { return int(n) }),
		}
	}
	return s
}

func vertexType(t graph.VertexType) *pb.VertexType {
	return &pb.VertexType{Properties: eachValue(t.Properties, property), Indexes: Each(t.Indexes, index)}
}

func edgeType(t graph.EdgeType) *pb.EdgeType {
	m := &pb.EdgeType{
		Inverse: t.Inverse, Symmetric: t.Symmetric, OneWay: t.OneWay, Multiplicity: t.Multiplicity,
		From: t.From, To: t.To, Properties: eachValue(t.Properties, property), Filters: t.Filters,
		Databases: Each(t.Databases, func(n int) int64 { return int64(n) }),
	}
	if t.Tombstones != 0 {
		m.Tombstones = durationpb.New(time.Duration(t.Tombstones))
	}
	return m
}

func property(p graph.Property) *pb.Property {
	return &pb.Property{Type: p.Type, Cardinality: p.Cardinality, Required: p.Required}
}

func fromProperty(m *pb.Property) graph.Property {
	return graph.Property{Type: m.GetType(), Cardinality: m.GetCardinality(), Required: m.GetRequired()}
}

func index(x graph.Index) *pb.Index {
	return &pb.Index{Name: x.Name, On: x.On, Unique: x.Unique, Ordered: x.Ordered}
}

func fromIndex(m *pb.Index) graph.Index {
	return graph.Index{Name: m.Name, On: m.On, Unique: m.Unique, Ordered: m.Ordered}
}
