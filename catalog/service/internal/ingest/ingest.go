// Package ingest stores OpenLineage events as datasets, columns, jobs and their lineage.
//
// [Run] groups events into commits, and an intake applies one group to a session. Events may come in any
// order and more than once: [store.Timestamp] says how they still give the same catalogue.
package ingest

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/catalog/service/internal/openlineage"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/tokenize"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tenant"
)

// A commit takes events up to these bounds together. An event that is past them alone takes several.
const (
	maxGroupEvents = 100
	maxGroupBytes  = 2 << 20
)

// batch is how much is to go into a commit. Its items are columns and derivations.
type batch struct{ items, bytes int }

func (b batch) plus(other batch) batch { return batch{b.items + other.items, b.bytes + other.bytes} }

func (b batch) fits(limit batch) bool { return b.items <= limit.items && b.bytes <= limit.bytes }

// event is one of a call.
type event struct {
	openlineage.Event
	index int
	at    store.Timestamp
	// parts has its columns and derivations.
	parts []part
}

// part is some columns of a dataset, or all the derivations of some.
type part struct {
	batch
	dataset     *openlineage.Dataset
	role        store.Timestamp
	columns     []openlineage.Column
	derivations []openlineage.Derivation
}

func newEvent(parsed openlineage.Event, index int, limit batch) *event {
	e := &event{Event: parsed, index: index, at: store.TimestampOf(parsed.Time)}
	for i := range e.Inputs {
		e.addParts(&e.Inputs[i], store.AsInput, limit)
	}
	for i := range e.Outputs {
		e.addParts(&e.Outputs[i], store.AsOutput, limit)
	}
	return e
}

func (e *event) addParts(d *openlineage.Dataset, role store.Timestamp, limit batch) {
	for rest := d.Columns; len(rest) > 0; {
		p := part{dataset: d, role: role}
		for p.items < len(rest) && p.fits(limit) {
			p.batch = p.plus(batch{1, rest[p.items].Bytes})
		}
		p.columns = rest[:p.items]
		rest = rest[p.items:]
		e.parts = append(e.parts, p)
	}
	for rest := d.Derivations; len(rest) > 0; {
		p := part{dataset: d, role: role}
		for p.items < len(rest) && (p.fits(limit) || rest[p.items].Column == rest[p.items-1].Column) {
			p.batch = p.plus(batch{1, rest[p.items].Bytes})
		}
		p.derivations = rest[:p.items]
		rest = rest[p.items:]
		e.parts = append(e.parts, p)
	}
}

func (e *event) size() (b batch) {
	for _, p := range e.parts {
		b = b.plus(p.batch)
	}
	return b
}

// writeFunc runs fn in a transaction, again if that conflicts, and commits it.
type writeFunc func(ctx context.Context, fn func(*store.Session) error) error

// ingestion is an Ingest under way.
type ingestion struct {
	write writeFunc
	log   *slog.Logger
	limit batch
	reply catalog.Ingested
}

// Run stores events, up to about maxItems columns and derivations in a commit. It logs their warnings.
func Run(ctx context.Context, events []catalog.Props, write writeFunc, maxItems int, log *slog.Logger) (catalog.Ingested, error) {
	g := &ingestion{write: write, log: log, limit: batch{maxItems, maxGroupBytes}}
	var group []*event
	var size batch
	for i, text := range events {
		parsed, err := openlineage.Parse(string(text), time.Now())
		if err != nil {
			g.reply.Refused = append(g.reply.Refused, catalog.Refusal{Index: i, Reason: err.Error()})
			continue
		}
		e := newEvent(parsed, i, g.limit)
		own := e.size().plus(batch{bytes: len(text)})
		if len(group) == maxGroupEvents || !size.plus(own).fits(g.limit) {
			if err := g.store(ctx, group); err != nil {
				return catalog.Ingested{}, err
			}
			group, size = nil, batch{}
		}
		group = append(group, e)
		size = size.plus(own)
	}
	if err := g.store(ctx, group); err != nil {
		return catalog.Ingested{}, err
	}
	slices.SortFunc(g.reply.Refused, func(a, b catalog.Refusal) int { return cmp.Compare(a.Index, b.Index) })
	return g.reply, nil
}

// causedByEvents reports whether an error comes of what the events hold.
func causedByEvents(err error) bool {
	code := fault.CodeOf(err)
	return err != nil && (code == fault.Invalid || code == fault.TooLarge || reason.Of(err) != reason.Reason{})
}

