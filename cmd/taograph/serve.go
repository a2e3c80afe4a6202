package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/docker/go-units"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

type listenFlags struct {
	HTTP string `default:"${http}" help:"Where to serve HTTP; port 0 takes a free one."`
	GRPC string `default:"${grpc}" help:"Where to serve gRPC; port 0 takes a free one."`
}

// serve serves db until ctx ends. It calls ready once the ports are open.
func (f listenFlags) serve(ctx context.Context, a *app, db *taograph.DB, o server.Options, ready func(*server.Server)) error {
	o.HTTP, o.GRPC, o.Logger = f.HTTP, f.GRPC, a.log
	s, err := server.Listen(db, o)
	if err != nil {
		if strings.Contains(err.Error(), "HTTP") || strings.Contains(err.Error(), "gRPC") {
			err = fmt.Errorf("%w (--http and --grpc set the addresses)", err)
		}
		return err
	}
	if s.MetricsAddr() != "" {
		a.log.Info("serving metrics and health without a key", "address", s.MetricsAddr())
	}
	a.log.Info("serving", "http", s.HTTPAddr(), "grpc", s.GRPCAddr())
	ready(s)
	return s.Serve(ctx)
}

type serveCmd struct {
	listenFlags
	nodeFlags
	Replica          []string       `sep:" " placeholder:"URL" help:"A MySQL replica of one of the store's databases, to take the cache's misses. Repeat it for more."`
	PrimaryRegion    string         `nonempty:"" placeholder:"ADDR" help:"Serve a further region: --store is a replica, and writes go to the server with this gRPC address."`
	Metrics          string         `nonempty:"" placeholder:"ADDR" help:"A further address, for /metrics, /healthz and /readyz without a key."`
	TLSCert          string         `name:"tls-cert" nonempty:"" placeholder:"FILE" help:"Serve over TLS, with the certificate chain in this PEM file."`
	TLSKey           string         `name:"tls-key" nonempty:"" placeholder:"FILE" help:"The private key of --tls-cert."`
	BootstrapKeyFile string         `nonempty:"" placeholder:"FILE" help:"Make the secret in this file an operator key, unless it has been a key before."`
	Cache            cacheSize      `default:"256MiB" help:"The cache's memory, for all tenants together, or off."`
	Memory           memorySize     `default:"1GiB" help:"The memory for all that is in flight, beside the cache: requests, reads, replies and log records."`
	CacheListEdges   int            `default:"1000" help:"How many of a list's newest edges are cached."`
	LogRetention     *time.Duration `placeholder:"DURATION" help:"The least time for which the store's log keeps a record. The store's own setting is 24h at first."`
	MaxStaleness     time.Duration  `default:"2m" help:"How long the server answers without hearing from its database."`
	LogFormat        string         `default:"text" enum:"text,json" help:"How the server's own log is written: text or json."`
	LogLevel         string         `default:"info" enum:"debug,info,warn,error" help:"The least that it logs: debug, info, warn or error."`
	SlowCall         time.Duration  `default:"1s" help:"Log the calls that take this long; 0 for none."`
	Pprof            bool           `help:"Serve Go's profiles to operators, under /debug/pprof/."`
}

func (c *serveCmd) Run(ctx context.Context, a *app) error {
	switch {
	case a.Store == "":
		return errors.New("serve needs a store: give --store FOLDER or --store mysql://user:password@host:port/database")
	case c.CacheListEdges < 1:
		return errors.New("--cache-list-edges must be 1 or more: to cache nothing, give --cache off")
	case c.MaxStaleness < time.Second:
		return errors.New("--max-staleness must be 1s or more, such as 2m")
	case c.LogRetention != nil && *c.LogRetention <= 0:
		return errors.New("--log-retention must be more than zero, such as 24h")
	case isFolder(a.Store) && (len(c.Replica) > 0 || c.PrimaryRegion != ""):
		return errors.New("--replica and --primary-region need MySQL's replication, and the store is a folder: " +
			"give --store mysql://user:password@host:port/database")
	case c.PrimaryRegion != "" && c.BootstrapKeyFile != "":
		return errors.New("keys are made in the primary region, and hold in every one: leave out --bootstrap-key-file here")
	}
	a.log = c.logger(a.stderr)
	encryption, err := serverTLS(c.TLSCert, c.TLSKey, a.log)
	if err != nil {
		return err
	}
	toPeers, err := a.clientTLS()
	if err != nil {
		return err
	}
	cluster, err := c.cluster(a.Store, toPeers)
	if err != nil {
		return err
	}
	open, region := taograph.Open, (*server.Region)(nil)
	if c.PrimaryRegion != "" {
		open, region = taograph.OpenReplica, (&server.Region{Primary: c.PrimaryRegion, TLS: toPeers})
		if encryption != nil {
			region.TLS = cmp.Or(toPeers, &tls.Config{})
		}
	}
	db, err := open(ctx, a.Store, taograph.Options{
		CacheBytes: int64(c.Cache), ListEdges: c.CacheListEdges, LogRetention: *cmp.Or(c.LogRetention, new(time.Duration)),
		MaxStaleness: c.MaxStaleness, MemoryBytes: int64(c.Memory), Replicas: c.Replica, Logger: a.log,
	})
	if err != nil {
		return err
	}
	if err = c.bootstrap(ctx, a, db); err == nil {
		o := server.Options{
			Cluster: cluster, Region: region, Metrics: c.Metrics, TLS: encryption, Pprof: c.Pprof, SlowCall: cmp.Or(c.SlowCall, -1),
		}
		err = c.serve(ctx, a, db, o, func(*server.Server) {})
	}
	return cmp.Or(err, db.Close())
}

func (c *serveCmd) logger(w io.Writer) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(c.LogLevel)) // the flag admits only names that it knows
	if c.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(w, &slog.HandlerOptions{Level: level}))
	}
	return slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: level}))
}

func (c *serveCmd) bootstrap(ctx context.Context, a *app, db *taograph.DB) error {
	if c.BootstrapKeyFile == "" {
		return nil
	}
	secret, err := readSecret(c.BootstrapKeyFile)
	if err != nil {
		return fmt.Errorf("--bootstrap-key-file: %w", err)
	}
	key, err := db.Service().Registry().Bootstrap(ctx, secret)
	if err != nil {
		return fmt.Errorf("--bootstrap-key-file: %w", err)
	}
	if !key.Revoked.IsZero() || key.Role != tenant.Operator {
		a.log.Warn("the bootstrap key has been revoked or has another role, and stays so", "key", key.ID)
	}
	return nil
}

func readSecret(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(f, 4096), unicode.BOMOverride(transform.Nop)))
	return strings.TrimSpace(string(text)), err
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

// memorySize is bytes.
type memorySize int64

func (s *memorySize) UnmarshalText(text []byte) error {
	size, err := units.RAMInBytes(string(text))
	if err != nil || size < memory.MinLimit {
		return fmt.Errorf("%q is not a size of at least %dMiB, such as 512MiB or 4GiB", text, memory.MinLimit>>20)
	}
	*s = memorySize(size)
	return nil
}
