package region

import (
	"context"
	"encoding/binary"
	"strings"
	"sync/atomic"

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
		was, next := m[slot].Load(), t
		if was != nil {
			next = t.Merge(*was)
		}
		if m[slot].CompareAndSwap(was, &next) {
			return
		}
	}
}

// written is the marks of one write.
type written struct {
	tenant string
	token  kcv.Token
	slots  []int
}

// note returns once every cache node of the region that answers has the marks.
func (r *Region) note(ctx context.Context, w written) {
	if w.token.IsZero() {
		return
	}
	token, _ := w.token.AppendBinary(nil) // cannot fail
	body := enc.AppendString(enc.AppendString(nil, w.tenant), enc.Freeze(token))
	for _, slot := range w.slots {
		body = binary.AppendUvarint(body, uint64(slot))
	}
	if _ = r.Wrote(body); r.Tell != nil { // which reads what was written above
		r.Tell(ctx, body)
	}
}

// Wrote answers a peer.Wrote.
func (r *Region) Wrote(body []byte) error {
	in := enc.NewReader(enc.Freeze(body))
	name, token := in.Text(), kcv.Token{}
	if token.UnmarshalBinary([]byte(in.Text())) != nil || !in.OK() {
		return fault.Invalid.Errorf("a message between nodes is damaged, or from another release")
	}
	m := r.marksOf(name)
	if m == nil {
		first, _ := r.marks.LoadOrStore(strings.Clone(name), new(marks))
		m = first.(*marks)
	}
	for m.set(op.AnySlot, token); in.More(); {
		m.set(int(min(in.Uvarint(), op.WideSlot)), token)
	}
	return nil
}

// Settle marks all of a tenant, after a change that gave no token.
func (r *Region) Settle(ctx context.Context, tenantName string) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	w := written{tenant: tenantName, slots: []int{op.WideSlot}}
	// Without this, the change shows once it has been replicated.
	if heads, err := r.conn.Ask(ctx, peer.Heads, enc.AppendString(nil, tenantName)); err == nil && w.token.UnmarshalBinary(heads) == nil {
		r.note(ctx, w)
	}
}
