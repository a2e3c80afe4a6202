package system

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/taograph/taograph/bench/internal/gen"
)

var (
	insertNodes = shape{head: "INSERT INTO nodes (id, data) VALUES ", part: "(?, ?)", between: ","}
	// The version makes every overwrite a change, so a row counts as affected once if it is
	// new and twice if it is not.
	upsertLinks = shape{
		head: "INSERT INTO links (type, id1, id2, time, data) VALUES ", part: "(?, ?, ?, ?, ?)", between: ",",
		tail: " AS new ON DUPLICATE KEY UPDATE time = new.time, data = new.data, version = links.version + 1",
	}
	raiseCounts = shape{
		head: "INSERT INTO counts (type, id, count) VALUES ", part: "(?, ?, ?)", between: ",",
		tail: " AS new ON DUPLICATE KEY UPDATE count = counts.count + new.count",
	}
)

// Load implements [System].
func (m *MySQL) Load(ctx context.Context, vertices []gen.Vertex, edges []gen.Edge) error {
	for chunk := range slices.Chunk(vertices, loadBatch) {
		var args []any
		for _, v := range chunk {
			args = append(args, v.ID, v.Data)
		}
		stmt, err := m.prepare(ctx, insertNodes.times(len(chunk))) //nolint:sqlclosecheck // closed with the pool
		if err != nil {
			return err
		}
		if _, err := stmt.ExecContext(ctx, args...); err != nil {
			return err
		}
	}
	for chunk := range slices.Chunk(edges, loadBatch) {
		if err := m.add(ctx, chunk); err != nil {
			return err
		}
	}
	return nil
}

var errSomeExist = errors.New("some of the edges exist")

// add writes edges in one transaction. If some exist, which is rare, it cannot tell whose
// counts to raise, and writes them one by one.
func (m *MySQL) add(ctx context.Context, edges []gen.Edge) error {
	if err := m.commit(ctx, edges); !errors.Is(err, errSomeExist) {
		return err
	}
	for one := range slices.Chunk(edges, 1) {
		if err := m.commit(ctx, one); err != nil {
			return err
		}
	}
	return nil
}

// commit locks links and then counts, each in key order, so that writers cannot deadlock.
// Counts go last because they are what writers wait for.
//
//nolint:sqlclosecheck // the statements are closed with the pool and the transaction
func (m *MySQL) commit(ctx context.Context, edges []gen.Edge) error {
	links, counts := rowsOf(edges)
	upsert, err := m.prepare(ctx, upsertLinks.times(2*len(edges)))
	if err != nil {
		return err
	}
	raise, err := m.prepare(ctx, raiseCounts.times(len(counts)/3))
	if err != nil {
		return err
	}
	tx, err := m.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // fails only after a commit, or with an error already in hand

	result, err := tx.StmtContext(ctx, upsert).ExecContext(ctx, links...)
	if err != nil {
		return err
	}
	switch affected, err := result.RowsAffected(); {
	case err != nil:
		return err
	case affected == int64(2*len(edges)):
		if _, err := tx.StmtContext(ctx, raise).ExecContext(ctx, counts...); err != nil {
			return err
		}
	case len(edges) > 1:
		return errSomeExist
	}
	return tx.Commit()
}

// rowsOf returns the arguments of upsertLinks and raiseCounts, in key order.
func rowsOf(edges []gen.Edge) (links, counts []any) {
	var halves []gen.Half
	for _, e := range edges {
		both := e.Halves()
		halves = append(halves, both[:]...)
	}
	slices.SortFunc(halves, func(a, b gen.Half) int {
		return cmp.Or(cmp.Compare(linkType(a.List), linkType(b.List)), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Peer, b.Peer))
	})
	added := 0
	for i, h := range halves {
		links = append(links, linkType(h.List), h.ID, h.Peer, h.Time, h.Data)
		if added++; i+1 == len(halves) || halves[i+1].List != h.List {
			counts, added = append(counts, linkType(h.List), h.ID, added), 0
		}
	}
	return links, counts
}
