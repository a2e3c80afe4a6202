package ranking

import (
	"context"
	"slices"

	"github.com/taograph/taograph/graph/internal/ranking/tree"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/kcv"
)

// lists reads the exact entries of ids from their lists.
type lists struct {
	rows  layout.Reader
	code  layout.List
	times tree.Times
	// changed has the lists that the log shows to have changed since the cursor, by id.
	changed map[string]change
	// ahead is set if the rows are newer than all of that, so that one may have been emptied and erased since.
	ahead bool
}

// change is what the log last said of a list.
type change struct {
	version uint64
	// known is set if that was enough to make its entry.
	known bool
	entry tree.Entry
}

// entryOf returns the entry of a list with a length, as far as some of its edges tell.
func (l lists) entryOf(id string, length uint64, edges list.Edges) tree.Entry {
	if l.times == timeless {
		return tree.Entry{ID: id, Count: length, Newest: list.NoHigh, Due: tree.Never}
	}
	entry := tree.Entry{ID: id, Newest: list.NoLow, Due: tree.Never}
	for e := range edges.All() {
		if e.Time > l.times.High {
			entry.Due = min(entry.Due, e.Time)
		} else if e.Time >= l.times.Low {
			entry.Count++
			entry.Newest = max(entry.Newest, e.Time)
		}
	}
	return entry
}

// measure returns an entry for each id.
func (l lists) measure(ctx context.Context, ids []string) ([]tree.Entry, error) {
	entries := make([]tree.Entry, 0, len(ids))
	for ids := range slices.Chunk(ids, layout.BatchRows) {
		queries := make([]kcv.Query, len(ids))
		for i, id := range ids {
			queries[i] = layout.HeaderOf(layout.Row(id, l.code))
		}
		results, err := l.rows.Read(ctx, queries...)
		if err != nil {
			return nil, err
		}
		headers := make([]kcv.Cell, len(ids))
		for i, r := range results {
			headers[i] = kcv.Cell{Key: queries[i].Key, Version: r.Header.Version, Entry: kcv.Entry{Value: r.Header.Data}}
		}
		more, err := l.measureHeaders(ctx, headers)
		if err != nil {
			return nil, err
		}
		for i := range more {
			more[i].ID = ids[i] // which is all that it keeps in memory
		}
		entries = append(entries, more...)
	}
	return entries, nil
}

// measureHeaders reads more than its header only of a list whose blocks reach into the times.
func (l lists) measureHeaders(ctx context.Context, headers []kcv.Cell) ([]tree.Entry, error) {
	entries := make([]tree.Entry, len(headers))
	var queries []lookup.Query
	var asked []*tree.Entry
	for i, c := range headers {
		id, _, _ := layout.SplitKey(c.Key)
		h, err := list.DecodeHeader(c.Key, c.Value)
		if err != nil {
			return nil, err
		}
		erased := l.ahead && c.Version == 0
		if !erased && c.Version < l.changed[id].version { // MariaDB can show a commit without the one before
			return nil, errMoved
		}
		inline, others := h.Inline()
		e := &entries[i]
		*e = l.entryOf(id, h.Count(), inline)
		if l.times == timeless || others < l.times.Low {
			continue
		}
		e.Newest = max(e.Newest, min(others, l.times.High))
		within := list.Window{High: l.times.High, Low: l.times.Low}
		queries = append(queries, lookup.Query{Kind: lookup.Count, ID: id, List: l.code, Window: within})
		asked = append(asked, e)
		if others > l.times.High {
			next := list.Window{High: list.NoHigh, Low: l.times.High + 1, Limit: 1, Oldest: true}
			queries = append(queries, lookup.Query{Kind: lookup.Range, ID: id, List: l.code, Window: next, Detail: list.Detail{Brief: true}})
			asked = append(asked, e)
		}
	}
	return entries, l.readBlocks(ctx, queries, asked)
}

// longLists is how many are read at once. Each may take a few blocks.
const longLists = 128

func (l lists) readBlocks(ctx context.Context, queries []lookup.Query, entries []*tree.Entry) error {
	for queries := range slices.Chunk(queries, longLists) {
		answers := make([]lookup.Answer, len(queries))
		if err := (lookup.Storage{Reader: l.rows}).Read(ctx, queries, answers); err != nil {
			return err
		}
		for i, a := range answers {
			if queries[i].Kind == lookup.Count {
				entries[i].Count = a.Count
				continue
			}
			for next := range a.Edges.All() {
				entries[i].Due = next.Time
			}
		}
		entries = entries[len(queries):]
	}
	return nil
}

// scanned returns the id of a cell of the edge store, if that is the header of one of the lists.
func (l lists) scanned(c kcv.Cell) (id string, ok bool) {
	id, code, _ := layout.SplitKey(c.Key)
	return id, code == l.code && c.Column == "" && c.Value != ""
}
