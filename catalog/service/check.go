package service

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/valid"
)

const maxProblems = 100

// checker holds what the checks across entities need of one snapshot. The graph's own check covers
// the indexes, and the ends of edges.
type checker struct {
	*session
	report   graph.Report
	all      map[string]*Entity     // without their attributes and terms
	singles  map[singleEnd]string // the active entity that each single end holds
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

// runCheck reads one snapshot of the whole catalogue, and reports its first problems.
func runCheck(ctx context.Context, s *session) (graph.Report, error) {
	k := &checker{session: s, all: map[string]*Entity{}, singles: map[singleEnd]string{}, supports: map[support]bool{}}
	if s.storedRoot.Format == 0 {
		return k.report, nil
	}
	k.pending = s.storedRoot.Format < format || s.storedRoot.Upgrade != nil
	for e, err := range s.graph.Elements(ctx) {
		switch {
		case err != nil:
			return k.report, err
		case e.Vertex != nil && e.Vertex.Type == entityLabel:
			k.checkEntity(*e.Vertex)
		case e.Edge != nil:
			k.checkEdge(*e.Edge)
		}
	}
	for _, guid := range slices.Sorted(maps.Keys(k.all)) {
		for i, t := range k.all[guid].Inherited {
			if !k.supports[support{guid, i}] {
				k.tagProblems = append(k.tagProblems, fmt.Sprintf("the entity %s has %s from %s, and no path brings that", guid, t.Type, t.Source))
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
	n, err := k.decodeEntity(v)
	if err != nil {
		k.problem("%v", err)
		return
	}
	if !slices.Equal(n.Names, n.uniqueNames()) {
		k.problem("the %s holds the unique names %q, and should hold %q", n, n.Names, n.uniqueNames())
	}
	if n.Partition != n.derivePartition() || !slices.Equal(n.Terms, n.deriveTerms()) {
		k.problem("the search terms of the %s are not those of its attributes", n)
	}
	k.all[n.guid] = &Entity{guid: n.guid, record: record{Deleted: n.Deleted, Tags: n.Tags, Inherited: n.Inherited}}
}

func (k *checker) checkEdge(e graph.Edge) {
	name, ours := strings.CutPrefix(e.Type, valid.CatalogRelationPrefix)
	r := k.Registry.relations[name]
	if k.pending = k.pending || e.Type == pendingEdge; !ours || r == nil {
		return
	}
	k.report.Edges++
	l := &link{linkKey: linkKey{r, [2]string{e.From, e.To}}}
	if err := decode(e.From, e.Props, &l.linkRecord); err != nil {
		k.problem("%v", err)
	}
	for i, near := range r.ends {
		from, to := k.all[l.guids[i]], k.all[l.guids[1-i]]
		if from == nil || to == nil {
			continue
		}
		if at := (singleEnd{from.guid, near.name}); near.single && near.name != "" && !to.Deleted {
			if other := k.singles[at]; other != "" && other != to.guid {
				k.problem("%s of the entity %s holds both %s and %s", near.name, from.guid, other, to.guid)
			}
			k.singles[at] = to.guid
		}
		if near.passes {
			k.crossing(l.carried(from), to)
		}
	}
}

func (k *checker) crossing(tags []inheritedTag, to *Entity) {
	for _, t := range tags {
		at, has := slices.BinarySearchFunc(to.Inherited, t, inheritedTag.compare)
		if has && t.Depth < to.Inherited[at].Depth {
			k.supports[support{to.guid, at}] = true
		} else if !has && to.takes(t) && t.Source != to.guid {
			k.tagProblems = append(k.tagProblems, fmt.Sprintf("the entity %s lacks %s, which reaches it from %s", to.guid, t.Type, t.Source))
		}
	}
}
