package client

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/internal/backoff"
	"github.com/taograph/taograph/internal/rpc/link"
	"github.com/taograph/taograph/internal/rpc/peer"
	"github.com/taograph/taograph/internal/rpc/route"
	"github.com/taograph/taograph/tao/op"
)

// planPause is how often a direct client asks where the shards are. It notices a dead node by itself.
const planPause = 500 * time.Millisecond

// direct sends requests straight to the cache nodes, and to the server that was dialled while it reaches none.
type direct struct {
	*route.Router
	dialled op.Runner
	stop    context.CancelFunc
	asking  sync.WaitGroup
}

func newDirect(conn *link.Conn, dialled op.Runner, o Options) *direct {
	d := &direct{dialled: dialled, Router: route.New(route.Options{
		Dial: func(m route.Member) (*link.Conn, error) { return link.Dial(m.Addr, o.Key, o.TLS) }, Log: slog.New(slog.DiscardHandler),
	})}
	ctx, stop := context.WithCancel(context.Background())
	d.stop = stop
	d.asking.Go(func() {
		for ctx.Err() == nil {
			d.ask(ctx, conn)
			backoff.Sleep(ctx, planPause)
		}
	})
	return d
}

// ask keeps the last plan if there is no new one to be had.
func (d *direct) ask(ctx context.Context, conn *link.Conn) {
	ctx, cancel := context.WithTimeout(ctx, 4*planPause)
	defer cancel()
	var plan route.Plan
	if reply, err := conn.Ask(ctx, peer.Plan, nil); err == nil && json.Unmarshal(reply, &plan) == nil {
		d.Follow(plan)
	}
}

// Run implements op.Runner.
func (d *direct) Run(ctx context.Context, r *op.Request, results []op.Result) error {
	if err := d.Router.Run(ctx, r, results); !errors.Is(err, route.ErrNoNode) {
		return err
	}
	return d.dialled.Run(ctx, r, results)
}

func (d *direct) close() {
	d.stop()
	d.asking.Wait()
	d.Close()
}
