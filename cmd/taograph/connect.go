package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/tao"
)

// store is what --store opens and what --server dials.
type store interface {
	tao.API
	tao.Admin
	tao.Operator
	Catalog() catalog.API
	Close() error
}

// with runs fn on the server, or on a store that exists.
func (a *app) with(ctx context.Context, fn func(store) error) error {
	if err := a.checkStoreExists(); err != nil {
		return err
	}
	return a.withCreated(ctx, fn)
}

func (a *app) checkStoreExists() error {
	if a.Store != "" && a.Server == "" && isFolder(a.Store) {
		if _, err := os.Stat(filepath.Join(a.Store, "LOCK")); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("there is no store in %s: check --store, or make one with taograph schema apply or taograph import", a.Store)
		}
	}
	return nil
}

// withCreated is like with, but sets up a store that is missing.
func (a *app) withCreated(ctx context.Context, fn func(store) error) error {
	s, err := a.connect(ctx)
	if err != nil {
		return err
	}
	return cmp.Or(fn(s), s.Close())
}

// ask returns what one method of the store returns.
func ask[T any](ctx context.Context, a *app, method func(store, context.Context) (T, error)) (reply T, err error) {
	err = a.with(ctx, func(s store) (err error) {
		reply, err = method(s, ctx)
		return err
	})
	return reply, err
}

// do runs one call, and prints its result with text or as JSON.
func (a *app) do(ctx context.Context, call tao.Call, text func(tao.Result)) error {
	result, err := ask(ctx, a, func(s store, ctx context.Context) (tao.Result, error) { return s.Do(ctx, call) })
	if err != nil {
		return err
	}
	return a.print(calls.ReplyTo(call, result), func() { text(result) })
}

func (a *app) connect(ctx context.Context) (store, error) {
	switch {
	case a.Store != "" && a.Server != "":
		return nil, errors.New("both a server and a store are named: " +
			"give only one of --server and --store, which then overrides TAOGRAPH_SERVER and TAOGRAPH_STORE")
	case a.Store != "":
		return a.openStore(ctx)
	}
	addr := cmp.Or(a.Server, defaultGRPC)
	first, _, _ := strings.Cut(addr, ",")
	if _, _, err := net.SplitHostPort(first); err != nil || strings.ContainsAny(addr, "/@") {
		return nil, fmt.Errorf("--server takes a gRPC address such as %s: a folder or a mysql:// URL goes to --store", defaultGRPC)
	}
	encryption, err := a.clientTLS()
	if err != nil {
		return nil, err
	}
	return client.Dial(addr, client.Options{Key: a.Key, TLS: encryption})
}

// isFolder is false for all that taograph.Open takes for a database, or refuses as a mistyped one.
func isFolder(store string) bool {
	login := strings.Contains(store, "@") && strings.Contains(store, ":")
	return !login && !strings.Contains(store, "://") && !strings.HasPrefix(store, "mysql:") && !strings.Contains(store, "@tcp(")
}
