package manual

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../.."

// public has the folder of each package that the manual may name.
var public = map[string]string{
	"taograph": ".", "tao": "tao", "graph": "graph", "catalog": "catalog", "tenant": "tenant", "client": "client", "server": "server",
	"migrate": "migrate", "kcv": "kcv", "kcvtest": "kcv/kcvtest", "mysql": "kcv/mysql", "pebble": "kcv/pebble",
}

// tours describe the source to those who change it. What they name must exist, but is not promised.
var tours = []string{"docs/architecture.md", "docs/testing.md"}

var (
	code      = regexp.MustCompile("(?s)```go\n.*?```|```.*?```|`[^`]+`")
	qualified = regexp.MustCompile(`(?:^|[^\w./-])(\w+)((?:\.[A-Z]\w*[a-z]\w*|\.(?:DB|API|TLS))+)`)
	callRow   = regexp.MustCompile("(?m)^\\| ((?:`[a-z_]+`(?:, )?)+)")
	callTable = regexp.MustCompile(`(?m)^\| call \|.*\n(?:\|.*\n)+`)
)

func TestEveryNameInTheManualIsHeld(t *testing.T) {
	held := heldNames(t)
	shown := 0
	for _, page := range glob(t, "README.md", "docs/*.md", "example*_test.go", "*/example*_test.go") {
		if slices.Contains(tours, page) {
			continue
		}
		for _, name := range namesIn(page, read(t, page)) {
			shown++
			assert.True(t, holds(held, name), "%s shows %s: use it in test/manual, which promises it for good", page, strings.Join(name, "."))
		}
	}
	assert.Greater(t, shown, 100, "the manual's names are no longer found")
}

func TestEveryCallIsHeld(t *testing.T) {
	held := heldNames(t)
	calls := 0
	for _, table := range callTable.FindAllString(read(t, "docs/api.md"), -1) {
		for _, row := range callRow.FindAllStringSubmatch(table, -1) {
			for call := range strings.SplitSeq(strings.ReplaceAll(row[1], "`", ""), ", ") {
				if call == "" { // after the comma in: `restore`, `restore?replace=true`
					continue
				}
				calls++
				method := ""
				for word := range strings.SplitSeq(strings.TrimPrefix(call, "catalog_"), "_") {
					method += strings.ToUpper(word[:1]) + word[1:]
				}
				assert.True(t, held[method], "docs/api.md has the call %s: use the method %s in test/manual", call, method)
			}
		}
	}
	assert.Greater(t, calls, 60, "the tables of calls are no longer found")
}

func TestEveryNameInATourExists(t *testing.T) {
	for _, page := range tours {
		for _, name := range namesIn(page, read(t, page)) {
			if folder, ok := public[name[0]]; ok {
				assert.True(t, declares(t, folder, name[1]), "%s shows %s.%s, which does not exist", page, name[0], name[1])
			}
		}
	}
}

func TestANameThatIsNotHeldIsFound(t *testing.T) {
	const page = "Call `tao.Gone`, `tao.API`, `Options.Gone` or `client.Options.Gone`, not graph.Prose or `taograph.v1.Error`.\n" +
		"```go\nkcv.Open(kcv.Lost{})\n```\n```sh\nkcv.Shell\n```\n"
	held := heldNames(t)
	var missing []string
	for _, name := range namesIn("page.md", page) {
		if !holds(held, name) {
			missing = append(missing, strings.Join(name, "."))
		}
	}
	assert.Equal(t, []string{"tao.Gone", "Options.Gone", "client.Options.Gone", "kcv.Lost"}, missing)
}

// namesIn returns the dotted names in a page's Go code that start with a public package, or with a type, as Tx.Seek does.
func namesIn(page, content string) (names [][]string) {
	parts := []string{content}
	if filepath.Ext(page) == ".md" {
		parts = slices.DeleteFunc(code.FindAllString(content, -1), func(part string) bool {
			return strings.HasPrefix(part, "```") && !strings.HasPrefix(part, "```go\n")
		})
	}
	for _, part := range parts {
		for _, m := range qualified.FindAllStringSubmatch(part, -1) {
			if _, isPackage := public[m[1]]; isPackage || ast.IsExported(m[1]) {
				names = append(names, strings.Split(m[1]+m[2], "."))
			}
		}
	}
	return names
}

// holds goes by spelling. That the names exist, and with which types, is the compiler's to check.
func holds(held map[string]bool, name []string) bool {
	if _, isPackage := public[name[0]]; isPackage {
		name = append([]string{name[0] + "." + name[1]}, name[2:]...)
	}
	return !slices.ContainsFunc(name, func(part string) bool { return !held[part] })
}

// heldNames returns the identifiers in the other files of this package, each alone and with its qualifier.
func heldNames(t *testing.T) map[string]bool {
	held := map[string]bool{}
	for _, name := range glob(t, "test/manual/*_test.go") {
		if filepath.Base(name) == "pages_test.go" {
			continue
		}
		for node := range ast.Preorder(parse(t, name)) {
			switch node := node.(type) {
			case *ast.Ident:
				held[node.Name] = true
			case *ast.SelectorExpr:
				held[types.ExprString(node)] = true
			}
		}
	}
	return held
}

func declares(t *testing.T, folder, name string) bool {
	for _, file := range glob(t, folder+"/*.go") {
		for _, decl := range parse(t, file).Decls {
			if f, ok := decl.(*ast.FuncDecl); ok {
				if f.Recv == nil && f.Name.Name == name {
					return true
				}
				continue
			}
			for _, spec := range decl.(*ast.GenDecl).Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					if spec.Name.Name == name {
						return true
					}
				case *ast.ValueSpec:
					if slices.ContainsFunc(spec.Names, func(id *ast.Ident) bool { return id.Name == name }) {
						return true
					}
				}
			}
		}
	}
	return false
}

func glob(t *testing.T, patterns ...string) (names []string) {
	for _, pattern := range patterns {
		found, err := fs.Glob(os.DirFS(root), path.Clean(pattern))
		require.NoError(t, err)
		require.NotEmpty(t, found, pattern)
		names = append(names, found...)
	}
	return names
}

func read(t *testing.T, name string) string {
	content, err := os.ReadFile(filepath.Join(root, name))
	require.NoError(t, err)
	return string(content)
}

func parse(t *testing.T, name string) *ast.File {
	file, err := parser.ParseFile(token.NewFileSet(), name, read(t, name), parser.SkipObjectResolution)
	require.NoError(t, err)
	return file
}
