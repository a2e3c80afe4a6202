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
