package wire

import (
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/rpc/pb"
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
		From: e.From, Type: e.Type, To: e.To, Key: e.Key, Time: timestamppb.New(e.Time),
		Props: e.Props.String(), UpdateTime: timestamppb.New(e.UpdateTime), Version: e.Version,
	}
}

// FromAssoc undoes Assoc.
func FromAssoc(m *pb.Assoc) graph.Edge {
	return graph.Edge{
		From: m.From, Type: m.Type, To: m.To, Key: m.Key, Time: m.Time.AsTime(),
		Props: fromProps(m.Props), UpdateTime: m.UpdateTime.AsTime(), Version: m.Version,
	}
}

func fromProps(text string) graph.Props {
	if text == "{}" {
		return ""
	}
	return graph.Props(text)
}

// Object returns v as a message.
func Object(v graph.Vertex) *pb.Object {
	return &pb.Object{Id: v.ID, Type: v.Type, Props: v.Props.String(), Version: v.Version}
}

func fromObject(m *pb.Object) graph.Vertex {
	return graph.Vertex{ID: m.Id, Type: m.Type, Props: fromProps(m.Props), Version: m.Version}
}

func toOptional[T, M any](v *T, to func(T) *M) *M {
	if v == nil {
		return nil
	}
	return to(*v)
}

func fromOptional[T, M any](m *M, from func(*M) T) *T {
	if m == nil {
		return nil
	}
	return new(from(m))
}

// Element returns e as a message.
func Element(e graph.Element) *pb.Element {
	return &pb.Element{Object: toOptional(e.Vertex, Object), Assoc: toOptional(e.Edge, Assoc), Hidden: e.Hidden, Deleted: e.Deleted}
}

// FromElement undoes Element.
func FromElement(m *pb.Element) graph.Element {
	return graph.Element{Vertex: fromOptional(m.Object, fromObject), Edge: fromOptional(m.Assoc, FromAssoc), Hidden: m.Hidden, Deleted: m.Deleted}
}

// Change returns c as a message.
func Change(c graph.Change) *pb.Change {
	return &pb.Change{Kind: c.Kind, Assoc: toOptional(c.Edge, Assoc), Object: toOptional(c.Vertex, Object)}
}

// FromChange undoes Change.
func FromChange(m *pb.Change) graph.Change {
	return graph.Change{Kind: m.Kind, Edge: fromOptional(m.Assoc, FromAssoc), Vertex: fromOptional(m.Object, fromObject)}
}

// Job returns j as a message.
func Job(j graph.Job) *pb.Job {
	return &pb.Job{
		Id: j.ID, Kind: j.Kind, Target: j.Target, State: string(j.State), Scanned: j.Scanned, Changed: j.Changed,
		Reason: Text(j.Reason), Created: timestamppb.New(j.Created), Updated: timestamppb.New(j.Updated),
	}
}

// FromJob undoes Job.
func FromJob(m *pb.Job) graph.Job {
	if m == nil {
		return graph.Job{}
	}
	return graph.Job{
		ID: m.Id, Kind: m.Kind, Target: m.Target, State: graph.JobState(m.State), Scanned: m.Scanned, Changed: m.Changed,
		Reason: m.Reason, Created: m.Created.AsTime(), Updated: m.Updated.AsTime(),
	}
}

// BackupInfo returns b as a message.
func BackupInfo(b graph.BackupInfo) *pb.BackupInfo {
	return &pb.BackupInfo{Time: timestamppb.New(b.Time), Rows: b.Rows, Bytes: b.Bytes}
}

// FromBackupInfo undoes BackupInfo.
func FromBackupInfo(m *pb.BackupInfo) graph.BackupInfo {
	return graph.BackupInfo{Time: m.GetTime().AsTime(), Rows: m.GetRows(), Bytes: m.GetBytes()}
}
