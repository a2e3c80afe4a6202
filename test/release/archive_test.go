package release

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

// cachedGo stands before the go command. CGO_ENABLED=0 and -trimpath would each compile every library anew,
// which takes minutes, so it notes that they were asked for and then builds as the other tests do.
const cachedGo = `#!/usr/bin/env bash
echo "CGO_ENABLED=$CGO_ENABLED $*" >"$(dirname "$0")/asked"
for arg; do
	shift
	[[ $arg == -trimpath ]] || set -- "$@" "$arg"
done
CGO_ENABLED=$USUAL_CGO exec "$REAL_GO" "$@"
`

func TestArchive(t *testing.T) {
	t.Parallel()
	const version = "v1.2.3-rc.1"
	checkout, tools, dist := inCheckout(t), inNewFolder(t), inNewFolder(t)
	realGo, err := exec.LookPath("go")
	require.NoError(t, err)
	tools.write("go", cachedGo)
	checkout.with("PATH="+tools.dir+":"+os.Getenv("PATH"), "REAL_GO="+realGo, "USUAL_CGO="+checkout.ok("go", "env", "CGO_ENABLED")).
		ok("make", "dist", "VERSION="+version, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "DIST="+dist.dir)
	require.Regexp(t, `^CGO_ENABLED=0 .* -trimpath `, tools.read("asked"))

	name := fmt.Sprintf("taograph_%s_%s_%s", version, runtime.GOOS, runtime.GOARCH)
	archive := name + ".tar.gz"
	const npmPackage, wheel = "taograph-1.2.3-rc.1.tgz", "taograph-1.2.3rc1-py3-none-any.whl"
	var sums string
	for _, file := range []string{archive, npmPackage, wheel} {
		sums += fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(dist.read(file))), file)
	}
	require.Equal(t, sums, dist.read("taograph_"+version+"_checksums.txt"))
	dist.ok("tar", "-xzf", archive)
	require.Equal(t, checkout.read("LICENSE"), dist.read(name+"/LICENSE"))
	require.FileExists(t, dist.path(name+"/docs/install.md"))

	program := dist.path(name + "/taograph")
	requireWorks(t, program, version)
	python := installWheel(t, dist.path(wheel))
	t.Run("the package for Python", func(t *testing.T) { testPythonPackage(t, program, python) })
	t.Run("the package for npm", func(t *testing.T) { testNPMPackage(t, program, dist.path(npmPackage)) })
	t.Run("in the Compose file", func(t *testing.T) { testCompose(t, program, python) })
}

// The archive's test builds for one platform, with cgo. This finds a package that another platform lacks.
func TestEveryPlatformHasItsPackages(t *testing.T) {
	t.Parallel()
	for _, system := range []string{"linux", "darwin"} {
		for _, arch := range []string{"amd64", "arm64"} {
			packages := inCheckout(t).with("CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch).ok("go", "list", "-deps", "./cmd/taograph")
			require.NotContains(t, packages, "runtime/cgo")
		}
	}
}

func TestDistNamesBadInput(t *testing.T) {
	t.Parallel()
	s := inCheckout(t).with("DIST="+t.TempDir(), "VERSION=v1")
	require.Contains(t, s.with("VERSION=v1/2").fails("scripts/dist.sh"), `VERSION is "v1/2"`)
	require.Contains(t, s.with("PLATFORMS=linux-amd64").fails("scripts/dist.sh"), `PLATFORMS has "linux-amd64"`)
}
