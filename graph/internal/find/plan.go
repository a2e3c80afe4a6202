package find

import (
	"cmp"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
)

// plan is the parts of an index that hold every match.
type plan struct {
	index  types.Index
	where  value.Where // to test on each vertex
	parts  []part      // in order, if they are of an ordered index
	merged bool        // whether places leave out the fields that sort before order_by
	score  int         // higher for a plan that reads less; 0 if the index does not serve
	exact  bool        // whether it heeds case in a field that another index folds
}

// part is a run of entries. The place of each is its column without the prefix, and a plan is read in the order of places.
type part struct {
	row kcv.Row
	kcv.Slice
	prefix string
}

// The conditions in on the fields of one index multiply.
const (
	maxParts     = 10_000
	maxPartBytes = 4 << 20
)

// maxPlace is the length of the longest place that a cursor can have.
func (p plan) maxPlace() int {
	if p.index.Ordered {
		return index.OrderedBytes + valid.MaxID
	}
	return valid.MaxID
}

func (p plan) better(than plan) bool {
	if p.exact != than.exact && than.score > 0 {
		return than.exact
	}
	return p.score > than.score || (p.score == than.score && len(p.parts) < len(than.parts))
}

// foldedFields returns the fields in which a query ignores case.
func foldedFields(label *types.Label) (fields []string) {
	for _, x := range label.Indexes {
		if x.FoldCase && x.Ready() == nil {
			fields = append(fields, x.On...)
		}
	}
	return fields
}

// choosePlan is given the same conditions twice: as they were written, and with foldedFields folded.
func choosePlan(label *types.Label, exact, folded value.Where, orderBy string) (best plan, err error) {
	var unusable error
	for _, x := range label.Indexes {
		p, err := planFor(x, exact, folded, orderBy)
		switch {
		case err != nil:
			unusable = err
		case p.score == 0:
		case x.Ready() != nil:
			unusable = x.Ready()
		case p.better(best):
			best = p
		}
	}
	if best.score > 0 {
		return best, nil
	}
	var have []string
	for _, x := range label.Indexes {
		have = append(have, x.Name+" on "+strings.Join(x.On, " and "))
	}
	way := "declare one (ordered, for a range, a prefix or ne), or pass scan to read every object of the type"
	if orderBy != "" {
		way = "declare an ordered one whose fields before " + orderBy + " are all fixed by where"
	}
	return best, cmp.Or(unusable, fault.Invalid.Errorf("no index of %s serves this query (it has %s): %s",
		label.Name, cmp.Or(strings.Join(have, "; "), "none"), way))
}

func planFor(x types.Index, exact, folded value.Where, orderBy string) (plan, error) {
	p := plan{index: x, where: slices.Clone(folded)}
	var fixed [][]string // the keys that each of the first fields may have
	var next *value.Condition
	for _, field := range x.On {
		i := slices.IndexFunc(folded, func(c value.Condition) bool { return c.Field == field })
		if i < 0 {
			break
		}
		if !x.FoldCase && folded[i].Folded && exact[i].HasText() {
			p.where[i], p.exact = exact[i], true
		}
		keys, listed := p.where[i].Values()
		if !listed || field == orderBy {
			next = &p.where[i]
			break
		}
		fixed = append(fixed, keys)
	}
	n := len(fixed)
	hasNull := slices.ContainsFunc(fixed, func(keys []string) bool { return slices.Contains(keys, value.Null) })
	hashed := n == len(x.On) && orderBy == "" && !hasNull && (x.Unique || !x.Ordered)
	switch {
	case hashed:
	case !x.Ordered,
		orderBy != "" && (n == len(x.On) || x.On[n] != orderBy),
		orderBy == "" && n == 0 && next == nil && len(folded) > 0:
		return plan{}, nil
	}
	p.score = 2*n + 1
	ranges := rangesOf(next)
	prefixes, ok := combine(fixed, ranges)
	if !ok {
		return plan{}, fault.Invalid.Errorf(
			"the values of in are past the limit of %d combinations, or %d MiB, for the index %s: ask for fewer",
			maxParts, maxPartBytes>>20, x.Name)
	}
	if hashed {
		p.addHashed(prefixes)
		return p, nil
	}
	if next != nil {
		p.score++
	}
	p.merged = orderBy != "" && len(prefixes) > 1
	p.addOrdered(prefixes, ranges)
	return p, nil
}

func (p *plan) addHashed(combinations []string) {
	var columns kcv.Slice
	if p.index.Unique {
		columns, p.score = kcv.Column(""), 1000
	}
	for _, keys := range combinations {
		p.parts = append(p.parts, part{row: index.HashedRow(p.index.ID, keys), Slice: columns})
	}
}

func (p *plan) addOrdered(prefixes []string, ranges []kcv.Slice) {
	row := index.OrderedRow(p.index.ID)
	for _, keys := range prefixes {
		for _, r := range ranges {
			added := part{row: row, Slice: kcv.Slice{Start: index.Truncate(keys + r.Start), End: keys + r.End}}
			if len(added.End) > index.OrderedBytes {
				added.End = index.Truncate(added.End) + value.Past
			}
			if p.merged {
				added.prefix = index.Truncate(keys)
			}
			p.parts = append(p.parts, added)
		}
	}
}

// rangesOf returns the ranges of keys that a condition admits, in order. nil admits all.
func rangesOf(c *value.Condition) (ranges []kcv.Slice) {
	if c == nil {
		return []kcv.Slice{{End: value.Past}}
	}
	keys, listed := c.Values()
	switch {
	case listed:
		for _, key := range keys {
			ranges = append(ranges, kcv.Slice{Start: key, End: key + value.Past})
		}
		return ranges
	case c.Not == "" || c.Not == value.Null: // under which an index also holds the fields that are objects
		return []kcv.Slice{{Start: c.Low, End: c.High}}
	}
	ranges = []kcv.Slice{{Start: c.Low, End: min(c.High, c.Not)}, {Start: max(c.Low, c.Not+value.Past), End: c.High}}
	return slices.DeleteFunc(ranges, func(r kcv.Slice) bool { return r.Start >= r.End })
}

// combine returns each way to take a key for every field, joined and in order. ok is false if, with
// each of some ranges after them, they are past a limit.
func combine(fields [][]string, ranges []kcv.Slice) (combinations []string, ok bool) {
	combinations = []string{""}
	rangeBytes := 0
	for _, r := range ranges {
		rangeBytes += len(r.Start)
	}
	for _, keys := range fields {
		var longer []string
		size := 0
		for _, start := range combinations {
			for _, key := range keys {
				longer = append(longer, start+key)
				size += (len(start)+len(key))*max(1, len(ranges)) + rangeBytes
				if len(longer)*max(1, len(ranges)) > maxParts || size > maxPartBytes {
					return nil, false
				}
			}
		}
		combinations = longer
	}
	return combinations, true
}
