package ranking

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// This file has what the rest of the graph owes to the rankings.

const (
	// inlineBuild is how long the call that makes a build necessary works on it.
	inlineBuild = 2 * time.Second
	// retireNodes is how many nodes one commit removes.
	retireNodes = 128
	// forgetIDs is how many one step looks for.
	forgetIDs = 256
)

// Origin is where some logs stood before a change of the schema. The types that are newer have all their edges in the log
// from there on, so their rankings need no scan. The zero Origin has no logs.
type Origin struct {
	heads  map[int]kcv.Position
	schema types.Stored
}

// Origin returns that of the databases of some types.
func (r *Ranker) Origin(ctx context.Context, edges []types.Edge) (Origin, error) {
	if len(edges) == 0 {
		return Origin{}, nil
	}
	heads := map[int]kcv.Position{}
	for i := range edges {
		for _, n := range databasesOf(&edges[i]) {
			if _, known := heads[n]; known {
				continue
			}
			head, err := r.head(ctx, n)
			if err != nil {
				return Origin{}, err
			}
			heads[n] = head
		}
	}
	set, err := r.parts.First.Schema.Reload(ctx) // after the heads, so that what it lacks is newer than they are
	if err != nil {
		return Origin{}, err
	}
	return Origin{heads, set.Stored}, nil
}

func (o Origin) of(s share) kcv.Position {
	if s.edge.ID <= o.schema.LastID || len(s.edge.Former) > 0 || s.restored != o.schema.Restored {
		return kcv.Position{}
	}
	return o.heads[s.database]
}

// Build is for a caller that has just changed the schema. It works briefly on the rankings that need building, and reports
// whether they are all ready. The rest is done in the background.
func (r *Ranker) Build(ctx context.Context, origin Origin) (ready bool) {
	deadline := time.Now().Add(inlineBuild)
	schema := r.parts.First.Schema.View()
	ready = schema.Use(ctx, (*types.Set).Known) == nil
	for _, s := range sharesOf(schema.Set) {
		for {
			o, err := r.stepInTurn(ctx, s, goal{start: origin.of(s)})
			if err == nil && o.ready() {
				break
			}
			if err != nil && !errors.Is(err, errMoved) || time.Now().After(deadline) { // which the background reports
				ready = false
				break
			}
		}
	}
	if !ready {
		r.Wake()
	}
	return ready
}

// followToEnd takes steps until one has reached the end of the log.
func (r *Ranker) followToEnd(ctx context.Context, s share, g goal) (outcome, error) {
	for deadline := time.Now().Add(maxWait); time.Now().Before(deadline); {
		ctx, end := r.charged(ctx)
		o, err := r.stepInTurn(ctx, s, g)
		end()
		if !errors.Is(err, errMoved) && (err != nil || !o.behind) {
			return o, err
		}
	}
	return outcome{}, errNotReady
}

// Cursors is for a log that is about to be trimmed. It brings the rankings in its database up to date, and returns the
// positions from which they need it.
func (r *Ranker) Cursors(ctx context.Context, set *types.Set, p *partition.Partition) (keep []kcv.Position, _ error) {
	for _, s := range sharesOf(set) {
		if s.database != p.Number {
			continue
		}
		o, err := r.followToEnd(ctx, s, goal{upkeep: true})
		switch {
		case errors.Is(err, errGone), errors.Is(err, kcv.ErrCorrupt): // which must not keep the log for ever
			continue
		case err != nil:
			return nil, err
		case o.building || o.full:
			r.Wake()
		}
		keep = append(keep, o.cursor)
	}
	return keep, r.retire(ctx, set, p)
}

// Forget leaves some ids in no ranking, given that their lists are empty and stay so. Its commits also turn back the steps of
// other processes that began before.
func (r *Ranker) Forget(ctx context.Context, set *types.Set, ids []string) error {
	for _, s := range sharesOf(set) {
		for some := range slices.Chunk(ids, forgetIDs) {
			for more := true; more; {
				o, err := r.followToEnd(ctx, s, goal{forget: some})
				if err != nil {
					return err
				}
				more = o.full
			}
		}
	}
	return r.RetireAll(ctx, set)
}

// RetireAll removes the rows of the rankings that a schema has lost, from every database.
func (r *Ranker) RetireAll(ctx context.Context, set *types.Set) error {
	all, err := r.parts.All(ctx)
	for i := 0; i < len(all) && err == nil; i++ {
		err = r.retire(ctx, set, all[i])
	}
	return err
}

// retire removes the rows in a database of the rankings that the schema has lost.
func (r *Ranker) retire(ctx context.Context, set *types.Set, p *partition.Partition) error {
	results, err := p.DB.Read(ctx, kcv.Query{Row: statesRow})
	if err != nil {
		return err
	}
	for _, stored := range results[0].Entries {
		for !inSchema(set, stored.Column) && err == nil {
			var done bool
			if done, err = r.retireSome(ctx, p, stored); done {
				break
			}
		}
	}
	return err
}

func inSchema(set *types.Set, column string) bool {
	return slices.ContainsFunc(sharesOf(set), func(s share) bool { return stateColumn(s.ID) == column })
}

// retireSome removes some nodes of a ranking, and with the last of them its state.
func (r *Ranker) retireSome(ctx context.Context, p *partition.Partition, stored kcv.Entry) (done bool, _ error) {
	set, err := r.parts.First.Schema.Reload(ctx) // which is newer than the state
	if err != nil || inSchema(set, stored.Column) {
		return true, err
	}
	// From here on the database's own copy of the schema turns back every step of the ranking.
	if _, err := r.parts.Current(ctx, set, p.Number); err != nil {
		return false, err
	}
	row := treeRow(stored.Column)
	results, err := p.DB.Read(ctx, kcv.Query{Row: row, Slice: kcv.Slice{Limit: retireNodes}})
	if err != nil {
		return false, err
	}
	nodes := results[0].Entries
	done = len(nodes) < retireNodes
	return done, submit(ctx, p, func(d *engine.Draft) error {
		if d.Schema.Restored != set.Restored {
			return types.ErrRestored
		}
		for _, e := range nodes {
			d.Row(row).Delete(e.Column)
		}
		if done {
			d.Row(statesRow).Delete(stored.Column)
		}
		return nil
	})
}
