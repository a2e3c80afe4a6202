package route

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/tao/op"
)

func nodes(cluster string, n int) (links []*Link) {
	for i := range n {
		addr := fmt.Sprintf("%s-%d:7421", cluster, i)
		links = append(links, new(Router).newLink(Member{Addr: addr, ID: addr, Cluster: cluster, Followers: 2}))
	}
	return links
}

func TestShardsAreSpreadEvenly(t *testing.T) {
	for _, n := range []int{1, 2, 3, 10} {
		led := map[*Link]int{}
		for _, s := range &newPool(nodes(MainCluster, n)).shards {
			led[s.leader]++
			require.Len(t, s.readers, max(1, min(2, n-1)))
			require.Equal(t, n == 1, slices.Contains(s.readers, s.leader))
		}
		require.Len(t, led, n)
		for _, count := range led {
			assert.InEpsilon(t, Shards/n, count, 0.2)
		}
	}
}

func TestANodeThatJoinsOrLeavesMovesOnlyItsShare(t *testing.T) {
	links := nodes(MainCluster, 8)
	with := newPool(links)
	for i, changed := range links {
		without := newPool(slices.Delete(slices.Clone(links), i, i+1))
		for j, s := range &with.shards {
			if after := without.shards[j]; s.leader == changed {
				assert.Same(t, s.readers[0], after.leader, "a follower takes over, with its cache")
			} else if assert.Same(t, s.leader, after.leader); !slices.Contains(s.readers, changed) {
				assert.True(t, slices.Equal(s.readers, after.readers))
			}
		}
	}
}

func TestFollowersAreOutsideTheLeadersZone(t *testing.T) {
	// A letter is a node's zone.
	for _, zones := range []string{"ab", "aab", "aabb", "abc", "aaabbbccc", "aaaaaabc", "abcdabcd"} {
		links := nodes(MainCluster, len(zones))
		plain := newPool(links)
		for i, l := range links {
			l.zone = zones[i : i+1]
		}
		count := len(slices.Compact(slices.Sorted(slices.Values([]byte(zones)))))
		for i, s := range &newPool(links).shards {
			require.Same(t, plain.shards[i].leader, s.leader, "zones move no leader")
			require.Len(t, s.readers, min(2, len(zones)-strings.Count(zones, s.leader.zone)), zones)
			used := map[string]bool{}
			for _, l := range s.readers {
				require.NotEqual(t, s.leader.zone, l.zone, zones)
				used[l.zone] = true
			}
			require.Len(t, used, min(2, count-1), zones)
		}
	}
}

func TestOneZoneIsAsGoodAsNone(t *testing.T) {
	links := nodes(MainCluster, 5)
	plain := newPool(links)
	for _, l := range links {
		l.zone = "a"
	}
	for i, s := range &newPool(links).shards {
		require.True(t, slices.Equal(plain.shards[i].readers, s.readers))
	}
}

func TestANodeThatIsAdriftLeadsOnlyIfAllAre(t *testing.T) {
	links := nodes(MainCluster, 3)
	view := func() tenantView { return newView(Plan{}, links).of("acme") }
	readerOf := view()
	lost := readerOf.logLeader()
	lost.adrift.Store(true)
	now := view()
	assert.NotSame(t, lost, now.logLeader())
	for _, s := range &now.home.shards {
		require.NotSame(t, lost, s.leader)
	}
	for _, l := range links {
		l.adrift.Store(true)
	}
	now = view()
	assert.Same(t, lost, now.logLeader())
	for i, s := range &now.home.shards {
		require.Same(t, readerOf.home.shards[i].leader, s.leader)
	}
}

func TestRoutesPickTheCluster(t *testing.T) {
	plan := Plan{Routes: map[string]map[string]string{"acme": {"": "own", "likes": "hot", "viewed": "absent"}}}
	v := newView(plan, slices.Concat(nodes(MainCluster, 2), nodes("own", 2), nodes("hot", 2)))
	cluster := func(tenant string, c op.Call) string {
		view := v.of(tenant)
		l, _, _ := view.readerOf(&c, false)
		return l.member.Cluster
	}
	for edgeType, want := range map[string]string{"likes": "hot", "follows": "own", "viewed": "own"} {
		assert.Equal(t, want, cluster("acme", op.Call{Kind: calls.Named("assoc_count").Kind, ID: "a", Type: edgeType}), edgeType)
	}
	assert.Equal(t, "own", cluster("acme", op.Call{Kind: calls.Named("object_get").Kind, ID: "a"}))
	assert.Equal(t, MainCluster, cluster("other", op.Call{Kind: calls.Named("assoc_count").Kind, ID: "a", Type: "likes"}))
}

func TestAnIDStaysOnOneFollowerAndIsReadStronglyOnItsLeader(t *testing.T) {
	view, used := newView(Plan{}, nodes(MainCluster, 5)).of("acme"), map[*Link]bool{}
	for i := range 200 {
		id := strconv.Itoa(i)
		object, key, _ := view.readerOf(&op.Call{Kind: calls.Named("object_get").Kind, ID: id}, false)
		list, _, _ := view.readerOf(&op.Call{Kind: calls.Named("assoc_range").Kind, ID: id, Type: "follows"}, false)
		strong, _, _ := view.readerOf(&op.Call{Kind: calls.Named("assoc_range").Kind, ID: id, Type: "follows"}, true)
		require.Same(t, object, list)
		require.Contains(t, view.home.shard(key).readers, list)
		require.Same(t, view.home.shard(key).leader, strong)
		used[list] = true
	}
	assert.Len(t, used, 5)
}

// Nodes of two releases must agree on it, or a rolling upgrade would cache everything twice.
func TestPlacementIsTheSameInEveryProcess(t *testing.T) {
	view := newView(Plan{}, nodes(MainCluster, 5)).of("acme")
	l, key, _ := view.readerOf(&op.Call{Kind: calls.Named("object_get").Kind, ID: "user:1"}, false)
	assert.Equal(t, "534 main-4:7421 main-3:7421", fmt.Sprint(key%Shards, " ", l.member.Addr, " ", view.logLeader().member.Addr))
}

func TestHeatCountsEachSecondAnew(t *testing.T) {
	h := new(readCounter)
	assert.Equal(t, []uint32{1, 2, 1, 1}, []uint32{h.touch(1<<32, 7), h.touch(1<<32, 7), h.touch(2<<32, 7), h.touch(1<<32, 8)})
}
