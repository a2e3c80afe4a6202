package server

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/loglimit"
	"github.com/taograph/taograph/tenant"
)

type logBuffer struct {
	mu sync.Mutex
	bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.Buffer.Write(p)
}

func (b *logBuffer) text() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.String()
}

func TestSlowCallsAndChangesAreLoggedWithoutData(t *testing.T) {
	var lines logBuffer
	s := start(t, func(s *Server) {
		s.dispatcher.Log = loglimit.Wrap(slog.New(slog.NewTextHandler(&lines, nil)))
		s.dispatcher.SlowCall = time.Nanosecond
	})
	key := s.key(tenant.KeySpec{Role: tenant.Operator})
	s.post("assoc_add", `{"from":"private","type":"follows","to":"private"}`, bearer(key.Secret)...)
	made, err := s.clientWith(key.Secret).KeyCreate(t.Context(), tenant.KeySpec{Role: tenant.Read})
	require.NoError(t, err)
	assert.Regexp(t, `msg="slow call" tenant=default call=assoc_add seconds=\S+ type=follows key=`+key.ID+"\n", lines.text())
	assert.Contains(t, lines.text(), "msg=changed call=key_create subject="+made.ID+" key="+key.ID+"\n")
	s.post("object_update", `{"id":"private","props":{"a":1}}`, bearer(key.Secret)...)
	assert.Regexp(t, `call=object_update seconds=\S+ key=`+key.ID+" code=not_found\n", lines.text())
	for _, secret := range []string{"private", key.Secret, made.Secret} {
		assert.NotContains(t, lines.text(), secret)
	}

	for range 100_000 {
		s.dispatcher.LogSlow(t.Context(), "acme", "stats", time.Second, nil)
	}
	assert.Less(t, strings.Count(lines.text(), "\n"), 1000)
}

func TestRefusalsSayWhenToComeBackAndAreCounted(t *testing.T) {
	s := start(t)
	_, err := s.db.TenantSet(t.Context(), tenant.Change{Name: tenant.Default, ReadsPerSecond: new(int64(1)), StoredBytes: new(int64(1))})
	require.NoError(t, err)
	const count = `{"assoc_count":{"from":"a","type":"follows"}}`
	require.Equal(t, 200, s.post("batch", `{"calls":[`+strings.Repeat(count+",", 899)+count+`]}`).status)
	for _, got := range []reply{s.post("batch", `{"calls":[`+count+`,`+count+`]}`), s.do("GET", "/api/atlas/v2/types/typedefs", "")} {
		assert.Equal(t, 429, got.status)
		assert.Regexp(t, `^8\d\d$`, got.header.Get("Retry-After"))
	}
	full := s.post("assoc_add", `{"from":"a","type":"follows","to":"b"}`)
	assert.Equal(t, 429, full.status)
	assert.Contains(t, full.body, `"storage_full"`)

	page := s.do("GET", "/metrics", "").body
	assert.Contains(t, page, `taograph_refusals_total{by="reads",tenant="default"} 3`+"\n")
	assert.Contains(t, page, `taograph_refusals_total{by="storage",tenant="default"} 1`+"\n")
	assert.Contains(t, page, `taograph_calls_total{call="assoc_count",tenant="default"} 900`+"\n")
}

func TestTheMetricsAddressNeedsNoKeyAndServesNoData(t *testing.T) {
	store := start(t)
	store.key(tenant.KeySpec{Role: tenant.Operator})
	s, err := Listen(store.db, Options{HTTP: anyPort, GRPC: anyPort, Metrics: anyPort})
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- s.Serve(ctx) }()
	for url, want := range map[string]int{
		s.MetricsAddr() + "/metrics": 200, s.MetricsAddr() + "/readyz": 200, s.MetricsAddr() + "/console/session": 404,
		s.HTTPAddr() + "/metrics": 401, s.HTTPAddr() + "/debug/pprof/heap": 404,
	} {
		got, err := http.Get("http://" + url)
		require.NoError(t, err)
		_, _ = io.Copy(io.Discard, got.Body)
		require.NoError(t, got.Body.Close())
		assert.Equal(t, want, got.StatusCode, url)
	}
	stop()
	require.NoError(t, <-served)
}

func TestProfilesAreForOperators(t *testing.T) {
	s := startKeyed(t)
	assert.Contains(t, s.do("GET", "/debug/pprof/goroutine?debug=1", "", bearer(s.keys[tenant.Operator])...).body, "goroutine profile")
	assert.Equal(t, 404, s.do("GET", "/debug/pprof/cmdline", "", bearer(s.keys[tenant.Operator])...).status)
}
