package drivers

import (
	"context"
	"crypto/tls"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/localdb"
	"github.com/taograph/taograph/test/testcert"
	"github.com/taograph/taograph/test/testcluster"
	"github.com/taograph/taograph/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

var quiet = slog.New(slog.DiscardHandler)

// site is a store with a server, or a router, at addr. ca is empty unless that has TLS.
type site struct {
	db       *taograph.DB
	addr, ca string
}

func serveTLS(t *testing.T) site {
	db, err := taograph.Open(t.Context(), t.TempDir(), taograph.Options{Logger: quiet})
	require.NoError(t, err)
	files := testcert.New(t)
	cert, err := tls.LoadX509KeyPair(files.Cert, files.Key)
	require.NoError(t, err)
	config := &tls.Config{Certificates: []tls.Certificate{cert}, MinVersion: tls.VersionTLS12}
	s, err := server.Listen(db, server.Options{HTTP: "127.0.0.1:0", GRPC: "127.0.0.1:0", TLS: config, Logger: quiet})
	require.NoError(t, err)
	served := make(chan error)
	go func() { served <- s.Serve(t.Context()) }()
	t.Cleanup(func() {
		assert.NoError(t, <-served)
		assert.NoError(t, db.Close())
	})
	return site{db, s.HTTPAddr(), files.CA}
}

func serveCluster(t *testing.T) site {
	router, _ := testcluster.New(t, testdb.MySQL(t)).Serve(2)
	return site{db: router.DB, addr: router.HTTPAddr()}
}

func TestTheJavaScriptDriver(t *testing.T) {
	root, err := localdb.Root()
	require.NoError(t, err)
	out, err := exec.Command(filepath.Join(root, "scripts", "install-tools.sh"), "drivers").CombinedOutput()
	require.NoError(t, err, "%s", out)
	for name, c := range map[string]struct {
		driver string
		serve  func(*testing.T) site
	}{
		"3.7.3 with TLS": {"gremlin37", serveTLS}, "3.7.3 through a router": {"gremlin37", serveCluster},
		"3.8.2 with TLS": {"gremlin38", serveTLS}, "3.8.2 through a router": {"gremlin38", serveCluster},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := c.serve(t)
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			// A test that fails may leave a socket open, for which Node.js would wait.
			node := exec.CommandContext(ctx, filepath.Join(root, ".tools", "bin", "drivers-node"),
				"--test-reporter=tap", "--test-force-exit", "driver.test.js")
			node.SysProcAttr = localdb.DieWithParent()
			node.Env = append(os.Environ(), "DRIVER="+c.driver, "ADDRESS="+s.addr, "NODE_EXTRA_CA_CERTS="+s.ca)
			node.Env = append(node.Env, makeKeys(t, s.db)...)
			out, err := node.CombinedOutput()
			require.NoError(t, err, "%s", out)
			assert.Regexp(t, `# pass [1-9]\d+\n# fail 0\n# cancelled 0\n# skipped 0\n`, string(out))
			requireSound(t.Context(), t, s.db)
		})
	}
}

// makeKeys makes a second tenant too, and returns the keys as variables of the environment.
func makeKeys(t *testing.T, db *taograph.DB) (env []string) {
	_, err := db.TenantCreate(t.Context(), tenant.Spec{Name: "acme"})
	require.NoError(t, err)
	for name, spec := range map[string]tenant.KeySpec{
		"ADMIN_KEY": {Role: tenant.Admin}, "READ_KEY": {Role: tenant.Read}, "ACME_KEY": {Role: tenant.Admin, Tenant: "acme"},
	} {
		key, err := db.KeyCreate(t.Context(), spec)
		require.NoError(t, err)
		env = append(env, name+"="+key.Secret)
	}
	return env
}

func requireSound(ctx context.Context, t *testing.T, db *taograph.DB) {
	report, err := db.Check(ctx)
	require.NoError(t, err)
	require.Empty(t, report.Problems)
}
