package planner

import (
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/props"
	"github.com/taograph/taograph/gremlin/internal/scan"
	"github.com/taograph/taograph/gremlin/internal/steps/source"
)

// reading is how a hop reads its lists: which of them, between which times, and by which of their filters.
type reading struct {
	planner
	written   source.Hop
	label     func(string) bool // nil for any
	low, high int64
	wanted    []wanted
	// tests has the conditions on properties that the hop makes itself, in place of their steps.
	tests []condition
}

// wanted is the values that an edge must have in a field, for a list that has a filter on it.
type wanted struct {
	field string
	scan.Keys
}

// maxValues is the most for which a filter is used, as in the calls.
const maxValues = 1000

// narrow takes some conditions that every edge must meet.
func (r *reading) narrow(conditions []condition) {
	r.label, _ = labelTest(conditions)
	for _, c := range conditions {
		if !c.OnProperty() {
			continue
		}
		if c.Key == plan.TimeKey {
			r.bound(c.P)
			continue
		}
		keys, ok := scan.KeysOf(c.P)
		fits := !slices.ContainsFunc(keys.Values, func(key string) bool { return !value.FitsFilter(key) })
		if ok && keys.Range == nil && len(keys.Values) <= maxValues && fits && r.find(c.Key) == nil {
			r.wanted = append(r.wanted, wanted{c.Key, keys})
		}
	}
}

func (r *reading) find(field string) *wanted {
	if at := slices.IndexFunc(r.wanted, func(w wanted) bool { return w.field == field }); at >= 0 {
		return &r.wanted[at]
	}
	return nil
}

// timeOf returns an edge's time as a traversal sees it, which in 3.7 is to the millisecond.
func (r *reading) timeOf(micros int64) gtype.Value {
	return r.Version.NewDate(time.UnixMicro(micros).UTC())
}

// bound narrows the times to those within a predicate's bounds.
func (r *reading) bound(p gtype.P) {
	const farthest = 1 << 61 // no edge's time is as far from 1970
	for _, b := range scan.Bounds(p) {
		if _, isMoment := gtype.TimeOf(b.Value); !isMoment {
			r.low, r.high = farthest, -farthest
			return
		}
		// This is the first time that a low bound admits, or that a high one does not.
		turn := int64(sort.Search(2*farthest, func(i int) bool {
			order, _ := gtype.Compare(r.timeOf(int64(i)-farthest), b.Value)
			return order > 0 || order == 0 && b.Inclusive == b.Low
		})) - farthest
		if b.Low {
			r.low = max(r.low, turn)
		} else {
			r.high = min(r.high, turn-1)
		}
	}
}

// absorb takes over a filter whose conditions narrow has had, if the hop can test them. One that writes must test each edge as it
// is when its turn comes.
func (r *reading) absorb(n *plan.Node) bool {
	conditions, ok := r.ownConditions(n)
	var tests []condition
	for _, c := range conditions {
		switch {
		case c.Token == gtype.Label:
		case c.Token != gtype.Enum{}, r.Traits.Has(plan.Writes), testsTypes(c.P):
			return false
		case c.Key != plan.TimeKey || !scan.IsRange(c.P):
			tests = append(tests, c)
		}
	}
	if ok {
		r.tests = append(r.tests, tests...)
	}
	return ok
}

// testsTypes reports whether a predicate may tell a value from the same as its property is declared.
func testsTypes(p gtype.P) bool {
	return p.Name == "typeOf" || slices.ContainsFunc(p.Args, func(arg gtype.Value) bool {
		inner, ok := arg.(gtype.P)
		return ok && testsTypes(inner)
	})
}

func (r *reading) match(e list.Edge) bool {
	for _, c := range r.tests {
		var values gtype.List
		if c.Key == plan.TimeKey {
			values = gtype.List{r.timeOf(e.Time)}
		} else if fields := props.Decode(e.Props, false, c.Key); len(fields) > 0 {
			values = fields[0].Values
		}
		if passes := len(values) > 0 && (c.test == nil || c.test(values[0])); passes == c.Absent {
			return false
		}
	}
	return true
}

func nameOf(l traverse.List) string {
	if l.Reversed {
		return l.Inverse
	}
	return l.Name
}

func filterOn(l traverse.List, field string) (_ list.Filter, ok bool) {
	at := slices.IndexFunc(l.Filters, func(x types.Index) bool { return x.Name == field && x.Job == "" })
	if at < 0 {
		return list.Filter{}, false
	}
	return list.Filter{ID: l.Filters[at].ID, Field: field}, true
}

func withKeys(f list.Filter, keys []string) list.Filter {
	if f.Key = strings.Join(keys, ""); len(keys) > 1 {
		f.Test = list.In
	}
	return f
}

// lists leaves out those that have no edge which can pass, and gives the others their filters.
func (r *reading) lists(all []traverse.List) (lists []traverse.List) {
	if r.low > r.high || slices.ContainsFunc(r.wanted, func(w wanted) bool { return len(w.Values) == 0 }) {
		return nil
	}
	for _, l := range all {
		for _, w := range r.wanted {
			if f, ok := filterOn(l, w.field); ok {
				l.Where = append(l.Where, withKeys(f, w.Values))
			}
		}
		if r.label == nil || r.label(nameOf(l)) {
			lists = append(lists, l)
		}
	}
	return lists
}

func (r *reading) engine() *traverse.Hop {
	narrowed := r.written
	narrowed.Narrow = r.lists
	h := narrowed.Engine(r.Compiler)
	h.Low, h.High = r.low, r.high
	if len(r.tests) > 0 {
		h.Match = r.match
	}
	return h
}

// countable returns the hop whose lists hold just the edges that pass, if there is one.
func (r *reading) countable() (_ *traverse.Hop, ok bool) {
	h := r.engine()
	if len(r.tests) == 0 {
		return h, true
	}
	lists, err := r.ListsOf(h)
	for i, c := range r.tests {
		w := r.find(c.Key)
		again := slices.ContainsFunc(r.tests[:i], func(other condition) bool { return other.Key == c.Key })
		lacks := func(l traverse.List) bool {
			_, has := filterOn(l, c.Key)
			return !has
		}
		if err != nil || w == nil || !w.Exact || again || !c.OnProperty() || slices.ContainsFunc(lists, lacks) {
			return nil, false
		}
	}
	h.Lists = func(*types.Set) ([]traverse.List, error) { return lists, nil } // a newer schema may have more, without the filters
	return h, true
}

// describe returns a node's Plan.
func (r *reading) describe(what string) func() string {
	return func() string {
		lists, err := r.ListsOf(r.engine())
		if err != nil {
			return err.Error()
		}
		var names, tested []string
		for _, l := range lists {
			name := "out " + nameOf(l)
			if l.Inward {
				name = "in " + nameOf(l)
			}
			for _, f := range l.Where {
				name += " by the filter " + f.Field
			}
			names = append(names, name)
		}
		text := what + " " + listed(names, ", ", "no list")
		if r.low != list.NoLow && len(lists) > 0 {
			text += "; from " + time.UnixMicro(r.low).UTC().Format(time.RFC3339Nano)
		}
		if r.high != list.NoHigh && len(lists) > 0 {
			text += "; until " + time.UnixMicro(r.high).UTC().Format(time.RFC3339Nano)
		}
		for _, c := range r.tests {
			tested = append(tested, c.Key)
		}
		if len(tested) > 0 {
			text += "; tests " + listed(slices.Compact(tested), ", ", "")
		}
		return text
	}
}
