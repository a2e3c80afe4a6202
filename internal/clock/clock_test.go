package clock

import (
	"context"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"
)

func TestATimeoutGoesByItsClock(t *testing.T) {
	fake := clockwork.NewFakeClock()
	ctx, cancel := WithTimeout(t.Context(), fake, time.Hour)
	defer cancel()
	cancelled, cancelNow := WithTimeout(t.Context(), fake, time.Hour)
	cancelNow()

	fake.Advance(time.Hour - 1)
	require.NoError(t, ctx.Err())
	fake.Advance(1)
	<-ctx.Done()
	require.Equal(t, context.DeadlineExceeded, ctx.Err())
	require.Equal(t, context.Canceled, cancelled.Err())
	require.False(t, Sleep(ctx, fake, time.Hour))
	require.True(t, Sleep(t.Context(), fake, 0))
}

// A deadline travels with a call to another node.
func TestARealTimeoutIsADeadline(t *testing.T) {
	ctx, cancel := WithTimeout(t.Context(), OrReal(nil), time.Hour)
	defer cancel()
	_, has := ctx.Deadline()
	require.True(t, has)
}
