package importer

import (
	"cmp"
	"context"
	"encoding/binary"
	"strings"
	"sync"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/valid"
)

// A bulk load only ever saves time. Whatever stands in its way, it has then changed nothing, and the import goes by
// batches. Those find the row that is at fault, if one is, and store the rows above it.

const (
	// A part ends with the list that takes it past one of these.
	partBytes = 512 << 10
	partLists = 4096
	// The blocks of a list that has more than hugeList edges are so many that each further edge rewrites one.
	// So it goes on in parts of hugePart.
	hugeList, hugePart = 500_000, 8192
	// abandonTimeout is short, since a load that is left alone is abandoned in the end anyway.
	abandonTimeout = 5 * time.Second
)

// bulk is the edges of one type, sorted into their lists.
type bulk struct {
	name     string
	edgeType graph.EdgeType
	asOf     time.Time
	// replaces reports whether a row takes the place of an earlier one of its edge.
	replaces func(earlier, later graph.Half) bool

	sorter
	rows, halves int64
	timed        bool // whether any row is
	record       []byte
}

// add takes a row, as the half at its from end.
func (b *bulk) add(h graph.Half) (err error) {
	h.Props, err = value.CompactTyped("props", h.Props, valid.MaxEdgeProps)
	if err := cmp.Or(valid.ID("from", h.ID), valid.ID("to", h.Other), valid.Key("key", h.Key), valid.Time("time", h.Time), err); err != nil {
		return err
	}
	b.rows++
	b.timed = b.timed || !h.Time.IsZero()
	if err := b.addHalf(h); err != nil || b.edgeType.OneWay || (b.edgeType.Symmetric && h.ID == h.Other) {
		return err
	}
	h.ID, h.Other, h.Incoming = h.Other, h.ID, !b.edgeType.Symmetric
	return b.addHalf(h)
}

// addHalf makes a record of the half's sort key, its row's number, its time if it has one, and its properties.
func (b *bulk) addHalf(h graph.Half) error {
	b.halves++
	r := binary.BigEndian.AppendUint64(h.AppendSortKey(b.record[:0]), uint64(b.rows))
	if h.Time.IsZero() {
		r = append(r, 0)
	} else {
		r = binary.AppendVarint(append(r, 1), h.Time.UnixMicro())
	}
	b.record = append(r, h.Props...)
	return b.sorter.add(string(b.record))
}

func halfOf(record string) graph.Half {
	h, rest := graph.CutSortKey(record)
	r := enc.NewReader(rest)
	r.Uint64()
	if r.Byte() == 1 {
		h.Time = time.UnixMicro(r.Varint())
	}
	h.Props = r.Rest()
	return h
}

func sameList(a, b graph.Half) bool { return a.ID == b.ID && a.Incoming == b.Incoming }

func byTimeAndProps(a, b graph.Half) int {
	return cmp.Or(a.Time.Compare(b.Time), strings.Compare(a.Props, b.Props))
}

// eachHalf visits, in order, the one that stays of each edge's halves in each list. rows counts all that it has come to.
func (b *bulk) eachHalf(visit func(h graph.Half, rows int64) error) error {
	var kept graph.Half
	var seen int64
	err := b.each(func(record string) error {
		h := halfOf(record)
		seen++
		if !sameList(h, kept) || h.Other != kept.Other || h.Key != kept.Key {
			done := kept
			kept = h
			if seen == 1 {
				return nil
			}
			return visit(done, int64(float64(seen-1)/float64(b.halves)*float64(b.rows)))
		}
		dropped := h
		if b.replaces(kept, h) {
			dropped, kept = kept, h
		}
		return graph.CheckHalf(b.edgeType, b.name, dropped) // as a batch would
	})
	if err != nil {
		return err
	}
	return visit(kept, b.rows)
}

// part is the halves of one commit.
type part struct {
	halves       []byte
	count, lists int
	rows         int64 // as from eachHalf
	continues    bool  // the last list of the part before
}

