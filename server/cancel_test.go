package server

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

func TestAClientsContextReachesTheStore(t *testing.T) {
	working := make(chan context.Context)
	c := start(t, intercept(func(ctx context.Context, _ *op.Request) error {
		working <- ctx
		<-ctx.Done()
		return ctx.Err()
	})).client()
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	done := make(chan error)
	go func() {
		_, err := c.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "follows", To: "b"})
		done <- err
	}()
	work := <-working
	_, timed := work.Deadline()
	assert.True(t, timed)
	cancel()
	<-work.Done()
	assert.ErrorIs(t, <-done, tao.ErrOutcomeUnknown)
}

func TestATimeoutOverHTTPStopsTheCall(t *testing.T) {
	s := start(t, intercept(func(ctx context.Context, _ *op.Request) error {
		<-ctx.Done()
		return ctx.Err()
	}))
	const count, add = `{"from":"a","type":"follows"}`, `{"from":"a","type":"follows","to":"b"}`
	for _, c := range []struct{ call, body, code string }{
		{"assoc_count", count, "unavailable"},
		{"gremlin", `{"query":"g.V()"}`, "unavailable"},
		{"batch", `{"calls":[{"assoc_count":` + count + `}]}`, "unavailable"},
		{"watch", "", "unavailable"},
		{"assoc_add", add, "outcome_unknown"},
		{"gremlin", `{"query":"g.addV()"}`, "outcome_unknown"},
		{"batch", `{"calls":[{"assoc_count":` + count + `},{"assoc_add":` + add + `}]}`, "outcome_unknown"},
	} {
		got := s.post(c.call, c.body, "Taograph-Timeout", "20ms")
		assert.Contains(t, got.body, `{"code":"`+c.code+`","message":"the call took longer than its Taograph-Timeout`, c.body)
	}
	for _, bad := range []string{"5", "-1s", "soon"} {
		assert.Contains(t, s.post("stats", "", "Taograph-Timeout", bad).body, "must be a duration above zero")
	}
}
