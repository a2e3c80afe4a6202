// Package gremlinapi speaks Gremlin Server's protocol, over WebSocket and as plain POST. docs/gremlin.md describes it.
package gremlinapi

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/workpool"
	"github.com/taograph/taograph/server/internal/dispatch"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
)

// Timeouts bound what a client may hold by doing nothing.
type Timeouts struct {
	// Stall bounds the reading or the writing of one message.
	Stall time.Duration
	// Anonymous is how long a socket may stay open without a valid key, and Challenge how long once it was asked for one.
	Anonymous, Challenge time.Duration
	// Session is how long a transaction may wait for its next request.
	Session time.Duration
}

// DefaultTimeouts returns those of a server.
func DefaultTimeouts() Timeouts {
	return Timeouts{Stall: time.Minute, Anonymous: 2 * time.Minute, Challenge: 10 * time.Second, Session: 10 * time.Minute}
}

// Call is what a request is judged as until it has been read.
var Call = &calls.Call{Name: "gremlin", Role: tenant.Read, Effect: op.Reads, Placement: calls.ByScope}

// Handler serves the sockets and the POSTs of one server.
type Handler struct {
	dispatcher *dispatch.Dispatcher
	timeouts   Timeouts
	// anonymous is the memory of sockets without a key. It is apart from the tenants', which strangers could otherwise use up.
	anonymous *memory.Budget
	registry  sessionRegistry
	workers   workpool.Pool

	sockets         group
	stopping, alive context.Context
	stop, cutOff    context.CancelFunc
}

// New returns a handler, which must be shut down.
func New(d *dispatch.Dispatcher, timeouts Timeouts) *Handler {
	h := &Handler{dispatcher: d, timeouts: timeouts, anonymous: memory.NewBudget(memory.MinLimit)}
	h.stopping, h.stop = context.WithCancel(context.Background())
	h.alive, h.cutOff = context.WithCancel(context.Background())
	h.workers = workpool.New(h.stopping.Done())
	return h
}

// Shutdown closes each socket once its requests have been answered, or else when ctx ends. It returns when all are closed.
// An http.Server leaves that to its handlers.
func (h *Handler) Shutdown(ctx context.Context) {
	h.stop()
	context.AfterFunc(ctx, h.cutOff)
	h.sockets.closeAndWait()
}

// Tenant returns the tenant of the source g: the one that the URL names, or else the key's own.
func Tenant(ctx context.Context, inURL string) string {
	return cmp.Or(inURL, dispatch.OwnTenant(ctx), tenant.Default)
}

// group is a sync.WaitGroup that can be closed to newcomers.
type group struct {
	mu      sync.Mutex
	closed  bool
	members sync.WaitGroup
}

func (g *group) enter() (entered bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.closed {
		g.members.Add(1)
	}
	return !g.closed
}

func (g *group) leave() { g.members.Done() }

func (g *group) closeAndWait() {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	g.members.Wait()
}
