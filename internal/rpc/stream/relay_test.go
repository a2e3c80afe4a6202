package stream

import (
	"context"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/tao/op"
)

// relay passes every call, writes too, to the server of a rig.
type relay struct{ *Client }

func (relay) Try(*op.Request, []op.Result) (bool, error) { return false, nil }
func (relay) Relays(*op.Request) bool                    { return true }

func (r relay) Pass(ctx context.Context, round *Round, req *op.Request) Passed {
	if !r.Free() {
		return nil
	}
	return passed{round.Send(ctx, r.Client, req)}
}

type passed struct{ Sent }

func (p passed) Finish(ctx context.Context, results []op.Result) error {
	return p.Receive(ctx, results)
}

// relayTo returns a rig whose calls go through a relay to far, with both streams open, and counts the
// frames of replies from then on.
func relayTo(t *testing.T, far *rig) (near *rig, replies *atomic.Int64) {
	near, replies = &rig{}, new(atomic.Int64)
	client := NewClient(func(ctx context.Context) (ClientConn, error) {
		up, down := make(chan []byte), make(chan []byte)
		go func() {
			_ = Serve(ctx, end{ctx, up, down, func() { replies.Add(1) }}, relay{far.next.(*Client)}, unwatched{}, nil)
		}()
		return end{ctx, down, up, func() {}}, nil
	})
	t.Cleanup(client.Close)
	near.Memory = Remember(client)
	first := near.start(op.Call{Kind: calls.Named("assoc_count").Kind})
	far.wire <- struct{}{}
	require.NoError(t, <-first)
	replies.Store(0)
	far.frames.Store(0)
	return near, replies
}

func TestARoundTakesOneFrameEachWayAndLeavesASlowCallBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		far, began := newRig(t), time.Now()
		near, replies := relayTo(t, far)
		slow := near.start(op.Call{Kind: calls.Named("assoc_add").Kind})
		var reads []chan error
		for i := range 100 {
			reads = append(reads, near.start(op.Call{Kind: calls.Named("assoc_count").Kind, ID: strconv.Itoa(i)}))
		}
		close(far.wire)
		for _, read := range reads {
			require.NoError(t, <-read)
		}
		assert.Equal(t, []int64{2, 1}, []int64{far.frames.Load(), replies.Load()})
		assert.Zero(t, time.Since(began), "no round waited out its timeout")
		close(far.disk)
		assert.NoError(t, <-slow)
	})
}

func TestASilentServerEndsARoundAndLosesNoCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		far := newRig(t)
		near, _ := relayTo(t, far)
		first, second := near.start(op.Call{Kind: calls.Named("assoc_count").Kind, ID: "1"}), near.start(op.Call{Kind: calls.Named("assoc_count").Kind, ID: "2"})
		time.Sleep(roundTimeout)
		synctest.Wait()
		s := far.next.(*Client).session.Load()
		s.mu.Lock()
		assert.Len(t, s.waiting, 3, "both calls are passed on, with the second round's mark")
		s.mu.Unlock()
		close(far.wire)
		assert.NoError(t, <-first)
		assert.NoError(t, <-second)
	})
}
