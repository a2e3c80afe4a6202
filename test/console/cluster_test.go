package console_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testcluster"
)

func TestClusterPage(t *testing.T) {
	browser(t)
	cluster := testcluster.New(t, t.TempDir())
	router, caches := cluster.Serve(2)
	c := cluster.Client(router)
	for _, route := range []tenant.Route{{Type: markup, Cluster: "hot"}, {Type: "__proto__", Cluster: "main"}} {
		route.Name = "default"
		_, err := c.TenantRoute(t.Context(), route)
		require.NoError(t, err)
	}
	status, err := c.ClusterStatus(t.Context())
	require.NoError(t, err)

	b := (&site{t: t, url: "http://" + router.HTTPAddr() + "/"}).open(view("cluster"))
	b.shows("h2", "Cache nodes of main2", "Routers1", "Tenants1")
	b.draws(".members td:first-child", caches[0].GRPCAddr(), caches[1].GRPCAddr(), router.GRPCAddr()+" this one")
	b.shows(".members .badge", "serving", "serving", "serving")
	b.shows(".placed td > code", status.Tenants[0].Leader)
	b.shows(".placed li", markup+" → hot", "__proto__ → main", "all else → main")
	b.shows(".problems > *", "The cluster has 1 problem", "the tenant default is routed to the cluster hot, which has no node, so another serves it")
	onlyText(b)

	_, err = c.TenantRoute(t.Context(), tenant.Route{Name: "default", Type: markup})
	require.NoError(t, err)
	b.expect(".members td:nth-child(6)", "a rate of reads", func(rates []string) bool {
		_, err := c.ObjectGet(t.Context(), tao.ObjectGet{ID: "nobody"})
		assert.ErrorIs(t, err, tao.ErrNotFound)
		return slices.ContainsFunc(rates, regexp.MustCompile(`^[1-9]`).MatchString)
	})
	b.shows(".problems")
	b.says(".tile", "3 of 3no problems")
}
