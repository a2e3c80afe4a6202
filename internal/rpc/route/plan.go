// Package route places the cache shards of a cluster on its nodes, and sends each request to the nodes
// that hold what it asks for. Routers, cache nodes and direct clients all use it.
//
// Any cache node can answer any request rightly, so whoever disagrees about the placement loses speed only.
package route

import (
	"cmp"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// Shards is the number of cache shards in every cluster.
const Shards = 4096

// MainCluster serves what the routing table does not send elsewhere.
const MainCluster = "main"

// Member is a node, as it describes itself.
type Member struct {
	// Addr places the node, so one that restarts gets its shards back. ID is new with each start.
	Addr string `json:"addr"`
	ID   string `json:"id"`
	// Cluster is empty for a router.
	Cluster   string `json:"cluster,omitzero"`
	Followers int    `json:"followers,omitzero"`
	Draining  bool   `json:"draining,omitzero"`
	// Zone names the nodes that may fail together. Those that have none count as one zone.
	Zone string `json:"zone,omitzero"`
	// Adrift is set while it cannot reach the database. It then follows, but does not lead.
	Adrift bool `json:"adrift,omitzero"`
}

// Plan is all that routing depends on, but for which nodes answer.
type Plan struct {
	Members []Member `json:"members"` // by Addr
	// Routes has, by tenant, the cluster of each edge type. That of "" has the objects and the other types.
	Routes map[string]map[string]string `json:"routes"`
	// LeaseMillis is how long a node may be silent before it is given up.
	LeaseMillis int64 `json:"lease_ms"`
}

// pool is the nodes of one cluster that can be used.
type pool struct {
	links  []*Link
	shards [Shards]shard
}

type shard struct {
	leader *Link
	// readers are the followers or, without any, the leader.
	readers []*Link
}

// sharedShards is how many of the first shards lend their readers to those that have the same.
const sharedShards = 64

func (s *shard) hasReadersOf(other shard) bool { return slices.Equal(s.readers, other.readers) }

// newPool ranks the nodes for each shard by rendezvous hashing, so a node that comes or goes moves
// only the shards in which it has a place.
func newPool(links []*Link) *pool {
	p := &pool{links: links}
	followers := 0
	for _, l := range links {
		followers = max(followers, l.member.Followers)
	}
	for i := range p.shards {
		ranked := p.rank(mix(uint64(i) + 1))
		s := &p.shards[i]
		s.leader = leaderOf(ranked)
		s.readers = followersOf(ranked, followers)
		if len(s.readers) == 0 {
			s.readers = ranked[:1]
		}
		// Few nodes have few orders. Shared, those stay in the processor's cache.
		if same := slices.IndexFunc(p.shards[:min(i, sharedShards)], s.hasReadersOf); same >= 0 {
			s.readers = p.shards[same].readers
		}
	}
	return p
}

func (p *pool) rank(key uint64) []*Link {
	return slices.SortedFunc(slices.Values(p.links), func(a, b *Link) int { return cmp.Compare(b.score(key), a.score(key)) })
}

// followersOf picks up to n nodes to follow the first. None is in its zone, unless all are, and no zone
// has a second while another has none.
func followersOf(ranked []*Link, n int) []*Link {
	first, rest := ranked[0], ranked[1:]
	var apart, again []*Link
	for _, l := range rest {
		switch {
		case l.zone == first.zone:
		case slices.ContainsFunc(apart, func(picked *Link) bool { return picked.zone == l.zone }):
			again = append(again, l)
		default:
			apart = append(apart, l)
		}
	}
	if len(apart) > 0 {
		rest = append(apart, again...)
	}
	return rest[:min(n, len(rest))]
}

// leaderOf passes over nodes that are adrift, unless all are: then the database is down, and the
// leader's cache is the one to keep.
func leaderOf(ranked []*Link) *Link {
	return ranked[max(0, slices.IndexFunc(ranked, func(l *Link) bool { return !l.adrift.Load() }))]
}

// best is the first of rank, without its allocation. Each score carries its link's index in its low bits, since a
// branch on the scores would be mispredicted for every other read.
func best(links []*Link, key uint64, leading bool) *Link {
	const indexMask, afloat = 1<<16 - 1, 1 << 63
	var top uint64
	for i, l := range links {
		rank := l.score(key)>>1&^indexMask | uint64(i)
		if leading && !l.adrift.Load() {
			rank |= afloat
		}
		top = max(top, rank)
	}
	return links[top&indexMask]
}

func (l *Link) score(key uint64) uint64 { return mix(key ^ l.seed) }

func (p *pool) shard(key uint64) *shard { return &p.shards[key%Shards] }

// keyOf must be the same in every process.
func keyOf(tenant uint64, id string) uint64 { return mix(tenant ^ xxhash.Sum64String(id)) }

func tenantKey(name string) uint64 { return mix(xxhash.Sum64String(name)) }

// mix is the finaliser of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// view is a plan with the nodes that answer. It never changes.
type view struct {
	routes map[string]map[string]string
	pools  map[string]*pool
	// rest stands in for a cluster that has no node: the main one, or else the first by name. It is nil
	// if there is no node at all.
	rest *pool
}

func newView(plan Plan, usable []*Link) *view {
	v := &view{routes: plan.Routes, pools: map[string]*pool{}}
	byCluster := map[string][]*Link{}
	for _, l := range usable {
		byCluster[l.member.Cluster] = append(byCluster[l.member.Cluster], l)
	}
	first := ""
	for name, links := range byCluster {
		v.pools[name] = newPool(links)
		if first == "" || name < first {
			first = name
		}
	}
	v.rest = cmp.Or(v.pools[MainCluster], v.pools[first])
	return v
}

// tenantView is a view as one tenant sees it.
type tenantView struct {
	*view
	key    uint64
	routes map[string]string
	home   *pool
}

func (v *view) of(tenant string) tenantView {
	t := tenantView{view: v, key: tenantKey(tenant), routes: v.routes[tenant], home: v.rest}
	if t.routes != nil {
		t.home = cmp.Or(v.pools[t.routes[""]], t.home)
	}
	return t
}

func (t *tenantView) pool(edgeType string) *pool {
	if t.routes == nil {
		return t.home
	}
	return cmp.Or(t.pools[t.routes[edgeType]], t.home)
}

// logLeader takes all the tenant's writes. Its log has one head, so writers on several nodes would
// only take turns there, in smaller groups.
func (t *tenantView) logLeader() *Link { return best(t.home.links, t.key, true) }