// store splits a group that fails, until the event at fault stands alone.
func (g *ingestion) store(ctx context.Context, group []*event) error {
	if len(group) == 0 {
		return nil
	}
	if len(group) == 1 && !group[0].size().fits(g.limit) {
		return g.storeInParts(ctx, group[0])
	}
	err := g.commit(ctx, func(in *intake) {
		in.prefetch(group)
		for _, e := range group {
			in.observeEvent(e)
			in.observeParts(e, e.parts)
			in.applyCutOffs(e)
		}
	})
	switch {
	case err == nil:
		g.accept(ctx, group...)
		return nil
	case !causedByEvents(err):
		return err
	case len(group) == 1:
		return g.storeInParts(ctx, group[0])
	}
	if err := g.store(ctx, group[:len(group)/2]); err != nil {
		return err
	}
	return g.store(ctx, group[len(group)/2:])
}

// storeInParts stores an event's tables and their lineage, and then as much of its columns as can be.
func (g *ingestion) storeInParts(ctx context.Context, e *event) error {
	err := g.commit(ctx, func(in *intake) {
		in.prefetch([]*event{{Event: e.Event}})
		in.observeEvent(e)
	})
	if causedByEvents(err) {
		g.reply.Refused = append(g.reply.Refused, catalog.Refusal{Index: e.index, Reason: err.Error()})
		return nil
	}
	// Producers give up after a few seconds, and do not send an event again.
	ctx = context.WithoutCancel(ctx)
	for rest := e.parts; len(rest) > 0 && err == nil; {
		n, size := 1, rest[0].batch
		for n < len(rest) && size.plus(rest[n].batch).fits(g.limit) {
			n, size = n+1, size.plus(rest[n].batch)
		}
		err = g.storeParts(ctx, e, rest[:n])
		rest = rest[n:]
	}
	if err == nil {
		err = g.commit(ctx, func(in *intake) { in.applyCutOffs(e) })
	}
	if causedByEvents(err) {
		e.warn("the columns and the column lineage that it replaces are kept: %v", err)
	} else if err != nil {
		return err
	}
	g.accept(ctx, e)
	return nil
}

func (g *ingestion) storeParts(ctx context.Context, e *event, parts []part) error {
	err := g.commit(ctx, func(in *intake) { in.observeParts(e, parts) })
	if !causedByEvents(err) {
		return err
	}
	if half := len(parts) / 2; half > 0 {
		if err := g.storeParts(ctx, e, parts[:half]); err != nil {
			return err
		}
		return g.storeParts(ctx, e, parts[half:])
	}
	p, what := parts[0], "columns"
	if len(p.columns) > 0 {
		p.dataset.AllColumns = false
	} else {
		p.dataset.AllDerivations = false
		what = "edges between columns"
	}
	e.warn("the dataset %s: %d of its %s are left out: %v", store.Quote(p.dataset.Qualified()), p.items, what, err)
	return nil
}

// commit runs fn in a transaction, and then makes the changes to columns and their lineage that did not fit in that.
func (g *ingestion) commit(ctx context.Context, fn func(*intake)) error {
	for {
		var in *intake
		err := g.write(ctx, func(s *store.Session) error {
			in = newIntake(s)
			fn(in)
			in.finish(g.limit.items)
			return nil
		})
		if err != nil || len(in.unfinished) == 0 {
			return err
		}
		guids := in.unfinished
		ctx = context.WithoutCancel(ctx)
		fn = func(in *intake) {
			for _, guid := range guids {
				if n := in.Entity(guid); n != nil {
					in.lineageOf(n)
					in.table(n)
				}
			}
		}
	}
}

const maxWarnings = 40

func (e *event) warn(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	if len(e.Warnings) < maxWarnings && !slices.Contains(e.Warnings, warning) {
		e.Warnings = append(e.Warnings, warning)
	}
}

// accept also logs the warnings, since producers read no reply.
func (g *ingestion) accept(ctx context.Context, events ...*event) {
	for _, e := range events {
		g.reply.Accepted++
		for _, warning := range e.Warnings {
			g.reply.Warnings = append(g.reply.Warnings, catalog.Warning{Index: e.index, Message: warning})
		}
		if len(e.Warnings) > 0 {
			g.log.Warn("an OpenLineage event was not stored as it came",
				"tenant", tenant.From(ctx), "job", tokenize.Truncate(e.job(), tokenize.MaxTermBytes), "warning", e.Warnings[0])
		}
	}
}

// job returns the qualified name of the event's job, or "".
func (e *event) job() string {
	if e.Job == nil {
		return ""
	}
	return e.Job.Qualified()
}
