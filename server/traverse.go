package server

import (
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
)

// Decoding holds to the limit on steps too, which bounds how deep they nest.
var errManySteps = fault.Invalid.Errorf("the traversal is past the limit of %d steps", valid.MaxSteps)

// stepsIn counts s and the steps inside it.
func stepsIn(s graph.Step) int {
	n := 1
	if s.Repeat != nil {
		for _, inner := range s.Repeat.Steps {
			n += stepsIn(inner)
		}
	}
	return n
}

func traverseFromProto(m *pb.TraverseRequest, f *fields) tao.Traverse {
	return tao.Traverse{Consistency: f.consistency(m), Traversal: graph.Traversal{
		Start: m.Start, Steps: wire.Each(m.Steps, stepFromProto), Return: m.Return, Limit: int(m.Limit), Effort: f.effort(m.Budget, m.Timeout),
	}}
}

func stepFromProto(m *pb.Step) graph.Step {
	s := graph.Step{Hop: hopFromProto(m), Dedup: m.Dedup, SimplePath: m.SimplePath, Remember: m.Remember, Except: m.Except, Limit: int(m.Limit)}
	if m.Has != nil {
		s.Has = &graph.Has{Type: m.Has.Type, Where: graph.Props(m.Has.Where)}
	}
	if m.Repeat != nil {
		s.Repeat = &graph.Repeat{Steps: wire.Each(m.Repeat.Steps, stepFromProto), Times: int(m.Repeat.Times), Emit: m.Repeat.Emit}
	}
	return s
}

type hopRequest interface {
	GetOut() []string
	GetIn() []string
	GetBoth() []string
	GetWhere() string
	GetNewest() int32
}

func hopFromProto(m hopRequest) graph.Hop {
	return graph.Hop{Out: m.GetOut(), In: m.GetIn(), Both: m.GetBoth(), Where: graph.Props(m.GetWhere()), Newest: int(m.GetNewest())}
}

func (f *fields) effort(budget int32, timeout *durationpb.Duration) graph.Effort {
	if timeout != nil && !timeout.IsValid() {
		f.fail(fault.Invalid.Errorf(`the field "timeout" is not a valid duration`))
	}
	return graph.Effort{Budget: int(budget), Timeout: graph.Duration(timeout.AsDuration())}
}

func traverseToProto(r tao.Result) *pb.TraverseResponse {
	t := r.Traversed
	return &pb.TraverseResponse{
		Ids:   t.IDs,
		Paths: wire.Each(t.Paths, func(ids []string) *pb.Path { return &pb.Path{Ids: ids} }),
		Ranks: wire.Each(t.Ranks, func(r graph.Rank) *pb.Rank { return &pb.Rank{Id: r.ID, Paths: r.Paths} }),
		Count: t.Count, Visited: int64(t.Visited),
	}
}
