package main

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/test/testdb"
)

// beTheProgram, in its environment, makes the test binary run main.
const beTheProgram = "TAOGRAPH_TEST_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(beTheProgram) != "" {
		main()
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "TAOGRAPH_") && !strings.HasPrefix(name, "TAOGRAPH_TEST_") {
			os.Unsetenv(name)
		}
	}
	testdb.Main(m)
}

// shell runs commands in this process, each with the same leading flags.
type shell struct {
	t     *testing.T
	flags []string
	stdin string
}

type outcome struct {
	status         int
	stdout, stderr string
}

func onStore(t *testing.T, store string) shell { return shell{t: t, flags: []string{"--store", store}} }

func onNewFolder(t *testing.T) shell { return onStore(t, filepath.Join(t.TempDir(), "store")) }

func onServer(t *testing.T, addr string) shell {
	return shell{t: t, flags: []string{"--server", addr}}
}

func (s shell) given(stdin string) shell {
	s.stdin = stdin
	return s
}

// run runs the words of line, then args as they are.
func (s shell) run(line string, args ...string) outcome {
	var stdout, stderr bytes.Buffer
	args = append(append(append([]string{}, s.flags...), strings.Fields(line)...), args...)
	status := run(s.t.Context(), args, strings.NewReader(s.stdin), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

// ok returns the output of a command that must succeed.
func (s shell) ok(line string, args ...string) string {
	s.t.Helper()
	o := s.run(line, args...)
	require.Zero(s.t, o.status, "%s %q: %s", line, args, o.stderr)
	return o.stdout
}

// fails returns the one line with which a command must fail.
func (s shell) fails(line string, args ...string) string {
	s.t.Helper()
	o := s.run(line, args...)
	require.NotZero(s.t, o.status, "%s %q", line, args)
	require.Empty(s.t, o.stdout)
	_, message, found := strings.Cut(o.stderr, "taograph: ")
	require.True(s.t, found, o.stderr)
	require.Equal(s.t, 1, strings.Count(message, "\n"), o.stderr)
	return message
}

func decode[T any](t *testing.T, text string) (v T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &v), text)
	return v
}

func tempFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

type addresses struct{ http, grpc string }

var (
	freePorts   = []string{"--http", "127.0.0.1:0", "--grpc", "127.0.0.1:0"}
	servingLine = regexp.MustCompile(`msg=serving http=(\S+) grpc=(\S+)$`)
)

// awaitServing reads a server's log until it listens, and then discards the rest.
func awaitServing(t *testing.T, log io.Reader) addresses {
	t.Helper()
	var seen []string
	for lines := bufio.NewScanner(log); lines.Scan(); seen = append(seen, lines.Text()) {
		if m := servingLine.FindStringSubmatch(lines.Text()); m != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return addresses{m[1], m[2]}
		}
	}
	t.Fatalf("the server ended without serving: %q", seen)
	return addresses{}
}

// serve runs a server in this process until the test ends.
func serve(t *testing.T, store string, flags ...string) addresses {
	ctx, stop := context.WithCancel(context.Background())
	log, logWriter := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer logWriter.Close()
		status <- run(ctx, append(append([]string{"serve", "--store", store}, freePorts...), flags...), nil, io.Discard, logWriter)
	}()
	t.Cleanup(func() {
		stop()
		require.Zero(t, <-status)
	})
	return awaitServing(t, log)
}

// bothWays runs a test on a folder of its own, and through a server.
func bothWays(t *testing.T, test func(*testing.T, shell)) {
	t.Parallel()
	t.Run("store", func(t *testing.T) { test(t, onNewFolder(t)) })
	t.Run("server", func(t *testing.T) { test(t, onServer(t, serve(t, t.TempDir()).grpc)) })
}

// bothBackEnds runs a test on an empty folder, and on an empty MySQL database.
func bothBackEnds(t *testing.T, test func(t *testing.T, store string)) {
	t.Parallel()
	t.Run("pebble", func(t *testing.T) { t.Parallel(); test(t, t.TempDir()) })
	t.Run("mysql", func(t *testing.T) { t.Parallel(); test(t, testdb.MySQL(t)) })
}
