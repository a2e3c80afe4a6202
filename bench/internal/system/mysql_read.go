package system

import (
	"context"
	"fmt"
	"slices"

	"github.com/taograph/taograph/bench/internal/gen"
)

const newestLinks = "(SELECT ?, id2, time, data FROM links FORCE INDEX (by_time) WHERE id1 = ? AND type = ?"

var readShapes = map[gen.Kind]shape{
	gen.Range:     {part: newestLinks + " ORDER BY time DESC LIMIT ?)", between: " UNION ALL "},
	gen.TimeRange: {part: newestLinks + " AND time BETWEEN ? AND ? ORDER BY time DESC LIMIT ?)", between: " UNION ALL "},
	gen.Get: {
		head: "SELECT id1, id2, time, data FROM links FORCE INDEX (PRIMARY) WHERE type = ? AND (id1, id2) IN (",
		part: "(?, ?)", between: ",", tail: ")",
	},
	gen.Count:  {head: "SELECT id, count FROM counts WHERE type = ? AND id IN (", part: "?", between: ",", tail: ")"},
	gen.Object: {head: "SELECT id, data FROM nodes WHERE id IN (", part: "?", between: ",", tail: ")"},
}

// readGroup is the reads of a request that one statement serves.
type readGroup struct {
	kind     gen.Kind
	linkType int
	places   []int
}

// read sends one prepared statement for each kind of read in the request.
func (m *MySQL) read(ctx context.Context, ops []gen.Op, answers []gen.Answer) error {
	var groups []readGroup
	for place, op := range ops {
		i := slices.IndexFunc(groups, func(g readGroup) bool { return g.kind == op.Kind && g.linkType == linkType(op.List) })
		if i < 0 {
			i, groups = len(groups), append(groups, readGroup{kind: op.Kind, linkType: linkType(op.List)})
		}
		groups[i].places = append(groups[i].places, place)
	}
	for _, g := range groups {
		if err := m.query(ctx, g, ops, answers); err != nil {
			return fmt.Errorf("%s: %w", g.kind, err)
		}
	}
	// UNION ALL promises no order.
	for _, a := range answers {
		slices.SortFunc(a.Entries, gen.NewestFirst)
	}
	return nil
}

func (g readGroup) args(ops []gen.Op) []any {
	var args []any
	if g.kind == gen.Get || g.kind == gen.Count {
		args = append(args, g.linkType)
	}
	for _, place := range g.places {
		switch op := ops[place]; g.kind {
		case gen.Range:
			args = append(args, place, op.ID, g.linkType, op.Limit)
		case gen.TimeRange:
			args = append(args, place, op.ID, g.linkType, op.Low, op.High, op.Limit)
		case gen.Get:
			args = append(args, op.ID, op.Peer)
		default:
			args = append(args, op.ID)
		}
	}
	return args
}

func (m *MySQL) query(ctx context.Context, g readGroup, ops []gen.Op, answers []gen.Answer) error {
	stmt, err := m.prepare(ctx, readShapes[g.kind].times(len(g.places))) //nolint:sqlclosecheck // closed with the pool
	if err != nil {
		return err
	}
	rows, err := stmt.QueryContext(ctx, g.args(ops)...)
	if err != nil {
		return err
	}
	defer rows.Close()

	var (
		key, count int64 // the key is a place in the request for the two ranges, and else an id
		e          gen.Entry
	)
	columns := []any{&key, &e.Peer, &e.Time, &e.Data}
	switch g.kind {
	case gen.Count:
		columns = []any{&key, &count}
	case gen.Object:
		columns = []any{&key, &e.Data}
	}
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		if g.kind == gen.Range || g.kind == gen.TimeRange {
			answers[key].Entries = append(answers[key].Entries, e)
			continue
		}
		for _, place := range g.places { // a request may ask the same thing twice
			switch op, a := &ops[place], &answers[place]; {
			case op.ID != key:
			case g.kind == gen.Count:
				a.Count = count
			case g.kind == gen.Object:
				a.Data = e.Data
			case op.Peer == e.Peer:
				a.Entries = append(a.Entries, e)
			}
		}
	}
	return rows.Err()
}
