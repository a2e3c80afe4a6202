package traverse

import (
	"context"
	"strings"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/internal/memory"
)

// About what a walk's state takes, beside the text of its ids.
const (
	reachedBytes = 24 // for an edge, until the end of its hop
	walkerBytes  = 48
	entryBytes   = 48 // for an id in a map

	minArena, maxArena = 256, 32 << 10
	memoryStep         = 32 << 10
)

// state is the memory that a walk holds. It is counted as it grows, and taken from the lease in steps.
type state struct {
	held, taken int
	// arena holds copies of ids. An id as it was read would keep its whole page in memory.
	arena *strings.Builder
}

// keepID returns the id that an edge leads to.
func (s *state) keepID(e list.Edge) string {
	id, _ := list.SplitPeer(e.Peer)
	if s.arena == nil || s.arena.Cap()-s.arena.Len() < len(id) {
		size := minArena
		if s.arena != nil {
			size = min(2*s.arena.Cap(), maxArena)
		}
		s.arena = new(strings.Builder)
		s.arena.Grow(max(size, len(id)))
		s.held += s.arena.Cap()
	}
	s.arena.WriteString(id)
	s.held += reachedBytes
	return s.arena.String()[s.arena.Len()-len(id):]
}

// hold counts n more bytes, which may be negative, and takes what the count has outgrown.
func (s *state) hold(ctx context.Context, n int) error {
	s.held += n
	if s.held-s.taken < memoryStep {
		return nil
	}
	err := memory.From(ctx).Take(ctx, s.held-s.taken)
	if err == nil {
		s.taken = s.held
	}
	return err
}
