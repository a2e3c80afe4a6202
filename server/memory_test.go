package server

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/socket"
	"github.com/taograph/taograph/internal/rpc/stream"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/server/internal/dispatch"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

var largeProps = `{"a":"` + strings.Repeat("x", 60_000) + `"}`

// writeWays sends a batch of n large writes by each protocol, and returns the code of its failure.
func writeWays(t *testing.T, r *running) map[string]func(n int) fault.Code {
	text := func(n int) []byte {
		call := `{"assoc_add":{"from":"a","type":"blocks","to":"b","props":` + largeProps + `}}`
		return []byte(`{"calls":[` + strings.Repeat(call+",", n-1) + call + `]}`)
	}
	post := func(body io.Reader, headers ...string) fault.Code {
		got, err := r.try(http.MethodPost, "/v1/tenants/default/batch", body, headers...)
		require.NoError(t, err)
		if got.status == http.StatusOK {
			return ""
		}
		return fault.Code(strings.Split(got.body, `"`)[3])
	}
	code := func(err error) fault.Code {
		if err == nil {
			return ""
		}
		return fault.CodeOf(err)
	}
	remote := pb.NewTaographClient(r.grpc())
	unary := func(n int, options ...grpc.CallOption) fault.Code {
		batch := &pb.BatchRequest{}
		for range n {
			add := &pb.AssocAddRequest{From: "a", Type: "blocks", To: "b", Props: largeProps}
			batch.Calls = append(batch.Calls, &pb.Call{Call: &pb.Call_AssocAdd{AssocAdd: add}})
		}
		_, err := remote.Batch(t.Context(), batch, options...)
		return code(wire.FromStatus(err))
	}
	typed := func(api tao.API) func(int) fault.Code {
		return func(n int) fault.Code {
			var batch tao.Batch
			for range n {
				batch.Calls = append(batch.Calls, tao.AssocAdd{From: "a", Type: "blocks", To: "b", Props: tao.Props(largeProps)})
			}
			return code(errorOf(api.Batch(t.Context(), batch)))
		}
	}
	conn, err := grpc.NewClient(r.GRPCAddr(), append(wire.DialOptions(), grpc.WithTransportCredentials(insecure.NewCredentials()))...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	onCall := stream.NewClient(func(ctx context.Context) (stream.ClientConn, error) {
		call, err := pb.NewTaographClient(conn).Stream(ctx)
		if err != nil {
			return nil, err
		}
		return socket.Open(ctx, call, nil), nil
	})
	t.Cleanup(onCall.Close)
	return map[string]func(int) fault.Code{
		"HTTP":                  func(n int) fault.Code { return post(bytes.NewReader(text(n))) },
		"HTTP without a length": func(n int) fault.Code { return post(io.MultiReader(bytes.NewReader(text(n)))) },
		"HTTP with gzip": func(n int) fault.Code {
			var packed bytes.Buffer
			w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
			require.NoError(t, errorOf(w.Write(text(n))))
			require.NoError(t, w.Close())
			return post(&packed, "Content-Encoding", "gzip")
		},
		"gRPC":                   func(n int) fault.Code { return unary(n) },
		"gRPC with gzip":         func(n int) fault.Code { return unary(n, grpc.UseCompressor("gzip")) },
		"the stream":             typed(r.client()),
		"the stream on its call": typed(calls.NewAPI(onCall)),
		"in process":             typed(r.db),
	}
}

func (r *running) givesAllBack() {
	r.t.Helper()
	require.Eventually(r.t, func() bool { return r.db.Service().Memory().Used() == 0 }, time.Minute, time.Millisecond)
}

func TestEveryProtocolIsHeldToTheMemory(t *testing.T) {
	r := startWith(t, taograph.Options{MemoryBytes: memory.MinLimit})
	for name, send := range writeWays(t, r) {
		assert.Equal(t, fault.TooLarge, send(70), name)
		assert.Empty(t, send(40), name)
		r.givesAllBack()
	}
	got := r.do(http.MethodPost, "/api/v1/lineage", `{"a":"`+strings.Repeat("x", 4<<20)+`"}`)
	assert.Contains(t, got.body, "raise --memory")
	assert.Contains(t, r.do(http.MethodGet, "/metrics", "").body, "taograph_memory_limit_bytes 1.6777216e+07")
	r.givesAllBack()
}

// Each batch is more than the memory could ever take, so to be overloaded it must have been refused before that.
func TestATenantOverItsQuotaIsRefusedUnread(t *testing.T) {
	r := startWith(t, taograph.Options{MemoryBytes: memory.MinLimit})
	require.NoError(t, errorOf(r.db.TenantSet(t.Context(), tenant.Change{Name: tenant.Default, WritesPerSecond: new(int64(1))})))
	debt := tao.Batch{Calls: make([]tao.Call, 1000)}
	for i := range debt.Calls {
		debt.Calls[i] = tao.AssocDelete{From: "a", Type: "blocks", To: "b"}
	}
	require.NoError(t, errorOf(r.db.Batch(t.Context(), debt)))
	for name, send := range writeWays(t, r) {
		if name != "in process" {
			assert.Equal(t, fault.Overloaded, send(70), name)
		}
	}
	reads := strings.Repeat(`{"assoc_count":{"from":"a","type":"blocks"}},`, 3000)
	assert.Equal(t, http.StatusOK, r.post("batch", `{"calls":[`+strings.TrimSuffix(reads, ",")+`]}`).status)

	conn, err := net.Dial("tcp", r.HTTPAddr())
	require.NoError(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, "POST /v1/tenants/default/object_add HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000000\r\n\r\n")
	require.NoError(t, err)
	got, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer got.Body.Close()
	body, err := io.ReadAll(got.Body)
	require.NoError(t, err)
	assert.Contains(t, string(body), "past its quota of 1 writes a second")
	r.givesAllBack()
}

func addLarge(t *testing.T, r *running, from, to int) {
	var batch tao.Batch
	for i := from; i < to; i++ {
		batch.Calls = append(batch.Calls, tao.AssocAdd{From: "a", Type: "blocks", To: fmt.Sprint(i), Props: tao.Props(largeProps)})
	}
	batch.Atomic = true
	require.NoError(t, errorOf(r.db.Batch(t.Context(), batch)))
}

func TestRepliesAreHeldToTheMemory(t *testing.T) {
	r := startWith(t, taograph.Options{MemoryBytes: memory.MinLimit})
	for i := 0; i < 150; i += 25 {
		addLarge(t, r, i, i+25)
	}
	c := r.client()
	for _, strong := range []bool{false, true} {
		read := tao.AssocRange{From: "a", Type: "blocks", Limit: 150, Consistency: tao.Consistency{Strong: strong}}
		require.ErrorIs(t, errorOf(c.AssocRange(t.Context(), read)), tao.ErrTooLarge)
		read.Limit = 40
		page, err := c.AssocRange(t.Context(), read)
		require.NoError(t, err)
		assert.Len(t, page.Assocs, 40)
	}
	page, err := pb.NewTaographClient(r.grpc()).AssocRange(t.Context(), &pb.AssocRangeRequest{From: "a", Type: "blocks", Limit: 40})
	require.NoError(t, err)
	assert.Len(t, page.Assocs, 40)

	many := tao.Batch{Calls: make([]tao.Call, 200)}
	for i := range many.Calls {
		many.Calls[i] = tao.AssocRange{From: "a", Type: "blocks", Limit: 1}
	}
	done, err := c.Batch(t.Context(), many)
	require.NoError(t, err)
	require.ErrorIs(t, done.Results[199].Err, tao.ErrTooLarge)
	r.givesAllBack()
}

func TestACachedReplyIsHeldToTheMemory(t *testing.T) {
	r := startWith(t, taograph.Options{MemoryBytes: memory.MinLimit})
	require.NoError(t, errorOf(r.db.ObjectAdd(t.Context(), tao.ObjectAdd{ID: "a", Type: "user", Props: tao.Props(largeProps)})))
	gets := `{"calls":[` + strings.Repeat(`{"object_get":{"id":"a"}},`, 49) + `{"object_get":{"id":"a"}}]}`
	require.NotContains(t, r.post("batch", gets).body, "overloaded")
	r.givesAllBack()

	hog := r.db.Service().Memory().Lease(tenant.Default)
	defer hog.Close()
	require.NoError(t, hog.Take(t.Context(), hog.Max()-1<<20))
	got := r.post("batch", gets).body
	assert.True(t, len(got) < 1<<20 && strings.Contains(got, "overloaded"), "a reply of %d bytes", len(got))
}

func TestInABatchOnlyTheReadsThatDoNotFitFail(t *testing.T) {
	r := startWith(t, taograph.Options{MemoryBytes: memory.MinLimit})
	for i := 0; i < 150; i += 25 {
		addLarge(t, r, i, i+25)
	}
	page := func(n int) tao.Call { return tao.AssocRange{From: "a", Type: "blocks", Limit: n} }
	for _, strong := range []bool{false, true} {
		batch := tao.Batch{Calls: []tao.Call{page(20), page(150), page(30)}, Consistency: tao.Consistency{Strong: strong}}
		done, err := r.client().Batch(t.Context(), batch)
		require.NoError(t, err)
		require.NoError(t, done.Results[0].Err)
		assert.Equal(t, []int{20, 30}, []int{len(done.Results[0].Assocs), len(done.Results[2].Assocs)})
		assert.ErrorIs(t, done.Results[1].Err, tao.ErrTooLarge)
	}
	r.givesAllBack()
}

// The cache reads the start of each list, which here is far more than the calls want.
func TestSmallAnswersAreNotRefusedForTheSizeOfTheirFills(t *testing.T) {
	const lists, edges = 40, 500
	props := tao.Props(`{"a":"` + strings.Repeat("x", 480) + `"}`)
	r := startWith(t, taograph.Options{MemoryBytes: memory.MinLimit, CacheBytes: 1 << 20})
	var counts tao.Batch
	walk := graph.Traversal{Steps: []graph.Step{{Hop: graph.Hop{Out: []string{"blocks"}, Newest: 2}}}}
	for i := range lists {
		var adds tao.Batch
		for j := range edges {
			adds.Calls = append(adds.Calls, tao.AssocAdd{From: fmt.Sprint("v", i), Type: "blocks", To: fmt.Sprint(j), Props: props})
		}
		require.NoError(t, errorOf(r.db.Batch(t.Context(), adds)))
		counts.Calls = append(counts.Calls, tao.AssocCount{From: fmt.Sprint("v", i), Type: "blocks"})
		walk.Start = append(walk.Start, fmt.Sprint("v", i))
	}
	walked, err := r.db.Do(t.Context(), tao.Traverse{Traversal: walk})
	if assert.NoError(t, err) {
		assert.Len(t, walked.Traversed.IDs, 2*lists)
	}
	counted, err := r.db.Batch(t.Context(), counts)
	require.NoError(t, err)
	for _, result := range counted.Results {
		require.NoError(t, result.Err)
		assert.EqualValues(t, edges, result.Count)
	}
	r.givesAllBack()
}

func TestAFullBudgetRefusesOnlyItsTenant(t *testing.T) {
	r := startWith(t, taograph.Options{MemoryBytes: memory.MinLimit})
	require.NoError(t, errorOf(r.db.TenantCreate(t.Context(), tenant.Spec{Name: "other"})))
	hog := r.db.Service().Memory().Lease(tenant.Default)
	require.NoError(t, hog.Take(t.Context(), hog.Max()))
	assert.Equal(t, http.StatusOK, r.do(http.MethodPost, "/v1/tenants/other/schema_get", "{}").status)
	got := r.post("schema_get", "{}")
	assert.Equal(t, http.StatusTooManyRequests, got.status)
	assert.Equal(t, "1", got.header.Get("Retry-After"))
	hog.Close()
	assert.Equal(t, http.StatusOK, r.post("schema_get", "{}").status)
	assert.Contains(t, r.do(http.MethodGet, "/metrics", "").body, `taograph_refusals_total{by="memory",tenant="default"} 1`)
}

func TestWatchersShareOneCopy(t *testing.T) {
	const watchers, edges = 100, 20
	r := startWith(t, taograph.Options{MemoryBytes: memory.MinLimit})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	started, stalled, texts := make(chan bool, watchers), make(chan struct{}), make(chan *byte, watchers)
	for range watchers {
		go func() {
			marked := false
			for commit, err := range r.db.Watch(ctx, tao.Token{}) {
				if !assert.NoError(t, err) {
					texts <- nil
					return
				}
				if !marked {
					marked = true
					started <- true
				}
				if len(commit.Changes) == edges {
					texts <- unsafe.StringData(string(commit.Changes[0].Edge.Props))
					commit.Changes[0].Edge.Props = "" // which no other may see
					<-stalled
					return
				}
			}
		}()
	}
	for range watchers {
		<-started
	}
	addLarge(t, r, 0, edges)
	copies := map[*byte]bool{}
	for range watchers {
		copies[<-texts] = true
	}
	assert.Len(t, copies, 1)
	assert.NotContains(t, copies, (*byte)(nil))
	assert.InDelta(t, edges*len(largeProps), r.db.Service().Memory().Used(), float64(edges*len(largeProps)))
	close(stalled)
	r.givesAllBack()
}

func TestACommitOfLongIDsCannotBeHeldForEver(t *testing.T) {
	id := strings.Repeat("x", 1000)
	for _, change := range []graph.Change{{Edge: &graph.Edge{From: id, To: id}}, {Vertex: &graph.Vertex{ID: id}}} {
		assert.Zero(t, dispatch.SendTimeout(&graph.Commit{Changes: slices.Repeat([]graph.Change{change}, 100)}))
		assert.Positive(t, dispatch.SendTimeout(&graph.Commit{Changes: slices.Repeat([]graph.Change{change}, 1000)}))
	}
}
