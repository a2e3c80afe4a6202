package route

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao/op"
)

// A write goes to the tenant's leader, and a read to a follower, which hears of it a moment later. So
// that a read shows every write that this router has acknowledged:
//
//  1. The router numbers a tenant's writes, and notes the last one in each slot of ids.
//  2. A read carries the token of the last write in its slots, which covers all the earlier ones too.
//  3. A node that has answered such a read has those writes, so it is not sent their tokens again.
//
// Most reads therefore carry nothing, and none waits for a write to other ids. The numbers are the
// router's own, because a log's may go back in a failover.

// write is one that the router has acknowledged.
type write struct {
	number uint64
	token  kcv.Token
	of     *writes
}

// writes are those of one tenant.
type writes struct {
	slots [op.Slots]atomic.Pointer[write]

	mu    sync.Mutex
	count uint64
	token kcv.Token
}

// note must come before the write is acknowledged.
func (r *Router) note(req *op.Request, results []op.Result) {
	if token := op.TokenOf(results); r.ReadYourWrites && !token.IsZero() {
		r.noteSlots(req.Tenant, token, req.WrittenSlots(results))
	}
}

func (r *Router) noteSlots(tenant string, token kcv.Token, slots []int) {
	found, known := r.written.Load(tenant)
	if !known {
		found, _ = r.written.LoadOrStore(strings.Clone(tenant), new(writes))
	}
	all := found.(*writes)
	all.mu.Lock()
	defer all.mu.Unlock()
	all.count++
	all.token = all.token.Merge(token)
	w := &write{number: all.count, token: all.token, of: all}
	all.slots[op.AnySlot].Store(w)
	for _, slot := range slots {
		all.slots[slot].Store(w)
	}
}

// unseen returns the last write that req must show, or nil if the node is known to have it.
func (l *Link) unseen(req *op.Request) (last *write) {
	found, known := l.router.written.Load(req.Tenant)
	if !known || req.Strong {
		return nil
	}
	all := found.(*writes)
	seen := l.seen(all).Load()
	if latest := all.slots[op.AnySlot].Load(); latest == nil || latest.number <= seen {
		return nil
	}
	for slot := range req.ReadSlots() {
		if w := all.slots[slot].Load(); w != nil && w.number > seen {
			last, seen = w, w.number
		}
	}
	return last
}

// seen is the number up to which the node is known to have a tenant's writes.
func (l *Link) seen(all *writes) *atomic.Uint64 {
	found, known := l.confirmed.Load(all)
	if !known {
		found, _ = l.confirmed.LoadOrStore(all, new(atomic.Uint64))
	}
	return found.(*atomic.Uint64)
}

// withToken returns req as a request that shows w, which may be nil.
func withToken(w *write, req *op.Request) *op.Request {
	if w == nil {
		return req
	}
	after := *req
	if len(req.After) < valid.MaxTokens {
		after.After = append(slices.Clip(req.After), w.token)
	} else {
		after.Strong = true
	}
	return &after
}

// confirm takes the outcome of withToken(w, req) on the node, and returns that of req, which it may run again.
func (l *Link) confirm(w *write, req *op.Request, err error, run func(*op.Request) error) error {
	if w == nil || len(req.After) >= valid.MaxTokens {
		return err
	}
	if errors.Is(err, fault.TokenLost) {
		// Nothing was run, and the node caught up before it said so. If the lost token is the router's,
		// as after a failover or a tenant's deletion, that is not the caller's trouble.
		if err = run(req); err == nil {
			w.of.mu.Lock()
			w.of.token = kcv.Token{}
			w.of.mu.Unlock()
		}
	}
	for seen := l.seen(w.of); err == nil; {
		if was := seen.Load(); was >= w.number || seen.CompareAndSwap(was, w.number) {
			break
		}
	}
	return err
}
