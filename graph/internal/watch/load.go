package watch

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/internal/event"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/kcv"
)

// The parts of a bulk load have no events, since they may never be shown. A watch that comes to the commit which
// publishes one goes back, and yields the edges of each part as a commit. Its tokens name the publishing commit, so that
// a read shows the edges, and have a bookmark of the part, so that a watch resumes after it.

// replay is how far a watch has got with the load that was published at its position.
type replay struct {
	number uint32 // of the type
	after  kcv.Position
	time   time.Time
}

// publishedIn returns the start of the replay that a record calls for, or nil.
func publishedIn(r kcv.Record) *replay {
	if r.Note == "" || event.Kind(r.Note[0]) != event.Loaded { // which is alone in its commit
		return nil
	}
	events, _ := event.Decode(r) // changesOf has reported damage
	load := &replay{number: events[0].Type, time: r.Time.UTC()}
	start, _ := kcv.ParseToken(events[0].ID) // without a position, the log will refuse the read
	for at := range start.Positions() {
		load.after = at
	}
	return load
}

// resumeLoad returns the replay that a token was in the middle of, if its position is still that load's.
func resumeLoad(token kcv.Token, at kcv.Position, written time.Time) *replay {
	b := token.Bookmark()
	if b.For == 0 || b.For != at.Seq || uint32(b.Tag>>32) != uint32(at.Log) {
		return nil
	}
	return &replay{number: uint32(b.Tag), after: kcv.Position{Log: at.Log, Seq: b.Seq, Commit: b.Commit}, time: written.UTC()}
}

func (l *tail[T]) token() kcv.Token {
	if l.load == nil {
		return l.at.Token()
	}
	after := l.load.after
	tag := l.at.Log<<32 | uint64(l.load.number) // another of the tenant's logs may be at the same number
	return l.at.Token().WithBookmark(kcv.Bookmark{For: l.at.Seq, Tag: tag, Seq: after.Seq, Commit: after.Commit})
}

// replayLoad yields the rest of the load that l is at, unless the process is overloaded.
func (w *watcher[T]) replayLoad(ctx context.Context, l *tail[T], yield func(Commit[T]) bool) (err error) {
	set, err := l.schema.At(ctx, l.at)
	if err == nil && !w.filter.wantsEdges(set, l.load.number) {
		l.load = nil
		return nil
	}
	for more := true; more && err == nil; {
		more, err = w.replayPage(ctx, l, set, yield)
	}
	if errors.Is(err, fault.Overloaded) {
		return nil
	}
	return err
}

func (w *watcher[T]) replayPage(ctx context.Context, l *tail[T], set *types.Set, yield func(Commit[T]) bool) (more bool, _ error) {
	lease := memory.From(ctx).Sibling()
	defer lease.Close()
	records, err := l.db.Log(memory.With(ctx, lease), l.load.after, minPage)
	if errors.Is(err, fault.TooLarge) {
		records, err = l.db.Log(memory.With(ctx, lease), l.load.after, 1)
	}
	for _, raw := range records {
		if raw.Position.Seq >= l.at.Seq {
			l.load = nil
			return false, nil
		}
		changes, err := loadedIn(raw, set.Edge(l.load.number), l.load.number)
		if err == nil {
			err = lease.Take(ctx, changeBytes*len(changes))
		}
		if err != nil {
			return false, err
		}
		// A purge hides what was logged before it, and these edges count as logged when they were shown.
		r := &record[T]{at: l.at, time: l.load.time, changes: changes}
		r.hasProps = slices.ContainsFunc(changes, func(c Change) bool { return c.Edge.Props != "" })
		r.shown.Store(new(w.convert(changes)))
		shown, err := w.selected(ctx, l, r, set)
		if err != nil {
			return false, err
		}
		l.load.after = raw.Position
		if len(shown) > 0 && !yield(Commit[T]{w.token(), l.load.time, shown}) {
			return false, nil
		}
		lease.Give(changeBytes * len(changes))
	}
	return len(records) > 0, err
}

// loadedIn returns the edges that a record staged under a number, each from its first half.
func loadedIn(r kcv.Record, t *types.Edge, number uint32) (changes []Change, _ error) {
	for _, c := range r.Changes {
		id, code, _ := layout.SplitKey(c.Key)
		if c.Store != layout.EdgeStore || code != layout.Out(number) {
			continue
		}
		delta, ok := list.DecodeDelta(c.Note)
		if !ok || t == nil {
			return nil, fault.Corrupt.Errorf("log record %d is damaged or of a newer format", r.Position.Seq)
		}
		for e := range delta.Added.All() {
			if other, _ := list.SplitPeer(e.Peer); !t.Symmetric || id <= other {
				changes = append(changes, Change{Event: event.Event{Kind: event.EdgePut, ID: id, Type: number, Edge: e}, TypeName: t.Name})
			}
		}
	}
	return changes, nil
}
