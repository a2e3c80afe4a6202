package sdk

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/localdb"
	"github.com/taograph/taograph/test/testdb"
)

type node struct {
	*localdb.Child
	http, grpc string
}

// program increments, reads its own writes and watches, until its input ends. Then it checks that each write took effect
// once, and that its watch saw each once. It answers each line of its input once it has made some further writes.
type program struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
	log bytes.Buffer
}

func TestNoCallFailsWhileNodesAreKilled(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute)
	defer cancel()
	store := testdb.MySQL(t)
	db, err := taograph.Open(ctx, store, taograph.Options{Logger: quiet})
	require.NoError(t, err)
	defer func() { assert.NoError(t, db.Close()) }()
	_, err = db.SchemaApply(ctx, graph.Schema{
		Vertices: map[string]graph.VertexType{"counter": {}},
		Edges:    map[string]graph.EdgeType{"did": {Inverse: "done_by", Multiplicity: "multi"}},
	})
	require.NoError(t, err)
	key, err := db.KeyCreate(ctx, tenant.KeySpec{Role: tenant.Operator})
	require.NoError(t, err)

	nodes := startCluster(t, store, "router", "router", "cache", "cache")
	operator, err := client.Dial(nodes[1].grpc, client.Options{Key: key.Secret})
	require.NoError(t, err)
	defer func() { assert.NoError(t, operator.Close()) }()
	awaitNodes(ctx, t, operator, len(nodes))

	env := []string{"SERVERS=http://" + nodes[0].http + ",http://" + nodes[1].http, "OPERATOR_KEY=" + key.Secret}
	programs := []*program{
		startProgram(ctx, t, env, localdb.Node, "test/survive.mjs"),
		startProgram(ctx, t, env, localdb.Python, "tests/survive.py"),
	}
	awaitWrites := func() {
		for _, p := range programs {
			p.awaitWrites(t)
		}
	}
	awaitWrites()
	nodes[0].Kill()
	awaitWrites()
	status, err := operator.ClusterStatus(ctx)
	require.NoError(t, err)
	nodes[slices.IndexFunc(nodes, func(n node) bool { return n.grpc == status.Tenants[0].Leader })].Kill()
	awaitWrites()
	for _, p := range programs {
		require.NoError(t, p.in.Close())
	}
	for _, p := range programs {
		rest, _ := io.ReadAll(p.out)
		err := p.Wait()
		require.NoError(t, err, "%s", &p.log)
		assert.Regexp(t, `^[1-9]\d\d+ writes, each once\n$`, string(rest))
	}
	report, err := db.Check(ctx)
	require.NoError(t, err)
	assert.Empty(t, report.Problems)
}

func startCluster(t *testing.T, store string, roles ...string) (nodes []node) {
	binary, err := localdb.Build(t.Context(), t.TempDir())
	require.NoError(t, err)
	redis, err := localdb.Start(t.Context(), localdb.Redis)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, redis.Stop()) })
	for _, role := range roles {
		var n node
		n.http, err = localdb.FreeAddr()
		require.NoError(t, err)
		n.grpc, err = localdb.FreeAddr()
		require.NoError(t, err)
		n.Child, err = localdb.Spawn(t.TempDir(), binary, "serve", "--store", store, "--redis", redis.URL, "--role", role,
			"--http", n.http, "--grpc", n.grpc)
		require.NoError(t, err)
		t.Cleanup(n.Kill)
		nodes = append(nodes, n)
	}
	return nodes
}

func awaitNodes(ctx context.Context, t *testing.T, operator *client.Client, count int) {
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		status, err := operator.ClusterStatus(ctx)
		require.NoError(t, err)
		require.Len(t, status.Nodes, count)
		require.False(t, slices.ContainsFunc(status.Nodes, func(n tao.Node) bool { return n.State != "serving" }), "%+v", status)
	}, 2*time.Minute, 50*time.Millisecond)
}

func startProgram(
	ctx context.Context, t *testing.T, env []string, command func(context.Context, ...string) (*exec.Cmd, error), file string,
) *program {
	cmd, err := command(ctx, file)
	require.NoError(t, err)
	p := &program{Cmd: cmd}
	cmd.Env, cmd.Stderr = append(cmd.Env, env...), &p.log
	p.in, err = cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	p.out = bufio.NewReader(out)
	require.NoError(t, cmd.Start())
	return p
}

func (p *program) awaitWrites(t *testing.T) {
	_, _ = io.WriteString(p.in, "\n") // if it has ended, so has its output
	if line, _ := p.out.ReadString('\n'); strings.TrimSpace(line) != "going" {
		err := p.Wait()
		t.Fatalf("%s: %v\n%s%s", p.Args, err, line, &p.log)
	}
}
