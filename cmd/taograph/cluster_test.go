package main

import (
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testdb"
)

func TestClusterFlagsThatCannotWorkAreNamed(t *testing.T) {
	t.Parallel()
	const store = "serve --store mysql://user@127.0.0.1:1/db "
	for line, want := range map[string]string{
		store + "--role router":                              "give --redis too",
		store + "--redis redis://127.0.0.1:1 --role leader":  "router or cache",
		store + "--redis redis://127.0.0.1:1 --followers=-1": "0 or more",
		"serve --store folder --redis redis://127.0.0.1:1":   "demo --nodes",
		store + "--zone a":                                   "give --redis too",
		"demo --nodes 99":                                    "from 1 to 16",
		"cluster status --store folder":                      "give --server",
		"check --caches --store folder":                      "give --server",
		"cluster route":                                      "or --remove",
	} {
		assert.Contains(t, shell{t: t}.fails(line), want, line)
	}
	assert.Contains(t, onServer(t, serve(t, t.TempDir()).grpc).ok("cluster status"), "on its own")
}

func TestClusterStatusAndRoutes(t *testing.T) {
	t.Parallel()
	store, redis := testdb.MySQL(t), "redis://"+miniredis.RunT(t).Addr()
	router := onServer(t, "127.0.0.1:1,"+serve(t, store, "--redis", redis, "--role", "router", "--lease", "1m").grpc)
	require.Contains(t, router.run("cluster status").stderr, "no cache node answers")

	node := serve(t, store, "--redis", redis, "--lease", "1m", "--cluster", "big", "--zone", "west-1").grpc
	require.Eventually(t, func() bool { return router.run("cluster status").stderr == "" }, time.Minute, 20*time.Millisecond)
	assert.Equal(t, "default\tfollows->big\n", router.social().ok("cluster route big --type follows"))
	router.ok("assoc add a follows b")
	assert.Equal(t, "1\n", router.ok("assoc count b followed_by --strong"))
	assert.Contains(t, router.ok("cluster status"), "tenant\tdefault\tleader="+node+"\tfollows->big\n")
	assert.Contains(t, router.ok("cluster status"), "\tzone=west-1\tcluster=big\t")
	assert.Len(t, decode[tao.ClusterStatus](t, router.ok("cluster status --json")).Nodes, 2)
	assert.Equal(t, "default\n", router.ok("cluster route --remove --type follows"))
}
