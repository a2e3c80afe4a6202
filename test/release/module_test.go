package release

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const module = "github.com/taograph/taograph"

func TestModuleFromGit(t *testing.T) {
	t.Parallel()
	version := "v0.0.1-test" + strings.ToLower(rand.Text())
	goEnv := offer(t, publish(t, version), version)

	t.Run("go install", func(t *testing.T) {
		s := inNewFolder(t).with(goEnv...)
		s.with("GOBIN="+s.dir).ok("go", "install", "-ldflags=-s", module+"/cmd/taograph@"+version)
		requireWorks(t, s.path("taograph"), version)
	})
	t.Run("go get", func(t *testing.T) {
		s := inNewFolder(t).with(goEnv...)
		s.write("main.go", inCheckout(t).read("test/release/testdata/outside/main.go"))
		s.ok("go", "mod", "init", "outside")
		s.ok("go", "get", module+"@"+version, module+"/client@"+version)
		require.Equal(t, "bob has 1 follower", s.ok("go", "run", ".", "data"))
		require.NotContains(t, s.read("go.sum"), "k8s.io", "users of the library must not inherit Kubernetes")
	})
}

// publish commits the working tree, as it is now, to a new repository with this tag, and returns its URL.
func publish(t *testing.T, version string) string {
	repository := inNewFolder(t).with("GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	repository.ok("git", "init", "--bare", ".")
	tree := inCheckout(t).with(repository.env...).with("GIT_DIR="+repository.dir, "GIT_WORK_TREE=.")
	tree.ok("git", "add", "--all")
	tree.ok("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "--message", version)
	repository.ok("git", "tag", version)
	return "file://" + repository.dir
}

// offer has the go command fetch the module from a git URL, and returns the variables under which it is then found
// with no network.
//
// The fetch has a module cache of its own, to keep a made-up repository out of the user's. The builds need the
// user's, since a compiled library is reused only from the same folder.
func offer(t *testing.T, url, version string) []string {
	checkout, fetch := inCheckout(t), inNewFolder(t)
	flags := "GOFLAGS=" + checkout.ok("go", "env", "GOFLAGS") + " -modcacherw"
	fetch.with(flags, "GOMODCACHE="+fetch.path("cache"), "GOPROXY=direct", "GOSUMDB=off", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url."+url+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module).
		ok("go", "mod", "download", module+"@"+version)

	// These fetch only what the cache lacks.
	checkout.ok("go", "mod", "graph")
	checkout.ok("go", "list", "-deps", "./cmd/taograph")
	cache := checkout.ok("go", "env", "GOMODCACHE")
	t.Cleanup(func() { forget(t, cache, version) })
	// Nothing here is worth the time that it takes to optimise.
	flags += " '-gcflags=" + module + "/...=-N -l -dwarf=false'"
	return []string{flags, "GOPROXY=file://" + fetch.path("cache/cache/download"), "GONOPROXY=none", "GOSUMDB=off", "GOWORK=off"}
}

// forget takes a version out of a module cache.
func forget(t *testing.T, cache, version string) {
	require.NoError(t, os.RemoveAll(filepath.Join(cache, module+"@"+version)))
	downloads := filepath.Join(cache, "cache/download", module, "@v")
	// The list of versions is written again with the next download.
	for _, name := range []string{"list", version + ".info", version + ".lock", version + ".mod", version + ".zip", version + ".ziphash"} {
		if err := os.Remove(filepath.Join(downloads, name)); !errors.Is(err, fs.ErrNotExist) {
			require.NoError(t, err)
		}
	}
}
