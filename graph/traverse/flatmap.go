package traverse

const (
	// openStreams is how many streams a FlatMap has open at once, and firstResults how many results it takes of each
	// while they share their reads.
	openStreams  = maxWorkers
	firstResults = 64
	// mostAhead bounds those results, with those of the FlatMaps inside the streams, which would otherwise multiply.
	mostAhead = openStreams * firstResults
)

// FlatMap gives, for each traverser in turn, the stream that open returns. That stream has a scope of its own.
func FlatMap(open func(*Scope, Traverser) (Stream, error)) Step {
	return func(s *Scope, in Stream) Stream {
		f := &flatMap{scope: s, in: in, open: open}
		return f.next
	}
}

// Expand is FlatMap to some values.
func Expand(values func(*Scope, Traverser) ([]Value, error)) Step {
	return FlatMap(func(s *Scope, t Traverser) (Stream, error) {
		rest, err := values(s, t)
		var batch []Traverser
		return func(want int) ([]Traverser, error) {
			batch = batch[:0]
			n := min(len(rest), s.BatchSize(want))
			for _, v := range rest[:n] {
				batch = append(batch, s.Move(t, v))
			}
			rest = rest[n:]
			return batch, nil
		}, err
	})
}

type flatMap struct {
	scope  *Scope
	in     Stream
	open   func(*Scope, Traverser) (Stream, error)
	demand Demand

	waiting []Traverser
	opened  []openStream
	out     []Traverser
}

type openStream struct {
	scope *Scope
	ready []Traverser
	rest  Stream // nil at its end
}

func (f *flatMap) next(want int) (_ []Traverser, err error) {
	size := f.scope.BatchSize(want)
	f.out = f.out[:0]
	for len(f.out) < size && err == nil {
		switch {
		case len(f.opened) > 0:
			err = f.takeOpened(want, size)
		case len(f.out) > 0:
			return f.out, nil
		case len(f.waiting) > 0:
			err = f.openWaiting(want, min(size, firstResults))
		default:
			if f.waiting, err = f.in(f.demand.Next(want)); len(f.waiting) == 0 {
				return nil, err
			}
		}
	}
	if err == nil {
		err = f.scope.Check()
	}
	return f.out, err
}

func (f *flatMap) takeOpened(want, size int) (err error) {
	o := &f.opened[0]
	switch {
	case len(o.ready) > 0:
		n := min(len(o.ready), size-len(f.out))
		f.out = append(f.out, o.ready[:n]...)
		o.ready = o.ready[n:]
	case o.rest != nil:
		if o.ready, err = o.rest(want); len(o.ready) == 0 {
			o.rest = nil
		}
	default:
		o.scope.Close()
		*o = openStream{}
		f.opened = f.opened[1:]
	}
	return err
}

func (f *flatMap) openWaiting(want, results int) error {
	batch := f.waiting[:min(len(f.waiting), openStreams)]
	f.opened = make([]openStream, len(batch))
	opened, before := 0, f.scope.ahead
	defer func() { f.opened, f.waiting = f.opened[:opened], f.waiting[opened:] }()
	return f.scope.Each(len(batch), func(i int) (err error) {
		if f.scope.ahead-before >= mostAhead {
			return nil
		}
		opened++
		o := &f.opened[i]
		o.scope = f.scope.Inner()
		o.rest, err = f.open(o.scope, batch[i])
		for err == nil && o.rest != nil && len(o.ready) < results {
			ask := results - len(o.ready)
			if want == All { // which a step must know at its first pull
				ask = All
			}
			var more []Traverser
			if more, err = o.rest(ask); len(more) == 0 {
				o.rest = nil
			}
			o.ready = append(o.ready, more...)
			f.scope.ahead += len(more)
		}
		if err != nil {
			return err
		}
		return o.scope.Hold(len(o.ready) * TraverserBytes)
	})
}
