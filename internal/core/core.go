// Package core is the part of the package tao that only this module may use: the service behind
// a taograph.DB, and the way to put tao.API on top of any runner.
package core

import (
	"context"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/bridge"
	"github.com/taograph/taograph/internal/rpc/peer"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant/meta"
	"github.com/taograph/taograph/tenant/quota"
)

// Graphs gives the graph of the tenant that a context names. The catalogue is written on it.
type Graphs interface {
	Graph(context.Context) (*graph.Graph, error)
	// Reader may read through a cache, but shows every write that has returned.
	Reader(context.Context) (graph.Reader, error)
	// Admit holds a call to the tenant's quotas, and returns the meter that it owes further work to.
	Admit(context.Context, quota.Cost) (*quota.Meter, error)
}

// Service runs calls in this process, through its own cache.
type Service interface {
	op.Runner
	// Try answers a request from the cache, or refuses it, if it can do so at once.
	Try(r *op.Request, results []op.Result) (answered bool, refusal error)

	tao.Admin
	tao.Operator
	Graphs
	// KCV returns the tenant's namespace in its first database.
	KCV(context.Context) (*kcv.DB, error)
	// Registry returns the Meta table.
	Registry() *meta.Registry
	// Figures describes each tenant that has been used.
	Figures() []tao.Figures

	// Join has the cache fill from the leaders of a cluster, and hear of commits from them. Nil ends that.
	Join(peer.Leaders)
	// Answer answers another node.
	Answer(ctx context.Context, kind peer.Kind, body []byte) ([]byte, error)
	// SampleCache compares a few entries of one tenant that has readers with the database.
	SampleCache(context.Context)

	// Close waits for the writes under way. It leaves the registry open.
	Close()
}

var (
	over       = bridge.Borrow[func(op.Runner) tao.API]()
	newService = bridge.Borrow[func(*meta.Registry, tao.Options) op.Runner]()
)

// Over returns the API on top of a runner.
func Over(r op.Runner) tao.API { return over(r) }

// New serves the tenants of r, each from its first use until Close.
func New(r *meta.Registry, o tao.Options) Service {
	return newService(r, o).(Service) // which tao, being imported here, cannot name
}

// Of returns the service of a *taograph.DB.
func Of(db bridge.Holder[Service]) Service { return bridge.Held(db) }
