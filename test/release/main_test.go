package release

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/test/localdb"
	"github.com/taograph/taograph/test/testdb"
)

func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		flag := strings.HasPrefix(name, "TAOGRAPH_") && !strings.HasPrefix(name, "TAOGRAPH_TEST_")
		// Under a hook, GIT_DIR and its like would aim the tests' commits at the checkout.
		if flag || strings.HasPrefix(name, "GIT_") {
			os.Unsetenv(name)
		}
	}
	testdb.Main(m)
}

// shell runs programs in a folder, with some further variables.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func inCheckout(t *testing.T) shell {
	root, err := localdb.Root()
	require.NoError(t, err)
	return shell{t: t, dir: root}
}

func inNewFolder(t *testing.T) shell { return shell{t: t, dir: t.TempDir()} }

func (s shell) with(variables ...string) shell {
	s.env = slices.Concat(s.env, variables)
	return s
}

func (s shell) path(name string) string { return filepath.Join(s.dir, name) }

func (s shell) try(program string, args ...string) (stdout, stderr string, err error) {
	var out, log bytes.Buffer
	cmd := exec.CommandContext(s.t.Context(), program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, &out, &log
	cmd.Env = append(cmd.Environ(), s.env...)
	err = cmd.Run()
	return strings.TrimSpace(out.String()), log.String(), err
}

// ok returns the output of a program that must succeed.
func (s shell) ok(program string, args ...string) string {
	s.t.Helper()
	stdout, stderr, err := s.try(program, args...)
	require.NoError(s.t, err, "%s %q:\n%s\n%s", program, args, stdout, stderr)
	return stdout
}

// fails returns the complaint of a program that must fail.
func (s shell) fails(program string, args ...string) string {
	s.t.Helper()
	stdout, stderr, err := s.try(program, args...)
	require.Error(s.t, err, "%s %q:\n%s", program, args, stdout)
	return stderr
}

func (s shell) read(name string) string {
	text, err := os.ReadFile(s.path(name))
	require.NoError(s.t, err)
	return string(text)
}

func (s shell) write(name, text string) {
	require.NoError(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	require.NoError(s.t, os.WriteFile(s.path(name), []byte(text), 0o700))
}

// requireWorks has an installed program import a file and answer from it, far from the checkout.
func requireWorks(t *testing.T, program, version string) {
	s := inNewFolder(t).with("TAOGRAPH_STORE=data")
	require.Contains(t, s.ok(program, "version"), "taograph "+version+" go")
	s.write("follows.csv", "from,to\nann,cy\nbob,cy\ncy,ann\n")
	s.ok(program, "import", "edges", "follows.csv", "--type", "follows", "--inverse", "followed_by")
	require.Equal(t, "2", s.ok(program, "assoc", "count", "cy", "followed_by"))
	require.Equal(t, "ann", s.ok(program, "traverse", "bob", "--out", "follows", "--out", "follows"))
}
