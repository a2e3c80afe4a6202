package oldtable

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao/op"
)

// Lists answers reads of associations from the tables. It is an op.Runner so that the typed layer makes
// its cursors, which then hold in taograph too.
type Lists struct {
	Source *Source
	// Inverse is the type that is read by the column to.
	Inverse string
	// TableOf, unless nil, returns the one table that has an id's own list.
	TableOf func(from string) (*Table, error)
}

// Run implements op.Runner.
func (l Lists) Run(ctx context.Context, r *op.Request, results []op.Result) (err error) {
	for i := range r.Calls {
		if results[i], err = l.answer(ctx, &r.Calls[i]); err != nil {
			results[i] = op.Result{Err: err}
		}
	}
	return nil
}

// side is one table's share of a list.
type side struct {
	*Table
	id       string
	inverse  bool
	far      *column
	selected string // the condition
}

func (s side) edge(r Row) (e list.Edge, ours bool) {
	near, far := r.From, r.To
	if s.inverse {
		near, far = far, near
	}
	at := r.Time.UnixMicro()
	return list.Edge{Place: list.Place{Time: at, Peer: far}, Updated: at, Version: 1, Props: string(r.Props)}, r.Live() && near == s.id
}

func (l Lists) sides(c *op.Call) (sides []side, _ error) {
	tables, inverse := l.Source.Tables, c.Type == l.Inverse
	if !inverse && l.TableOf != nil {
		t, err := l.TableOf(c.ID)
		tables = []*Table{t}
		if err != nil {
			return nil, err
		}
	}
	for _, t := range tables {
		near, far := t.from, t.to
		if inverse {
			near, far = far, near
		}
		selected, fits := t.end(near, c.ID)
		if near.kind == text { // whose collation may take two ids for one
			selected += " AND CAST(" + near.text() + " AS BINARY)" + selected[len(quote(near.name)):]
		}
		if fits {
			sides = append(sides, side{t, c.ID, inverse, far, fmt.Sprintf("%s AND %s = '%c'", selected, t.state, live)})
		}
	}
	return sides, nil
}

func (l Lists) answer(ctx context.Context, c *op.Call) (r op.Result, err error) {
	if c.Where != "" || c.OrderBy != "" || c.Key != "" {
		return r, fault.Invalid.Errorf("the old table cannot be read by where, order_by or key")
	}
	if c.Kind.IsQuery() {
		return r, fault.Invalid.Errorf("the old table cannot be read with except, to_where, include or budget")
	}
	limit, err := valid.Page(c.Limit)
	if err = cmp.Or(err, valid.ID("from", c.ID)); err == nil && (c.Offset < 0 || len(c.Peers) > valid.MaxPage) {
		err = fault.Invalid.Errorf("offset cannot be negative, and to holds at most %d ids", valid.MaxPage)
	}
	if err != nil {
		return r, err
	}
	sides, err := l.sides(c)
	var edges []list.Edge
	for i := 0; i < len(sides) && err == nil; i++ {
		var some []list.Edge
		var count uint64
		switch c.Kind.Lookup {
		case lookup.Count:
			count, err = sides[i].count(ctx, c)
		case lookup.Get:
			some, err = sides[i].get(ctx, c)
		default:
			some, err = sides[i].first(ctx, c, min(c.Offset, 1<<40)+limit+1)
		}
		r.Count, edges = r.Count+count, append(edges, some...)
	}
	if c.Kind.Lookup == lookup.Get {
		edges = inOrderAsked(edges, c.Peers)
	} else {
		edges, r.More = page(edges, c, limit)
	}
	var packed []byte
	for _, e := range edges {
		packed = e.Append(packed)
	}
	r.Edges = list.Edges(packed)
	return r, err
}

func inOrderAsked(found []list.Edge, peers []string) (edges []list.Edge) {
	byPeer := map[string]list.Edge{}
	for _, e := range found {
		if other, has := byPeer[e.Peer]; !has || cmp.Or(cmp.Compare(e.Time, other.Time), cmp.Compare(e.Props, other.Props)) > 0 {
			byPeer[e.Peer] = e
		}
	}
	for _, peer := range peers {
		if e, ok := byPeer[peer]; ok {
			edges = append(edges, e)
		}
	}
	return edges
}

// page is in list order, even when it is read oldest first.
func page(edges []list.Edge, c *op.Call, limit int) (_ []list.Edge, more bool) {
	slices.SortFunc(edges, func(a, b list.Edge) int { return cmp.Or(cmp.Compare(b.Time, a.Time), cmp.Compare(a.Peer, b.Peer)) })
	edges = slices.Compact(edges)
	rest := max(0, len(edges)-c.Offset)
	n := min(rest, limit)
	if c.Oldest {
		return edges[rest-n : rest], rest > limit
	}
	return edges[len(edges)-rest:][:n], rest > limit
}

// count is a difference, since a pair's time is that of its newest row.
func (s side) count(ctx context.Context, c *op.Call) (uint64, error) {
	from := "TRUE"
	if c.Low.Set {
		from = s.compare(">=", c.Low.Micros)
	}
	n, err := s.countIf(ctx, from)
	if err != nil || !c.High.Set {
		return n, err
	}
	later, err := s.countIf(ctx, s.compare(">", c.High.Micros))
	return n - min(n, later), err
}

