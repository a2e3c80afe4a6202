package list

import (
	"slices"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list/internal/btree"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

type readKind uint8

const (
	readCount readKind = iota
	readPage
	readPeers
)

// Read is one read of a list from storage. It takes rounds: the caller reads the slices that Ask names,
// gives their results to Take, and repeats until that is done. So many reads can share each statement.
//
// Its answer is of one version of the row, though the rounds take no lock and share no snapshot:
//
//  1. Each round brings the header. What earlier rounds brought is kept only if that has not changed.
//  2. Once it has, every round asks again for all that has been asked for, and for what lies near it.
//     So a list that changes between any two rounds is soon read in one.
//  3. Large properties come last. They are known by their stubs, and so may be read from a later version.
type Read struct {
	// Version is that of the row.
	Version uint64
	// Count is the length of the list, or of the view that a filter selects: see also [Read.CountWindow].
	Count uint64
	// Edges is the page, in list order.
	Edges Edges
	// More is set if the list goes on past the page, or if a lookup found too many parallel edges.
	More bool

	kind   readKind
	key    string // of the row
	detail Detail
	alone  bool
	counts bool // whether Count is of the window's times

	window       Window
	where, order *Filter
	afterKey     string

	peerLookup
	long *longRead // nil until the list proves to be long
}

// Detail bounds the bytes that a read takes.
type Detail struct {
	// Brief leaves large properties as stubs (see [Edge.HasStub]), but for those of the first Full edges read.
	Brief bool
	Full  int
	// MaxBytes, unless 0, may end a page early, with the edge that reaches it.
	MaxBytes int
}

// wants reports whether the edge at an index is to have all its properties.
func (d Detail) wants(i int) bool { return !d.Brief || i < d.Full }

// longRead is what a read of a long list keeps between rounds.
type longRead struct {
	header  kcv.Header
	fetched map[kcv.Slice][]kcv.Entry // of that version, and nil for what is wanted
	wanted  []kcv.Slice
	asked   []kcv.Slice // in earlier rounds
	rounds  int
	changes int // of the header between rounds

	skipped int    // edges of the offset, of a list that is being converted
	passed  string // the key of the last of them
	edges   []Edge // the answer, in the order of reading
	stubs   []int  // those of its edges whose properties are wanted
}

// Stored implements Columns.
func (l *longRead) Stored(s kcv.Slice) []kcv.Entry {
	entries, known := l.fetched[s]
	if !known {
		l.fetched[s] = nil
		l.wanted = append(l.wanted, s)
	}
	return entries
}

// maxRounds bounds the read of a list whose every change defeats it.
const maxRounds = 100

// ReadCount starts a read of how many edges of the list in a row are within a window's times. Unless where is
// nil, only those that have its value count.
func ReadCount(key string, w Window, where *Filter) Read {
	return Read{kind: readCount, key: key, window: w, where: where, counts: w.Bounded()}
}

// ReadPage starts a read of a window. It takes at most one of where, as in ReadCount, and order, which
// sorts by a field first. With order, afterKey is the key of that field in the edge at w.After.
func ReadPage(key string, w Window, where, order *Filter, afterKey string, d Detail) Read {
	return Read{kind: readPage, key: key, window: w, where: where, order: order, afterKey: afterKey, detail: d}
}

// ReadPeers starts a read of the edges to some peers, which [Read.Found] then gives. In a list with
// parallel edges (multi), a peer without a key stands for all the edges to its id within the window's times, up to
// its Limit. The limit 0 is one more than a page holds, so that the excess can be refused.
func ReadPeers(key string, peers []string, multi bool, w Window, d Detail) Read {
	return Read{kind: readPeers, key: key, detail: d, window: w, peerLookup: peerLookup{asked: peers, multi: multi}}
}

// CountWindow has a page's Count be of the edges within its window's times.
func (r *Read) CountWindow() { r.counts = r.window.Bounded() }

// Alone says that the read shares its statements with few others. It then spends slices to save rounds.
func (r *Read) Alone() { r.alone = true }

// Ask names the slices of the next round.
func (r *Read) Ask(slice func(kcv.Slice)) {
	if r.long == nil {
		r.askFirst(slice)
		return
	}
	for _, s := range r.long.wanted {
		slice(s)
	}
}

// askFirst names only the header, which is all of nearly every list. A read that is alone guesses that its list is long.
func (r *Read) askFirst(slice func(kcv.Slice)) {
	times := btree.Tree{Prefix: string(rune(byTime)), Shape: &edgeShape}
	switch {
	case r.asksForStart():
		slice(times.Start(r.window.Limit))
	case r.alone && r.kind == readPeers:
		slice(kcv.Column(times.Prefix))
		slice(kcv.Column(string(rune(byPeer))))
	default:
		slice(kcv.Column(""))
	}
}

// asksForStart reports whether the first round asks for the newest blocks.
func (r *Read) asksForStart() bool {
	return r.alone && r.kind == readPage && r.where == nil && r.order == nil && r.window == Newest(r.window.Limit)
}

// Take takes the result of each slice that Ask named, and reports whether the read is done.
func (r *Read) Take(results []kcv.Result) (done bool, err error) {
	if r.long != nil && r.takeProps(results) {
		return true, nil
	}
	stored := results[0].Header
	h, err := DecodeHeader(r.key, stored.Data)
	if err != nil {
		return true, err
	}
	r.Version = stored.Version
	if h.Short() {
		r.takeInline(h)
		return true, nil
	}
	r.Count = h.count
	if r.kind == readCount && r.where == nil && !r.counts {
		return true, nil
	}
	if r.long == nil {
		r.long = &longRead{header: stored, fetched: map[kcv.Slice][]kcv.Entry{}}
		r.askFirst(func(s kcv.Slice) { r.long.wanted = append(r.long.wanted, s) })
	}
	r.long.keep(results)
	if r.long.rounds > maxRounds {
		id, _, _ := layout.SplitKey(r.key)
		return true, fault.Overloaded.Errorf("a list of %s kept changing while it was read: try again", fault.Quote(id))
	}
	return r.takeLong(h)
}

// keep adds a round to what has been fetched.
func (l *longRead) keep(results []kcv.Result) {
	if results[0].Header != l.header {
		l.header = results[0].Header
		clear(l.fetched)
		if l.rounds > 1 { // or nothing is lost
			l.changes++
		}
	}
	for i, s := range l.wanted {
		entries := results[i].Entries
		l.fetched[s] = entries
		for j := 0; j < len(entries) && !s.Single(); j++ {
			l.fetched[kcv.Column(entries[j].Column)] = entries[j : j+1]
		}
	}
	l.asked = append(l.asked, l.wanted...)
	l.wanted = nil
	l.rounds++
}

// takeLong answers from what has been fetched, or works out the next round.
func (r *Read) takeLong(h Header) (done bool, err error) {
	state := r.long
	l := &longList{Header: h, row: state}
	if r.counts {
		r.Count = l.countWithin(r.where, &r.window)
	} else if r.where != nil {
		r.Count = l.countWithin(r.where, new(Newest(0)))
	}
	switch r.kind {
	case readPage:
		state.edges = r.page(l)
	case readPeers:
		state.edges = r.lookUp(l)
	}
	if len(state.wanted) > 0 {
		r.prefetch(l)
		state.askAgain()
		return false, nil
	}
	if !l.failed && r.wantProps(l) {
		return false, nil
	}
	if l.failed {
		return true, layout.Damaged(r.key)
	}
	r.finish()
	return true, nil
}

func (r *Read) prefetch(l *longList) {
	switch r.kind {
	case readPage:
		r.prefetchPage(l)
	case readPeers:
		r.prefetchPeers(l)
	}
}

// askAgain adds all that earlier rounds asked for, once the row has been seen to change.
func (l *longRead) askAgain() {
	if l.changes == 0 {
		return
	}
	included := map[kcv.Slice]bool{}
	l.wanted = slices.DeleteFunc(append(l.wanted, l.asked...), func(s kcv.Slice) bool {
		repeated := included[s]
		included[s] = true
		return repeated
	})
	l.asked = nil
}

// wantProps gives the edges the large properties that have been fetched, and reports whether it wants more.
func (r *Read) wantProps(l *longList) bool {
	state := r.long
	for i, e := range state.edges {
		if !e.HasStub() || !r.detail.wants(i) {
			continue
		}
		wanted := len(state.wanted)
		whole, ok := e.WithProps(state.Stored(e.PropsColumn()))
		state.edges[i] = whole
		if len(state.wanted) > wanted {
			state.stubs = append(state.stubs, i)
		} else {
			l.require(ok)
		}
	}
	return len(state.stubs) > 0 && !l.failed
}

// takeProps ends the read if a round has brought the properties of all the stubs, whatever else has changed.
func (r *Read) takeProps(results []kcv.Result) (done bool) {
	state := r.long
	stubs := state.stubs
	state.stubs = nil
	for n, i := range stubs {
		whole, ok := state.edges[i].WithProps(results[n].Entries)
		if !ok {
			return false
		}
		state.edges[i] = whole
	}
	if len(stubs) > 0 {
		r.finish()
	}
	return len(stubs) > 0
}

func (r *Read) finish() {
	edges := r.long.edges
	if r.kind == readPeers {
		r.keepFound(edges)
		return
	}
	if r.window.Oldest {
		slices.Reverse(edges)
	}
	r.Edges = Pack(edges)
}
