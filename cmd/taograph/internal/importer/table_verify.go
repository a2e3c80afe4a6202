package importer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/taograph/taograph/cmd/taograph/internal/importer/internal/binlog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/oldtable"
	"github.com/taograph/taograph/tao"
)

const (
	// suspectsTogether bounds the memory of a verification.
	suspectsTogether = 20_000
	maxSamples       = 20
	// A difference is real once it has stood through so many looks in a row with no change to its rows.
	quietRechecks = 2
	maxRechecks   = 6
	// inFlightTime is how long a write of the application's proxy may take to reach its second store.
	inFlightTime = 500 * time.Millisecond
	// followerTimeout is the silence after which a follower counts as stopped.
	followerTimeout = 5 * savePause
)

// Verdict is the outcome of a verification.
type Verdict struct {
	Rows  int64 `json:"rows"`
	Edges int64 `json:"edges"`
	// Differences counts the real ones that are left, and Samples describes some, repaired or not.
	Differences int64    `json:"differences"`
	Repaired    int64    `json:"repaired"`
	Samples     []string `json:"samples"`
	// InFlight counts the pairs that differed at every look, but never stopped changing.
	InFlight int64 `json:"in_flight"`
	// CutOver, unless zero, is since when the application writes to taograph alone, so that the table is out of date.
	CutOver time.Time `json:"cut_over,omitzero"`
}

type verifier struct {
	*Table
	Verdict
	repair   bool
	suspects map[oldtable.Pair]bool
	silent   time.Time // the Followed of a follower that has stopped
	outdated bool      // whether the source is a replica that is no longer waited for
}

// Verify compares the rows with the edges while both change. With repair, it makes the edges agree.
func (t *Table) Verify(ctx context.Context, repair bool) (Verdict, error) {
	v := &verifier{Table: t, repair: repair, suspects: map[oldtable.Pair]bool{}}
	t.displaces = repair
	err := t.source.Indexed()
	if err == nil {
		err = t.declare(ctx, false)
	}
	if err == nil {
		err = t.findState(ctx)
	}
	if err == nil {
		err = v.refresh(ctx)
	}
	if err == nil {
		err = v.awaitReplica(ctx)
	}
	if err == nil {
		err = t.scan(ctx, t.source.DB, "", nil, func(_ *oldtable.Table, rows []oldtable.Row) error { return v.checkRows(ctx, rows) })
	}
	if err == nil {
		err = v.checkEdges(ctx)
	}
	if err == nil {
		err = v.confirm(ctx, 1)
	}
	if err == nil {
		err = t.readCutOver(ctx)
	}
	v.CutOver = t.cutOver
	return v.Verdict, err
}

// refresh learns of other imports and of a cut-over, either of which may come while a verification runs.
func (v *verifier) refresh(ctx context.Context) error {
	if err := v.readOthers(ctx); err != nil || !v.repair {
		return err
	}
	return v.refuseAfterCutOver(ctx, "a repair")
}

// edges returns those of the pairs that exist, and are in sight.
func (v *verifier) edges(ctx context.Context, pairs []oldtable.Pair) (map[oldtable.Pair]*tao.Assoc, error) {
	found := map[oldtable.Pair]*tao.Assoc{}
	for some := range slices.Chunk(pairs, 512) { // whose reply fits, whatever their properties
		calls := make([]tao.Call, len(some))
		for i, p := range some {
			calls[i] = tao.AssocGet{From: p.From, Type: v.o.Type, To: []string{p.To}, Consistency: tao.Consistency{Strong: true}}
		}
		results, err := v.send(ctx, calls)
		if err != nil {
			return nil, err
		}
		for i, r := range results {
			if len(r.Assocs) > 0 {
				found[some[i]] = &r.Assocs[0]
			}
		}
	}
	return found, nil
}

// difference returns "" if the edge is the newest of the pair's rows, or if there are neither.
func difference(rows []oldtable.Row, e *tao.Assoc) string {
	row := oldtable.Newest(rows)
	describe := func(at time.Time, props tao.Props) string {
		if row.Time.IsZero() { // no column holds it
			return fmt.Sprintf("%.200s", props)
		}
		return fmt.Sprintf("%s %.200s", at.Format(time.RFC3339Nano), props)
	}
	switch {
	case row == nil && e == nil:
	case row == nil:
		return "is only in taograph"
	case e == nil:
		return "is only in the table"
	case row.Props != e.Props || !row.Time.IsZero() && !row.Time.Equal(e.Time):
		return "is " + describe(row.Time, row.Props) + " in the table, and " + describe(e.Time, e.Props) + " in taograph"
	}
	return ""
}

