package sdk

import (
	"context"
	"crypto/tls"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/localdb"
	"github.com/taograph/taograph/test/testcert"
	"github.com/taograph/taograph/test/testdb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

var quiet = slog.New(slog.DiscardHandler)

func TestTypeScript(t *testing.T) {
	t.Parallel()
	tests, err := filepath.Glob("../../sdk/typescript/test/*.test.mjs")
	require.NoError(t, err)
	for i, path := range tests {
		tests[i] = filepath.Join("test", filepath.Base(path))
	}
	// A test that fails may leave a socket open, for which Node.js would wait.
	out := runSuite(t, localdb.Node, append([]string{"--test", "--test-reporter=tap", "--test-force-exit"}, tests...)...)
	assert.Regexp(t, `# pass [1-9]\d+\n# fail 0\n# cancelled 0\n# skipped 0\n`, out)
}

func TestPython(t *testing.T) {
	t.Parallel()
	out := runSuite(t, localdb.Python, "-m", "pytest", "-q", "-p", "no:cacheprovider")
	assert.Regexp(t, `\n[1-9]\d+ passed in `, out)
}

// runSuite gives a suite two servers on one MySQL, with keys and TLS, and a proxy before the first.
func runSuite(t *testing.T, command func(context.Context, ...string) (*exec.Cmd, error), args ...string) (output string) {
	store, files := testdb.MySQL(t), testcert.New(t)
	db, first := serve(t, store, files)
	key, err := db.KeyCreate(t.Context(), tenant.KeySpec{Role: tenant.Operator})
	require.NoError(t, err)
	_, second := serve(t, store, files)
	dead, err := localdb.FreeAddr()
	require.NoError(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute)
	defer cancel()
	suite, err := command(ctx, args...)
	require.NoError(t, err)
	dependOn(t, suite.Dir)
	suite.Env = append(suite.Env, "SERVER="+first, "SECOND_SERVER="+second, "DEAD_SERVER=http://"+dead, "CA="+files.CA,
		"OPERATOR_KEY="+key.Secret, "TOKENS="+tokenMerges(), "OTHER_DATABASE="+testdb.WithPasswordFile(t, testdb.MySQL(t)),
		"PROXY="+startProxy(t, first, &tls.Config{RootCAs: files.Pool, MinVersion: tls.VersionTLS12}))
	out, err := suite.CombinedOutput()
	require.NoError(t, err, "%s", out)
	t.Logf("%s", out)

	tenants, err := db.TenantList(t.Context())
	require.NoError(t, err)
	for _, info := range tenants {
		report, err := db.Check(tenant.With(t.Context(), info.Name))
		require.NoError(t, err)
		assert.Empty(t, report.Problems, info.Name)
	}
	return string(out)
}

func serve(t *testing.T, store string, files testcert.Files) (_ *taograph.DB, url string) {
	db, err := taograph.Open(t.Context(), store, taograph.Options{Logger: quiet})
	require.NoError(t, err)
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
	return db, "https://" + s.HTTPAddr()
}

// dependOn has go test run again when a file of an SDK has changed. It goes by the files that this process looks at.
func dependOn(t *testing.T, dir string) {
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name := entry.Name(); entry.IsDir() && (name == "node_modules" || name == "dist" || name == "__pycache__" || name[0] == '.') {
			return filepath.SkipDir
		}
		_, err = os.Stat(path)
		return err
	}))
}

// tokenMerges returns lines of two tokens, and what Go makes of them together.
func tokenMerges() string {
	r := rand.New(rand.NewPCG(5, 6))
	draw := func() (token kcv.Token) {
		for range 1 + r.IntN(3) {
			token = token.Merge(kcv.Position{Log: 1 + r.Uint64N(3)<<62, Seq: r.Uint64() >> (8 * r.IntN(9)), Commit: r.Uint64()}.Token())
		}
		return token
	}
	var lines []string
	for range 100 {
		a, b := draw(), draw()
		lines = append(lines, a.String()+" "+b.String()+" "+a.Merge(b).String())
	}
	return strings.Join(lines, "\n")
}
