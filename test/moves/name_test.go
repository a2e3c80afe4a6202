package moves

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testdb"
)

// A proxy stands for the one host name in front of the primary. Each test leaves the primary where it found it.

// switchOver demotes the primary, and promotes another node once that has caught up.
func switchOver(t *testing.T, r *testdb.Replication, to *testdb.Node) {
	r.Primary().Demote(t)
	r.CatchUp(t, to)
	r.Promote(t, to)
}

// site is a server, with the log of its store.
type site struct {
	*taograph.DB
	t    *testing.T
	addr string
	log  *testdb.Log
}

func serve(t *testing.T, url string) site {
	log := new(testdb.Log)
	db, err := taograph.Open(t.Context(), url, taograph.Options{Logger: log.Logger()})
	require.NoError(t, err)
	s, err := server.Listen(db, server.Options{HTTP: "127.0.0.1:0", GRPC: "127.0.0.1:0", Logger: quiet})
	require.NoError(t, err)
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- s.Serve(ctx) }()
	t.Cleanup(func() {
		stop()
		require.NoError(t, <-served)
		require.NoError(t, db.Close())
	})
	return site{db, t, s.HTTPAddr(), log}
}

func (s site) ask(method, path, body string) (status int, reply string) {
	request, err := http.NewRequest(method, "http://"+s.addr+path, strings.NewReader(body))
	require.NoError(s.t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return response.StatusCode, string(text)
}

// refuses checks that a write and readiness both say why they fail, and not where.
func (s site) refuses(why string) {
	for path, method := range map[string]string{"/v1/tenants/default/assoc_add": "POST", "/readyz": "GET"} {
		status, reply := s.ask(method, path, `{"from":"x","type":"follows","to":"y"}`)
		require.Equal(s.t, http.StatusServiceUnavailable, status, reply)
		require.Contains(s.t, reply, why)
		require.NotContains(s.t, reply, "127.0.0.1")
	}
	require.Contains(s.t, s.log.String(), why)
}

func failoverBehindOneName(t *testing.T, r *testdb.Replication) {
	ctx, old, next := t.Context(), r.Primary(), r.Nodes[0]
	name := testdb.NewProxy(t, old.URL(r.Database(t)))
	a, b := serve(t, name.URL()), serve(t, name.URL())
	l := startLoad(ctx, t, a.DB, b.DB, true)

	old.Demote(t)
	a.refuses("read-only")
	require.ErrorIs(t, failure(followed(ctx, b.DB, "ada", strong)), tao.ErrUnavailable)
	switchOver(t, r, next)
	r.SetSemiSync(t, false)
	old.StopReceiving(t) // so that whatever it still answered would be stale
	name.MoveTo(next.Addr)
	l.finish()
	status, reply := a.ask("GET", "/readyz", "")
	require.Equal(t, http.StatusOK, status, reply)
	require.Contains(t, a.log.String(), "has failed over")

	require.NoError(t, failure(a.KeyCreate(ctx, tenant.KeySpec{Role: tenant.Operator})))
	eventually(t, "the other server to need a key", func() bool {
		status, _ := b.ask("POST", "/v1/tenants/default/assoc_count", `{"from":"x","type":"follows"}`)
		return status == http.StatusUnauthorized
	})
	old.StartReceiving(t)
	switchOver(t, r, old)
	r.SetSemiSync(t, true)
}

// No connection fails, and no server says that it is read-only.
func frozenBehindOneName(t *testing.T, r *testdb.Replication) {
	ctx, old, next := t.Context(), r.Primary(), r.Nodes[0]
	name := testdb.NewProxy(t, old.URL(r.Database(t)))
	db := open(t, name.URL())
	require.NoError(t, failure(db.SchemaApply(ctx, schema)))
	require.NoError(t, failure(db.AssocAdd(ctx, tao.AssocAdd{From: "ada", Type: "follows", To: "before"})))
	// New connections must meet silence too. One that reached the demoted server would learn that it is read-only.
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()
	name.MoveTo(silent.Addr().String())
	name.FreezeOpen()
	switchOver(t, r, next)
	name.MoveTo(next.Addr)

	brief, cancel := context.WithTimeout(ctx, 50*time.Second) // after a minute, even a frozen connection times out
	defer cancel()
	require.NoError(t, failure(db.AssocAdd(brief, tao.AssocAdd{From: "ada", Type: "follows", To: "after"})))
	got, err := followed(ctx, db, "ada", strong)
	require.NoError(t, err)
	require.Equal(t, []string{"after", "before"}, got)
	requireSound(ctx, t, db)
	switchOver(t, r, old)
}

func lostReplyBehindOneName(t *testing.T, r *testdb.Replication) {
	ctx, old, next := t.Context(), r.Primary(), r.Nodes[0]
	name := testdb.NewProxy(t, old.URL(r.Database(t)))
	db := open(t, name.URL()+"?writer_idle=1s")
	require.NoError(t, failure(db.SchemaApply(ctx, graph.Schema{Edges: map[string]graph.EdgeType{"follows": {Multiplicity: "multi"}}})))
	r.CatchUp(t, next)
	next.StopApplying(t)
	next.Exec(t, "SET GLOBAL read_only = OFF") // too early, so it looks like a primary that lacks the commit

	committed := false
	name.Once(func(packet []byte) bool {
		committed = bytes.HasSuffix(packet, []byte(";COMMIT"))
		return committed
	}, testdb.DropReply)
	name.Once(func([]byte) bool { // the old primary is out of reach before it can be asked
		if committed {
			name.MoveTo(next.Addr)
			name.SetDown(true)
			name.SetDown(false)
		}
		return committed
	}, testdb.DropRequest)
	add := tao.AssocAdd{From: "ada", Type: "follows", To: "once", RequestID: "r"}
	require.ErrorIs(t, failure(db.AssocAdd(ctx, add)), tao.ErrOutcomeUnknown)

	next.Demote(t)
	next.StartApplying(t)
	switchOver(t, r, next)
	eventually(t, "the repeat to be answered", func() bool { return failure(db.AssocAdd(ctx, add)) == nil })
	got, err := followed(ctx, db, "ada", strong)
	require.NoError(t, err)
	require.Equal(t, []string{"once"}, got)
	requireSound(ctx, t, db)
	switchOver(t, r, old)
}

// A full disk under the binary log looks the same.
func stuckCommits(t *testing.T, r *testdb.Replication) {
	ctx, url := t.Context(), r.Primary().URL(r.Database(t))
	a, b := serve(t, url), serve(t, url)
	require.NoError(t, failure(a.SchemaApply(ctx, schema)))
	require.NoError(t, failure(followed(ctx, b.DB, "ada", strong)))
	r.Nodes[0].StopReceiving(t)
	r.Nodes[2].StopReceiving(t)
	waiting := make(chan error, 1)
	go func() { waiting <- failure(a.AssocAdd(ctx, tao.AssocAdd{From: "ada", Type: "follows", To: "late"})) }()
	eventually(t, "readiness to fail", func() bool {
		status, _ := b.ask("GET", "/readyz", "")
		return status != http.StatusOK
	})
	b.refuses("holds up commits")
	require.ErrorIs(t, <-waiting, tao.ErrOutcomeUnknown)

	r.Nodes[0].StartReceiving(t)
	r.Nodes[2].StartReceiving(t)
	eventually(t, "readiness to pass", func() bool {
		status, _ := b.ask("GET", "/readyz", "")
		return status == http.StatusOK
	})
	got, err := followed(ctx, a.DB, "ada", strong)
	require.NoError(t, err)
	require.Equal(t, []string{"late"}, got)
	requireSound(ctx, t, b.DB)
}
