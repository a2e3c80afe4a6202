package server

import (
	"log/slog"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/server/internal/dispatch"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
)

func TestMergedReadsCountAsRequestsAndNeverShareAQuotasAdmission(t *testing.T) {
	ctx := t.Context()
	db, err := taograph.Open(ctx, t.TempDir(), taograph.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	_, err = db.SchemaApply(ctx, testSchema)
	require.NoError(t, err)
	_, err = db.AssocCount(ctx, tao.AssocCount{From: "a", Type: "follows"})
	require.NoError(t, err)
	d, err := dispatch.New(db, slog.Default(), time.Second)
	require.NoError(t, err)
	session := d.Session(d.Identify(ctx, ""))
	count := op.Call{Kind: calls.Named("assoc_count").Kind, ID: "a", Type: "follows"}
	try := func(n int) bool {
		r := &op.Request{Tenant: tenant.Default, Merged: n > 1, Calls: slices.Repeat([]op.Call{count}, n)}
		answered, err := session.Try(r, make([]op.Result, n))
		require.NoError(t, err)
		return answered
	}

	require.True(t, try(5))
	page := httptest.NewRecorder()
	d.Metrics.ServeHTTP(page, httptest.NewRequestWithContext(ctx, "GET", "/metrics", nil))
	assert.Contains(t, page.Body.String(), `taograph_request_duration_seconds_count{call="assoc_count",tenant="default"} 5`+"\n")
	assert.NotContains(t, page.Body.String(), "taograph_batches_total{")

	_, err = db.TenantSet(ctx, tenant.Change{Name: tenant.Default, ReadsPerSecond: new(int64(2))})
	require.NoError(t, err)
	assert.False(t, try(5))
	assert.True(t, try(1))
}
