package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/server"
)

const maxDemoNodes = 16

// demoCluster is cache nodes inside this process. They share one folder, and meet in a Redis that is
// written in Go.
type demoCluster struct {
	redis   *miniredis.Miniredis
	stop    context.CancelFunc
	serving sync.WaitGroup
}

// A node in a busy process must not be taken for dead.
const demoLease = 4 * time.Second

func startDemoCluster(ctx context.Context, backend kcv.Backend, nodes int, log *slog.Logger) (_ *demoCluster, err error) {
	d := &demoCluster{}
	if d.redis, err = miniredis.Run(); err != nil {
		return nil, fmt.Errorf("start the demo's Redis: %w", err)
	}
	// They outlive the router, which would otherwise warn of each.
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	d.stop = stop
	for range nodes {
		db, err := taograph.OpenOn(ctx, backend, taograph.Options{Logger: log})
		if err != nil {
			d.close()
			return nil, err
		}
		s, err := server.Listen(db, server.Options{HTTP: "127.0.0.1:0", GRPC: "127.0.0.1:0", Logger: log, Cluster: d.node(false)})
		if err != nil {
			d.close()
			return nil, errors.Join(err, db.Close())
		}
		d.serving.Go(func() {
			if err := errors.Join(s.Serve(serving), db.Close()); err != nil {
				log.Error("a node of the demo failed", "error", err)
			}
		})
	}
	return d, nil
}

func (d *demoCluster) node(router bool) *server.Cluster {
	return &server.Cluster{Redis: "redis://" + d.redis.Addr(), Router: router, Lease: demoLease}
}

func (d *demoCluster) close() {
	d.stop()
	d.serving.Wait()
	d.redis.Close()
}
