package ranking

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/internal/ranking/tree"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// Check returns a line for each ranking whose tree does not bound its lists. It passes over one that is being built.
func (r *Ranker) Check(ctx context.Context, set *types.Set) (problems []string, _ error) {
	for _, sh := range sharesOf(set) {
		problem, err := r.check(ctx, sh)
		if errors.Is(err, kcv.ErrCorrupt) {
			problem = "is damaged, or ranks a list that is"
		} else if err != nil && !errors.Is(err, errGone) {
			return nil, err
		}
		if problem == "" {
			continue
		}
		name := sh.edge.Name
		if sh.Incoming {
			name = sh.edge.Inverse
		}
		problems = append(problems, fmt.Sprintf("the ranking of %s over %s %s: remove it from the schema, and declare it again",
			name, period(time.Duration(sh.Window)*time.Microsecond), problem))
	}
	return slices.Compact(problems), nil
}

// checker compares a tree with the lists that have not changed since its cursor.
type checker struct {
	*step
	seed maphash.Seed
	// balance adds a hash of each id that counts and has an entry, and takes off that of each that counts.
	balance uint64
	tooLow  string // an id whose entry is no bound
}

func (r *Ranker) check(ctx context.Context, sh share) (problem string, _ error) {
	s, err := r.open(ctx, sh, 0, (*kcv.DB).Snapshot)
	if err != nil {
		return "", err
	}
	defer s.close(ctx)
	if !s.fits() || s.state.Building {
		return "", nil
	}
	if err := s.follow(ctx, math.MaxInt); errors.Is(err, errLogLost) { // so its next step builds it again
		return "", nil
	} else if err != nil {
		return "", err
	}
	c := &checker{step: s, seed: maphash.MakeSeed()}
	nodes, err := s.tree.Walk(ctx, func(entries []tree.Entry) error { return c.addEntries(ctx, entries) })
	if err == nil {
		err = c.countNodes(ctx, nodes)
	}
	if err == nil {
		err = c.addLists(ctx)
	}
	switch {
	case err != nil:
		return "", err
	case c.tooLow != "":
		return "has too low a count for " + fault.Quote(c.tooLow), nil
	case c.balance != 0:
		return "lacks some ids", nil
	}
	return "", nil
}

func (c *checker) changed(id string) bool {
	_, changed := c.lists.changed[id]
	return changed
}

func (c *checker) hash(exact tree.Entry) uint64 {
	if exact.Count == 0 && exact.Due == tree.Never {
		return 0
	}
	return maphash.String(c.seed, exact.ID)
}

func (c *checker) addEntries(ctx context.Context, entries []tree.Entry) error {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e tree.Entry) bool { return c.changed(e.ID) })
	ids := make([]string, len(entries))
	for i, e := range entries {
		ids[i] = e.ID
	}
	measured, err := c.lists.measure(ctx, ids)
	for i, exact := range measured {
		if c.lists.times.Bound(entries[i]).Count < exact.Count || entries[i].Due > exact.Due {
			c.tooLow = exact.ID
		}
		c.balance += c.hash(exact)
	}
	return err
}

// countNodes finds those that no parent leads to.
func (c *checker) countNodes(ctx context.Context, reached int) error {
	row := treeRow(stateColumn(c.ranking.ID))
	for cell, err := range c.snapshot.Scan(ctx, row.Store, row.Key, row.Key+"\x00") {
		if err != nil {
			return err
		}
		if cell.Column != "" {
			reached--
		}
	}
	if reached != 0 {
		return tree.ErrDamaged
	}
	return nil
}

func (c *checker) addLists(ctx context.Context) error {
	var headers []kcv.Cell
	flush := func() error {
		measured, err := c.lists.measureHeaders(ctx, headers)
		for _, exact := range measured {
			c.balance -= c.hash(exact)
		}
		headers = headers[:0]
		return err
	}
	for cell, err := range c.snapshot.Scan(ctx, layout.EdgeStore, "", "") {
		if id, ok := c.lists.scanned(cell); ok && !c.changed(id) {
			headers = append(headers, cell)
		}
		if err == nil && len(headers) == layout.BatchRows {
			err = flush()
		}
		if err != nil {
			return err
		}
	}
	return flush()
}
