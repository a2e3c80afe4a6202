package region

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao/op"
)

func TestWritesAndStrongReadsGoToThePrimary(t *testing.T) {
	run(t, func(w *world) {
		require.Equal(w, "here", w.where(get("a")))
		strong, atomic, mixed := get("a"), get("a"), get("a")
		strong.Strong = true
		atomic.Atomic = true
		mixed.Calls = append(mixed.Calls, update("b").Calls...)
		for _, req := range []*op.Request{strong, atomic, update("a"), mixed} {
			answered, err := w.region.Try(req, make([]op.Result, 2))
			require.NoError(w, err)
			require.False(w, answered)

			req.Routed = true
			require.Equal(w, "primary", w.where(req))
			require.False(w, w.primary.last.Routed, "the primary region routes it afresh")
			require.True(w, req.Routed, "the caller's request is left alone")
		}
	})
}

func TestAReadFallsBackToThePrimaryOnlyForWhatAReplicaMayLack(t *testing.T) {
	run(t, func(w *world) {
		for _, code := range []fault.Code{fault.Unavailable, fault.TokenLost, fault.NotFound} {
			w.replica.err = code.Errorf("not here")
			require.Equal(w, "primary", w.where(get("a")), code)
		}
		for _, code := range []fault.Code{fault.Invalid, fault.Overloaded} {
			w.replica.err = code.Errorf("refused")
			require.ErrorIs(w, w.err(get("a")), code)
		}
		w.replica.err = nil
		w.replica.callErr = fault.Unavailable.Errorf("one database is away")
		require.Equal(w, "primary", w.where(get("a")))
		w.replica.callErr = fault.NotFound.Errorf("no such object")
		require.Equal(w, "here", w.where(get("a")))
	})
}

func TestAWriteMarksTheReadsThatItMayChange(t *testing.T) {
	for call, want := range map[string][]string{
		"object_update": {"a"},
		"assoc_add":     {"a", "to"},
		"object_delete": {"a", "to", "other"},
	} {
		run(t, func(w *world) {
			w.where(request(call, "a"))
			forwarded := slices.DeleteFunc([]string{"a", "to", "other"}, func(id string) bool { return w.where(get(id)) == "here" })
			require.Equal(w, want, forwarded, call)
			require.Equal(w, "primary", w.where(request("traverse", "other")), "which may reach any id")

			elsewhere := get("a")
			elsewhere.Tenant = "other"
			require.Equal(w, "here", w.where(elsewhere))
		})
	}
}

func TestAMarkStaysUntilTheReplicaHasItsWrite(t *testing.T) {
	for name, read := range map[string]func(w *world, req *op.Request) (here bool){
		"Run": func(w *world, req *op.Request) bool { return w.where(req) == "here" },
		"Try": func(w *world, req *op.Request) bool {
			answered, err := w.region.Try(req, make([]op.Result, 1))
			require.NoError(w, err)
			return answered
		},
	} {
		run(t, func(w *world) {
			w.where(update("a"))
			w.where(update("a"))
			req := get("a")
			for w.replica.at = 0; w.replica.at < 2; w.replica.at++ {
				require.False(w, read(w, req), name)
			}
			require.True(w, read(w, req), name)
			require.Equal(w, []kcv.Token{token(2)}, w.replica.last.After, name)
			require.True(w, read(w, req), name)
			require.Empty(w, w.replica.last.After, name)
			require.Empty(w, req.After, name)
		})
	}
}

func TestMarksNeverGoBack(t *testing.T) {
	req := get("a")
	slot := slices.Collect(req.ReadSlots())[1]
	var m marks
	m.set(slot, token(2))
	m.set(slot, token(1)) // a reply that came late
	require.Equal(t, token(2), m.of(req))
	m.clear(req, token(1)) // a read that began before the write
	require.Equal(t, token(2), m.of(req))
}

func TestAFailedWriteLeavesNoMark(t *testing.T) {
	run(t, func(w *world) {
		w.primary.err = fault.Conflict.Errorf("refused")
		require.ErrorIs(w, w.err(update("a")), fault.Conflict)
		require.Equal(w, "here", w.where(get("a")))
	})
}

func TestAMarkIsLeftOffARequestThatIsFullOfTokens(t *testing.T) {
	run(t, func(w *world) {
		w.where(update("a"))
		req := get("a")
		req.After = make([]kcv.Token, valid.MaxTokens)
		w.where(req)
		require.Len(w, w.replica.last.After, valid.MaxTokens)
		require.Equal(w, "primary", w.where(get("a")), "and it stays for others")
	})
}

func TestAChangeWithoutATokenMarksTheWholeTenant(t *testing.T) {
	run(t, func(w *world) {
		w.primary.at = 5
		w.setNetwork(silent)
		done := begin(func() error {
			w.region.MarkTenant(w.ctx, "acme")
			return nil
		})
		w.setNetwork(up)
		w.pass(probeTimeout)
		<-done
		require.Equal(w, "here", w.where(get("a")), "it gave up")

		w.region.MarkTenant(w.ctx, "acme")
		require.Equal(w, "primary", w.where(get("a")))
		w.replica.at = 5
		require.Equal(w, "here", w.where(get("a")))
	})
}

func TestAMarkThatAFailoverLostIsDroppedButACallersTokenIsNot(t *testing.T) {
	run(t, func(w *world) {
		w.where(update("a"))
		w.primary.at = 0
		req := get("a")
		req.After = []kcv.Token{token(1)}
		require.ErrorIs(w, w.err(req), fault.TokenLost)
		require.Equal(w, "primary", w.where(get("a")))
		require.Equal(w, "here", w.where(get("a")))
	})
}

func TestADamagedMarkIsRefused(t *testing.T) {
	run(t, func(w *world) {
		for _, body := range []string{"", "\x04acme", "\x04acme\x03abc"} {
			require.ErrorIs(w, w.region.Wrote([]byte(body)), fault.Invalid)
		}
	})
}

func TestEveryNodeReadsTheRegionsWritesHoweverTheReplicaLags(t *testing.T) {
	for seed := range uint64(10) {
		run(t, func(w *world) {
			random := rand.New(rand.NewPCG(seed, 0))
			nodes := []*Region{w.region, w.node()}
			for i, n := range nodes {
				n.Broadcast = func(_ context.Context, body []byte) { require.NoError(w, nodes[1-i].Wrote(body)) }
			}
			written := map[string]uint64{}
			for step := range 300 {
				n := nodes[random.IntN(2)]
				id := fmt.Sprint(random.IntN(5))
				results := make([]op.Result, 1)
				switch random.IntN(4) {
				case 0:
					require.NoError(w, n.Run(w.ctx, update(id), results))
					written[id] = results[0].Version
				case 1:
					w.replica.at = min(w.primary.at, w.replica.at+random.Uint64N(3))
				default:
					require.NoError(w, n.Run(w.ctx, get(id), results))
					require.GreaterOrEqual(w, results[0].Version, written[id], "seed %d, step %d", seed, step)
					require.Equal(w, w.replica.at >= written[id], results[0].ID == "here", "seed %d, step %d", seed, step)
				}
			}
		})
	}
}
