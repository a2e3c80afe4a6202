package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/docker/go-units"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/tao"
)

type listenFlags struct {
	HTTP string `default:"${http}" help:"Where to serve HTTP; port 0 takes a free one."`
	GRPC string `default:"${grpc}" help:"Where to serve gRPC; port 0 takes a free one."`
}

// serve serves db until ctx ends. It calls ready once the ports are open.
func (f listenFlags) serve(ctx context.Context, a *app, db *taograph.DB, ready func(*server.Server)) error {
	s, err := server.Listen(db, server.Options{HTTP: f.HTTP, GRPC: f.GRPC, Logger: a.logger()})
	if err != nil {
		return fmt.Errorf("%w (--http and --grpc set the addresses)", err)
	}
	ready(s)
	return s.Serve(ctx)
}

type serveCmd struct {
	listenFlags
	Cache          cacheSize     `default:"256MiB" help:"The cache's memory, for all tenants together, or off."`
	CacheListEdges int           `default:"1000" help:"How many of a list's newest edges are cached."`
	LogRetention   time.Duration `default:"24h" help:"How long the log of changes keeps a record."`
}

func (c *serveCmd) Run(ctx context.Context, a *app) error {
	switch {
	case a.Store == "":
		return errors.New("serve needs a store: give --store FOLDER or --store mysql://user:password@host:port/database")
	case c.CacheListEdges < 1:
		return errors.New("--cache-list-edges must be 1 or more: to cache nothing, give --cache off")
	case c.LogRetention <= 0:
		return errors.New("--log-retention must be more than zero, such as 24h")
	}
	log := a.logger()
	db, err := taograph.Open(ctx, a.Store, taograph.Options{
		CacheBytes: int64(c.Cache), ListEdges: c.CacheListEdges, LogRetention: c.LogRetention, Logger: log,
	})
	if err != nil {
		return err
	}
	err = c.serve(ctx, a, db, func(s *server.Server) { log.Info("serving", "http", s.HTTPAddr(), "grpc", s.GRPCAddr()) })
	return cmp.Or(err, db.Close())
}

// cacheSize is bytes, or tao.NoCache.
type cacheSize int64

func (s *cacheSize) UnmarshalText(text []byte) error {
	if string(text) == "off" || string(text) == "0" {
		*s = tao.NoCache
		return nil
	}
	// So small a cache is more likely to be a number that lacks its unit.
	const least = 64 << 10
	size, err := units.RAMInBytes(string(text))
	if err != nil || size < least {
		return fmt.Errorf("%q is not off or a size of at least 64KiB, such as 256MiB or 4GiB", text)
	}
	*s = cacheSize(size)
	return nil
}
