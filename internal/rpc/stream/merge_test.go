package stream

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao/op"
)

// echo answers a call with all that it was asked. It has every id at hand but "miss", and refuses the tenant "shut".
type echo struct{ tries int }

func describe(r *op.Request, c *op.Call) string {
	return strings.Join(append([]string{r.Tenant, strconv.Itoa(len(r.After)), strconv.FormatBool(r.Strong), c.ID}, c.Peers...), " ")
}

func (h *echo) Try(r *op.Request, results []op.Result) (bool, error) {
	h.tries++
	if r.Tenant == "shut" {
		return true, fault.Forbidden.New("shut")
	}
	for i := range r.Calls {
		if r.Calls[i].ID == "miss" {
			return false, nil
		}
		results[i] = op.Result{ID: describe(r, &r.Calls[i])}
	}
	return true, nil
}

func (*echo) Run(ctx context.Context, _ *op.Request, _ []op.Result) error {
	<-ctx.Done()
	return ctx.Err()
}

// exchange sends requests and then a mark in one frame. It returns the replies that came before the mark's, and the tries.
func exchange(t *testing.T, requests []op.Request) (replies map[int]op.Result, tries int) {
	synctest.Test(t, func(t *testing.T) {
		h, up, down := &echo{}, make(chan []byte), make(chan []byte)
		go func() { _ = Serve(t.Context(), end{t.Context(), up, down, func() {}}, h, unwatched{}, nil) }()
		<-down // the greeting
		var frame []byte
		for i := range requests {
			frame = appendItem(frame, uint64(i+1), func(b []byte) []byte { return appendRequest(b, &requests[i]) })
		}
		up <- appendItem(frame, uint64(len(requests)+1), noBody)
		replies = map[int]op.Result{}
		marked := false
		require.NoError(t, eachItem(<-down, func(id uint64, body string) error {
			require.False(t, marked, "a reply follows the mark's")
			marked = body == ""
			if !marked {
				results := make([]op.Result, 1)
				if err := new(decoder).Reply(body, results); err != nil {
					results[0].Err = err
				}
				replies[int(id)-1] = results[0]
			}
			return nil
		}))
		tries = h.tries
	})
	return replies, tries
}

func gets(n int, tenant string) []op.Request {
	requests := make([]op.Request, n)
	for i := range requests {
		id := strconv.Itoa(i)
		call := op.Call{Kind: calls.Named("assoc_get").Kind, ID: id, Peers: []string{"a" + id, "b" + id}}
		requests[i] = op.Request{Tenant: tenant, Calls: []op.Call{call}}
	}
	return requests
}

func assertOwnReplies(t *testing.T, requests []op.Request, replies map[int]op.Result) {
	t.Helper()
	for i := range requests {
		if r := &requests[i]; r.Calls[0].ID != "miss" {
			assert.Equal(t, op.Result{ID: describe(r, &r.Calls[0])}, replies[i])
		}
	}
}

func TestSingleReadsOfAFrameAreTriedTogether(t *testing.T) {
	requests := gets(maxMerged+10, "t")
	replies, tries := exchange(t, requests)
	assertOwnReplies(t, requests, replies)
	assert.Equal(t, 2, tries)
}

func TestReadsThatAskForMoreAreNotMerged(t *testing.T) {
	requests := gets(10, "t")
	requests[2].Tenant = "other"
	requests[4].After = []kcv.Token{written}
	requests[6].Strong = true
	requests[8].Routed = true
	replies, tries := exchange(t, requests)
	assertOwnReplies(t, requests, replies)
	assert.Equal(t, 5, tries)
}

func TestMissHoldsUpNoReadThatWasMergedWithIt(t *testing.T) {
	requests := gets(10, "t")
	requests[5].Calls[0].ID = "miss"
	replies, _ := exchange(t, requests)
	assertOwnReplies(t, requests, replies)
	assert.Len(t, replies, 9)
}

func TestRefusalReachesEachMergedRead(t *testing.T) {
	replies, _ := exchange(t, gets(10, "shut"))
	for i := range 10 {
		assert.ErrorIs(t, replies[i].Err, fault.Forbidden)
	}
}
