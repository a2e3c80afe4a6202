package watch

import (
	"context"
	"crypto/sha256"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/layout"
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

// purgesRow has a column for each purged id, with its token, and in its header one that covers them all.
// It describes the log, so it is no part of a backup, and outlasts a restore.
var purgesRow = kcv.Row{Store: layout.SystemRows, Key: "purges"}

// purgeColumn is a hash, since a purge leaves no copy of the id.
func purgeColumn(id string) string {
	hash := sha256.Sum256([]byte(id))
	return string(hash[:20])
}

// recordPurges returns the Ops after which no watch gives the properties that the logs hold of some ids now.
func (g *Graph) recordPurges(ctx context.Context, ids ...string) ([]Op, error) {
	through, err := g.eachLog(ctx, func(db *kcv.DB) (kcv.Position, error) { return db.Head(ctx) })
	return []Op{internal(func(d *draft) (Effect, error) {
		r, text := d.row(purgesRow), through.String()
		latest, _ := kcv.ParseToken(r.data) // the heads can stand for one that is damaged
		d.setData(r, latest.Merge(through).String())
		for _, id := range ids {
			d.put(r, purgeColumn(id), text)
		}
		return Effect{}, nil
	})}, err
}

// eachLog returns the token of a position in each database's log.
func (g *Graph) eachLog(ctx context.Context, position func(*kcv.DB) (kcv.Position, error)) (token kcv.Token, _ error) {
	parts, err := g.allParts(ctx)
	for i := 0; i < len(parts) && err == nil; i++ {
		var at kcv.Position
		at, err = position(parts[i].db)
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

// expiredPurges is the pass that removes the records of purges whose commits have all left the logs.
func (g *Graph) expiredPurges(ctx context.Context) (phase, error) {
	oldest, err := g.eachLog(ctx, func(db *kcv.DB) (kcv.Position, error) { return db.Before(ctx, time.Time{}) })
	return phase{purgesRow.Store, purgesRow.Key, purgesRow.Key + "\x00", func(c kcv.Cell) ([]Op, error) {
		expired := c.Column != ""
		for at := range oldest.Positions() { // a watch can start after it at the earliest
			expired = expired && purgedThrough(c.Value, at.Log) <= at.Seq
		}
		return dropIf(expired, purgesRow.Store, c), nil
	}}, err
}

// isPurging reports whether the properties of an edge that is deleted must stay out of the log. The
// catalogue's always do, since it purges without a mark.
func (d *draft) isPurging(e *edgeDraft) bool {
	return d.catalog || d.types.CatalogEdge(e.typ) || d.mark(e.from).kind == purging || d.mark(e.to).kind == purging
}

// awaitWatches returns once every watch is bound to notice the purges of transactions that were
// committed by a time.
func awaitWatches(ctx context.Context, committed time.Time, all []*transaction) {
	if slices.ContainsFunc(all, func(t *transaction) bool { return t.purges }) {
		backoff.Sleep(ctx, time.Until(committed.Add(purgeNotice)))
	}
}

// redactor takes the properties of purged ids out of one page of a log.
type redactor struct {
	rows    layout.Reader // of the first database
	records []kcv.Record
	commits []Commit // one for each record

	looked        time.Time
	purges, marks uint64 // the versions of those rows, when the page was last redacted
}

// prepare makes a commit of the page fit to be yielded now.
func (r *redactor) prepare(ctx context.Context, i int) error {
	hasProps := func(c Change) bool { return *c.props() != "" }
	if time.Since(r.looked) < purgeNotice || !slices.ContainsFunc(r.commits[i].Changes, hasProps) {
		return nil
	}
	r.looked = time.Now()
	results, err := r.rows.Read(ctx,
		kcv.Query{Row: purgesRow, Slice: kcv.Column("")},
		kcv.Query{Row: marksRow, Slice: kcv.Column("")},
		kcv.Query{Row: jobsRow, Slice: kcv.Slice{End: endedPrefix, Limit: 1}})
	if err != nil {
		return err
	}
	purges, marks, anyJob := results[0].Header, results[1].Header, len(results[2].Entries) > 0
	if purges.Version == r.purges && marks.Version == r.marks {
		return nil
	}
	r.purges, r.marks = purges.Version, marks.Version
	if at := r.records[i].Position; !anyJob && purgedThrough(purges.Data, at.Log) < at.Seq {
		return nil
	}
	return r.redact(ctx, i)
}

// redact works on the commits from the first on.
func (r *redactor) redact(ctx context.Context, first int) error {
	through := map[string]uint64{}
	for _, commit := range r.commits[first:] {
		for _, c := range commit.Changes {
			if *c.props() != "" {
				from, to := c.ends()
				through[from], through[to] = 0, 0
			}
		}
	}
	for ids := range slices.Chunk(slices.Collect(maps.Keys(through)), readTogether) {
		if err := r.lookUp(ctx, ids, through); err != nil {
			return err
		}
	}
	for i := first; i < len(r.commits); i++ {
		for _, c := range r.commits[i].Changes {
			if from, to := c.ends(); r.records[i].Position.Seq <= max(through[from], through[to]) {
				*c.props() = ""
			}
		}
	}
	return nil
}

// lookUp sets, for each id that has been purged, the number of the last record to redact.
func (r *redactor) lookUp(ctx context.Context, ids []string, through map[string]uint64) error {
	queries := make([]kcv.Query, 2*len(ids))
	for i, id := range ids {
		queries[i] = kcv.Query{Row: purgesRow, Slice: kcv.Column(purgeColumn(id))}
		queries[len(ids)+i] = kcv.Query{Row: marksRow, Slice: kcv.Column(id)}
	}
	results, err := r.rows.Read(ctx, queries...)
	if err != nil {
		return err
	}
	for i, id := range ids {
		for _, purge := range results[i].Entries {
			through[id] = purgedThrough(purge.Value, r.records[0].Position.Log)
		}
		for _, mark := range results[len(ids)+i].Entries {
			if decodeMark(mark.Value).kind == purging {
				through[id] = math.MaxUint64
			}
		}
	}
	return nil
}

// props returns where a change has its properties.
func (c Change) props() *Props {
	switch {
	case c.Edge != nil:
		return &c.Edge.Props
	case c.Vertex != nil:
		return &c.Vertex.Props
	}
	return new(Props)
}

// ends returns the ids whose purge takes a change's properties.
func (c Change) ends() (from, to string) {
	switch {
	case c.Edge != nil && valid.CatalogEdgeType(c.Edge.Type, ""): // which leads to a name that anybody may purge
		return c.Edge.From, c.Edge.From
	case c.Edge != nil:
		return c.Edge.From, c.Edge.To
	case c.Vertex != nil:
		return c.Vertex.ID, c.Vertex.ID
	}
	return "", ""
}
