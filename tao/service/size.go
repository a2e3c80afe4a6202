package service

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tenant/meta"
	"github.com/taograph/taograph/tenant/quota"
)

const (
	// After each measurement comes a rest of so many times its length, which bounds their cost.
	sizeRest = 20
	// sizePause is the least time between the measurements that writes set off.
	sizePause   = 2 * time.Second
	sizeTimeout = 10 * time.Minute
)

// sizeMeter tells a tenant's meter how much is stored. It measures only when asked, so an idle tenant
// costs nothing.
type sizeMeter struct {
	databases *meta.Databases
	meter     *quota.Meter
	log       *slog.Logger

	measuring chan struct{} // holds a value during a measurement
	last      atomic.Pointer[measurement]
}

type measurement struct {
	ended time.Time
	took  time.Duration
	err   error
}

func (m *measurement) fresh(least time.Duration) bool {
	return m != nil && time.Since(m.ended) < max(least, sizeRest*m.took)
}

// refresh measures, unless that was done just now.
func (z *sizeMeter) refresh(ctx context.Context) error {
	select {
	case z.measuring <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if last := z.last.Load(); last.fresh(0) && last.err == nil {
		<-z.measuring
		return nil
	}
	return z.measure(ctx)
}

// refreshSoon is for a write that the quota applies to. Only the first waits for the figure.
func (z *sizeMeter) refreshSoon(ctx context.Context) {
	last := z.last.Load()
	if last.fresh(sizePause) {
		return
	}
	if last == nil {
		_ = z.refresh(ctx) // if the database is away, the write will say so
		return
	}
	select {
	case z.measuring <- struct{}{}:
	default:
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), sizeTimeout)
		defer cancel()
		if err := z.measure(ctx); err != nil && last.err == nil {
			z.log.Warn("the stored bytes cannot be measured, so their quota goes by an old figure", "error", err)
		}
	}()
}

func (z *sizeMeter) measure(ctx context.Context) error {
	defer func() { <-z.measuring }()
	start := time.Now()
	bytes, err := z.sum(ctx)
	m := &measurement{ended: time.Now(), err: err}
	if err == nil {
		m.took = m.ended.Sub(start)
		z.meter.SetStored(bytes)
	}
	z.last.Store(m)
	return err
}

func (z *sizeMeter) sum(ctx context.Context) (sum int64, _ error) {
	count, err := z.databases.Count(ctx)
	for n := 0; n < count && err == nil; n++ {
		var db *kcv.DB
		var bytes int64
		if db, err = z.databases.Open(ctx, n); err == nil {
			bytes, err = db.Size(ctx)
		}
		sum += bytes
	}
	return sum, err
}
