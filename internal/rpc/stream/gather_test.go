package stream

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/tao/op"
)

// withSleepers returns a rig on which some callers have been answered, and have yet to wake.
func withSleepers(t *testing.T, n int) (r *rig, sleepers []Sent) {
	r = newRig(t)
	for range n {
		count := &op.Request{Calls: []op.Call{{Kind: calls.Named("assoc_count").Kind}}}
		sleepers = append(sleepers, r.next.(*Client).send(t.Context(), awaited, count))
	}
	close(r.wire)
	synctest.Wait()
	r.frames.Store(0)
	return r, sleepers
}

func TestSmallFrameWaitsForTheCallersWhoHaveBeenAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, sleepers := withSleepers(t, 2)
		cancelled, cancel := context.WithCancel(t.Context())
		cancel() // a caller who has given up counts as one who woke
		var reads []chan error
		for i, ctx := range []context.Context{t.Context(), cancelled} {
			reads = append(reads, r.start(op.Call{Kind: calls.Named("assoc_count").Kind}))
			assert.Zero(t, r.frames.Load())
			_, _ = sleepers[i].await(ctx)
		}
		for _, read := range reads {
			require.NoError(t, <-read)
		}
		assert.EqualValues(t, 1, r.frames.Load())
	})
}

func TestLargerFrameWaitsForNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _ := withSleepers(t, 1)
		require.NoError(t, <-r.start(op.Call{Kind: calls.Named("assoc_count").Kind, ID: string(make([]byte, gatherBytes))}))
	})
}
