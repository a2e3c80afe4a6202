package store

import (
	"slices"
	"time"

	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// Changes returns what makes the graph agree with the session: nothing, if it does already. It
// fails with undeclared if that needs types that are neither in use nor among the declared.
func (s *Session) Changes(declared map[string]bool) ([]graph.Op, error) {
	s.auditTerms()
	releases, err := s.checkNames()
	if err != nil {
		return nil, err
	}
	s.noteDeleted(s.Edited)
	var puts, purges []graph.Op
	for _, n := range s.Edited {
		puts = append(puts, s.auditOps(n)...)
		if n.Purged {
			if !n.IsNew() {
				purges = append(purges, graph.DeleteVertex{ID: n.GUID})
			}
			continue
		}
		n.Partition, n.Terms = n.DerivePartition(), n.DeriveTerms()
		if props := Encode(n.Record); len(props) > valid.MaxVertexProps {
			return nil, fault.TooLarge.Errorf("the %s takes %d bytes with its classifications and search terms, past the limit of %d KiB",
				n, len(props), valid.MaxVertexProps>>10)
		} else if props != n.stored {
			puts = append(puts, graph.AddVertex{ID: n.GUID, Type: EntityLabel, Props: props, Replace: true})
		}
	}
	ops := slices.Concat(releases, puts, s.linkOps(), purges, s.nameNotes.Ops(), s.Ops)
	if len(ops) == 0 && Encode(s.Root) == Encode(s.StoredRoot) {
		return nil, nil
	}
	s.Root.Format = Format
	if Encode(s.Root) != Encode(s.StoredRoot) {
		ops = append(ops, graph.AddVertex{ID: rootID, Type: noteLabel, Props: Encode(s.Root), Replace: true})
	}
	return ops, s.checkDeclared(declared)
}

// checkNames makes sure that each unique name will have one owner. It returns ops that free the
// names which change hands.
func (s *Session) checkNames() (releases []graph.Op, err error) {
	var gained []string
	for _, n := range s.Edited {
		n.Names = n.UniqueNames()
		gained = append(gained, slice.Filter(n.Names, func(name string) bool { return !slices.Contains(n.Was.Names, name) })...)
	}
	s.LoadNames(gained)
	taken, released := make(map[string]*Entity, len(gained)), map[*Entity]bool{}
	for _, n := range s.Edited {
		for _, name := range n.Names {
			other := taken[name]
			if before := s.entities[s.owners[name]]; before != nil && before != n && slices.Contains(before.Names, name) {
				other = before
			} else if before != nil && before != n && !released[before] {
				released[before] = true
				before.stored = ""
				releases = append(releases, graph.UpdateVertex{ID: before.GUID, Props: `{"names":null}`})
			}
			taken[name] = n
			if other != nil {
				return nil, reason.NameTaken.Errorf("the %s would have the same unique attribute as the entity %s: %s",
					n, other.GUID, Quote(name))
			}
		}
	}
	return releases, nil
}

func (s *Session) linkOps() (ops []graph.Op) {
	at := s.Now
	for _, l := range s.EditedLinks {
		from, edgeType, to := l.GUIDs[0], edgeTypeAt(l.Relation.Ends[0]), l.GUIDs[1]
		switch {
		case !l.Changed():
		case !l.Exists:
			ops = append(ops, graph.DeleteEdge{From: from, Type: edgeType, To: to})
		case l.Existed:
			ops = append(ops, graph.PutEdge{From: from, Type: edgeType, To: to, Props: l.props()})
		default: // the times keep a list in the order in which it was given
			at = at.Add(time.Microsecond)
			ops = append(ops, graph.PutEdge{From: from, Type: edgeType, To: to, Time: at, Props: l.props()})
		}
	}
	return ops
}

func (s *Session) checkDeclared(declared map[string]bool) error {
	missing := graph.Schema{Vertices: baseSchema.Vertices, Edges: map[string]graph.EdgeType{}}
	for name, t := range baseSchema.Edges {
		if s.StoredRoot.Format == 0 && !declared[name] {
			missing.Edges[name] = t
		}
	}
	for _, name := range s.Root.Used {
		if r := s.Registry.Relations[name]; r != nil && !s.HadInstances(name) && !declared[edgeTypeAt(r.Ends[0])] {
			missing.Edges[edgeTypeAt(r.Ends[0])] = edgeDeclaration(r)
		}
	}
	if len(missing.Edges) > 0 {
		return UndeclaredError{missing}
	}
	return nil
}

// UndeclaredError is a write that needs types which the graph lacks.
type UndeclaredError struct{ Schema graph.Schema }

func (UndeclaredError) Error() string { return "the graph lacks types that the catalogue needs" }
