package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/peer"
	"github.com/taograph/taograph/internal/rpc/route"
	"github.com/taograph/taograph/tao"
)

// gatherTimeout bounds the questions whose answers a caller can do without.
const gatherTimeout = 2 * time.Second

type answer[T any] struct {
	from  route.Member
	value T
	err   error
}

// gather asks every cache node at once about a tenant, and returns their answers by address.
func gather[T any](ctx context.Context, n *Node, kind peer.Kind, tenantName string) []answer[T] {
	links := n.Links()
	body := enc.AppendString(nil, tenantName)
	answers := make([]answer[T], len(links))
	var asking sync.WaitGroup
	for i, l := range links {
		asking.Go(func() {
			a := &answers[i]
			var reply []byte
			a.from = l.Member()
			switch {
			case l.Local():
				reply, a.err = n.service.Answer(ctx, kind, body)
			case l.Up():
				reply, a.err = l.Ask(ctx, kind, body)
			default:
				a.err = fault.Unavailable.Errorf("it does not answer: %v", l.Failure())
			}
			if a.err == nil && len(reply) > 0 {
				a.err = json.Unmarshal(reply, &a.value, peer.JSON)
			}
		})
	}
	asking.Wait()
	slices.SortFunc(answers, func(a, b answer[T]) int { return cmp.Compare(a.from.Addr, b.from.Addr) })
	return answers
}

// CatchUp has every cache node catch up with a tenant's log, or for no name with the Meta table, after a
// change that gives its caller no token. A node that misses this catches up by itself a moment later.
func (n *Node) CatchUp(ctx context.Context, tenantName string) {
	ctx, cancel := context.WithTimeout(ctx, gatherTimeout)
	defer cancel()
	gather[struct{}](ctx, n, peer.CatchUp, tenantName)
}

// Wrote tells the other cache nodes of a write that this region has passed on. One that misses it shows the
// write once that has been replicated.
func (n *Node) Wrote(ctx context.Context, body []byte) {
	ctx, cancel := context.WithTimeout(ctx, gatherTimeout)
	defer cancel()
	var telling sync.WaitGroup
	for _, l := range n.Links() {
		if !l.Local() && l.Up() {
			telling.Go(func() { _, _ = l.Ask(ctx, peer.Wrote, body) })
		}
	}
	telling.Wait()
}

// Figures adds up a tenant's figures on the nodes that answer.
func (n *Node) Figures(ctx context.Context, tenantName string) (sum tao.Figures) {
	ctx, cancel := context.WithTimeout(ctx, gatherTimeout)
	defer cancel()
	for _, a := range gather[tao.Figures](ctx, n, peer.Figures, tenantName) {
		sum.Add(a.value)
	}
	return sum
}

// CheckCaches compares every node's cache of a tenant with the database.
func (n *Node) CheckCaches(ctx context.Context, tenantName string) (all tao.CacheReport, _ error) {
	answers := gather[tao.CacheReport](ctx, n, peer.Check, tenantName)
	if len(answers) == 0 {
		return all, route.ErrNoNode
	}
	for _, a := range answers {
		if a.err != nil && !n.left(a.from.ID) {
			return tao.CacheReport{}, fmt.Errorf("the cache of the node %s cannot be checked: %w", a.from.Addr, a.err)
		}
		all.Caches += a.value.Caches
		all.Entries += a.value.Entries
		for _, problem := range a.value.Problems {
			all.Problems = append(all.Problems, a.from.Addr+": "+problem)
		}
	}
	return all, nil
}

// left reports whether a node is on its way out, or gone.
func (n *Node) left(id string) bool {
	return !slices.ContainsFunc(n.Plan().Members, func(m route.Member) bool { return m.ID == id && !m.Draining })
}

// Status describes the cluster as this node sees it.
func (n *Node) Status(ctx context.Context) tao.ClusterStatus {
	ctx, cancel := context.WithTimeout(ctx, gatherTimeout)
	defer cancel()
	answers := gather[tao.Figures](ctx, n, peer.Figures, "")
	places := n.Places()
	n.mu.Lock()
	leases, redisErr := n.leases, n.redisErr
	n.mu.Unlock()

	s := tao.ClusterStatus{Self: n.Self.Addr, Shards: route.Shards}
	if redisErr != nil {
		s.Problems = append(s.Problems, "Redis does not answer, so no node can join: "+redisErr.Error())
	}
	if !n.Ready() {
		s.Problems = append(s.Problems, "no cache node answers")
	}
	for _, l := range leases {
		node := tao.Node{
			Addr: l.Addr, Role: "router", Cluster: l.Cluster, Zone: l.Zone, State: "serving", Started: l.Started.Truncate(time.Second),
		}
		if i := slices.IndexFunc(answers, func(a answer[tao.Figures]) bool { return a.from.ID == l.ID }); i >= 0 {
			f, place := answers[i].value, places[l.ID]
			node.Role, node.Leads, node.Follows = "cache", place.Leads, place.Follows
			node.Reads = int64(f.Reads)
			node.Writes = int64(f.Writes)
			node.Hits = int64(f.Hits)
			node.Misses = int64(f.Misses)
			node.CacheBytes = int64(f.CacheBytes)
			node.Queries = int64(f.Database.Queries)
			node.LogLagSeconds = f.LogLag.Seconds()
			if err := answers[i].err; err != nil && !l.Draining {
				node.State = "unreachable"
				s.Problems = append(s.Problems, "the node "+l.Addr+" has a lease, but "+s.Self+" cannot reach it ("+err.Error()+")")
			}
		}
		if l.Draining {
			node.State = "draining"
		} else if l.Adrift {
			node.State = "adrift"
			s.Problems = append(s.Problems, "the node "+l.Addr+" cannot reach the database")
		}
		s.Nodes = append(s.Nodes, node)
	}
	for _, t := range n.service.Registry().Known() {
		placed := tao.PlacedTenant{Name: t.Name, Routes: t.Routes}
		if l, err := n.LogLeader(t.Name); err == nil {
			placed.Leader = l.Member().Addr
		}
		for _, name := range slices.Compact(slices.Sorted(maps.Values(t.Routes))) {
			if !slices.ContainsFunc(s.Nodes, func(node tao.Node) bool { return node.Cluster == name && node.Leads+node.Follows > 0 }) {
				s.Problems = append(s.Problems,
					"the tenant "+t.Name+" is routed to the cluster "+name+", which has no node, so another serves it")
			}
		}
		s.Tenants = append(s.Tenants, placed)
	}
	return s
}
