package list

import (
	"slices"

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
type Read struct {
	// Count is the length of the list, or of the view that a filter selects.
	Count uint64
	// Edges is the page, in list order.
	Edges Edges
	// More is set if the list goes on past the page, or if a lookup found too many parallel edges.
	More bool

	kind readKind
	key  string // of the row
	long bool   // whether the list is taken to have columns

	window       Window // which moves on as an offset is skipped
	where, order *Filter
	afterKey     string

	peerLookup
}

// ReadCount starts a read of the length of the list in a row. Unless where is nil, only the edges that
// have its value count.
func ReadCount(key string, where *Filter) Read {
	return Read{kind: readCount, key: key, where: where}
}

// ReadPage starts a read of a window. It takes at most one of where, as in ReadCount, and order, which
// sorts by a field first. With order, afterKey is the key of that field in the edge at w.After.
func ReadPage(key string, w Window, where, order *Filter, afterKey string) Read {
	long := w.After.Peer != "" || w.Offset > maxInlineEdges
	return Read{kind: readPage, key: key, long: long, window: w, where: where, order: order, afterKey: afterKey}
}

// ReadPeers starts a read of the edges to some peers, which [Read.Found] then gives. In a list with
// parallel edges (multi), a peer without a key stands for all the edges to its id, up to a limit. The
// limit 0 is one more than a page holds, so that the excess can be refused.
func ReadPeers(key string, peers []string, multi bool, limit int) Read {
	return Read{kind: readPeers, key: key, peerLookup: peerLookup{asked: peers, multi: multi, limit: limit}}
}

// Prefetch makes the next round ask for what a long list would need. Otherwise the first round reads
// only the header, which is cheaper, and a long list takes one round more.
func (r *Read) Prefetch() {
	r.long = true
	r.peers = slices.Compact(slices.Sorted(slices.Values(r.asked)))
}

// Ask names the slices of the next round. The first always brings the header, since the list may have changed.
func (r *Read) Ask(slice func(kcv.Slice)) {
	if r.long && r.kind == readPage {
		slice(r.pageSlice())
	} else {
		slice(kcv.Column(""))
	}
	if r.long && r.where != nil {
		slice(kcv.Column(r.where.View().counterColumn()))
	}
	r.askPeers(slice)
}

// Take takes the result of each slice that Ask named, and reports whether the read is done.
func (r *Read) Take(results []kcv.Result) (done bool, err error) {
	h, err := DecodeHeader(r.key, results[0].Header.Data)
	if err != nil {
		return true, err
	}
	if !h.spilled {
		r.found = nil // by earlier rounds, when it was longer
		r.takeInline(h)
		return true, nil
	}
	r.Count = h.count
	if r.kind == readCount && r.where == nil {
		return true, nil
	}
	if !r.long {
		r.Prefetch()
		return false, nil
	}
	if r.where != nil {
		r.Count = 0
		for _, counter := range results[1].Entries {
			r.Count = decodeCount(counter.Value)
		}
	}
	switch r.kind {
	case readPage:
		return r.takePage(results[0].Entries)
	case readPeers:
		return r.takePeers(results[1:])
	}
	return true, nil
}
