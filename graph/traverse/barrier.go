package traverse

import (
	"cmp"
	"sync"
)

// Bag gathers traversers in the order of their arrival, and merges those that are alike.
type Bag struct {
	Traversers []Traverser
	// Unmerged has it merge none.
	Unmerged bool

	// Most bags hold traversers that differ only in their values. These have the first one's path and loop.
	alike  *Index
	places []int // of each of those
	others map[bagKey]int
}

type bagKey struct {
	Key
	path *Path
	loop *Loop
}

// Add adds t, which s holds.
func (b *Bag) Add(s *Scope, t Traverser) (err error) {
	bytes := 0
	if !b.Unmerged && !s.Paths && (t.Sack == nil || s.MergeSacks != nil) {
		k := s.Key(t.Value)
		if e, ok := t.Value.(*Edge); ok {
			k.Text += e.approach()
		}
		if b.alike == nil {
			b.alike = new(Index)
		}
		if at := b.place(k, t); at < len(b.Traversers) {
			return cmp.Or(s.merge(&b.Traversers[at], t), s.ctx.Err()) // the key of a large value takes long
		}
		bytes = EntryBytes + len(k.Text)
	}
	b.Traversers = append(b.Traversers, t)
	return s.Hold(bytes + TraverserBytes + s.Size(t.Value) + s.Size(t.Sack))
}

// place returns where t belongs, which is past the end if none is like it.
func (b *Bag) place(k Key, t Traverser) int {
	end := len(b.Traversers)
	if end == 0 || t.Path == b.Traversers[0].Path && t.Loop == b.Traversers[0].Loop {
		n, added := b.alike.Add(k)
		if added {
			b.places = append(b.places, end)
		}
		return b.places[n]
	}
	full := bagKey{k, t.Path, t.Loop}
	if at, found := b.others[full]; found {
		return at
	}
	if b.others == nil {
		b.others = map[bagKey]int{}
	}
	b.others[full] = end
	return end
}

func (r *Run) merge(into *Traverser, t Traverser) (err error) {
	if r.MergeSacks != nil {
		if into.Sack, err = r.MergeSacks(into.Sack, t.Sack); err != nil {
			return err
		}
	}
	if !r.OneBulk {
		into.Bulk, err = AddBulk(into.Bulk, t.Bulk)
	}
	return err
}

// AddAll adds a batch.
func (b *Bag) AddAll(s *Scope, batch []Traverser) error {
	for _, t := range batch {
		if err := b.Add(s, t); err != nil {
			return err
		}
	}
	return nil
}

var bags sync.Pool

func (b *Bag) reset() (small bool) {
	if cap(b.Traversers)*TraverserBytes > maxReused || b.alike != nil && !b.alike.reset() {
		return false
	}
	clear(b.Traversers)
	*b = Bag{Traversers: b.Traversers[:0], alike: b.alike, places: b.places[:0]}
	return true
}

// Barrier takes all its input before it gives any, merged.
func Barrier(s *Scope, in Stream) Stream {
	return Defer(func(int) (Stream, error) {
		bag := borrow[Bag](s, &bags)
		held := s.Round()
		err := Drain(in, func(batch []Traverser) error { return bag.AddAll(held, batch) })
		merged := s.Of(bag.Traversers...)
		if cap(bag.Traversers)*TraverserBytes > maxReused { // or the run would keep it past the stream's end
			*bag = Bag{}
		}
		return held.untilEnd(merged), err
	})
}

// untilEnd closes s at the end of a stream.
func (s *Scope) untilEnd(in Stream) Stream {
	return func(want int) ([]Traverser, error) {
		batch, err := in(want)
		if len(batch) == 0 {
			in = Empty // which lets go of what it held
			s.Close()
		}
		return batch, err
	}
}

// Merge is a Barrier where traversers can merge unnoticed. For a caller who may not want them all, it passes on the first
// as they come, and then merges ever larger parts. So a limit reads little, and one that is never met does not follow every path.
func Merge(s *Scope, in Stream) Stream {
	if s.Lazy || s.Paths || s.OneBulk || s.Sack != nil && s.MergeSacks == nil {
		return in
	}
	return Defer(func(want int) (Stream, error) {
		if want == All {
			return Barrier(s, in), nil
		}
		room := func(before, taken, _ int) int { return mergeGrowth*before - taken }
		p := &parts{scope: s.Round(), in: in, out: Empty, unmerged: firstUnmerged, before: firstUnmerged, room: room}
		return p.next, nil
	})
}

const (
	firstUnmerged = 256
	// mergeGrowth is the size of a part beside all that came before it.
	mergeGrowth = 7
)

// BoundedBarrier is Barrier for so many different traversers at a time.
func BoundedBarrier(size int) Step {
	return func(s *Scope, in Stream) Stream {
		p := &parts{scope: s.Round(), in: in, out: Empty, room: func(_, _, different int) int { return size - different }}
		return p.next
	}
}

// parts merges a part of its input at a time. Where a part ends does not depend on the batches, so neither does the order.
type parts struct {
	scope   *Scope
	in, out Stream
	waiting []Traverser
	// unmerged is how many are yet to pass before the first part, and before how many came before the next part.
	unmerged, before int
	// room returns how many more a part takes.
	room func(before, taken, different int) int
}

// take returns up to n of the input.
func (p *parts) take(want, n int) (batch []Traverser, err error) {
	if len(p.waiting) == 0 {
		p.waiting, err = p.in(want)
	}
	n = min(n, len(p.waiting))
	batch, p.waiting = p.waiting[:n:n], p.waiting[n:]
	return batch, err
}

func (p *parts) next(want int) ([]Traverser, error) {
	if p.unmerged > 0 {
		batch, err := p.take(want, p.unmerged)
		p.unmerged -= len(batch)
		return batch, err
	}
	if batch, err := p.out(want); len(batch) > 0 || err != nil {
		return batch, err
	}
	p.scope.Close()
	var bag Bag
	taken := 0
	for room := p.room(p.before, 0, 0); room > 0; room = p.room(p.before, taken, len(bag.Traversers)) {
		batch, err := p.take(room, room)
		if err == nil {
			err = bag.AddAll(p.scope, batch)
		}
		if err != nil {
			return nil, err
		}
		if len(batch) == 0 {
			break
		}
		taken += len(batch)
	}
	p.before += taken
	p.out = p.scope.Of(bag.Traversers...)
	return p.out(want)
}
