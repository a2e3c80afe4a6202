package system

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/tao"
)

// Traversals is a System that can follow edges for several hops.
type Traversals interface {
	System
	// LoadRegular stores a graph, for so many callers.
	LoadRegular(ctx context.Context, g gen.Regular, callers int) error
	// Reached appends to room the distinct ids at the ends of the paths of so many hops from an id.
	Reached(ctx context.Context, from int64, hops int, room []int64) ([]int64, error)
}

// LoadRegular implements [Traversals].
func (t *Taograph) LoadRegular(ctx context.Context, g gen.Regular, callers int) error {
	load, err := t.Bulk(g.Edges())
	if err != nil {
		return err
	}
	if err := load(ctx); err != nil {
		return err
	}
	vertices := make([]gen.Vertex, len(g))
	for id := range vertices {
		vertices[id].ID = int64(id)
	}
	if err := t.Load(ctx, vertices, nil); err != nil {
		return err
	}
	for chunk := range slices.Chunk(vertices, loadBatch) { // which warms the cache
		var reads []tao.Call
		for _, v := range chunk {
			reads = append(reads, tao.ObjectGet{ID: formatID(v.ID)}, tao.AssocRange{From: formatID(v.ID), Type: edgeType})
		}
		if _, err := t.client.Batch(ctx, tao.Batch{Calls: reads}); err != nil {
			return err
		}
	}
	t.sockets, err = dialGremlin(ctx, t.process.http, callers)
	return err
}

// Reached implements [Traversals], with g.V(from).out('follows')....dedup().id().
func (t *Taograph) Reached(ctx context.Context, from int64, hops int, ids []int64) ([]int64, error) {
	steps := slices.Concat(
		[]gtype.Instruction{gtype.NewInstruction("V", gtype.String(formatID(from)))},
		slices.Repeat([]gtype.Instruction{gtype.NewInstruction("out", gtype.String(edgeType))}, hops),
		[]gtype.Instruction{gtype.NewInstruction("dedup"), gtype.NewInstruction("id")},
	)
	err := t.sockets.submit(ctx, gtype.Anonymous(steps...), func(text []byte) error {
		id, err := strconv.Atoi(enc.Freeze(text))
		ids = append(ids, int64(id))
		return err
	})
	return ids, err
}

// LoadRegular implements [Traversals]. The table is nothing but its primary key, which serves every join.
func (m *MySQL) LoadRegular(ctx context.Context, g gen.Regular, _ int) error {
	const table = "CREATE TABLE hops (id1 BIGINT NOT NULL, id2 BIGINT NOT NULL, PRIMARY KEY (id1, id2))"
	if _, err := m.admin.ExecContext(ctx, table); err != nil {
		return err
	}
	insert := shape{head: "INSERT INTO hops VALUES ", part: "(?, ?)", between: ","}
	for chunk := range slices.Chunk(g.Edges(), bulkEdges) {
		var args []any
		for _, e := range chunk {
			args = append(args, e.From, e.Peer)
		}
		if _, err := (session{m: m}).exec(ctx, insert.times(len(chunk)), args); err != nil {
			return err
		}
	}
	_, err := m.admin.ExecContext(ctx, "ANALYZE TABLE hops")
	return err
}

// joins has the statement for each number of hops, from 1.
var joins = []shape{joinOf(1), joinOf(2), joinOf(3), joinOf(4)}

func joinOf(hops int) shape {
	if hops == 1 { // whose ids are distinct already
		return shape{head: "SELECT id2 FROM hops WHERE id1 = ?"}
	}
	var tables strings.Builder
	for i := 2; i <= hops; i++ {
		fmt.Fprintf(&tables, " STRAIGHT_JOIN hops h%d ON h%[1]d.id1 = h%d.id2", i, i-1)
	}
	return shape{head: fmt.Sprintf("SELECT DISTINCT h%d.id2 FROM hops h1%s WHERE h1.id1 = ?", hops, &tables)}
}

// Reached implements [Traversals].
func (m *MySQL) Reached(ctx context.Context, from int64, hops int, ids []int64) ([]int64, error) {
	stmt, err := m.prepare(ctx, joins[hops-1]) //nolint:sqlclosecheck // it is closed with the pool
	if err != nil {
		return nil, err
	}
	rows, err := stmt.QueryContext(ctx, from)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var id int64
	for rows.Next() {
		if err := rows.Scan(&id); err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, rows.Err()
}
