package traverse

// Scope is the life of some steps' state: the whole run, one run of a local child, or one round of a repeat. The
// memory that it holds is given back when it closes, so a stream that is dropped half way needs no closing.
type Scope struct {
	*Run
	parent *Scope
	round  bool
	bytes  int // with those of the scopes inside it
	state  map[*StateKey]any
}

// Inner returns a scope inside s, in which steps start afresh.
func (s *Scope) Inner() *Scope { return &Scope{Run: s.Run, parent: s} }

// Round is Inner for a round of a repeat, or a part of a branch's input: see Lasting.
func (s *Scope) Round() *Scope { return &Scope{Run: s.Run, parent: s, round: true} }

// Lasting returns the scope for state that outlives rounds, as that of dedup does.
func (s *Scope) Lasting() *Scope {
	for s.round {
		s = s.parent
	}
	return s
}

// Close gives back the memory of s and of the scopes inside it.
func (s *Scope) Close() { s.Release(s.bytes) }

// Hold counts n bytes until s closes. It is called before they are allocated, if they may be many.
func (s *Scope) Hold(n int) error {
	if n > maxHeld {
		return errTooMuchState
	}
	s.Release(-n)
	return s.takeMemory()
}

// Keep is Hold for a traverser, with its value and its sack.
func (s *Scope) Keep(t Traverser) error {
	return s.Hold(TraverserBytes + s.Size(t.Value) + s.Size(t.Sack))
}

// Release gives back n of the bytes held.
func (s *Scope) Release(n int) {
	s.held -= n
	for ; s != nil; s = s.parent {
		s.bytes -= n
	}
}

// StateKey names the state of one step by its address.
type StateKey struct{ _ byte }

// State returns a step's state in s, which is zero at first.
func State[T any](s *Scope, key *StateKey) *T {
	if state, ok := s.state[key].(*T); ok {
		return state
	}
	if s.state == nil {
		s.state = map[*StateKey]any{}
	}
	state := new(T)
	s.state[key] = state
	return state
}
