package manual

import (
	"flag"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	module = "github.com/taograph/taograph"
	root   = "../.."
)

var update = flag.Bool("update", false, "rewrite the listings in testdata")

func TestTheAPIIsAsPromised(t *testing.T) {
	var files []string
	for _, pkg := range load(t, publicPackages(t)) {
		l := list(pkg)
		assert.Empty(t, l.leaks, "%s exports types that users cannot name", pkg.Path())

		file, text := filepath.Join("testdata", pkg.Name()+".txt"), strings.Join(l.lines, "\n")+"\n"
		if files = append(files, file); *update {
			require.NoError(t, os.WriteFile(file, []byte(text), 0o644))
		}
		promised, err := os.ReadFile(file)
		require.NoError(t, err, "%s is a new public package: move it under internal, or run with -update", pkg.Path())
		was := strings.Split(strings.TrimSpace(string(promised)), "\n")
		assert.Empty(t, without(was, l.lines), "%s no longer has what was promised", pkg.Path())
		assert.Empty(t, without(l.lines, was), "%s exports more than it did: unexport that, or promise it for good with -update", pkg.Path())
	}
	listed, err := filepath.Glob(filepath.Join("testdata", "*.txt"))
	require.NoError(t, err)
	assert.ElementsMatch(t, listed, files, "a public package is gone")
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

// publicPackages reads the folders itself, since that makes go test run again when one changes.
func publicPackages(t *testing.T) (paths []string) {
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && name != "." && (d.Name() == "internal" || d.Name() == "testdata" || d.Name()[0] == '.'):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, name), nil, parser.PackageClauseOnly)
		if err == nil && file.Name.Name != "main" {
			paths = append(paths, path.Join(module, path.Dir(name)))
		}
		return err
	}))
	slices.Sort(paths)
	return slices.Compact(paths)
}

// load reads the packages as the compiler has left them in the build cache.
func load(t *testing.T, paths []string) (packages []*types.Package) {
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	require.NoError(t, err)
	compiled := map[string]string{}
	for line := range strings.Lines(string(out)) {
		pkg, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		compiled[pkg] = file
	}
	from := importer.ForCompiler(token.NewFileSet(), "gc", func(pkg string) (io.ReadCloser, error) { return os.Open(compiled[pkg]) })
	for _, p := range paths {
		pkg, err := from.Import(p)
		require.NoError(t, err)
		packages = append(packages, pkg)
	}
	return packages
}

func TestAListingFindsWhatUsersCannotName(t *testing.T) {
	secret := check(t, module+"/internal/secret", `package secret; type T struct{ Field int }; func (T) Promoted(T) {}`, nil)
	l := list(check(t, module+"/public", `package public
		import "secret"
		type hidden = secret.T
		type private int
		type Alias = secret.T
		type Embeds struct{ hidden }
		type Fine struct{ Count int; kept secret.T }
		type Returns interface{ Get() map[string][]*secret.T }
		var Private private
		func Takes(func(secret.T)) {}`, secret))
	assert.ElementsMatch(t, []string{
		"type Alias = secret.T",
		"method (Embeds) Promoted(secret.T)",
		"method (Returns) Get() map[string][]*secret.T",
		"var Private private",
		"func Takes(func(secret.T))",
	}, l.leaks)
	assert.Subset(t, l.lines, []string{"field Embeds.Field int", "field Fine.Count int", "type Returns interface, which users may implement: methods 1"})
}

type onePackage struct{ pkg *types.Package }

func (o onePackage) Import(string) (*types.Package, error) { return o.pkg, nil }

func check(t *testing.T, importPath, source string, imported *types.Package) *types.Package {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", source, 0)
	require.NoError(t, err)
	pkg, err := (&types.Config{Importer: onePackage{imported}}).Check(importPath, files, []*ast.File{file}, nil)
	require.NoError(t, err)
	return pkg
}
