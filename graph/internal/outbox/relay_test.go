package outbox

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/internal/clock"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/pebble"
)

type oneDatabase struct{ db *kcv.DB }

func (oneDatabase) Count(context.Context) (int, error)           { return 1, nil }
func (o oneDatabase) Open(context.Context, int) (*kcv.DB, error) { return o.db, nil }
func (oneDatabase) Replica() bool                                { return false }

func TestLostHistoryGoesToTheGraphsLogger(t *testing.T) {
	ctx := t.Context()
	b, err := pebble.Open(t.TempDir())
	require.NoError(t, err)
	defer b.Close()
	db, err := kcv.Open(ctx, b, "test", kcv.Options{})
	require.NoError(t, err)
	var log strings.Builder
	parts, err := partition.Open(ctx, oneDatabase{db}, slog.New(slog.NewTextHandler(&log, nil)), clock.OrReal(nil))
	require.NoError(t, err)
	defer parts.Close()

	r, err := New(parts).relay(ctx, Route{0, 0})
	require.NoError(t, err)
	require.NoError(t, r.load(ctx))
	require.NoError(t, r.rewind(ctx, kcv.ErrHistoryLost))
	require.Contains(t, log.String(), "has lost what was sent")
}
