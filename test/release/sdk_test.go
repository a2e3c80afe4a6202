package release

import (
	"fmt"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/test/localdb"
)

// example is a program in a README, and what the README says that it prints.
type example struct{ program, output string }

// examplesOf returns those in a language, aimed at a new server.
func examplesOf(t *testing.T, readme, language, program string) (examples []example) {
	addr, err := localdb.FreeAddr()
	require.NoError(t, err)
	server, err := localdb.Spawn(t.TempDir(), program, "serve", "--store", "data", "--http", addr, "--grpc", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	}, time.Minute, 20*time.Millisecond)

	blocks := regexp.MustCompile("(?s)```" + language + "\n(.*?)```.*?```text\n(.*?)\n```")
	for _, found := range blocks.FindAllStringSubmatch(readme, -1) {
		require.Contains(t, found[1], "127.0.0.1:7420")
		examples = append(examples, example{strings.ReplaceAll(found[1], "127.0.0.1:7420", addr), found[2]})
	}
	require.NotEmpty(t, examples)
	return examples
}

// installWheel returns a Python that has the wheel and nothing else.
func installWheel(t *testing.T, wheel string) (python string) {
	s, tools := inNewFolder(t), inCheckout(t).path(".tools/python/bin/python")
	s.ok(tools, "-m", "venv", "--without-pip", "venv")
	python = s.path("venv/bin/python")
	s.ok(tools, "-m", "pip", "--python", python, "install", "--no-index", "--disable-pip-version-check", wheel)
	return python
}

func testPythonPackage(t *testing.T, program, python string) {
	s := inNewFolder(t)
	require.Equal(t, "None", s.ok(python, "-c", "from importlib.metadata import requires; print(requires('taograph'))"))
	readme := s.ok(python, "-c", "from importlib.metadata import metadata; print(metadata('taograph').get_payload())")
	for i, e := range examplesOf(t, readme, "python", program) {
		name := fmt.Sprintf("example%d.py", i)
		s.write(name, e.program)
		require.Equal(t, e.output, s.ok(python, name))
	}
	s.write("wrong.py", `import taograph`+"\n"+`taograph.Client().assoc_count(from_="a", type="f").cuont`+"\n")
	found, _, _ := s.try(inCheckout(t).path(".tools/python/bin/python"), "-m", "mypy", "--strict", "--python-executable", python, ".")
	require.Regexp(t, `^wrong.py:2: error: .* "cuont".*\nFound 1 error in 1 file`, found)
}

// typesOfReplies must compile. The declarations need no types of Node's.
const typesOfReplies = `import { type BatchCall, Client, TaographError } from "taograph";
const db = new Client();
const lists = [{ from: "a", type: "f" }];
export const count: number = (await db.assocUnion({ lists, count: true })).count;
export const cursor: string = (await db.assocUnion({ lists })).next_cursor;
const { results } = await db.batch({ calls: [{ object_add: { type: "user" } }, { assoc_count: { from: "a", type: "f" } }] });
export const typed: [{ id: string } | TaographError, { count: number } | TaographError] = results;
await db.schemaApply(await db.schemaGet());
await db.catalogUpsert({ entities: (await db.catalogGet({ refs: [{ guid: "g" }] })).entities });
const atomic = await db.batch({ atomic: true, calls: ["a", "b"].map((id) => ({ object_add: { id, type: "user" } })) });
export const ids: string[] = atomic.results.map(({ id }) => id);
const mixed: BatchCall[] = [{ object_get: { id: "a" } }, { object_hide: { id: "a" } }];
await db.batch({ calls: mixed });
// @ts-expect-error: a field is misspelt
await db.batch({ calls: [{ object_add: { type: "user", prop: {} } }] });
// @ts-expect-error: to is missing
await db.assocAdd({ from: "a", type: "f" });
`

func testNPMPackage(t *testing.T, program, tarball string) {
	checkout, s := inCheckout(t), inNewFolder(t)
	withNode := checkout.path(".tools/bin/with-node")
	s.write("package.json", `{"type": "module"}`)
	s.ok(withNode, "npm", "install", "--offline", "--no-audit", "--no-fund", tarball)
	require.Len(t, strings.Split(s.ok(withNode, "npm", "ls", "--all", "--parseable"), "\n"), 2, "it has no dependencies")

	examples := examplesOf(t, s.read("node_modules/taograph/README.md"), "ts", program)
	s.write("types.ts", typesOfReplies)
	tsc := []string{"node", checkout.path("sdk/typescript/node_modules/typescript/bin/tsc"), "--strict", "--module", "nodenext", "types.ts"}
	for i, e := range examples {
		tsc = append(tsc, fmt.Sprintf("example%d.ts", i))
		s.write(tsc[len(tsc)-1], e.program)
	}
	s.ok(withNode, tsc...)
	for i, e := range examples {
		require.Equal(t, e.output, s.ok(withNode, "node", fmt.Sprintf("example%d.js", i)))
	}
}
