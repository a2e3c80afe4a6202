package traverse

// Loop is a traverser's place in the innermost repeat. Traversers in the same place share one, so they can merge.
type Loop struct {
	Name  string
	Count int // of the rounds that have ended
	Outer *Loop
	next  *Loop
}

// Repeat takes a step again and again, breadth first: each round has all the traversers that the last one left.
type Repeat struct {
	Body Step
	Name string
	// Until lets a traverser out, and Emit a copy of it. Either may be nil. Each is asked after a round, or else first.
	Until, Emit           Test
	UntilFirst, EmitFirst bool
	// Whole has the first round wait for all the input, as a body with a barrier or a range needs.
	Whole bool
	// Unmerged gives a round its traversers just as they came.
	Unmerged bool
}

// Times returns the Until of so many rounds.
func Times(n int) Test {
	return func(_ *Scope, t *Traverser) (bool, error) { return t.Loop.Count >= n, nil }
}

// Always is the Emit of every traverser.
func Always(*Scope, *Traverser) (bool, error) { return true, nil }

// Open is a Step.
func (r Repeat) Open(s *Scope, in Stream) Stream {
	l := &looping{Repeat: r, scope: s, in: in, nextScope: s.Round()}
	return l.pull
}

type looping struct {
	Repeat
	scope          *Scope
	in             Stream // nil at its end
	demand, rounds Demand
	entered        *Loop // by the last traverser

	round      Stream // nil between rounds
	roundScope *Scope
	roundLoop  *Loop // of its first traverser
	next       Bag
	nextScope  *Scope
	out, ready []Traverser
}

func (l *looping) pull(want int) (_ []Traverser, err error) {
	for len(l.ready) == 0 {
		l.out = l.out[:0]
		switch {
		case l.round != nil:
			err = l.goOn(want)
		case l.in != nil && (len(l.next.Traversers) == 0 || l.Whole || want == All && !l.scope.Lazy):
			err = l.enter(want)
		case len(l.next.Traversers) > 0:
			l.roundScope, l.nextScope = l.nextScope, l.scope.Round()
			l.roundLoop = l.next.Traversers[0].Loop
			l.round = l.Body(l.roundScope, l.scope.Of(l.next.Traversers...))
			l.next = Bag{}
		default:
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		l.ready = l.out
	}
	n := min(len(l.ready), l.scope.BatchSize(want))
	batch := l.ready[:n:n]
	l.ready = l.ready[n:]
	return batch, nil
}

// enter takes a batch of the input.
func (l *looping) enter(want int) error {
	if l.Whole {
		want = All
	}
	batch, err := l.in(l.demand.Next(want))
	if err != nil || len(batch) == 0 {
		l.in = nil
		return err
	}
	for i := range batch {
		if t := &batch[i]; l.entered == nil || l.entered.Outer != t.Loop {
			l.entered = &Loop{Name: l.Name, Outer: t.Loop}
		}
		batch[i].Loop = l.entered
	}
	return l.admit(batch)
}

// goOn takes a batch from the round under way.
func (l *looping) goOn(want int) error {
	batch, err := l.round(l.rounds.Next(want))
	if err != nil || len(batch) == 0 {
		l.round = nil
		l.roundScope.Close()
		return err
	}
	l.entered = nil // which would keep every later Loop in memory
	for i := range batch {
		loop := batch[i].Loop
		if loop == nil { // a step that reduces has made it
			loop = l.roundLoop
		}
		if loop.next == nil {
			loop.next = &Loop{Name: loop.Name, Count: loop.Count + 1, Outer: loop.Outer}
		}
		batch[i].Loop = loop.next
	}
	if batch, err = l.letOut(batch, !l.UntilFirst, !l.EmitFirst); err != nil {
		return err
	}
	return l.admit(batch)
}

// admit adds to the next round those that do not leave first.
func (l *looping) admit(batch []Traverser) error {
	batch, err := l.letOut(batch, l.UntilFirst, l.EmitFirst)
	if err != nil {
		return err
	}
	l.next.Unmerged = l.Unmerged
	return l.next.AddAll(l.nextScope, batch)
}

// letOut asks Until, Emit or both, and returns the traversers that stay.
func (l *looping) letOut(batch []Traverser, until, emit bool) ([]Traverser, error) {
	until, emit = until && l.Until != nil, emit && l.Emit != nil
	if !until && !emit {
		return batch, nil
	}
	leaves, copied := make([]bool, len(batch)), make([]bool, len(batch))
	err := l.scope.Each(len(batch), func(i int) (err error) {
		if until {
			leaves[i], err = l.Until(l.scope, &batch[i])
		}
		if emit && !leaves[i] && err == nil {
			copied[i], err = l.Emit(l.scope, &batch[i])
		}
		return err
	})
	staying := batch[:0]
	for i, t := range batch {
		if !leaves[i] {
			staying = append(staying, t)
		}
		if leaves[i] || copied[i] {
			t.Loop = t.Loop.Outer
			l.out = append(l.out, t)
		}
	}
	return staying, err
}