func (s side) countIf(ctx context.Context, condition string) (uint64, error) {
	counted := "*"
	if !s.unique {
		counted = "DISTINCT CAST(" + s.far.text() + " AS BINARY)"
	}
	rows, err := s.source.Rows(ctx, "SELECT COUNT("+counted+") FROM "+s.quoted()+" WHERE "+s.selected+" AND "+condition)
	if err != nil {
		return 0, err
	}
	return strconv.ParseUint(rows[0][0], 10, 64)
}

func (s side) get(ctx context.Context, c *op.Call) (edges []list.Edge, _ error) {
	pairs, found := make([]Pair, len(c.Peers)), Found{Rows: map[Pair][]Row{}}
	for i, peer := range c.Peers {
		pairs[i] = Pair{c.ID, peer}
		if s.inverse {
			pairs[i] = Pair{peer, c.ID}
		}
	}
	err := s.look(ctx, pairs, false, &found)
	for _, rows := range found.Rows {
		if e, _ := s.edge(*Newest(rows)); e.Time <= c.High.Or(e.Time) && e.Time >= c.Low.Or(e.Time) {
			edges = append(edges, e)
		}
	}
	return edges, err
}

// compare returns a condition on the time, in which NULL and a zero date count as noTime.
func (s side) compare(operator string, micros int64) string {
	name := quote(s.time.name)
	condition, timeless := name+" "+operator+" "+s.time.timeLiteral(time.UnixMicro(micros)), name+" IS NULL"
	if s.time.kind == timestamp {
		condition = s.time.compareTimestamp(operator, s.time.epoch(time.UnixMicro(micros)))
	}
	if micros == 0 { // where a zero date differs from it. An index cannot serve this
		timeless = "COALESCE(" + name + " + 0, 0) = 0"
	}
	if map[string]bool{"<": 0 < micros, "<=": 0 <= micros, "=": micros == 0, ">=": 0 >= micros, ">": 0 > micros}[operator] {
		return "(" + condition + " OR " + timeless + ")"
	}
	return condition
}

// first returns at least the first n edges of a range.
func (s side) first(ctx context.Context, c *op.Call, n int) ([]list.Edge, error) {
	for limit := n; ; limit *= 2 {
		rows, err := s.firstRows(ctx, c, limit)
		all := len(rows) < limit
		if err == nil && !s.unique {
			rows, err = s.onlyNewest(ctx, rows)
		}
		if err != nil {
			return nil, err
		}
		var edges []list.Edge
		for _, r := range rows {
			if e, ours := s.edge(r); ours {
				edges = append(edges, e)
			}
		}
		if all || len(edges) >= n {
			return edges, nil
		}
	}
}

// onlyNewest leaves out each row whose pair has another that is newer, wherever in the list that is.
func (s side) onlyNewest(ctx context.Context, rows []Row) ([]Row, error) {
	pairs, found := map[Pair]bool{}, Found{Rows: map[Pair][]Row{}}
	for _, r := range rows {
		pairs[r.Pair] = true
	}
	err := s.look(ctx, slices.Collect(maps.Keys(pairs)), false, &found)
	return slices.DeleteFunc(rows, func(r Row) bool {
		newer := func(other Row) bool { return other.Compare(r) > 0 && !slices.Equal(other.key, r.key) }
		if !pairs[r.Pair] || slices.ContainsFunc(found.Rows[r.Pair], newer) {
			return true
		}
		delete(pairs, r.Pair) // so that an equal row goes too
		return false
	}), err
}

// firstRows returns at least the first n rows of a range. It sorts by time alone, which an index can serve,
// and only then looks at the rows that tie with the last.
func (s side) firstRows(ctx context.Context, c *op.Call, n int) ([]Row, error) {
	where, peer := "WHERE "+s.selected, "CAST(CONCAT("+textLiteral(s.farPrefix())+", "+s.far.text()+") AS BINARY)"
	byTime, byPeer, timeGoes, peerGoes := " DESC", " ASC", "<", ">"
	if c.Oldest {
		byTime, byPeer, timeGoes, peerGoes = byPeer, byTime, peerGoes, timeGoes
	}
	if c.High.Set {
		where += " AND " + s.compare("<=", c.High.Micros)
	}
	if c.Low.Set {
		where += " AND " + s.compare(">=", c.Low.Micros)
	}
	if at := c.After; at.Peer != "" {
		where += fmt.Sprintf(" AND (%s OR %s AND %s %s x'%x')",
			s.compare(timeGoes, at.Time), s.compare("=", at.Time), peer, peerGoes, at.Peer)
	}
	rows, err := s.list(ctx, s.source.DB, fmt.Sprint(where, " ORDER BY ", quote(s.time.name), byTime, " LIMIT ", n+1))
	if err == nil && len(rows) > n && rows[n].Time.Equal(rows[n-1].Time) {
		last := rows[n].Time
		var ties []Row
		ties, err = s.list(ctx, s.source.DB,
			fmt.Sprint(where, " AND ", s.compare("=", last.UnixMicro()), " ORDER BY ", peer, byPeer, " LIMIT ", n))
		return append(slices.DeleteFunc(rows, func(r Row) bool { return r.Time.Equal(last) }), ties...), err
	}
	return rows[:min(n, len(rows))], err
}

func (s side) farPrefix() string {
	if s.inverse {
		return s.source.FromPrefix
	}
	return s.source.ToPrefix
}
