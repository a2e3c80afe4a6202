package dispatch

import (
	"context"
	"log/slog"
	"time"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tao/op"
)

func (d *Dispatcher) logSlowRequest(ctx context.Context, r *op.Request, took time.Duration, err error) {
	switch {
	case len(r.Calls) != 1:
		d.LogSlow(ctx, r.Tenant, "batch", took, err, slog.Int("calls", len(r.Calls)))
	case r.Calls[0].Type != "":
		d.LogSlow(ctx, r.Tenant, r.Calls[0].Kind.Name, took, err, slog.String("type", cut(r.Calls[0].Type)))
	default:
		d.LogSlow(ctx, r.Tenant, r.Calls[0].Kind.Name, took, err)
	}
}

// LogSlow logs a call that took long. It names no id and no property, which may be personal data.
func (d *Dispatcher) LogSlow(ctx context.Context, tenantName, call string, took time.Duration, err error, more ...slog.Attr) {
	attrs := []slog.Attr{
		slog.String("tenant", cut(tenantName)), slog.String("call", call), slog.Float64("seconds", took.Round(time.Microsecond).Seconds()),
	}
	attrs = append(attrs, more...)
	if key, invalid := Key(ctx); invalid == nil && key.ID != "" {
		attrs = append(attrs, slog.String("key", key.ID))
	}
	if err != nil {
		attrs = append(attrs, slog.String("code", string(wire.CodeOf(err))))
	}
	d.Log.LogAttrs(ctx, slog.LevelWarn, "slow call", attrs...)
}

// cut bounds a name that a caller made up.
func cut(name string) string {
	if len(name) > 64 {
		return fault.Quote(name)
	}
	return name
}
