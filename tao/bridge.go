package tao

import (
	"github.com/taograph/taograph/internal/bridge"
	"github.com/taograph/taograph/internal/seal"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant/meta"
)

// The package core borrows these.
func init() {
	bridge.Lend(func(r op.Runner) API { return typed{r} })
	bridge.Lend(func(r *meta.Registry, o Options) op.Runner { return newService(r, o) })
}

type (
	sealedAdmin    = seal.Admin
	sealedOperator = seal.Operator
	isStore        = seal.Store
)
