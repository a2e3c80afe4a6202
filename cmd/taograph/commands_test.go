package main

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testdb"
)

const socialSchema = `vertices:
  user: {}
edges:
  blocks: {}
  follows:
    inverse: followed_by
`

func (s shell) social() shell {
	s.given(socialSchema).ok("schema apply -")
	return s
}

func token(written string) string {
	_, token, _ := strings.Cut(strings.TrimSpace(written), "token=")
	return token
}

func TestSchema(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		file := tempFile(t, "schema.yaml", socialSchema)
		require.Equal(t, "added the vertex type user\nadded the edge type blocks\nadded the edge type follows with the inverse followed_by\n", s.ok("schema apply", file))
		require.Equal(t, "no changes\n", s.ok("schema apply", file))
		require.Equal(t, socialSchema, s.ok("schema show"))
		require.JSONEq(t, `{"changes":[]}`, s.given(s.ok("schema show --json")).ok("schema apply - --json"))
		require.Contains(t, s.given("edges: {follows: {symmetric: true}}").fails("schema apply -"), "cannot become")
		require.Contains(t, s.given("edgez: {}").fails("schema apply -"), "standard input: the schema cannot be read")
	})
}

func TestTenants(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		database := testdb.WithPasswordFile(t, testdb.MySQL(t))
		require.Equal(t, "created the tenant acme\n", s.ok("tenant create acme --shards 2 --database", database))
		require.Contains(t, s.fails("tenant create acme"), "exists already")
		require.Regexp(t, `^acme\tactive\tshards=2\t\S+\tdatabase=mysql://\S+\ndefault\tactive\tshards=1\t\S+\tdatabase=main\n$`, s.ok("tenant list"))

		s.given("1,2\n").ok("import edges - --type e --tenant acme")
		require.Equal(t, "1\n", s.ok("--tenant acme assoc count 1 e"))
		require.Contains(t, s.fails("assoc count 1 e"), "unknown edge type")
		require.Contains(t, s.fails("stats --tenant nobody"), "there is no tenant nobody")
	})
}

func TestAssoc(t *testing.T) {
	const (
		b = "a\tfollows\tb\t2024-01-01T00:00:00Z\t{\"n\":9007199254740993}\n"
		c = "a\tfollows\tc\t2024-01-02T00:00:00.000001Z\t{}\n"
		d = "a\tfollows\td\t2024-01-03T00:00:00Z\t{}\n"
	)
	bothWays(t, func(t *testing.T, s shell) {
		s.social().ok(`assoc add a follows b --time 2024-01-01T00:00:00Z --props {"n":9007199254740993}`)
		s.ok("assoc add c followed_by a --time 2024-01-02T01:00:00.000001+01:00")
		written := s.ok("assoc add a follows d --time 2024-01-03T00:00:00Z")
		require.Regexp(t, `^created=true token=\S+\n$`, written)
		require.Contains(t, s.ok("assoc add a follows b --if-absent"), "created=false")
		s.ok("assoc add a follows b --if-newer --time 2020-01-01T00:00:00Z")
		require.Contains(t, s.ok("assoc delete a follows b --if-newer --time 2020-01-01T00:00:00Z"), "deleted=false")

		require.Equal(t, "3\n", s.ok("assoc count a follows --after", token(written)))
		require.Equal(t, "1\n", s.ok("assoc count b followed_by --strong"))
		require.Equal(t, d+c+b, s.ok("assoc range a follows"))
		require.Equal(t, c+d, s.ok("assoc range a follows --oldest-first --offset 1"))
		require.Equal(t, b+d, s.ok("assoc get a follows b nobody d"))
		require.Equal(t, d, s.ok("assoc get a follows b d --low 2024-01-02T00:00:00Z"))
		require.Equal(t, c, s.ok("assoc time-range a follows --low 2024-01-02T00:00:00Z --high 2024-01-02T12:00:00Z"))
		for _, command := range []string{"assoc range a follows", "assoc time-range a follows"} {
			first := s.run(command + " --limit 2")
			require.Equal(t, d+c, first.stdout)
			require.Equal(t, outcome{stdout: b}, s.run(command+strings.TrimPrefix(first.stderr, "there is more:")))
		}

		s.ok("assoc change-type a follows c blocks")
		require.Contains(t, s.ok("assoc delete a follows d"), "deleted=true")
		require.Equal(t, "vertices\tuser\t0\nedges\tblocks\t1\nedges\tfollows\t1\n", s.ok("stats"))
		require.JSONEq(t, `{"vertices":{"user":0},"edges":{"blocks":1,"follows":1}}`, s.ok("stats --json"))
		require.Equal(t, "no problems in 0 objects and 2 edges\n", s.ok("check"))

		require.Contains(t, s.fails("assoc count a folows"), "the known ones are blocks, followed_by, follows")
		require.Contains(t, s.fails("assoc add a follows b --props {"), "not valid JSON")
		require.Contains(t, s.fails("assoc range a follows --cursor x"), "cursor")
		require.Contains(t, s.fails("assoc range a follows --limit 6001"), "6000")
		require.Contains(t, s.fails("assoc add a follows", "\xff"), "not UTF-8")
		require.Equal(t, b, s.ok("assoc range a follows"))

		s.ok("assoc add a follows e --time 2024-02-01T00:00:00Z")
		require.Equal(t, "1\n", s.ok("assoc count a follows --low 2024-01-02T00:00:00Z"))
		require.Regexp(t, `^token=\S+\n$`, s.ok("assoc delete-range a follows --low 2024-01-02T00:00:00Z"))
		require.Equal(t, b, s.ok("assoc range a follows"))
	})
}

