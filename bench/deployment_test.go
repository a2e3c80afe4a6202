package main

import (
	"crypto/tls"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testcert"
	"github.com/taograph/taograph/test/testcluster"
)

func TestAUsersOwnServer(t *testing.T) {
	ctx, certs, store := t.Context(), testcert.New(t), testcluster.New(t, t.TempDir())
	pair, err := tls.LoadX509KeyPair(certs.Cert, certs.Key)
	require.NoError(t, err)
	store.Options = func(o *server.Options) { o.Cluster, o.TLS = nil, &tls.Config{Certificates: []tls.Certificate{pair}} }
	addr, secure := store.Start(server.Cluster{}).GRPCAddr(), &tls.Config{RootCAs: certs.Pool}
	operatorKey, err := store.Dial(addr, client.Options{TLS: secure}).KeyCreate(ctx, tenant.KeySpec{Role: tenant.Operator})
	require.NoError(t, err)
	operator := store.Dial(addr, client.Options{TLS: secure, Key: operatorKey.Secret})
	_, err = operator.TenantCreate(ctx, tenant.Spec{Name: "spare"})
	require.NoError(t, err)
	adminKey, err := operator.KeyCreate(ctx, tenant.KeySpec{Role: tenant.Admin, Tenant: "spare"})
	require.NoError(t, err)

	aim := func(key tenant.Key, flags string) ([]row, error) {
		t.Setenv("TAOGRAPH_KEY", key.Secret)
		o, err := parseFlags(append(strings.Fields(flags), "--server", addr, "--tls-ca", certs.CA), io.Discard)
		require.NoError(t, err)
		o.vertices, o.checked, o.rounds, o.round = 200, 100, 1, 10*time.Millisecond
		return run(ctx, o, slog.New(slog.NewTextHandler(t.Output(), nil)))
	}

	rows, err := aim(operatorKey, "--workload tao-read,write --rate 500")
	require.NoError(t, err)
	require.Len(t, rows, 2)
	assert.Positive(t, *rows[0].HitRate)
	assert.Equal(t, 5, rows[1].Ops+rows[1].Rate.Unsent)
	var text strings.Builder
	require.NoError(t, printJSON(&text, rows))
	assert.Contains(t, text.String(), `"cpu_us_per_op": null`)
	assert.Contains(t, printed(t, rows), deploymentNote)
	tenants, err := operator.TenantList(ctx)
	require.NoError(t, err)
	for _, left := range tenants {
		assert.False(t, strings.HasPrefix(left.Name, "bench-") && left.State == tenant.Active, "%+v", left)
	}

	_, err = aim(adminKey, "--workload lone")
	assert.ErrorContains(t, err, "name an empty tenant with --tenant")
	_, err = aim(adminKey, "--workload lone --tenant spare")
	require.NoError(t, err)
	_, err = aim(adminKey, "--workload lone --tenant spare")
	assert.ErrorContains(t, err, "the tenant spare is in use")

	untouched, err := operator.SchemaGet(ctx)
	require.NoError(t, err)
	assert.Empty(t, untouched.Edges, "of the default tenant")
}
