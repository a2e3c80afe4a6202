package route

import (
	"context"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/link"
	"github.com/taograph/taograph/internal/rpc/peer"
	"github.com/taograph/taograph/tao/op"
)

// ErrNoNode is the answer of a router that reaches no cache node.
var ErrNoNode = fault.Unavailable.Errorf("no cache node answers: start one with taograph serve --role cache, " +
	"and see taograph cluster status")

// Options say how a Router reaches the nodes.
type Options struct {
	Dial func(Member) (*link.Conn, error)
	// Self, in a cache node, is that node, and Local runs what falls to it.
	Self  Member
	Local op.Runner
	Log   *slog.Logger
	// ReadYourWrites has every read show the writes that the Router has acknowledged.
	ReadYourWrites bool
}

// Router keeps a link to each cache node of a plan. It implements op.Runner and peer.Leaders.
type Router struct {
	Options
	view    atomic.Pointer[view]
	reads   readCounter
	turn    atomic.Uint64 // picks the node for ReadAny
	written sync.Map      // of *writes, by tenant

	mu      sync.Mutex
	plan    Plan
	links   map[string]*Link // by ID
	self    *Link            // or nil
	closed  bool
	closing sync.WaitGroup
}

// New returns a Router that has no plan yet.
func New(o Options) *Router {
	r := &Router{Options: o, links: map[string]*Link{}}
	if o.Local != nil {
		r.self = r.newLink(o.Self)
		r.self.up.Store(true)
	}
	r.rebuild()
	return r
}

func (r *Router) newLink(m Member) *Link {
	return &Link{member: m, seed: xxhash.Sum64String(m.Addr), router: r}
}

// Follow takes a plan. A new node is used once it has answered a ping.
func (r *Router) Follow(plan Plan) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed || reflect.DeepEqual(plan, r.plan) {
		return
	}
	gone := r.links
	r.plan = plan
	r.links = map[string]*Link{}
	for _, m := range plan.Members {
		if l := r.linkTo(m, gone[m.ID]); l != nil {
			l.adrift.Store(m.Adrift)
			l.zone = m.Zone
			r.links[m.ID] = l
			delete(gone, m.ID)
		}
	}
	r.rebuild()
	for _, l := range gone {
		r.closing.Go(l.close)
	}
}

func (r *Router) linkTo(m Member, known *Link) *Link {
	switch {
	case known != nil || m.Cluster == "":
		return known
	case m.ID == r.Self.ID:
		return r.self
	}
	l := r.newLink(m)
	var err error
	if l.conn, err = r.Dial(m); err != nil {
		r.Log.Warn("a node cannot be dialled", "node", m.Addr, "error", err)
		return nil
	}
	l.renew()
	var ctx context.Context
	ctx, l.stop = context.WithCancel(context.Background())
	lease := time.Duration(r.plan.LeaseMillis) * time.Millisecond
	l.pinging.Go(func() { l.ping(ctx, lease) })
	return l
}

// changed needs r.mu.
func (r *Router) changed(l *Link, failure error) {
	if r.links[l.member.ID] != l {
		return
	}
	r.rebuild()
	if failure == nil {
		r.Log.Info("a node answers", "node", l.member.Addr)
	} else if !slices.ContainsFunc(r.plan.Members, func(m Member) bool { return m.ID == l.member.ID && m.Draining }) {
		r.Log.Warn("a node does not answer, and its shards go to others", "node", l.member.Addr, "error", failure)
	}
}

// rebuild uses the nodes that are draining only if there are no others, and this process if there are none.
func (r *Router) rebuild() {
	var serving, draining []*Link
	for _, m := range r.plan.Members {
		if l := r.links[m.ID]; l != nil && l.Up() && m.Draining {
			draining = append(draining, l)
		} else if l != nil && l.Up() {
			serving = append(serving, l)
		}
	}
	if len(serving) == 0 {
		serving = draining
	}
	if len(serving) == 0 && r.self != nil {
		serving = []*Link{r.self}
	}
	r.view.Store(newView(r.plan, serving))
}

// Close ends the links. Calls under way on them fail.
func (r *Router) Close() {
	r.mu.Lock()
	for _, l := range r.links {
		r.closing.Go(l.close)
	}
	r.closed = true
	r.links = nil
	r.plan = Plan{}
	r.rebuild()
	r.mu.Unlock()
	r.closing.Wait()
}

// Plan returns the plan in use.
func (r *Router) Plan() Plan {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.plan
}

// Links returns the link to each cache node of the plan.
func (r *Router) Links() []*Link {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.links))
}

// Ready reports whether there is a node to send to.
func (r *Router) Ready() bool { return r.view.Load().rest != nil }

// LogLeader returns the link to the node that takes a tenant's writes.
func (r *Router) LogLeader(tenant string) (*Link, error) {
	t := r.view.Load().of(tenant)
	if t.home == nil {
		return nil, ErrNoNode
	}
	return t.logLeader(), nil
}

// OfLog implements peer.Leaders.
func (r *Router) OfLog(tenant string) peer.Node {
	l, _ := r.LogLeader(tenant)
	return remote(l)
}

// OfRow implements peer.Leaders.
func (r *Router) OfRow(tenant, edgeType, id string) peer.Node {
	t := r.view.Load().of(tenant)
	if t.home == nil {
		return nil
	}
	return remote(t.pool(edgeType).shard(keyOf(t.key, id)).leader)
}

func remote(l *Link) peer.Node {
	if l == nil || l.Local() {
		return nil
	}
	return l
}

// Place is a node's part of its cluster's shards.
type Place struct{ Leads, Follows int }

// Places returns the place of each node that has one, by its ID.
func (r *Router) Places() map[string]Place {
	places := map[string]Place{}
	for _, p := range r.view.Load().pools {
		for _, s := range &p.shards {
			place := places[s.leader.member.ID]
			place.Leads++
			places[s.leader.member.ID] = place
			for _, l := range s.readers {
				if l != s.leader {
					place := places[l.member.ID]
					place.Follows++
					places[l.member.ID] = place
				}
			}
		}
	}
	return places
}
