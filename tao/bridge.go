package tao

import (
	"context"
	"log/slog"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/bridge"
	"github.com/taograph/taograph/internal/multidb"
	"github.com/taograph/taograph/internal/seal"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant/meta"
)

// The package core borrows these.
func init() {
	bridge.Lend(func(r op.Runner) API { return typed{r} })
	bridge.Lend(func(r *meta.Registry, o Options) op.Runner { return newService(r, o) })
}

// The package graph lends these.
var (
	openGraph   = bridge.Borrow[func(context.Context, multidb.Set, *slog.Logger) (*graph.Graph, error)]()
	readThrough = bridge.Borrow[func(lookup.Source, *types.View) graph.Reader]()
)

type (
	sealedAdmin    = seal.Admin
	sealedOperator = seal.Operator
	isStore        = seal.Store
)
