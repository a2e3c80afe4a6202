package service

import (
	"context"
	"errors"

	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant/quota"
)

// This file holds the work of a call to the memory budget, and has its tenant pay for it.

const (
	// What each call of a request takes, beside its text.
	readBytes  = 512
	writeBytes = 2 << 10
	// restoreBytes is what a restore holds of its file.
	restoreBytes = 8 << 20
	// maxTried is the largest reply that is made without a lease, which a hit in the cache cannot afford.
	maxTried = 4 << 20
)

// Memory returns the budget for all that is in flight.
func (s *Service) Memory() *memory.Budget { return s.memory }

// begin returns the context in which to do a call's work. end has the tenant pay for what that read from storage.
// A server's call has had a lease since before its request was read, and keeps it until its reply is sent.
func (e *engine) begin(ctx context.Context) (_ context.Context, end func()) {
	var own *memory.Lease
	lease := memory.From(ctx)
	if lease == nil {
		own = e.memory.Lease(e.name)
		lease, ctx = own, memory.With(ctx, own)
	}
	return ctx, func() {
		e.payForRead(lease)
		own.Close()
	}
}

func (e *engine) payForRead(lease *memory.Lease) {
	e.meter.Owe(quota.Cost{Reads: quota.ForBytes(lease.CollectRead())})
}

// furtherReads returns what has been read from storage for some queries, beyond the one read that each counts as.
func furtherReads(lease *memory.Lease, queries int) int {
	return max(0, quota.ForBytes(lease.CollectRead())+1-queries)
}

// admitRequest admits r, and takes the memory that its calls need.
func (e *engine) admitRequest(ctx context.Context, r *op.Request) error {
	size, need, further := 0, 0, 0
	for i := range r.Calls {
		c := &r.Calls[i]
		size += c.Size()
		if c.Kind.Writes() {
			need += writeBytes
			further += quota.ForBytes(c.Size())
		} else {
			need += readBytes
		}
	}
	lease := memory.From(ctx)
	whole := memory.Request(size)
	if r.Atomic { // all of which is rows and a log record at once, where other batches go in parts
		whole *= 2
	}
	need += max(0, whole-lease.Taken()) // a server has taken some already
	if err := lease.Take(ctx, need); err != nil {
		return err
	}
	if err := e.admit(ctx, costOf(r)); err != nil {
		return err
	}
	e.meter.Owe(quota.Cost{Writes: further})
	return nil
}

// replyRoom bounds the results of one request: by the limit on a reply, and by the memory to be had.
type replyRoom struct {
	size, paid int
	err        error // once set, it is that of all later reads
}

// add makes room for r, or else replaces it with the reason why there is none.
func (room *replyRoom) add(ctx context.Context, r *op.Result) {
	room.size += r.Size()
	switch {
	case room.err != nil:
	case room.size > valid.MaxReply:
		room.err = valid.ErrReplyTooLarge
	case room.size-room.paid >= memory.CallBytes:
		room.err = memory.From(ctx).Take(ctx, memory.Reply(room.size)-memory.Reply(room.paid))
		room.paid = room.size
	}
	if room.err != nil {
		*r = op.Result{Err: room.err}
	}
}

// metered has a tenant pay for what is read from a source: for the larger of the answers, and of what storage gave
// to make them.
type metered struct {
	lookup.Source
	meter *quota.Meter
	// prepaid is set if each query is a call, which was counted when it was admitted.
	prepaid bool
}

func (m metered) Read(ctx context.Context, queries []lookup.Query, answers []lookup.Answer) error {
	var scanned memory.Holding
	defer scanned.Release(ctx)
	plain := 0 // where the run of queries that need no scan starts
	for i := range queries {
		if !queries[i].Compound() {
			continue
		}
		err := m.readPlain(ctx, queries[plain:i], answers[plain:i])
		if err == nil { // here, so that each page of the scan is paid for
			answers[i], err = lookup.ReadCompound(ctx, metered{Source: m.Source, meter: m.meter}, queries[i])
		}
		if err == nil {
			err = scanned.Add(ctx, sizeOf(&answers[i]))
		}
		if err != nil {
			return err
		}
		plain = i + 1
	}
	return m.readPlain(ctx, queries[plain:], answers[plain:])
}

// Holds implements lookup.Cache.
func (m metered) Holds(queries []lookup.Query) bool { return lookup.Cached(m.Source, queries) }

func (m metered) readPlain(ctx context.Context, queries []lookup.Query, answers []lookup.Answer) error {
	if len(queries) == 0 {
		return nil
	}
	lease := memory.From(ctx)
	err := m.Source.Read(ctx, queries, answers)
	if errors.Is(err, fault.TooLarge) {
		lease.Give(0) // the room that it had reserved by then
		// Their answers may still fit, since a fill reads more than was asked for. The calls of a batch are retried by their reader.
		if len(queries) > 1 && !m.prepaid {
			err = m.readSingly(ctx, queries, answers)
		}
	}
	reads, answered, size := 0, 0, 0
	for i := range queries {
		if !m.prepaid {
			reads += 1 + quota.ForIDs(len(queries[i].Peers))
		}
		if err == nil {
			n := sizeOf(&answers[i])
			answered += quota.ForBytes(n)
			size += n
		}
	}
	m.meter.Owe(quota.Cost{Reads: reads + max(answered, furtherReads(lease, len(queries)))})
	if size < memory.CallBytes {
		return err
	}
	return lease.Reserve(ctx, size)
}

func (m metered) readSingly(ctx context.Context, queries []lookup.Query, answers []lookup.Answer) error {
	var answered memory.Holding
	defer answered.Release(ctx)
	for i := range queries {
		err := m.Source.Read(ctx, queries[i:i+1], answers[i:i+1])
		if err == nil {
			err = answered.Add(ctx, sizeOf(&answers[i]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func sizeOf(a *lookup.Answer) int { return len(a.Edges) + len(a.Vertex.Props) }
