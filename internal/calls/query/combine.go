package query

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

// Operation is a set operation. Its text is its call's name, and is sealed into cursors.
type Operation string

// The set operations.
const (
	Intersect  Operation = "assoc_intersect"
	Union      Operation = "assoc_union"
	Difference Operation = "assoc_difference"
)

// combination is an intersection, a union or a difference under way. Each scans one list at a time, the driver,
// and asks the others about the ids in each batch.
type combination struct {
	kind   Operation
	reader *reader
	names  []tao.List
	lists  []lookup.Query
	scope  string

	driver int
	scan   *listScan
	first  origin // of the items of an intersection
}

// Combine returns a page of a set operation, or its count.
func Combine(ctx context.Context, env op.Env, kind Operation, call tao.AssocIntersect, request *op.Body) (*op.Body, error) {
	limit, err := valid.Page(call.Limit)
	if err != nil {
		return nil, err
	}
	if n := len(call.Lists); n < 2 || n > maxLists {
		return nil, fault.Invalid.Errorf("lists holds %d lists, and it takes from 2 to the limit of %d", n, maxLists)
	}
	if call.Count && (call.Cursor != "" || call.Include != nil) {
		return nil, fault.Invalid.Errorf("count is of all the pages and returns no associations, so it takes no cursor and no include")
	}
	lists, err := listsOf(ctx, env.Schema, "lists", call.Lists)
	if err != nil {
		return nil, err
	}
	join, budget := Join{call.Except, call.ToWhere, call.Include, call.Budget}, pageBudget
	if call.Count {
		budget = countBudget
	}
	how, err := join.plan(ctx, env.Schema, budget)
	if err != nil {
		return nil, err
	}
	r := newReader(env)
	defer r.close(ctx)
	c := &combination{kind: kind, reader: r, names: call.Lists, lists: lists, first: origin{lists[0], call.Lists[0].Type}}
	if call.Count {
		n, err := c.count(ctx, &how)
		if err != nil {
			return nil, err
		}
		return request.Reply(tao.Result{Count: int64(n)})
	}
	c.scope = combinationScope(string(kind), call.Lists)
	if err := c.start(ctx, call.Cursor); err != nil {
		return nil, err
	}
	page, err := fill(ctx, r, c, &how, limit, 0)
	if err != nil || !join.isEmpty() {
		return page, err
	}
	return request.ReplyUnpacked(page)
}

// combinationScope is what a cursor is sealed to. Callers keep cursors, so this text must never change.
func combinationScope(call string, lists []tao.List) string {
	quoted := make([]string, len(lists))
	for i, l := range lists {
		quoted[i] = fmt.Sprintf("{%q %q}", l.From, l.Type)
	}
	return call + "[" + strings.Join(quoted, " ") + "]"
}

// start picks the list to read first. A cursor remembers it, since the shortest may have changed.
func (c *combination) start(ctx context.Context, cursor string) error {
	switch {
	case cursor != "":
		after, which, err := op.OpenCursor(cursor, c.scope)
		if err != nil || len(which) != 1 || int(which[0]) >= len(c.lists) {
			return op.BadCursor(cursor)
		}
		c.drive(int(which[0]), after)
	case c.kind == Intersect:
		lengths, err := c.reader.lengths(ctx, c.lists)
		if err != nil {
			return err
		}
		c.drive(slices.Index(lengths, slices.Min(lengths)), list.Place{})
	default:
		c.drive(0, list.Place{})
	}
	return nil
}

func (c *combination) drive(driver int, after list.Place) {
	q := c.lists[driver]
	q.After = after
	c.driver, c.scan = driver, newListScan(c.reader, q, c.names[driver].Type)
}

func (c *combination) cursor(last *item) string {
	return op.SealCursor(last.met, string(rune(last.driver)), c.scope)
}

func (c *combination) next(ctx context.Context, n int) (batch, error) {
	b, err := c.scan.next(ctx, n)
	if err != nil {
		return b, err
	}
	b.last.met, b.last.driver = b.last.Place, c.driver
	if len(b.items) > 0 {
		b.items, err = c.members(ctx, b.items)
	}
	if !b.more && c.kind == Union && c.driver+1 < len(c.lists) {
		c.drive(c.driver+1, list.Place{})
		b.more = true
	}
	return b, err
}

// members returns those of the driver's items that belong in the result, in place.
func (c *combination) members(ctx context.Context, items []item) ([]item, error) {
	ids := idsOf(items)
	var asked []int
	queries := c.reader.start(len(c.lists))[:0]
	for i, l := range c.lists {
		// The driver itself is asked only to find the first of parallel edges.
		if (i == c.driver && l.Multi) || i < c.driver || (i > c.driver && c.kind != Union) {
			asked, queries = append(asked, i), append(queries, firstEdges(l, ids))
		}
	}
	answers, err := c.reader.read(ctx, queries)
	if err != nil {
		return nil, err
	}
	for n := range items {
		items[n].met, items[n].driver = items[n].Place, c.driver
	}
	dropped, found := make([]bool, len(items)), make([]bool, len(items))
	for j, i := range asked {
		clear(found)
		eachFound(ids, answers[j].Edges, func(n int, e *list.Edge) {
			it := &items[n]
			found[n] = i != c.driver || e.Peer == it.met.Peer
			if c.kind == Intersect && i == 0 && c.driver != 0 {
				it.Edge, it.from, it.origin = *e, c.first.query.ID, &c.first
			}
		})
		wanted := c.kind == Intersect || i == c.driver
		for n := range dropped {
			dropped[n] = dropped[n] || found[n] != wanted
		}
	}
	return without(items, dropped), nil
}

// count returns the number of the result's associations. Where it can, it takes the length of the longest list without reading that.
func (c *combination) count(ctx context.Context, how *plan) (n int, _ error) {
	counter := &counter{reader: c.reader, budget: how.budget}
	if c.kind == Difference && !c.lists[0].Multi {
		return counter.countList(ctx, c.lists[0], filter{slices.Concat(c.lists[1:], how.except), how.where})
	}
	lengths, err := c.reader.lengths(ctx, c.lists)
	if err != nil {
		return 0, err
	}
	driver, scanned := 0, lengths[0]
	switch longest := slices.Index(lengths, slices.Max(lengths)); {
	case c.kind == Intersect:
		scanned = slices.Min(lengths)
		driver = slices.Index(lengths, scanned)
	case c.kind == Union && (c.lists[longest].Multi || len(how.where) > 0):
		scanned = sum(lengths)
	case c.kind == Union:
		c.lists[0], c.lists[longest] = c.lists[longest], c.lists[0]
		driver, scanned = 1, sum(lengths)-lengths[longest]
		if n, err = counter.countList(ctx, c.lists[0], how.filter); err != nil {
			return 0, err
		}
	}
	if err := counter.afford(scanned); err != nil {
		return 0, err
	}
	c.drive(driver, list.Place{})
	rest, err := counter.countScan(ctx, c.next, how.filter)
	return n + rest, err
}
