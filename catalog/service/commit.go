package service

import (
	"slices"
	"time"

	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// changes returns what makes the graph agree with the session: nothing, if it does already. It
// fails with undeclared if that needs types that are neither in use nor among the declared.
func (s *session) changes(declared map[string]bool) ([]graph.Op, error) {
	s.auditTerms()
	releases, err := s.checkNames()
	if err != nil {
		return nil, err
	}
	s.noteDeleted(s.edited)
	var puts, purges []graph.Op
	for _, n := range s.edited {
		puts = append(puts, s.auditOps(n)...)
		if n.purged {
			if !n.isNew() {
				purges = append(purges, graph.DeleteVertex{ID: n.guid})
			}
			continue
		}
		n.Partition, n.Terms = n.derivePartition(), n.deriveTerms()
		if props := encode(n.record); len(props) > valid.MaxVertexProps {
			return nil, fault.TooLarge.Errorf("the %s takes %d bytes with its classifications and search terms, past the limit of %d KiB", n, len(props), valid.MaxVertexProps>>10)
		} else if props != n.stored {
			puts = append(puts, graph.AddVertex{ID: n.guid, Type: entityLabel, Props: props, Replace: true})
		}
	}
	ops := slices.Concat(releases, puts, s.linkOps(), purges, s.nameNotes.ops(), s.ops)
	if len(ops) == 0 && encode(s.root) == encode(s.storedRoot) {
		return nil, nil
	}
	if s.root.Format = format; encode(s.root) != encode(s.storedRoot) {
		ops = append(ops, graph.AddVertex{ID: rootID, Type: noteLabel, Props: encode(s.root), Replace: true})
	}
	return ops, s.checkDeclared(declared)
}

// checkNames makes sure that each unique name will have one owner. It returns ops that free the
// names which change hands.
func (s *session) checkNames() (releases []graph.Op, err error) {
	var gained []string
	for _, n := range s.edited {
		n.Names = n.uniqueNames()
		gained = append(gained, Filter(n.Names, func(name string) bool { return !slices.Contains(n.was.Names, name) })...)
	}
	s.loadNames(gained)
	taken, released := make(map[string]*Entity, len(gained)), map[*Entity]bool{}
	for _, n := range s.edited {
		for _, name := range n.Names {
			other := taken[name]
			if before := s.entities[s.owners[name]]; before != nil && before != n && slices.Contains(before.Names, name) {
				other = before
			} else if before != nil && before != n && !released[before] {
				released[before], before.stored = true, ""
				releases = append(releases, graph.UpdateVertex{ID: before.guid, Props: `{"names":null}`})
			}
			if taken[name] = n; other != nil {
				return nil, reason.NameTaken.Errorf("the %s would have the same unique attribute as the entity %s: %s", n, other.guid, quote(name))
			}
		}
	}
	return releases, nil
}

func (s *session) linkOps() (ops []graph.Op) {
	at := s.now
	for _, l := range s.editedLinks {
		from, edgeType, to := l.guids[0], edgeTypeAt(l.relation.ends[0]), l.guids[1]
		switch {
		case !l.changed():
		case !l.exists:
			ops = append(ops, graph.DeleteEdge{From: from, Type: edgeType, To: to})
		case l.existed:
			ops = append(ops, graph.PutEdge{From: from, Type: edgeType, To: to, Props: l.props()})
		default: // the times keep a list in the order in which it was given
			at = at.Add(time.Microsecond)
			ops = append(ops, graph.PutEdge{From: from, Type: edgeType, To: to, Time: at, Props: l.props()})
		}
	}
	return ops
}

func (s *session) checkDeclared(declared map[string]bool) error {
	missing := graph.Schema{Vertices: baseSchema.Vertices, Edges: map[string]graph.EdgeType{}}
	for name, t := range baseSchema.Edges {
		if s.storedRoot.Format == 0 && !declared[name] {
			missing.Edges[name] = t
		}
	}
	for _, name := range s.root.Used {
		if r := s.Registry.relations[name]; r != nil && !s.hadInstances(name) && !declared[edgeTypeAt(r.ends[0])] {
			missing.Edges[edgeTypeAt(r.ends[0])] = edgeDeclaration(r)
		}
	}
	if len(missing.Edges) > 0 {
		return undeclaredError{missing}
	}
	return nil
}

// undeclaredError is a write that needs types which the graph lacks.
type undeclaredError struct{ schema graph.Schema }

func (undeclaredError) Error() string { return "the graph lacks types that the catalogue needs" }
