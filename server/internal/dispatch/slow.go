package server

import (
	"context"
	"log/slog"
	"time"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tao/op"
)

// slowLog logs the calls that took long. It names no id and no property, which may be personal data.
type slowLog struct {
	threshold time.Duration
	log       *slog.Logger
}

func (l *slowLog) request(ctx context.Context, r *op.Request, took time.Duration, err error) {
	switch {
	case len(r.Calls) != 1:
		l.call(ctx, r.Tenant, "batch", took, err, slog.Int("calls", len(r.Calls)))
	case r.Calls[0].Type != "":
		l.call(ctx, r.Tenant, r.Calls[0].Kind.String(), took, err, slog.String("type", cut(r.Calls[0].Type)))
	default:
		l.call(ctx, r.Tenant, r.Calls[0].Kind.String(), took, err)
	}
}

func (l *slowLog) call(ctx context.Context, tenantName, call string, took time.Duration, err error, more ...slog.Attr) {
	attrs := append([]slog.Attr{slog.String("tenant", cut(tenantName)), slog.String("call", call), slog.Float64("seconds", took.Round(time.Microsecond).Seconds())}, more...)
	if key, invalid := keyOf(ctx); invalid == nil && key.ID != "" {
		attrs = append(attrs, slog.String("key", key.ID))
	}
	if err != nil {
		attrs = append(attrs, slog.String("code", string(wire.CodeOf(err))))
	}
	l.log.LogAttrs(ctx, slog.LevelWarn, "slow call", attrs...)
}

// cut bounds a name that a caller made up.
func cut(name string) string {
	if len(name) > 64 {
		return fault.Quote(name)
	}
	return name
}
