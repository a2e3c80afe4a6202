package route

import (
	"context"
	"slices"

	"google.golang.org/grpc"

	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao/op"
)

// This file routes the traversals of Gremlin's own protocol, which may touch any id and which no op.Request carries.

// Attempt runs a request on one node, after some tokens. broke says that the link failed, and that another node may be tried.
type Attempt func(ctx context.Context, l *Link, after []kcv.Token) (broke bool, err error)

// GRPC returns the connection to a node that is not Local.
func (l *Link) GRPC() grpc.ClientConnInterface { return l.conn.GRPC() }

// ReadAny runs a read of any ids: here if this node is in the tenant's cluster, and otherwise on each of that's nodes in turn.
func (r *Router) ReadAny(ctx context.Context, tenant string, after []kcv.Token, attempt Attempt) error {
	req := op.ReadOfAny(tenant, after)
	for left := maxNodes; ; left-- {
		t := r.view.Load().of(tenant)
		if t.home == nil {
			return ErrNoNode
		}
		l := t.home.links[r.turn.Add(1)%uint64(len(t.home.links))]
		if slices.Contains(t.home.links, r.self) {
			l = r.self
		}
		var broke bool
		run := func(req *op.Request) (err error) {
			broke, err = l.attempt(ctx, req.After, attempt)
			return err
		}
		w := l.unseen(req)
		err := l.confirm(w, req, run(withToken(w, req)), run)
		if !broke || left == 1 {
			return err
		}
	}
}

// WriteAny runs a write of any ids on the leader of the tenant's log. The caller goes on to NoteAny.
func (r *Router) WriteAny(ctx context.Context, tenant string, after []kcv.Token, attempt Attempt) error {
	for left := maxNodes; ; left-- {
		l, err := r.LogLeader(tenant)
		if err != nil {
			return err
		}
		if broke, err := l.attempt(ctx, after, attempt); !broke || left == 1 {
			return err
		}
	}
}

func (l *Link) attempt(ctx context.Context, after []kcv.Token, attempt Attempt) (broke bool, err error) {
	broke, err = attempt(ctx, l, after)
	if !broke || err == nil || ctx.Err() != nil {
		return false, err
	}
	l.set(err)
	return true, err
}

// NoteAny has later reads show a write of any ids. It must come before that is acknowledged.
func (r *Router) NoteAny(tenant string, token kcv.Token) {
	if r.ReadYourWrites {
		r.noteSlots(tenant, token, []int{op.WideSlot})
	}
}
