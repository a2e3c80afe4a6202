// Package check reports where what the catalogue derives from its entities disagrees with them.
package check

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/valid"
)

const maxProblems = 100

// checker holds what the checks across entities need of one snapshot. The graph's own check covers
// the indexes, and the ends of edges.
type checker struct {
	*store.Session
	report   graph.Report
	all      map[string]*store.Entity // without their attributes and terms
	singles  map[singleEnd]string     // the active entity that each single end holds
	supports map[support]bool
	// tagProblems is what is wrong with propagated classifications, unless some work on them is pending.
	tagProblems []string
	pending     bool
}

type singleEnd struct{ guid, attribute string }

type support struct {
	guid string
	at   int // in Inherited
}

// Run reads one snapshot of the whole catalogue, and reports its first problems.
func Run(ctx context.Context, s *store.Session) (graph.Report, error) {
	k := &checker{Session: s, all: map[string]*store.Entity{}, singles: map[singleEnd]string{}, supports: map[support]bool{}}
	if s.StoredRoot.Format == 0 {
		return k.report, nil
	}
	k.pending = s.StoredRoot.Format < store.Format || s.StoredRoot.Upgrade != nil
	for e, err := range s.Graph.Elements(ctx) {
		switch {
		case err != nil:
			return k.report, err
		case e.Vertex != nil && e.Vertex.Type == store.EntityLabel:
			k.checkEntity(*e.Vertex)
		case e.Edge != nil:
			k.checkEdge(*e.Edge)
		}
	}
	for _, guid := range slices.Sorted(maps.Keys(k.all)) {
		for i, t := range k.all[guid].Inherited {
			if !k.supports[support{guid, i}] {
				k.tagProblems = append(k.tagProblems, fmt.Sprintf("the entity %s has %s from %s, and no path brings that",
					guid, t.Type, t.Source))
			}
		}
	}
	for _, problem := range k.tagProblems {
		if !k.pending {
			k.problem("%s", problem)
		}
	}
	return k.report, nil
}

func (k *checker) problem(format string, args ...any) {
	if len(k.report.Problems) < maxProblems {
		k.report.Problems = append(k.report.Problems, fmt.Sprintf(format, args...))
	}
}

func (k *checker) checkEntity(v graph.Vertex) {
	k.report.Vertices++
	n, err := k.DecodeEntity(v)
	if err != nil {
		k.problem("%v", err)
		return
	}
	if !slices.Equal(n.Names, n.UniqueNames()) {
		k.problem("the %s holds the unique names %q, and should hold %q", n, n.Names, n.UniqueNames())
	}
	if n.Partition != n.DerivePartition() || !slices.Equal(n.Terms, n.DeriveTerms()) {
		k.problem("the search terms of the %s are not those of its attributes", n)
	}
	k.all[n.GUID] = &store.Entity{GUID: n.GUID, Record: store.Record{Deleted: n.Deleted, Tags: n.Tags, Inherited: n.Inherited}}
}

func (k *checker) checkEdge(e graph.Edge) {
	name, ours := strings.CutPrefix(e.Type, valid.CatalogRelationPrefix)
	r := k.Registry.Relations[name]
	k.pending = k.pending || e.Type == store.PendingEdge
	if !ours || r == nil {
		return
	}
	k.report.Edges++
	l := &store.Link{LinkKey: store.LinkKey{Relation: r, GUIDs: [2]string{e.From, e.To}}}
	if err := store.Decode(e.From, e.Props, &l.LinkRecord); err != nil {
		k.problem("%v", err)
	}
	for i, near := range r.Ends {
		from, to := k.all[l.GUIDs[i]], k.all[l.GUIDs[1-i]]
		if from == nil || to == nil {
			continue
		}
		if at := (singleEnd{from.GUID, near.Name}); near.Single && near.Name != "" && !to.Deleted {
			if other := k.singles[at]; other != "" && other != to.GUID {
				k.problem("%s of the entity %s holds both %s and %s", near.Name, from.GUID, other, to.GUID)
			}
			k.singles[at] = to.GUID
		}
		if near.Passes {
			k.crossing(l.Carried(from), to)
		}
	}
}

func (k *checker) crossing(tags []store.InheritedTag, to *store.Entity) {
	for _, t := range tags {
		at, has := slices.BinarySearchFunc(to.Inherited, t, store.InheritedTag.Compare)
		if has && t.Depth < to.Inherited[at].Depth {
			k.supports[support{to.GUID, at}] = true
		} else if !has && to.Takes(t) && t.Source != to.GUID {
			k.tagProblems = append(k.tagProblems, fmt.Sprintf("the entity %s lacks %s, which reaches it from %s",
				to.GUID, t.Type, t.Source))
		}
	}
}
