package traverse

import (
	"math"
	"sync"
)

// Transform returns the step that gives each batch to fn, which may change it in place and return any part of it.
func Transform(fn func(*Scope, []Traverser) ([]Traverser, error)) Step {
	return func(s *Scope, in Stream) Stream {
		var demand Demand
		return func(want int) ([]Traverser, error) {
			for {
				batch, err := in(demand.Next(want))
				if err != nil || len(batch) == 0 {
					return nil, err
				}
				if batch, err = fn(s, batch); len(batch) > 0 || err != nil {
					return batch, err
				}
			}
		}
	}
}

// Test says whether a traverser passes. It may change the traverser. Tests of one batch share their reads: see [Run.Each].
type Test func(*Scope, *Traverser) (bool, error)

// Passes returns the result of a test for each traverser.
func (s *Scope) Passes(test Test, batch []Traverser) ([]bool, error) {
	passed := make([]bool, len(batch))
	return passed, s.Each(len(batch), func(i int) (err error) {
		passed[i], err = test(s, &batch[i])
		return err
	})
}

// Filter keeps the traversers that pass a test.
func Filter(test Test) Step {
	return Transform(func(s *Scope, batch []Traverser) ([]Traverser, error) {
		passed, err := s.Passes(test, batch)
		if err != nil {
			return nil, err
		}
		kept := batch[:0]
		for i := range batch {
			if passed[i] {
				kept = append(kept, batch[i])
			}
		}
		return kept, nil
	})
}

// Map moves each traverser to the value that fn gives, and drops it if there is none.
func Map(fn func(*Scope, Traverser) (_ Value, ok bool, _ error)) Step {
	return Filter(func(s *Scope, t *Traverser) (bool, error) {
		v, ok, err := fn(s, *t)
		if ok && err == nil {
			*t = s.Move(*t, v)
		}
		return ok, err
	})
}

// Label gives labels to each traverser's value.
func Label(labels []string) Step {
	return Transform(func(s *Scope, batch []Traverser) ([]Traverser, error) {
		for i := range batch {
			batch[i] = s.Label(batch[i], labels)
			if err := s.Check(); err != nil {
				return nil, err
			}
		}
		return batch, nil
	})
}

// NoEnd is the high end of a Range that has none.
const NoEnd = math.MaxInt64

// Range keeps the traversers from low up to high. It counts anew in each round of a repeat, unless it is lasting.
func Range(low, high int64, lasting bool) Step {
	key := new(StateKey)
	return func(s *Scope, in Stream) Stream {
		at := new(int64)
		if lasting {
			at = State[int64](s.Lasting(), key)
		}
		return func(want int) ([]Traverser, error) {
			for *at < high && low < high {
				need := min(high-*at, All-1)
				if skip := max(0, low-*at); int64(want) < need-skip {
					need = skip + int64(want)
				} else if high == NoEnd {
					need = All
				}
				batch, err := in(int(need))
				if err != nil || len(batch) == 0 {
					return nil, err
				}
				kept := batch[:0]
				for _, t := range batch {
					skipped := min(t.Bulk, max(0, low-*at))
					*at += skipped
					t.Bulk -= skipped
					if high != NoEnd {
						t.Bulk = min(t.Bulk, high-*at)
						*at += t.Bulk
					}
					if t.Bulk > 0 {
						kept = append(kept, t)
					}
				}
				if len(kept) > 0 {
					return kept, nil
				}
			}
			return nil, nil
		}
	}
}

var indexes sync.Pool

// Dedup keeps the first traverser with each value, through all the rounds of a repeat. Unless it is nil, by gives the
// value to go by, and a traverser without one is dropped.
func Dedup(by func(*Scope, Traverser) (_ Value, ok bool, _ error)) Step {
	key := new(StateKey)
	return Transform(func(s *Scope, batch []Traverser) ([]Traverser, error) {
		var values []Value
		var has []bool
		if by != nil {
			values, has = make([]Value, len(batch)), make([]bool, len(batch))
			err := s.Each(len(batch), func(i int) (err error) {
				values[i], has[i], err = by(s, batch[i])
				return err
			})
			if err != nil {
				return nil, err
			}
		}
		s = s.Lasting()
		state := State[*Index](s, key)
		if *state == nil {
			*state = borrow[Index](s, &indexes)
		}
		seen := *state
		kept, bytes := 0, 0
		for i := range batch {
			v := batch[i].Value
			if by != nil && !has[i] {
				continue
			} else if by != nil {
				v = values[i]
			}
			k := Key{Kind: VertexKey}
			if vertex, ok := v.(*Vertex); ok {
				k.Text = vertex.ID
			} else if k = s.Key(v); s.ctx.Err() != nil { // the key of a large value takes long
				return nil, s.ctx.Err()
			}
			if _, added := seen.Add(k); !added {
				continue
			}
			batch[i].Bulk = 1
			if kept < i {
				batch[kept] = batch[i]
			}
			kept++
			if bytes += EntryBytes + len(k.Text); bytes >= memoryStep {
				if err := s.Hold(bytes); err != nil {
					return nil, err
				}
				bytes = 0
			}
		}
		return batch[:kept], s.Hold(bytes)
	})
}
