package load

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// The bounds of a part, which is one commit.
const (
	MaxPartBytes  = 4 << 20
	MaxPartHalves = 1 << 16
	MaxPartLists  = 10_000
)

// maxAttempts is under how many schemas a part is tried. Each mark moves the epoch, so where they come faster than a
// part can be committed, only the short commits of batches get through.
const maxAttempts = 16

var errTurnedBack = fault.Conflict.Errorf("the tenant's hides, purges, deletes or changes of schema keep turning a part of the load back")

// Half is an edge as the list of ID holds it.
type Half struct {
	ID         string
	Incoming   bool
	Other, Key string
	Time       time.Time // if zero, that of the load
	Props      string
}

// The bits of a half's first byte.
const (
	incomingFlag = 1 << iota
	timeFlag
)

// Append appends h to a part.
func (h Half) Append(b []byte) []byte {
	var flags byte
	if h.Incoming {
		flags |= incomingFlag
	}
	if !h.Time.IsZero() {
		flags |= timeFlag
	}
	b = enc.AppendString(enc.AppendString(enc.AppendString(append(b, flags), h.ID), h.Other), h.Key)
	if flags&timeFlag != 0 {
		b = binary.AppendVarint(b, h.Time.UnixMicro())
	}
	return enc.AppendString(b, h.Props)
}

func readHalf(r *enc.Reader) Half {
	flags := r.Byte()
	h := Half{Incoming: flags&incomingFlag != 0, ID: r.Text(), Other: r.Text(), Key: r.Text()}
	if flags&timeFlag != 0 {
		h.Time = time.UnixMicro(r.Varint())
	}
	h.Props = r.Text()
	if flags&^(incomingFlag|timeFlag) != 0 {
		r.Fail()
	}
	return h
}

// AppendSortKey appends the bytes by which halves are in order: by id, outgoing first, by the other id, and by key.
func (h Half) AppendSortKey(b []byte) []byte {
	direction := byte('a')
	if h.Incoming {
		direction = 'b'
	}
	b = append(append(b, h.ID...), 0, direction)
	b = append(append(b, h.Other...), 0)
	return append(append(b, h.Key...), 0)
}

// CutSortKey returns the half whose sort key starts a text, without its time and properties, and the rest of the text.
func CutSortKey(text string) (h Half, rest string) {
	h.ID, rest, _ = strings.Cut(text, "\x00")
	rest, h.Incoming = strings.CutPrefix(rest, "b")
	if !h.Incoming {
		rest = strings.TrimPrefix(rest, "a")
	}
	h.Other, rest, _ = strings.Cut(rest, "\x00")
	h.Key, rest, _ = strings.Cut(rest, "\x00")
	return h, rest
}

// part is some halves that have been checked as far as needs no stored data.
type part struct {
	job   engine.Job
	lists []stagedList
	// sums has what it adds to its tally.
	sums engine.Tally

	attempts int
	epoch    uint64 // of the last

	hashed []byte // room to work in
}

type stagedList struct {
	id    string
	code  layout.List
	edges []list.Edge
}

// Part stores a part of a load, and returns how many edges that adds. The last of each tally can be repeated.
func (l Loader) Part(ctx context.Context, job string, number int64, halves []byte) (edges int64, _ error) {
	if len(halves) > MaxPartBytes {
		return 0, fault.TooLarge.Errorf("the part is past the limit of %d MiB: split it", MaxPartBytes>>20)
	}
	if number < 1 {
		return 0, fault.Invalid.Errorf("the number of a part is at least 1")
	}
	j, err := l.running(ctx, job)
	if err != nil {
		return 0, err
	}
	if j.Load.Version == 0 {
		return 0, fault.Conflict.Errorf("the load has not finished beginning")
	}
	p := &part{job: j, sums: engine.Tally{Part: number, Digest: xxhash.Sum64(halves)}}
	if err := p.read(string(halves)); err != nil {
		return 0, err
	}
	if _, err := l.commit(ctx, p.stage); err != nil {
		return 0, err
	}
	return p.sums.Edges, nil
}

