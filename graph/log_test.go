package graph

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/pebble"
)

func TestTroubleGoesToTheGraphsLogger(t *testing.T) {
	ctx := t.Context()
	b, err := pebble.Open(t.TempDir())
	ok(t, err)
	db, err := kcv.Open(ctx, b, "test", kcv.Options{})
	ok(t, err)
	var log strings.Builder
	g, err := OpenAcross(ctx, single{db}, slog.New(slog.NewTextHandler(&log, nil)), nil)
	ok(t, err)
	defer g.Close()
	g.runner.Stop()

	g.Write(ctx, internal(func(*engine.Draft) (Effect, error) { panic("on purpose") }))

	ok(t, b.Close())
	g.runner.SweepIfDue(ctx, time.Now())

	for _, line := range []string{"a write panicked", "could not be removed"} {
		if !strings.Contains(log.String(), line) {
			t.Errorf("the log lacks %q", line)
		}
	}
}
