package traverse

import "math"

// Stream returns the next batch of traversers, and an empty one at its end and ever after. The caller may change
// the batch, and keep it until its next call.
//
// want is about how many more the caller needs, from 1 to All. It is a hint, and a batch may be larger or smaller.
type Stream func(want int) ([]Traverser, error)

// Step opens a stream on top of another. It does no work until that is pulled, and may be opened many times: a child
// is opened for each traverser. So its state is made when it is opened, and not when it is built.
type Step func(s *Scope, in Stream) Stream

const (
	// All is what a caller wants who will pull to the end.
	All = math.MaxInt
	// Batch is the most traversers that a step makes at once.
	Batch = 1024
)

// BatchSize returns how many traversers to make for a caller.
func (r *Run) BatchSize(want int) int {
	if r.Lazy {
		return 1
	}
	return max(1, min(want, Batch))
}

// Demand is how many to want of a stream, for a step that may drop them. It grows with each pull, so a limit after a
// filter reads little if much passes, and takes few reads if little does.
type Demand int

// Next returns the demand for the next pull.
func (d *Demand) Next(want int) int {
	if want != All {
		want = min(max(want, 4*int(*d)), max(want, Batch))
		*d = Demand(min(want, Batch))
	}
	return want
}

// Chain takes some steps in turn.
func Chain(steps ...Step) Step {
	if len(steps) == 1 {
		return steps[0]
	}
	return func(s *Scope, in Stream) Stream {
		for _, step := range steps {
			in = step(s, in)
		}
		return in
	}
}

// Empty is the stream of nothing.
func Empty(int) ([]Traverser, error) { return nil, nil }

// Failed returns a stream that fails.
func Failed(err error) Stream { return func(int) ([]Traverser, error) { return nil, err } }

// Of returns a stream of some traversers, which it takes over.
func (r *Run) Of(traversers ...Traverser) Stream {
	return func(want int) ([]Traverser, error) {
		n := min(len(traversers), r.BatchSize(want))
		batch := traversers[:n:n]
		traversers = traversers[n:]
		return batch, r.Check()
	}
}

// Defer returns the stream that open returns at the first pull. A step that needs all its input is made with it.
func Defer(open func(want int) (Stream, error)) Stream {
	var stream Stream
	return func(want int) (_ []Traverser, err error) {
		if stream == nil {
			if stream, err = open(want); err != nil {
				stream = Failed(err)
			}
		}
		return stream(want)
	}
}

// Concat returns one stream after another.
func Concat(streams ...Stream) Stream {
	return func(want int) ([]Traverser, error) {
		for ; len(streams) > 0; streams = streams[1:] {
			if batch, err := streams[0](want); len(batch) > 0 || err != nil {
				return batch, err
			}
		}
		return nil, nil
	}
}

// Drain gives take each batch of a stream.
func Drain(in Stream, take func([]Traverser) error) error {
	for {
		batch, err := in(All)
		if err != nil || len(batch) == 0 {
			return err
		}
		if err := take(batch); err != nil {
			return err
		}
	}
}

// Collect returns all of a stream, which s holds.
func (s *Scope) Collect(in Stream) (all []Traverser, err error) {
	err = Drain(in, func(batch []Traverser) error {
		for _, t := range batch {
			if err := s.Keep(t); err != nil {
				return err
			}
		}
		all = append(all, batch...)
		return nil
	})
	return all, err
}

// First runs a local child on one of the traversers that t stands for, and returns its first result.
func (s *Scope) First(child Step, t Traverser) (_ Traverser, found bool, _ error) {
	inner := s.Inner()
	defer inner.Close()
	t.Bulk = 1
	batch, err := child(inner, s.Of(t))(1)
	if err != nil || len(batch) == 0 {
		return Traverser{}, false, err
	}
	return batch[0], true, nil
}

// Results is First for all the results, which it gives to take in batches.
func (s *Scope) Results(child Step, t Traverser, take func([]Traverser) error) error {
	inner := s.Inner()
	defer inner.Close()
	t.Bulk = 1
	return Drain(child(inner, s.Of(t)), take)
}
