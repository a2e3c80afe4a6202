package kcvtest

import (
	"fmt"
	"maps"
	"slices"

	"github.com/taograph/taograph/kcv"
)

// model is the contract as plain maps.
type model map[kcv.Row]modelRow

type modelRow struct {
	version uint64
	columns map[string]string
}

// after returns the state that follows one commit of mutations.
func (m model) after(mutations ...kcv.Mutation) model {
	next := model{}
	maps.Copy(next, m)
	for _, change := range mutations {
		if len(change.Delete)+len(change.Put) == 0 {
			continue
		}
		columns := map[string]string{}
		maps.Copy(columns, next[change.Row].columns)
		for _, column := range change.Delete {
			delete(columns, column)
		}
		for _, e := range change.Put {
			columns[e.Column] = e.Value
		}
		next[change.Row] = modelRow{m[change.Row].version + 1, columns}
	}
	return next
}

func within(s, start, end string) bool { return s >= start && (end == "" || s < end) }

func (m model) slice(q kcv.Query) (es []kcv.Entry) {
	columns := m[q.Row].columns
	for _, column := range slices.Sorted(maps.Keys(columns)) {
		if within(column, q.Start, q.End) {
			es = append(es, kcv.Entry{Column: column, Value: columns[column]})
		}
	}
	if q.Reverse {
		slices.Reverse(es)
	}
	if q.Limit > 0 {
		es = es[:min(len(es), q.Limit)]
	}
	return es
}

func (m model) scan(store, start, end string) (cells []kcv.Cell) {
	var keys []string
	for r := range m {
		if r.Store == store && within(r.Key, start, end) {
			keys = append(keys, r.Key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		r := kcv.Row{Store: store, Key: key}
		cells = append(cells, kcv.Cell{Key: key, Version: m[r].version})
		for _, e := range m.slice(kcv.Query{Row: r}) {
			cells = append(cells, kcv.Cell{Key: key, Version: m[r].version, Entry: e})
		}
	}
	return cells
}

func describe(q kcv.Query) string {
	return fmt.Sprintf("%s %.20q [%.20q, %.20q) limit %d reverse %t", q.Store, q.Key, q.Start, q.End, q.Limit, q.Reverse)
}

// check compares the outcome of a read with the model.
func (m model) check(t failer, queries []kcv.Query, results []kcv.Result, err error) {
	t.Helper()
	equal(t, "error of a read", err, nil)
	equal(t, "number of results", len(results), len(queries))
	for i, q := range queries {
		what := describe(q)
		equal(t, "version of "+what, results[i].Header.Version, m[q.Row].version)
		same(t, what, results[i].Entries, m.slice(q))
	}
}

// agree asks queries in one call, both without locks and under them.
func (f *fixture) agree(m model, queries ...kcv.Query) {
	f.Helper()
	results, err := f.db.Read(f.ctx, queries...)
	m.check(f, queries, results, err)
	results, err = f.readLocked(queries)
	m.check(f, queries, results, err)
}

func (f *fixture) readLocked(queries []kcv.Query) (results []kcv.Result, err error) {
	_, err = f.db.Write(f.ctx, nil, func(l *kcv.Locked) (b kcv.Batch, err error) {
		results, err = l.Read(f.ctx, queries...)
		return b, err
	})
	return results, err
}

// load commits mutations to an empty namespace and returns its model.
func (f *fixture) load(mutations ...kcv.Mutation) model {
	f.Helper()
	f.commit(mutations...)
	return model{}.after(mutations...)
}
