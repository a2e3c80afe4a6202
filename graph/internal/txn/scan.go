package txn

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// A scan must not meet what its transaction writes meanwhile, or one that adds a vertex for each would never end. So it
// reads a Frozen copy of the writes.
//
// An index, and the list of a type's objects, is a row whose version the commit checks. No row stands for all the ids or
// edges. So a scan of the edge store notes the keys that it has passed, and the commit looks in the log for a change to one.

// Frozen reads some rows with the writes that a transaction had made to them at one moment.
type Frozen struct {
	tx      *Txn
	overlay overlay
	written []string // the keys of those in the edge store, in order
}

// freeze needs the lock.
func (tx *Txn) freeze(rows []kcv.Row) *Frozen {
	f := &Frozen{tx: tx, overlay: overlay{
		cells: tx.overlay.cells.Fork(rows...), headers: map[kcv.Row]kcv.Header{}, versions: tx.overlay.versions,
	}}
	for _, row := range rows {
		if h, written := tx.overlay.headers[row]; written {
			f.overlay.headers[row] = h
		}
	}
	return f
}

// FreezeIndex returns a reader of some rows of an index of vertices.
func (tx *Txn) FreezeIndex(ctx context.Context, rows []kcv.Row) (*Frozen, error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.prepareScan(ctx, engine.Site{}); err != nil {
		return nil, err
	}
	return tx.freeze(rows), nil
}

// FreezeType returns a reader of the row that lists a type's objects. That may still have some that the transaction has deleted.
func (tx *Txn) FreezeType(ctx context.Context, label uint32) (*Frozen, error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.prepareScan(ctx, engine.Site{}); err != nil {
		return nil, err
	}
	added := kcv.Mutation{Row: index.TypeRow(label)}
	for row, h := range tx.overlay.headers {
		if id, code, _ := layout.SplitKey(row.Key); row.Store == layout.EdgeStore && code == layout.VertexRow {
			if v, _ := layout.DecodeVertex(row.Key, h.Data); v.Label == label { // which the engine has just encoded
				added.Put = append(added.Put, kcv.Entry{Column: id})
			}
		}
	}
	f := tx.freeze(nil)
	return f, f.overlay.cells.Mutate(added)
}

// FreezeStore returns a reader of the edge store, for a scan of the lists of some types, and perhaps of the vertices.
func (tx *Txn) FreezeStore(ctx context.Context, vertices bool, edges []*types.Edge) (*Frozen, error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	var sites []engine.Site
	if vertices || len(edges) == 0 {
		sites = append(sites, engine.Site{})
	}
	for _, e := range edges {
		if len(e.Databases) > 1 {
			return nil, fault.Invalid.Errorf("a transaction cannot scan the %s edges, which are spread over %s: name the labels to read",
				e.Name, types.DatabasesText(e.Databases))
		}
		sites = append(sites, engine.SiteOfType(e))
	}
	if err := tx.prepareScan(ctx, sites...); err != nil {
		return nil, err
	}
	if tx.scanned.ends == nil {
		head, err := tx.part.DB.Head(ctx)
		if err != nil {
			return nil, err
		}
		tx.scanned = scanned{since: head, ends: map[layout.List]string{}}
	}
	var rows []kcv.Row
	var keys []string
	for row := range tx.overlay.headers {
		if row.Store == layout.EdgeStore {
			rows, keys = append(rows, row), append(keys, row.Key)
		}
	}
	f := tx.freeze(rows)
	f.written = slices.Sorted(slices.Values(keys))
	return f, nil
}

func (tx *Txn) prepareScan(ctx context.Context, sites ...engine.Site) error {
	err := tx.catchUp(ctx)
	for i := 0; i < len(sites) && err == nil; i++ {
		err = tx.pin(ctx, sites[i])
	}
	return err
}

// Read implements kcv.Reader.
func (f *Frozen) Read(ctx context.Context, queries ...kcv.Query) ([]kcv.Result, error) {
	f.tx.mu.Lock()
	defer f.tx.mu.Unlock()
	if f.tx.done {
		return nil, errDone
	}
	return f.overlay.Read(ctx, queries...)
}

// Scan implements kcv.Reader for the edge store, but only the headers have the transaction's writes. Its caller calls Passed.
func (f *Frozen) Scan(ctx context.Context, store, start, end string) iter.Seq2[kcv.Cell, error] {
	return func(yield func(kcv.Cell, error) bool) {
		at, _ := slices.BinarySearch(f.written, start)
		own := f.written[at:]
		yieldOwn := func(through string) bool {
			for ; len(own) > 0 && own[0] <= through && (end == "" || own[0] < end); own = own[1:] {
				h := f.overlay.headers[kcv.Row{Store: store, Key: own[0]}]
				if !yield(kcv.Cell{Key: own[0], Version: h.Version, Entry: kcv.Entry{Value: h.Data}}, nil) {
					return false
				}
			}
			return true
		}
		for c, err := range f.tx.part.DB.Scan(ctx, store, start, end) {
			if err != nil {
				yield(c, err)
				return
			}
			_, replaced := f.overlay.headers[kcv.Row{Store: store, Key: c.Key}]
			if !yieldOwn(c.Key) || (!replaced || c.Column != "") && !yield(c, nil) {
				return
			}
		}
		yieldOwn(PastKeys)
	}
}

// PastKeys is above every key of the edge store, since an id is UTF-8.
const PastKeys = "\xff"

// Passed notes that the transaction depends on the rows of a List whose keys are below end. VertexRow stands for every row.
func (f *Frozen) Passed(code layout.List, end string) {
	f.tx.mu.Lock()
	defer f.tx.mu.Unlock()
	if ends := f.tx.scanned.ends; !f.tx.done && end > ends[code] {
		ends[code] = strings.Clone(end)
	}
}

// scanned is what a transaction's scans of the edge store have passed.
type scanned struct {
	since kcv.Position // none of it has changed up to here
	ends  map[layout.List]string
}

func (s *scanned) any() bool { return len(s.ends) > 0 }

func (s *scanned) includes(row kcv.Row) bool {
	_, code, _ := layout.SplitKey(row.Key)
	return row.Store == layout.EdgeStore && row.Key < max(s.ends[layout.VertexRow], s.ends[code])
}

func (s *scanned) includesAny(rows iter.Seq[kcv.Row]) bool {
	for row := range rows {
		if s.includes(row) {
			return true
		}
	}
	return false
}

// recheck reads the log to its end, and returns that position unless a commit has changed what was scanned.
func (tx *Txn) recheck(ctx context.Context) (kcv.Position, error) {
	const page = 256
	tx.mu.Lock()
	defer tx.mu.Unlock()
	s := &tx.scanned
	head, err := tx.part.DB.Head(ctx)
	if err != nil || head == s.since {
		return head, err
	}
	for first := true; first || s.since.Seq < head.Seq; first = false { // and no further, since others may never stop writing
		records, err := tx.part.DB.Log(ctx, s.since, page)
		if errors.Is(err, kcv.ErrTrimmed) || errors.Is(err, kcv.ErrHistoryLost) {
			err = ErrStaleRead
		}
		if err != nil || len(records) == 0 {
			return s.since, err
		}
		for _, r := range records {
			if slices.ContainsFunc(r.Changes, func(c kcv.Change) bool { return s.includes(c.Row) }) {
				return s.since, ErrStaleRead
			}
			s.since = r.Position
		}
	}
	return s.since, nil
}