// eachPart cuts the halves into parts, between lists where it can.
func (b *bulk) eachPart(visit func(part) error) error {
	const maxHalfBytes = 2 * valid.MaxEdgeProps
	var p part
	var last graph.Half
	var inList int
	err := b.eachHalf(func(h graph.Half, rows int64) error {
		full := p.count == graph.MaxPartHalves || len(p.halves) > graph.MaxPartBytes-maxHalfBytes ||
			(inList > hugeList && p.count >= hugePart)
		if !sameList(h, last) {
			full = full || len(p.halves) >= partBytes || p.lists >= partLists
			inList = 0
		}
		if full {
			if err := visit(p); err != nil {
				return err
			}
			p = part{halves: make([]byte, 0, len(p.halves)), continues: inList > 0}
		}
		if inList == 0 {
			p.lists++
		}
		p.halves, p.count, p.rows = h.Append(p.halves), p.count+1, rows
		last = h
		inList++
		return nil
	})
	if err != nil {
		return err
	}
	return visit(p)
}

// mayLoad reports whether the target sees no reason against a bulk load.
func (s *sender) mayLoad(ctx context.Context, name string, asOf time.Time) bool {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	_, err := s.target.LoadBegin(ctx, graph.LoadBegin{Type: name, AsOf: asOf})
	return err == nil
}

// loadBulk stores all of b, or nothing. An error means that batches would fare no better.
func (s *sender) loadBulk(ctx context.Context, b *bulk) (stored bool, _ error) {
	defer b.close()
	var load graph.Load
	err := s.retry(ctx, func() (err error) { // with no timeout, as it may scan the tenant
		load, err = s.target.LoadBegin(ctx, graph.LoadBegin{Type: b.name, Edges: b.rows, AsOf: b.asOf})
		return err
	})
	if err != nil {
		return false, s.giveUpBulk(ctx, err)
	}
	var loaded graph.Loaded
	if err = s.sendParts(ctx, load, b); err == nil {
		err = s.call(ctx, func(ctx context.Context) (err error) {
			loaded, err = s.target.LoadEnd(ctx, graph.LoadEnd{Job: load.Job})
			return err
		})
	}
	if err != nil {
		brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), abandonTimeout)
		defer cancel()
		_, _ = s.target.LoadEnd(brief, graph.LoadEnd{Job: load.Job, Abandon: true})
		return false, s.giveUpBulk(ctx, err)
	}
	s.created += loaded.Edges
	return true, nil
}

// giveUpBulk returns the cause if that ends the import too.
func (s *sender) giveUpBulk(ctx context.Context, cause error) error {
	if ctx.Err() != nil || transient(cause) {
		return cmp.Or(ctx.Err(), cause)
	}
	s.Notify("going on in batches, in place of a bulk load: " + cause.Error())
	return nil
}

// sendParts merges the next part while those before it are being stored.
func (s *sender) sendParts(ctx context.Context, load graph.Load, b *bulk) error {
	ctx, cancel := context.WithCancel(ctx)
	var sending sync.WaitGroup
	defer sending.Wait()
	defer cancel()
	var mu sync.Mutex // for the terminal
	shared := &sender{target: s.target, RunOptions: s.RunOptions}
	shared.Notify = func(message string) {
		mu.Lock()
		defer mu.Unlock()
		s.Notify(message)
	}
	var underWay []sentPart
	awaitAllBut := func(n int) error {
		for ; len(underWay) > n; underWay = underWay[1:] {
			if err := <-underWay[0].answer; err != nil {
				return err
			}
			if s.Storing != nil {
				mu.Lock()
				s.Storing(underWay[0].rows, b.rows)
				mu.Unlock()
			}
		}
		return nil
	}
	var number int64
	err := b.eachPart(func(p part) error {
		beside := graph.PartsAtOnce - 1
		if p.continues { // it would only wait for the list's lock
			beside = 0
		}
		if err := awaitAllBut(beside); err != nil {
			return err
		}
		number++
		request, sent := graph.LoadPart{Job: load.Job, Number: number, Halves: p.halves}, sentPart{p.rows, make(chan error, 1)}
		underWay = append(underWay, sent)
		sending.Go(func() {
			sent.answer <- shared.call(ctx, func(ctx context.Context) error {
				_, err := s.target.LoadPart(ctx, request)
				return err
			})
		})
		return nil
	})
	if err != nil {
		return err
	}
	return awaitAllBut(0)
}

type sentPart struct {
	rows   int64
	answer chan error
}
