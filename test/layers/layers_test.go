package layers

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/taograph/taograph"

// layers has the top-level folders from the bottom up. The root package is "".
var layers = []string{
	"kcv", "tenant", "graph", "gremlin", "tao", "catalog", "", "client", "migrate", "server", "cmd", "test", "bench", "deploy", "examples",
}

type pkg struct {
	ImportPath string
	Dir        string
	GoFiles    []string
	Imports    []string
	Deps       []string
}

// packages has each of the module's, without its tests, by its folder.
var packages = sync.OnceValues(func() (map[string]pkg, error) {
	out, err := exec.Command("go", "list", "-json=ImportPath,Dir,GoFiles,Imports,Deps", module+"/...").Output()
	if err != nil {
		return nil, err
	}
	var list []pkg
	err = json.Unmarshal([]byte("["+strings.ReplaceAll(string(out), "}\n{", "},{")+"]"), &list)
	all := map[string]pkg{}
	for _, p := range list {
		all[own([]string{p.ImportPath})[0]] = p
	}
	return all, err
})

func load(t *testing.T) map[string]pkg {
	all, err := packages()
	require.NoError(t, err)
	require.Contains(t, all, "graph")
	return all
}

// own returns the folders of those paths that are in the module.
func own(paths []string) (folders []string) {
	for _, path := range paths {
		if folder, found := strings.CutPrefix(path, module); found {
			folders = append(folders, strings.TrimPrefix(folder, "/"))
		}
	}
	return folders
}

// top returns the first n names of a folder's path.
func top(folder string, n int) string {
	names := strings.Split(folder, "/")
	return strings.Join(names[:min(n, len(names))], "/")
}

// It goes by all that a package links, so nothing in internal/ can lead to a layer above its users.
func TestImportsPointDown(t *testing.T) {
	for folder, p := range load(t) {
		if top(folder, 1) == "internal" {
			continue
		}
		layer := slices.Index(layers, top(folder, 1))
		require.GreaterOrEqual(t, layer, 0, "%s is in no layer", folder)
		for _, dep := range own(p.Deps) {
			assert.LessOrEqual(t, slices.Index(layers, top(dep, 1)), layer, "%s links %s, which is above it", folder, dep)
		}
	}
}

func TestTheTopLevelInternalHoldsOnlyWhatLayersShare(t *testing.T) {
	users := map[string]map[string]bool{}
	for folder := range load(t) {
		if top(folder, 1) == "internal" {
			users[top(folder, 2)] = map[string]bool{}
		}
	}
	for folder, p := range load(t) {
		for _, dep := range own(p.Deps) {
			if top(dep, 1) == "internal" && top(folder, 1) != "internal" && uses(load(t), p, top(dep, 2)) {
				users[top(dep, 2)][top(folder, 1)] = true
			}
		}
	}
	assert.LessOrEqual(t, len(users), 15)
	for folder, layers := range users {
		assert.Greater(t, len(layers), 1, "%s belongs beneath its one user, %v", folder, slices.Collect(maps.Keys(layers)))
	}
}

// uses reports whether p imports a folder of internal/ itself, or through others there.
func uses(all map[string]pkg, p pkg, folder string) bool {
	return slices.ContainsFunc(own(p.Imports), func(imported string) bool {
		return top(imported, 2) == folder || top(imported, 1) == "internal" && uses(all, all[imported], folder)
	})
}

func TestTheClientLinksNoStorage(t *testing.T) {
	for _, dep := range load(t)["client"].Deps {
		assert.NotRegexp(t, `^database/sql$|go-sql-driver|/pebble|/redis|/kcv/mysql|/tenant/meta|/service$`, dep)
	}
}

func TestAnEmbeddedStoreLinksNoServer(t *testing.T) {
	for _, dep := range load(t)[""].Deps {
		assert.NotRegexp(t, `google.golang.org/grpc|/internal/rpc/pb`, dep)
	}
}

func TestTheCatalogueIsWrittenOnTheGraphAlone(t *testing.T) {
	for folder, p := range load(t) {
		for _, imported := range own(p.Imports) {
			if top(folder, 1) == "catalog" {
				assert.NotRegexp(t, `^(kcv|graph/(list|layout|lookup))`, imported, folder)
			}
		}
	}
}

func TestNoInitRegistersAnything(t *testing.T) {
	for _, p := range load(t) {
		for _, name := range p.GoFiles {
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Dir, name), nil, parser.ParseComments|parser.SkipObjectResolution)
			require.NoError(t, err)
			hasInit := slices.ContainsFunc(file.Decls, func(d ast.Decl) bool {
				f, isFunc := d.(*ast.FuncDecl)
				return isFunc && f.Recv == nil && f.Name.Name == "init"
			})
			assert.False(t, hasInit && !ast.IsGenerated(file), "%s has an init", filepath.Join(p.Dir, name))
		}
	}
}