func (v *verifier) checkRows(ctx context.Context, rows []oldtable.Row) error {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r oldtable.Row) bool { return !r.Live() })
	pairs := make([]oldtable.Pair, len(rows))
	for i, r := range rows {
		pairs[i] = v.edgeOf(r.Pair)
	}
	edges, err := v.edges(ctx, pairs)
	if err != nil {
		return err
	}
	for i, p := range pairs {
		if difference(rows[i:i+1], edges[p]) != "" {
			v.suspects[p] = true
		}
	}
	v.Rows += int64(len(rows))
	v.Progress(v.Rows)
	return v.confirm(ctx, suspectsTogether)
}

// checkEdges looks for those that have no row.
func (v *verifier) checkEdges(ctx context.Context) error {
	if err := v.refresh(ctx); err != nil {
		return err
	}
	if len(v.foreign) > 0 {
		v.Notify("edges without a row are not looked for, since " + v.describeForeign())
		return nil
	}
	var some []oldtable.Pair
	pace := newPace(v.o.Rate)
	flush := func() error {
		found, err := v.look(ctx, some, false)
		if err != nil {
			return err
		}
		for _, p := range some {
			if found.Rows[p] == nil {
				v.suspects[p] = true
			}
		}
		pace.wait(ctx, make([]oldtable.Row, len(some)))
		v.Edges, some = v.Edges+int64(len(some)), some[:0]
		v.Progress(v.Rows + v.Edges)
		return v.confirm(ctx, suspectsTogether)
	}
	err := v.eachEdge(ctx, func(e tao.Assoc) error {
		some = append(some, pairOf(e))
		if len(some) < pace.limit {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}

// confirm looks again at the suspects, if there are so many.
func (v *verifier) confirm(ctx context.Context, least int) error {
	if len(v.suspects) < least {
		return nil
	}
	if err := v.refresh(ctx); err != nil {
		return err
	}
	seen, quiet := map[oldtable.Pair]string{}, map[oldtable.Pair]int{}
	confirmed := map[oldtable.Pair]bool{}
	for look := 0; look < maxRechecks && len(v.suspects) > 0; look++ {
		differences, touched, err := v.recheck(ctx)
		if err != nil {
			return err
		}
		for p := range v.suspects {
			if touched[p] || differences[p] != seen[p] {
				quiet[p] = 0
			}
			seen[p] = differences[p]
			if !touched[p] {
				quiet[p]++
			}
			if seen[p] != "" && quiet[p] == quietRechecks {
				confirmed[p] = true
				if len(v.Samples) < maxSamples {
					v.Samples = append(v.Samples, fmt.Sprintf("%q to %q %s", p.From, p.To, seen[p]))
				}
			}
			if seen[p] == "" || quiet[p] == quietRechecks {
				delete(v.suspects, p)
			}
		}
	}
	v.InFlight += int64(len(v.suspects))
	clear(v.suspects)
	slices.Sort(v.Samples)
	v.Differences += int64(len(confirmed))
	if !v.repair || len(confirmed) == 0 {
		return nil
	}
	return v.repairPairs(ctx, confirmed)
}

// recheck compares the suspects once all that was committed before has had the time to arrive. touched
// has those that were written meanwhile, if the binary log can tell.
func (v *verifier) recheck(ctx context.Context) (differences map[oldtable.Pair]string, touched map[oldtable.Pair]bool, _ error) {
	if err := v.awaitReplica(ctx); err != nil {
		return nil, nil, err
	}
	start, noLog := binlog.Current(ctx, v.source)
	sleep(ctx, inFlightTime)
	if noLog == nil {
		if err := v.awaitFollower(ctx, start.End); err != nil {
			return nil, nil, err
		}
	}
	differences, err := v.compare(ctx, v.suspects)
	if err != nil || noLog != nil {
		return differences, nil, err
	}
	touched, err = v.touchedSince(ctx, start.End)
	return differences, touched, err
}

func (v *verifier) compare(ctx context.Context, pairs map[oldtable.Pair]bool) (map[oldtable.Pair]string, error) {
	list := slices.Collect(maps.Keys(pairs))
	edges, err := v.edges(ctx, list)
	if err == nil && len(edges) < len(pairs) {
		err = v.addHidden(ctx, pairs, edges)
	}
	if err != nil {
		return nil, err
	}
	found, err := v.look(ctx, list, false)
	differences := map[oldtable.Pair]string{}
	for p := range pairs {
		if found.Rows[p] == nil && len(v.foreign) > 0 { // the edge may be another import's
			continue
		}
		if d := difference(found.Rows[p], edges[p]); d != "" {
			differences[p] = d
		}
	}
	return differences, err
}

func (v *verifier) addHidden(ctx context.Context, pairs map[oldtable.Pair]bool, into map[oldtable.Pair]*tao.Assoc) error {
	return v.export(ctx, graph.EdgeSelection{Hidden: true}, func(e tao.Assoc) error {
		if pairs[pairOf(e)] {
			into[pairOf(e)] = &e
		}
		return nil
	})
}

// replica is binlog.ReplicaOf, which a user who may only read the table does without.
func (v *verifier) replica(ctx context.Context) (binlog.Replica, error) {
	r, err := binlog.ReplicaOf(ctx, v.source)
	if fault.CodeOf(err) == fault.Forbidden {
		return r, nil
	}
	return r, cmp.Or(err, r.Stopped)
}

// awaitReplica waits until the source has what its primary has now. Taograph may have that already, from the proxy.
func (v *verifier) awaitReplica(ctx context.Context) error {
	for began := time.Now(); !v.outdated; sleep(ctx, inFlightTime/5) {
		r, err := v.replica(ctx)
		waited := time.Since(began)
		if err == nil && r.Lag > waited && waited >= v.RetryFor {
			err = fault.Unavailable.Errorf("the replica %s is %v behind its primary: wait for it, or name the primary",
				v.source.Config.Addr, r.Lag)
		}
		switch {
		case err == nil && r.Lag <= waited:
			return nil
		case err != nil && (v.repair || ctx.Err() != nil):
			return err
		case err != nil:
			v.outdated = true
			v.Notify("the table may be out of date: " + err.Error())
		}
	}
	return nil
}

func (v *verifier) awaitFollower(ctx context.Context, goal binlog.Position) error {
	for last, heard := v.silent, time.Now(); ; sleep(ctx, inFlightTime/5) {
		all, err := v.states(ctx, v.o.Type)
		s := all[v.name]
		if err != nil || !s.Position.Before(goal) || s.Followed.Equal(v.silent) {
			return err
		}
		if !s.Followed.Equal(last) {
			last, heard = s.Followed, time.Now()
		} else if time.Since(heard) > followerTimeout {
			v.silent = last
			v.Notify("the follower has stopped, or is held up, so changes since " + last.Format(time.RFC3339) + " count as differences")
		}
	}
}

func (v *verifier) touchedSince(ctx context.Context, start binlog.Position) (map[oldtable.Pair]bool, error) {
	now, err := binlog.Current(ctx, v.source)
	if err != nil || now.End == start {
		return nil, err
	}
	r, err := binlog.Open(ctx, v.source, start, binlog.Options{})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	touched := map[oldtable.Pair]bool{}
	for err == nil && r.Position.Before(now.End) {
		var more binlog.Touched
		more, err = r.Next(ctx, ctx)
		for _, p := range more.Pairs {
			if v.suspects[v.edgeOf(p)] {
				touched[v.edgeOf(p)] = true
			}
		}
	}
	return touched, err
}

func (v *verifier) repairPairs(ctx context.Context, pairs map[oldtable.Pair]bool) error {
	replica, err := v.replica(ctx)
	if err != nil {
		return err
	}
	found, err := v.look(ctx, slices.Collect(maps.Keys(pairs)), true)
	if err != nil {
		return err
	}
	// After the look, so that the writes of any later cut-over are newer than what it found.
	if err := v.refuseAfterCutOver(ctx, "a repair"); err != nil {
		return err
	}
	asOf := found.AsOf
	if replica.Lag > 0 { // which the server cuts to whole seconds
		asOf = asOf.Add(-replica.Lag - time.Second)
	}
	var calls []tao.Call
	for p := range pairs {
		calls = append(calls, v.write(p, oldtable.Newest(found.Rows[p]), asOf))
	}
	if _, err := v.store(ctx, deletesFirst(calls)); err != nil {
		return err
	}
	left, err := v.compare(ctx, pairs)
	repaired := int64(len(pairs) - len(left))
	v.Repaired, v.Differences = v.Repaired+repaired, v.Differences-repaired
	return err
}
