package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/taograph/taograph/tao"
)

func TestGremlin(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		s.given("edges: {follows: {}}").ok("schema apply -")
		s.ok("assoc add a follows b")
		added := s.run("gremlin --bindings", `{"bio": "\u001b[2J\u009b\n"}`, "g.addV('user').property(id, 'a').property('bio', bio)")
		assert.Equal(t, "v[a]\n", added.stdout)
		assert.Regexp(t, `^token=\S+\n$`, added.stderr)
		token := added.stderr[len("token=") : len(added.stderr)-1]

		assert.Equal(t, "e[a-follows->b]\n", s.ok("gremlin --after "+token, "g.E()"))
		assert.Equal(t, `{bio: ["\x1b[2J\u009b\n"]}`+"\n", s.given("g.V('a')\n.valueMap()\n").ok("gremlin"))
		assert.Equal(t, "v[a]\n  v[b]\n", s.ok("gremlin --strong --file", tempFile(t, "q.gremlin", "g.V('a').out().tree()")))
		assert.Regexp(t, `^V\('a'\): .*\nout\(\): .*\n$`, s.ok("gremlin", "g.V('a').out().explain()"))
		assert.Regexp(t, `^ +elements .* step\n +1 +1 .* V\('a'\): .*\n +1 +1 .* out\(\): .*\n.* total\n$`,
			s.ok("gremlin", "g.V('a').out().profile()"))
		asJSON := s.ok("gremlin --json", "g.V('a').values('bio')")
		assert.Equal(t, `{"results":["\u001b[2J\u009b\n"]}`+"\n", asJSON)
		assert.Len(t, decode[tao.GremlinResult](t, asJSON).Results, 1)

		assert.Regexp(t, `^taograph: syntax error at line 2, column 8: .*\n   out\(1 2\)\n {9}\^\n$`,
			s.run("gremlin", "g.V().\n\tout(1 2)").stderr)
		assert.Regexp(t, `^taograph: .*line 1, column 7.*\n  g.V\(\).nope\(\)\n {8}\^\n$`, s.run("gremlin", "g.V().nope()").stderr)
		assert.Contains(t, s.fails("gremlin --file x g.V()"), "not both")
		assert.Contains(t, s.fails("gremlin", ""), "empty")
	})
}
