// Package loglimit keeps trouble that repeats from filling the disk with log lines.
package loglimit

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"
)

const (
	burst          = 10
	linesPerSecond = 1
)

// Wrap returns a logger that bounds the warnings and errors of each place in the code. The next line
// that passes counts the dropped ones as skipped. A nil log stands for slog.Default().
func Wrap(log *slog.Logger) *slog.Logger {
	log = cmp.Or(log, slog.Default())
	if _, wrapped := log.Handler().(handler); wrapped {
		return log
	}
	return slog.New(handler{log.Handler(), new(sync.Map)})
}

type handler struct {
	slog.Handler
	sources *sync.Map // of *source, by program counter, so the code bounds their number
}

type source struct {
	lines   *rate.Limiter
	skipped atomic.Int64
}

func (h handler) Handle(ctx context.Context, r slog.Record) error {
	if r.Level < slog.LevelWarn {
		return h.Handler.Handle(ctx, r)
	}
	found, known := h.sources.Load(r.PC)
	if !known {
		found, _ = h.sources.LoadOrStore(r.PC, &source{lines: rate.NewLimiter(linesPerSecond, burst)})
	}
	s := found.(*source)
	if !s.lines.AllowN(r.Time, 1) {
		s.skipped.Add(1)
		return nil
	}
	if n := s.skipped.Swap(0); n > 0 {
		r = r.Clone()
		r.AddAttrs(slog.Int64("skipped", n))
	}
	return h.Handler.Handle(ctx, r)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.Handler.WithAttrs(attrs), h.sources}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.sources}
}
