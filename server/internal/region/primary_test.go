package region

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/pebble"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant/meta"
)

const cutOff = "the primary region at east does not answer"

func strongGet(id string) *op.Request {
	req := get(id)
	req.Strong = true
	return req
}

// hang is a call to a primary region that does not answer.
func hang(ctx context.Context, _ *client.Client) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestLagIsThePrimarysFigurePlusAnySilence(t *testing.T) {
	run(t, func(w *world) {
		const behind = 3 * time.Second
		w.primary.set(func() { w.primary.behind = behind })
		w.pass(time.Second)
		require.Equal(w, []string{"reached", "reached", "reached"}, w.primary.probes, "at the start, and twice a second")
		require.Equal(w, behind, w.region.Lag())

		w.setNetwork(silent)
		w.pass(maxProbeAge)
		require.Equal(w, behind, w.region.Lag())
		w.pass(probePause)
		require.Equal(w, behind+maxProbeAge+probePause, w.region.Lag())
		require.True(w, w.region.Up(), "no probe has failed yet")
		w.pass(time.Minute)
		require.Equal(w, behind+maxProbeAge+probePause+time.Minute, w.region.Lag())

		w.setNetwork(up)
		w.primary.set(func() { w.primary.behind = 0 })
		w.pass(probeTimeout + probePause)
		require.Zero(w, w.region.Lag())
	})
}

func TestARefusedConnectionFailsCallsOnlyWhileItLasts(t *testing.T) {
	run(t, func(w *world) {
		w.where(update("a"))
		w.setNetwork(refusing)
		w.pass(probePause)
		require.False(w, w.region.Up())
		require.Equal(w, probePause, w.region.Lag())
		require.ErrorContains(w, w.err(update("b")), cutOff)
		require.Equal(w, "here", w.where(get("a")), "a read goes without its mark")

		w.setNetwork(up)
		require.Equal(w, "primary", w.where(get("a")), "before any probe, and the mark has stayed")
		w.pass(probePause)
		require.True(w, w.region.Up())
	})
}

func TestSilenceFailsTheCallsThatWait(t *testing.T) {
	run(t, func(w *world) {
		w.setNetwork(silent)
		write := begin(func() error { return w.err(update("a")) })
		read := begin(func() error { return w.err(strongGet("a")) })
		admin := begin(func() error { return w.region.OnPrimary(w.ctx, hang) })
		adminWrite := begin(func() error {
			return w.region.OnPrimary(w.ctx, func(ctx context.Context, c *client.Client) error {
				return fault.OutcomeUnknown.Errorf("%w", hang(ctx, c))
			})
		})
		w.pass(probePause + probeTimeout - 1)
		require.Zero(w, len(write)+len(read)+len(admin)+len(adminWrite))

		w.pass(1)
		require.False(w, w.region.Up())
		require.ErrorIs(w, <-write, fault.OutcomeUnknown)
		require.ErrorIs(w, <-adminWrite, fault.OutcomeUnknown)
		require.ErrorContains(w, <-read, cutOff)
		require.ErrorContains(w, <-admin, cutOff)
	})
}

func TestARegionThatIsCutOffReadsOnAndRecovers(t *testing.T) {
	run(t, func(w *world) {
		w.where(update("a"))
		w.setNetwork(silent)
		w.pass(10 * time.Second)

		require.ErrorIs(w, w.err(update("b")), fault.Unavailable)
		require.ErrorContains(w, w.err(strongGet("a")), cutOff+", and this one is up to 10s behind")
		require.ErrorContains(w, w.region.OnPrimary(w.ctx, hang), cutOff)
		answered, err := w.region.Try(get("a"), make([]op.Result, 1))
		require.NoError(w, err)
		require.True(w, answered, "from the cache, without its mark")
		ahead := get("a")
		ahead.After = []kcv.Token{token(1)}
		require.ErrorIs(w, w.err(ahead), fault.Unavailable)

		w.setNetwork(up)
		w.pass(probeTimeout + probePause)
		require.True(w, w.region.Up())
		require.Equal(w, "primary", w.where(get("a")))
		require.Equal(w, "primary", w.where(update("b")))
	})
}

func TestACallersOwnCancellationIsNoCutOff(t *testing.T) {
	run(t, func(w *world) {
		ctx, cancel := context.WithCancel(w.ctx)
		cancel()
		require.ErrorIs(w, w.region.OnPrimary(ctx, hang), context.Canceled)
		w.setNetwork(refusing)
		require.ErrorIs(w, w.region.Run(ctx, strongGet("a"), make([]op.Result, 1)), context.Canceled)
	})
}

func TestCloseFailsTheCallsThatWait(t *testing.T) {
	run(t, func(w *world) {
		w.setNetwork(silent)
		w.pass(probePause)
		read := begin(func() error { return w.err(strongGet("a")) })
		w.region.Close()
		require.ErrorIs(w, <-read, fault.Unavailable)
		require.True(w, w.primary.closed)
	})
}

func TestNewNeedsAStoreThatAServerHasUsed(t *testing.T) {
	backend, err := pebble.Open(t.TempDir())
	require.NoError(t, err)
	defer backend.Close()
	o := meta.Options{Logger: slog.New(slog.DiscardHandler), Clock: clockwork.NewFakeClock()}
	registry, err := meta.Open(t.Context(), backend, nil, o)
	require.NoError(t, err)
	defer registry.Close()

	_, err = New(t.Context(), &replica{registry: registry}, Options{})
	require.ErrorContains(t, err, "no sign of a server in the primary region")
}
