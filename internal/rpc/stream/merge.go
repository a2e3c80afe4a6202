package stream

import (
	"context"
	"slices"

	"github.com/taograph/taograph/tao/op"
)

// Much of what a cached read costs is for its request: the checks of its key, its tenant and its tokens, and a wait for
// memory that overlaps no other. So the single reads in a frame are first tried as one request. If that cannot be
// answered at once, each takes its own way, and no hit waits for another's miss.

// These bound the reads that are merged, and the size of each, and so what one miss makes a server try twice.
const maxMerged, maxMergedBytes = 64, 4 << 10

// merger has the single reads of the frame in hand that are yet to be answered.
type merger struct {
	request op.Request
	peers   []string // backs the Peers of its calls
	items   []item   // one for each call
}

type item struct {
	id   uint64
	body string
}

// add takes a request, unless it cannot be answered along with those before it.
func (m *merger) add(id uint64, body string, r *op.Request) bool {
	if len(r.Calls) != 1 || r.Calls[0].Kind.Scope != op.OneRow || r.Strong || r.Atomic || r.Require != nil || r.RequestID != "" {
		return false
	}
	all := &m.request
	if len(m.items) == 0 {
		*all = op.Request{Merged: true, Tenant: r.Tenant, Routed: r.Routed, After: append(all.After[:0], r.After...), Calls: all.Calls[:0]}
	} else if r.Tenant != all.Tenant || r.Routed != all.Routed || !slices.Equal(r.After, all.After) {
		return false
	}
	all.Calls = append(all.Calls, r.Calls[0])
	if c := &all.Calls[len(m.items)]; len(c.Peers) > 0 {
		start := len(m.peers)
		m.peers = append(m.peers, c.Peers...)
		c.Peers = slices.Clip(m.peers[start:])
	}
	m.items = append(m.items, item{id, body})
	return true
}

// reset lets go of the frame.
func (m *merger) reset() {
	clear(m.request.Calls)
	clear(m.peers)
	clear(m.items)
	m.request.Tenant, m.peers, m.items = "", m.peers[:0], m.items[:0]
}

// answerMerged answers or starts the reads that the merger has.
func (s *serving) answerMerged(ctx context.Context) error {
	m := &s.merger
	if len(m.items) == 0 {
		return nil
	}
	defer m.reset()
	if len(m.items) > 1 && s.tryMerged() {
		return s.flushFull()
	}
	for _, it := range m.items {
		if err := s.answerAlone(ctx, it.id, len(it.body), s.decoder.Request(it.body, &s.request)); err != nil {
			return err
		}
	}
	return nil
}

func (s *serving) tryMerged() bool {
	m := &s.merger
	results := s.resultsFor(&m.request)
	defer clear(results)
	answered, err := s.handler.Try(&m.request, results)
	for i := 0; answered && i < len(results); i++ {
		s.replies = appendItem(s.replies, m.items[i].id, func(b []byte) []byte { return appendReply(b, results[i:i+1], err) })
	}
	return answered
}