func TestObject(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		require.Regexp(t, `^id=u token=\S+\n$`, s.social().ok(`object add user --id u --props {"a":1,"b":2}`))
		require.Contains(t, s.fails("object add user --id u"), "is taken")
		written := s.ok(`object update u --props {"a":null,"c":3}`)
		require.Equal(t, "u\tuser\t{\"b\":2,\"c\":3}\n", s.ok("object get u --after", token(written)))
		require.Contains(t, s.ok("object delete u"), "deleted=true")
		require.Contains(t, s.fails("object get u --strong"), "no object")

		generated := decode[struct {
			ID string `json:"id"`
		}](t, s.ok("object add user --json"))
		require.Equal(t, generated.ID+"\tuser\t{}\n", s.ok("object get", generated.ID))
	})
}

func TestOddTextCannotBreakTheOutput(t *testing.T) {
	t.Parallel()
	s, id := onNewFolder(t).social(), "x\ty\n\x1b[2J"
	s.ok("assoc add --time 2024-01-01T00:00:00Z --props", "{\"k\":\"\u009b\u2028\"}", "--", "-1", "follows", id)
	require.Equal(t, `-1	follows	"x\ty\n\x1b[2J"	2024-01-01T00:00:00Z	{"k":"\u009b\u2028"}`+"\n", s.ok("assoc range -- -1 follows"))
	page := decode[struct {
		Assocs []tao.Assoc `json:"assocs"`
	}](t, s.ok("assoc range --json -- -1 follows"))
	require.Equal(t, id, page.Assocs[0].To)
	require.NotContains(t, s.fails("import edges --type e", id), "\x1b")
}

func TestJSONIsWhatHTTPReturns(t *testing.T) {
	t.Parallel()
	at := serve(t, t.TempDir())
	s := onServer(t, at.grpc).social()
	s.ok("assoc add a follows b")
	s.ok("object add user --id a")
	for _, c := range []struct{ command, call, body string }{
		{"assoc count a follows", "tenants/default/assoc_count", `{"from":"a","type":"follows"}`},
		{"assoc range a follows", "tenants/default/assoc_range", `{"from":"a","type":"follows"}`},
		{"assoc get a follows z", "tenants/default/assoc_get", `{"from":"a","type":"follows","to":["z"]}`},
		{"object get a", "tenants/default/object_get", `{"id":"a"}`},
		{"schema show", "tenants/default/schema_get", `{}`},
		{"traverse a --out follows", "tenants/default/traverse", `{"start":["a"],"steps":[{"out":["follows"]}]}`},
		{"job list", "tenants/default/job_list", `{}`},
		{"stats", "tenants/default/stats", `{}`},
		{"check", "tenants/default/check", `{}`},
		{"tenant list", "tenant_list", `{}`},
	} {
		reply, err := http.Post("http://"+at.http+"/v1/"+c.call, "application/json", strings.NewReader(c.body))
		require.NoError(t, err)
		body, err := io.ReadAll(reply.Body)
		require.NoError(t, err)
		require.NoError(t, reply.Body.Close())
		require.JSONEq(t, string(body), s.ok(c.command+" --json"), c.command)
	}
}

func TestCheckFailsOnDamage(t *testing.T) {
	t.Parallel()
	database := testdb.MySQL(t)
	s := onStore(t, database).social()
	s.ok("assoc add a follows b")
	_, err := testdb.SQL(t, database).Exec("DELETE FROM default_edgestore ORDER BY g_key DESC LIMIT 1")
	require.NoError(t, err)
	for _, s := range []shell{s, onServer(t, serve(t, database).grpc)} {
		for _, command := range []string{"check", "check --json"} {
			o := s.run(command)
			require.Equal(t, exitFailure, o.status)
			require.Contains(t, o.stdout, "missing or different at one of its ends")
		}
	}
}
