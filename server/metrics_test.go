package server

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/server/internal/dispatch"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
)

func TestMetricsAreCurrent(t *testing.T) {
	s, other := start(t), start(t)
	ctx, c := tenant.With(t.Context(), "a-b"), s.client()
	_, err := c.TenantCreate(ctx, tenant.Spec{Name: "a-b"})
	require.NoError(t, err)
	_, err = c.SchemaApply(ctx, testSchema)
	require.NoError(t, err)
	count := tao.AssocCount{From: "a", Type: "follows"}
	_, err = c.AssocCount(ctx, count)
	require.NoError(t, err)
	assert.Contains(t, s.do("GET", "/metrics", "").body, `taograph_cache_misses_total{tenant="a-b"} 1`+"\n")

	_, err = pb.NewTaographClient(s.grpc()).AssocCount(ctx, &pb.AssocCountRequest{Tenant: "a-b", From: "a", Type: "follows"})
	require.NoError(t, err)
	s.do("POST", "/v1/tenants/a-b/assoc_count", `{"from":"a","type":"follows"}`)
	_, err = c.Batch(ctx, tao.Batch{Calls: []tao.Call{count, count}})
	require.NoError(t, err)
	_, err = c.Batch(t.Context(), tao.Batch{Calls: []tao.Call{tao.ObjectGet{ID: "x"}, tao.ObjectGet{ID: "y"}, tao.ObjectGet{}}})
	require.NoError(t, err)
	s.post("assoc_count", `{"invented":1}`)
	s.post("invented", "")
	s.do("POST", "/v1/tenants/invented/stats", "")

	page := s.do("GET", "/metrics", "").body
	for _, line := range []string{
		`taograph_calls_total{call="assoc_count",tenant="a-b"} 5`,
		`taograph_calls_total{call="object_get",tenant="default"} 3`,
		`taograph_calls_total{call="schema_apply",tenant="a-b"} 1`,
		`taograph_calls_total{call="tenant_create",tenant=""} 1`,
		`taograph_errors_total{code="invalid_argument",tenant="default"} 1`,
		`taograph_errors_total{code="not_found",tenant="default"} 2`,
		`taograph_errors_total{code="not_found",tenant=""} 2`,
		`taograph_request_duration_seconds_bucket{call="assoc_count",tenant="a-b",le="+Inf"} 3`,
		`taograph_request_duration_seconds_bucket{call="batch",tenant="a-b",le="+Inf"} 1`,
		`taograph_batches_total{tenant="default"} 1`,
		`taograph_batched_calls_total{tenant="default"} 3`,
		`taograph_cache_hits_total{tenant="a-b"} 4`,
		`taograph_cache_misses_total{tenant="a-b"} 1`,
		`taograph_reads_total{tenant="a-b"} 5`,
		`taograph_commits_total{tenant="a-b"} 1`,
	} {
		assert.Contains(t, page, "\n"+line+"\n")
	}
	assert.Regexp(t, `taograph_cache_bytes\{tenant="a-b"\} [1-9]`, page)
	assert.NotContains(t, page, "invented")
	assert.NotContains(t, other.do("GET", "/metrics", "").body, "assoc_count")
}

// hits answers everything at once.
type hits struct{}

func (hits) Try(*op.Request, []op.Result) (bool, error)          { return true, nil }
func (hits) Run(context.Context, *op.Request, []op.Result) error { return nil }

func meteredHit(t testing.TB) func() {
	db, err := taograph.Open(t.Context(), t.TempDir(), taograph.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	key, err := db.KeyCreate(t.Context(), tenant.KeySpec{Role: tenant.Read, Expires: time.Now().Add(time.Hour)})
	require.NoError(t, err)
	d, err := dispatch.New(db, slog.Default(), time.Second)
	require.NoError(t, err)
	d.Local = hits{}
	h := d.Session(d.Identify(t.Context(), "Bearer "+key.Secret))
	r, results := &op.Request{Tenant: tenant.Default, Calls: []op.Call{{Kind: calls.Named("assoc_get").Kind}}}, make([]op.Result, 1)
	_, err = h.Try(r, results)
	require.NoError(t, err)
	return func() { _, _ = h.Try(r, results) }
}

func TestMeteringAHitAllocatesNothing(t *testing.T) {
	assert.Zero(t, testing.AllocsPerRun(100, meteredHit(t)))
}

func BenchmarkMeteringAHit(b *testing.B) {
	hit := meteredHit(b)
	for b.Loop() {
		hit()
	}
}