func (p *part) stage(d *engine.Draft) error {
	if err := alive(d, p.job); err != nil {
		return err
	}
	tally, next := d.Tally(p.job.Type, p.sums.Part), p.sums
	if tally.Part == next.Part && tally.Digest == next.Digest {
		return nil
	}
	if d.Schema.Epoch != p.epoch {
		p.epoch = d.Schema.Epoch
		p.attempts++
	}
	if p.attempts > maxAttempts {
		return errTurnedBack
	}
	var err error
	if tally.Part != max(next.Part-engine.PartsAtOnce, 0) {
		err = fault.Conflict.Errorf("part %d is out of turn: each comes once, after the answer to the part %d before it", next.Part, engine.PartsAtOnce)
	}
	next.Edges += tally.Edges
	next.Balance += tally.Balance
	d.SaveTally(p.job.Type, next)
	for _, l := range p.lists { // even after an error, which may come of something unread
		err = cmp.Or(err, d.Stage(&p.job.Load.Type, l.id, l.code, l.edges))
	}
	return err
}

func (p *part) read(halves string) error {
	var key, last []byte
	r := enc.NewReader(halves)
	for n := 1; n == 1 || r.More(); n++ {
		h := readHalf(&r)
		if !r.OK() {
			return fault.Invalid.Errorf("half %d of the part is missing or damaged", n)
		}
		last, key = key, h.AppendSortKey(last[:0])
		if string(key) <= string(last) {
			return fault.Invalid.Errorf("half %d of the part is out of order, or repeated", n)
		}
		if err := p.add(h); err != nil {
			return err
		}
		if n > MaxPartHalves || len(p.lists) > MaxPartLists {
			return fault.TooLarge.Errorf("the part is past the limit of %d halves or %d lists: split it", MaxPartHalves, MaxPartLists)
		}
	}
	return nil
}

func (p *part) add(h Half) error {
	state := p.job.Load
	t := &state.Type
	code, id := layout.Out(p.job.Type), engine.EdgeID{From: h.ID, To: h.Other, Key: h.Key, Type: t}
	if h.Incoming != state.Reversed {
		code = layout.In(p.job.Type)
	}
	second := code.Incoming() || (t.Symmetric && h.Other < h.ID)
	if second {
		id.From, id.To = id.To, id.From
	}
	props, err := value.CompactTyped("props", h.Props, valid.MaxEdgeProps)
	if err = cmp.Or(checkHalf(id, h), err); err != nil {
		return err
	}
	if err := engine.CheckProps(id, props); err != nil {
		return err
	}
	e := list.Edge{Updated: state.Updated, Version: state.Version, Props: props}
	e.Place = list.Place{Time: p.job.Created.UnixMicro(), Peer: list.JoinPeer(h.Other, h.Key)}
	if !h.Time.IsZero() {
		e.Time = h.Time.UnixMicro()
	}
	if second {
		p.sums.Balance -= p.hash(id, e)
	} else {
		p.sums.Edges++
		if !t.OneWay && (!t.Symmetric || h.ID != h.Other) {
			p.sums.Balance += p.hash(id, e)
		}
	}
	if n := len(p.lists); n == 0 || p.lists[n-1].id != h.ID || p.lists[n-1].code != code {
		p.lists = append(p.lists, stagedList{id: h.ID, code: code})
	}
	last := &p.lists[len(p.lists)-1]
	last.edges = append(last.edges, e)
	return nil
}

func checkHalf(id engine.EdgeID, h Half) error {
	t := id.Type
	switch {
	case h.Incoming && (t.Symmetric || t.OneWay):
		return fault.Invalid.Errorf("%s has no incoming lists", t.Name)
	case t.Multi() != (h.Key != ""):
		return fault.Invalid.Errorf("an edge of a load has a key if, and only if, its type has the multiplicity multi")
	}
	return cmp.Or(valid.ID("from", id.From), valid.ID("to", id.To), valid.Key("key", h.Key), valid.Time("time", h.Time))
}

// hash is the same for the two halves of an edge.
func (p *part) hash(id engine.EdgeID, e list.Edge) uint64 {
	b := append(p.hashed[:0], p.job.Load.Secret...)
	for _, text := range [...]string{id.From, id.To, id.Key, e.Props} {
		b = enc.AppendString(b, text)
	}
	p.hashed = binary.AppendVarint(b, e.Time)
	sum := sha256.Sum256(p.hashed)
	return binary.BigEndian.Uint64(sum[:])
}
