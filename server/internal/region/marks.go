package region

import (
	"context"
	"encoding/binary"
	"strings"
	"sync/atomic"

	"github.com/taograph/taograph/internal/clock"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/peer"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao/op"
)

// A region sees its own writes before its replicas do. Each write leaves its token as a mark on the ids
// that it named, and a read of one is made after that token. So the caches never hold anything ahead of
// their log, and it holds for rows that no cache has.

// marks is those of one tenant. Nil has none.
type marks [op.Slots]atomic.Pointer[kcv.Token]

func (r *Region) marksOf(tenantName string) *marks {
	m, _ := r.marks.Load(tenantName)
	known, _ := m.(*marks)
	return known
}

// of returns the marks that a request meets.
func (m *marks) of(req *op.Request) (all kcv.Token) {
	if m == nil {
		return all
	}
	for slot := range req.ReadSlots() {
		if t := m[slot].Load(); t != nil {
			all = all.Merge(*t)
		}
	}
	return all
}

// clear removes those of them that are no later than done.
func (m *marks) clear(req *op.Request, done kcv.Token) {
	if done.IsZero() {
		return
	}
	for slot := range req.ReadSlots() {
		if t := m[slot].Load(); t != nil && done.Merge(*t) == done {
			m[slot].CompareAndSwap(t, nil)
		}
	}
}

func (m *marks) set(slot int, t kcv.Token) {
	for {
		was := m[slot].Load()
		next := t
		if was != nil {
			next = t.Merge(*was)
		}
		if m[slot].CompareAndSwap(was, &next) {
			return
		}
	}
}

// mark leaves a write's token on slots. It returns once every cache node of the region that answers has it.
func (r *Region) mark(ctx context.Context, tenantName string, token kcv.Token, slots []int) {
	if token.IsZero() {
		return
	}
	packed, _ := token.AppendBinary(nil) // cannot fail
	body := enc.AppendString(enc.AppendString(nil, tenantName), enc.Freeze(packed))
	for _, slot := range slots {
		body = binary.AppendUvarint(body, uint64(slot))
	}
	_ = r.Wrote(body) // cannot fail on what was encoded above
	if r.Broadcast != nil {
		r.Broadcast(ctx, body)
	}
}

// Wrote answers a peer.Wrote.
func (r *Region) Wrote(body []byte) error {
	in := enc.NewReader(enc.Freeze(body))
	name := in.Text()
	var token kcv.Token
	if token.UnmarshalBinary([]byte(in.Text())) != nil || !in.OK() {
		return fault.Invalid.Errorf("a message between nodes is damaged, or from another release")
	}
	m := r.marksOf(name)
	if m == nil {
		first, _ := r.marks.LoadOrStore(strings.Clone(name), new(marks))
		m = first.(*marks)
	}
	m.set(op.AnySlot, token)
	for in.More() {
		m.set(int(min(in.Uvarint(), op.WideSlot)), token)
	}
	return nil
}

// MarkTenant marks all of a tenant, after a change that gave no token.
func (r *Region) MarkTenant(ctx context.Context, tenantName string) {
	ctx, cancel := clock.WithTimeout(ctx, r.Clock, probeTimeout)
	defer cancel()
	heads, err := r.primary.Ask(ctx, peer.Heads, enc.AppendString(nil, tenantName))
	var token kcv.Token
	if err != nil || token.UnmarshalBinary(heads) != nil {
		return // and the change shows once it has been replicated
	}
	r.MarkAny(ctx, tenantName, token)
}

// MarkAny marks all of a tenant with the token of a write.
func (r *Region) MarkAny(ctx context.Context, tenantName string, token kcv.Token) {
	r.mark(ctx, tenantName, token, []int{op.WideSlot})
}
