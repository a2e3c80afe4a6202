package traverse

// Bag gathers traversers in the order of their arrival, and merges those that are alike.
type Bag struct {
	Traversers []Traverser
	// Unmerged has it merge none.
	Unmerged bool

	// Most bags hold traversers that differ only in their values. These have the first one's path and loop.
	alike  Index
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
		if at := b.place(k, t); at < len(b.Traversers) {
			return s.merge(&b.Traversers[at], t)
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

// Barrier takes all its input before it gives any, merged.
func Barrier(s *Scope, in Stream) Stream {
	return Defer(func(int) (Stream, error) {
		var bag Bag
		held := s.Round()
		err := Drain(in, func(batch []Traverser) error { return bag.AddAll(held, batch) })
		return held.untilEnd(s.Of(bag.Traversers...)), err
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

// Merge is a Barrier where that can only save work: the caller wants everything, and traversers can merge unnoticed.
func Merge(s *Scope, in Stream) Stream {
	if s.Lazy || s.Paths || s.OneBulk || s.Sack != nil && s.MergeSacks == nil {
		return in
	}
	return Defer(func(want int) (Stream, error) {
		if want != All {
			return in, nil
		}
		return Barrier(s, in), nil
	})
}
