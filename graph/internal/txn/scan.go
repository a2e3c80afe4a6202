package txn

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/internal/engine"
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

// Frozen reads with the writes that a transaction had made at one moment.
type Frozen struct {
	view
	written []string // the keys of those in the edge store, in order
}

// freeze needs the lock.
func (tx *Txn) freeze() *Frozen {
	f := &Frozen{view: tx.view(everyRow)}
	f.generation = tx.overlay.generation
	tx.overlay.generation++
	return f
}

// FreezeIndex returns a reader of the indexes of vertices, and of the rows that list each type's objects.
func (tx *Txn) FreezeIndex(ctx context.Context) (*Frozen, error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.noteWrites(ctx); err != nil {
		return nil, err
	}
	if err := tx.admit(ctx, kcv.Row{Store: layout.IndexStore}); err != nil {
		return nil, err
	}
	return tx.freeze(), nil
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
	f := tx.freeze()
	for row := range tx.overlay.rows {
		if row.Store == layout.EdgeStore {
			f.written = append(f.written, row.Key)
		}
	}
	slices.Sort(f.written)
	return f, nil
}

func (tx *Txn) prepareScan(ctx context.Context, sites ...engine.Site) error {
	err := tx.noteWrites(ctx)
	if err == nil {
		err = tx.catchUp(ctx)
	}
	for i := 0; i < len(sites) && err == nil; i++ {
		err = tx.pin(ctx, sites[i])
	}
	return cmp.Or(err, tx.overlay.checkFinished())
}

// header returns that of a row which had been written.
func (f *Frozen) header(row kcv.Row) kcv.Header {
	f.tx.mu.Lock()
	defer f.tx.mu.Unlock()
	h, _ := f.rows[row].headerAt(f.generation)
	return h
}

// Read implements kcv.Reader.
func (f *Frozen) Read(ctx context.Context, queries ...kcv.Query) ([]kcv.Result, error) {
	f.tx.mu.Lock()
	defer f.tx.mu.Unlock()
	if f.tx.done {
		return nil, errDone
	}
	results, err := f.view.Read(ctx, queries...)
	if err != nil {
		return nil, err
	}
	return results, f.tx.takeMemory(ctx)
}

// Scan implements kcv.Reader for the edge store, but only the headers have the transaction's writes. Its caller calls Passed.
func (f *Frozen) Scan(ctx context.Context, store, start, end string) iter.Seq2[kcv.Cell, error] {
	return func(yield func(kcv.Cell, error) bool) {
		at, _ := slices.BinarySearch(f.written, start)
		own := f.written[at:]
		yieldOwn := func(through string) bool {
			for ; len(own) > 0 && own[0] <= through && (end == "" || own[0] < end); own = own[1:] {
				h := f.header(kcv.Row{Store: store, Key: own[0]})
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
			_, replaced := slices.BinarySearch(f.written, c.Key)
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

// errScanChanged names a row that stands for all that any scan has passed.
var errScanChanged = &StaleError{kcv.Row{Store: layout.EdgeStore}}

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
			err = errScanChanged
		}
		if err != nil || len(records) == 0 {
			return s.since, err
		}
		for _, r := range records {
			if slices.ContainsFunc(r.Changes, func(c kcv.Change) bool { return s.includes(c.Row) }) {
				return s.since, errScanChanged
			}
			s.since = r.Position
		}
	}
	return s.since, nil
}
