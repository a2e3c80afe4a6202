package watch

import (
	"context"
	"crypto/sha256"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
)

// The log cannot be rewritten, so a watch takes the properties of purged ids out of what it reads there.
//
//  1. From a purge's first commit to its last, the id's mark says that all its properties are to go.
//  2. Each step stores a token that covers every commit with properties of the id. The deletes of its
//     edges are logged without any, so what comes after that token belongs to a later use of the id.
//  3. A watch looks at both before it yields properties, unless it did within purgeNotice. A purge does
//     not return sooner than that after its first commit.

// purgeNotice lets a watch that is catching up yield a page of commits for one look.
const purgeNotice = 10 * time.Millisecond

// PurgesRow has a column for each purged id, with its token, and in its header one that covers them all.
// It describes the log, so it is no part of a backup, and outlasts a restore.
var PurgesRow = kcv.Row{Store: layout.SystemRows, Key: "purges"}

// purgeColumn is a hash, since a purge leaves no copy of the id.
func purgeColumn(id string) string {
	hash := sha256.Sum256([]byte(id))
	return string(hash[:20])
}

// RecordPurges returns the Ops after which no watch gives the properties that the logs hold of some ids now.
func RecordPurges(ctx context.Context, parts *partition.Set, ids ...string) ([]engine.Op, error) {
	through, err := eachLog(ctx, parts, head)
	return []engine.Op{engine.Func(func(d *engine.Draft) (engine.Effect, error) {
		r := d.Row(PurgesRow)
		latest, _ := kcv.ParseToken(r.Data()) // the heads can stand for one that is damaged
		r.SetData(latest.Merge(through).String())
		text := through.String()
		for _, id := range ids {
			r.Put(purgeColumn(id), text)
		}
		return engine.Effect{}, nil
	})}, err
}

// AwaitNotice returns once every watch is bound to notice a purge that was committed by a time.
func AwaitNotice(ctx context.Context, committed time.Time) {
	backoff.Sleep(ctx, time.Until(committed.Add(purgeNotice)))
}

// ExpiredPurges returns a test of whether a cell of PurgesRow is of a purge whose commits have all left the logs.
func ExpiredPurges(ctx context.Context, parts *partition.Set) (func(kcv.Cell) bool, error) {
	starts, err := eachLog(ctx, parts, oldest)
	return func(c kcv.Cell) bool {
		expired := c.Column != ""
		for at := range starts.Positions() {
			expired = expired && purgedThrough(c.Value, at.Log) <= at.Seq
		}
		return expired
	}, err
}

// eachLog returns the token of a position in each database's log.
func eachLog(ctx context.Context, parts *partition.Set, position locator) (token kcv.Token, _ error) {
	all, err := parts.All(ctx)
	for i := 0; i < len(all) && err == nil; i++ {
		var at kcv.Position
		at, err = position(ctx, all[i].DB)
		token = token.Merge(at.Token())
	}
	return token, err
}

// purgedThrough returns the number of the last record of a log that a stored token covers. One that is
// damaged covers them all.
func purgedThrough(stored string, log uint64) uint64 {
	token, err := kcv.ParseToken(stored)
	if err != nil {
		return math.MaxUint64
	}
	for at := range token.Positions() {
		if at.Log == log {
			return at.Seq
		}
	}
	return 0
}

// purgeState is what one look at the purges and the marks found.
type purgeState struct {
	purges, marks uint64 // the versions of those rows
	through       string // the token that covers all purges
	anyJob        bool
}

// prepare returns the changes of r, fit to be yielded now. One look, and one redaction, serve all the watchers that
// had started by then.
func (f *feed[T]) prepare(ctx context.Context, r *record[T], started time.Time) ([]T, error) {
	if !r.hasProps {
		return *r.shown.Load(), nil
	}
	asked := time.Now()
	if err := f.redacting.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer f.redacting.Release(1)
	if asked.Sub(f.looked) >= purgeNotice || f.looked.Before(started) {
		if err := f.look(ctx); err != nil {
			return nil, err
		}
	}
	if r.redacted != f.purges && (f.purges.anyJob || purgedThrough(f.purges.through, r.at.Log) >= r.at.Seq) {
		if err := f.redact(ctx, f.pageFrom(r)); err != nil {
			return nil, err
		}
	}
	return *r.shown.Load(), nil
}

func (f *feed[T]) look(ctx context.Context) error {
	start := time.Now()
	results, err := f.first.Read(ctx,
		layout.HeaderOf(PurgesRow),
		layout.HeaderOf(engine.MarksRow),
		kcv.Query{Row: engine.JobsRow, Slice: kcv.Slice{End: engine.EndedPrefix, Limit: 1}})
	if err != nil {
		return err
	}
	f.looked = start
	f.purges = purgeState{results[0].Header.Version, results[1].Header.Version, results[0].Header.Data, len(results[2].Entries) > 0}
	return nil
}

// redact takes the properties of purged ids out of some records. Watchers may be sending what those showed until
// now, so that is replaced and not changed.
func (f *feed[T]) redact(ctx context.Context, records []*record[T]) error {
	through := map[string]uint64{}
	for _, r := range records {
		for _, c := range r.changes {
			if c.Edge.Props != "" {
				from, to := c.ends()
				through[from], through[to] = 0, 0
			}
		}
	}
	for ids := range slices.Chunk(slices.Collect(maps.Keys(through)), layout.BatchRows) {
		if err := lookUp(ctx, f.first, records[0].at.Log, ids, through); err != nil {
			return err
		}
	}
	for _, r := range records {
		changed := false
		for i, c := range r.changes {
			if from, to := c.ends(); c.Edge.Props != "" && r.at.Seq <= max(through[from], through[to]) {
				r.changes[i].Edge.Props = ""
				changed = true
			}
		}
		if changed {
			r.shown.Store(new(f.convert(r.changes)))
		}
		r.redacted = f.purges
	}
	return nil
}

// lookUp sets, for each id that has been purged, the number of the last record to redact.
func lookUp(ctx context.Context, rows layout.Reader, log uint64, ids []string, through map[string]uint64) error {
	queries := make([]kcv.Query, 2*len(ids))
	for i, id := range ids {
		queries[i] = kcv.Query{Row: PurgesRow, Slice: kcv.Column(purgeColumn(id))}
		queries[len(ids)+i] = kcv.Query{Row: engine.MarksRow, Slice: kcv.Column(id)}
	}
	results, err := rows.Read(ctx, queries...)
	if err != nil {
		return err
	}
	for i, id := range ids {
		for _, purge := range results[i].Entries {
			through[id] = purgedThrough(purge.Value, log)
		}
		for _, mark := range results[len(ids)+i].Entries {
			if engine.DecodeMark(mark.Value).Kind == engine.Purging {
				through[id] = math.MaxUint64
			}
		}
	}
	return nil
}

// ends returns the ids whose purge takes a change's properties.
func (c Change) ends() (from, to string) {
	// An edge of the catalogue's own leads to a name that anybody may purge.
	if !c.Kind.OfEdge() || valid.CatalogEdgeType(c.TypeName, "") {
		return c.ID, c.ID
	}
	to, _ = list.SplitPeer(c.Edge.Peer)
	return c.ID, to
}
