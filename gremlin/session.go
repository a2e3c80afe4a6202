package gremlin

import (
	"context"
	"errors"
	"slices"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/kcv"
)

// Session runs requests in a transaction that lasts until g.tx().commit() or g.tx().rollback(), after which the next
// request begins another. A request that fails is taken back alone. It holds no connection or lock between requests. Its
// caller runs one request at a time. The zero value is ready.
type Session struct {
	open    *transaction
	lease   *memory.Lease // which outlasts those of the requests
	history history
	// conflicted is set once what the caller has been told is known to be out of date, and wrote if it has written.
	conflicted, wrote bool
}

// The arguments of the Source instruction tx.
const begin, commit, rollback = "begin", "commit", "rollback"

// txCommand returns what a statement such as g.tx().commit() asks for, and "" for any other.
func txCommand(statement gtype.Value) (string, error) {
	b, _ := statement.(*gtype.Bytecode)
	if b == nil {
		return "", nil
	}
	at := slices.IndexFunc(b.Source, func(in gtype.Instruction) bool { return in.Name == "tx" })
	if at < 0 {
		return "", nil
	}
	var command gtype.String
	if args := b.Source[at].Args; len(args) == 1 && len(b.Steps) == 0 {
		command, _ = args[0].(gtype.String)
	}
	if command != begin && command != commit && command != rollback {
		return "", fault.Invalid.Errorf("tx(): it takes begin, commit or rollback, and no steps after that")
	}
	return string(command), nil
}

func txCommands(script gtype.Script) (commands []string, err error) {
	commands = make([]string, len(script))
	for i := 0; i < len(script) && err == nil; i++ {
		commands[i], err = txCommand(script[i])
	}
	return commands, err
}

func discard([]gtype.Traverser) error { return nil }

var errConflict = fault.Conflict.Errorf(
	"another transaction has changed what this one read, so none of it is written: roll it back, and run it again from its start")

// Run runs a request in the transaction. The token is zero unless the request committed something.
func (s *Session) Run(ctx context.Context, store Store, r Request, sink Sink) (token kcv.Token, _ error) {
	commands, err := txCommands(r.Script)
	if err == nil {
		err = r.check()
	}
	for at := 0; at < len(commands) && err == nil; at++ {
		switch commands[at] {
		case begin: // which the next statement does
		case rollback:
			s.Close()
		case commit:
			var committed kcv.Token
			committed, err = s.commit(ctx, store)
			token = token.Merge(committed)
			store.committed(committed)
		default:
			part, to := r, sink
			part.Script = r.Script[at:]
			if n := slices.IndexFunc(commands[at:], func(command string) bool { return command != "" }); n >= 0 {
				part.Script, to = part.Script[:n], discard
			}
			at += len(part.Script) - 1
			err = s.run(ctx, store, part, to)
		}
	}
	return token, err
}

// maxRestarts bounds how often the transaction is run again for one request.
const maxRestarts = 8

func (s *Session) run(ctx context.Context, store Store, r Request, sink Sink) error {
	writes := r.Writes()
	if writes && !store.MayWrite {
		return errMayNotWrite
	}
	if s.open == nil {
		s.lease = memory.From(ctx).Sibling()
		s.begin(store)
	}
	for restarts := 0; ; restarts++ {
		if s.conflicted && (writes || s.wrote) { // and one that only reads may go on, though it cannot commit
			return errConflict
		}
		done := perform(ctx, s.open, store, r, writes, sink)
		if !errors.Is(done.err, graph.ErrStaleRead) {
			s.wrote = s.open.writes > 0
			s.history.add(ctx, s.open, r, done)
			return done.err
		}
		if err := s.restart(ctx, store); err != nil {
			return err
		}
		if done.results > 0 || restarts == maxRestarts {
			s.conflicted = true
			return errConflict
		}
	}
}

func (s *Session) begin(store Store) {
	s.open.close()
	s.open = newTransaction(store.Graph.Begin(), s.lease)
}

// restart replaces a transaction that has met a conflict.
func (s *Session) restart(ctx context.Context, store Store) (err error) {
	for range maxRestarts {
		s.begin(store)
		if s.conflicted {
			return nil
		}
		if err = s.history.replay(ctx, s.open, store); err == nil {
			err = s.open.tx.Check(ctx)
		}
		if !errors.Is(err, graph.ErrStaleRead) {
			break
		}
	}
	if err == nil {
		return nil
	}
	s.conflicted = true
	s.history = history{}
	s.begin(store)
	return ctx.Err()
}

func (s *Session) commit(ctx context.Context, store Store) (kcv.Token, error) {
	defer s.Close()
	switch {
	case s.open == nil:
		return kcv.Token{}, nil
	case s.conflicted:
		return kcv.Token{}, errConflict
	case s.wrote && !store.MayWrite:
		return kcv.Token{}, errMayNotWrite
	}
	outcome := s.open.tx.Commit(ctx)
	if errors.Is(outcome.Err, graph.ErrStaleRead) {
		s.open.close()
		outcome = update(ctx, store.Graph, func(t *transaction) error {
			err := s.history.replay(ctx, t, store)
			s.wrote = t.writes > 0 // a step may find something to change that it did not before
			return err
		})
	}
	if errors.Is(outcome.Err, graph.ErrStaleRead) {
		return kcv.Token{}, errConflict
	}
	if !s.wrote {
		return kcv.Token{}, outcome.Err
	}
	return outcome.Token, outcome.Err
}

// InTransaction reports whether there is anything to commit or to roll back.
func (s *Session) InTransaction() bool { return s.open != nil }

// Close rolls back what has not been committed.
func (s *Session) Close() {
	s.open.close()
	s.lease.Close()
	*s = Session{}
}
