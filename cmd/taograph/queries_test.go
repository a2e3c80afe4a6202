package main

import (
	"bufio"
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// column joins one cell of each line with spaces.
func column(output string, n int) string {
	var cells []string
	for line := range strings.Lines(output) {
		cells = append(cells, strings.Split(strings.TrimSuffix(line, "\n"), "\t")[n])
	}
	return strings.Join(cells, " ")
}

// diamond has a follow b and c, who both follow d, who follows a. b follows c too.
func (s shell) diamond() shell {
	s.given("vertices: {user: {}}\nedges: {follows: {inverse: followed_by, filters: [w]}}").ok("schema apply -")
	s.given("from,to,time,w\na,b,2024-01-01,2\na,c,2024-01-02,1\nb,d,2024-01-03,1\nc,d,2024-01-04,2\nd,a,2024-01-05,1\nb,c,2024-01-06,1\n").ok("import edges - --type follows")
	return s
}

func TestFiltersAndSeveralLists(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		s.diamond()
		for command, want := range map[string]string{
			`range a follows --where {"w":2}`:           "b",
			`time-range a follows --where {"w":1}`:      "c",
			"range a follows --order-by w":              "c b",
			"range a follows --order-by w --descending": "b c",
			"intersect a follows b follows":             "c",
			"union a follows b follows":                 "c b d",
			"difference a follows b follows":            "b",
			"feed a follows follows --limit 2":          "c d",
			`feed a follows follows --where {"w":2}`:    "d",
		} {
			require.Equal(t, want, column(s.ok("assoc "+command), 2), command)
		}
		s.ok(`assoc update a follows b --props {"w":1} --time 2025-01-01T00:00:00Z`)
		require.Equal(t, "2\n", s.ok(`assoc count a follows --where {"w":1}`))
		require.Equal(t, "b c", column(s.ok("assoc range a follows"), 2))
		require.Contains(t, s.fails("assoc update a follows b"), "--props")
		require.Contains(t, s.fails("assoc union a follows b"), "two lists or more")
	})
}

func TestEdgeKeysAndRequestIDs(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		s.given("edges: {m: {multiplicity: multi}, n: {multiplicity: multi}}").ok("schema apply -")
		for range 2 {
			require.Regexp(t, `^created=true key=\S+ token=`, s.ok("assoc add a m b --request-id once"))
		}
		require.Contains(t, s.ok("assoc add a m b --edge-key k"), " key=k ")
		require.Equal(t, "2\n", s.ok("assoc count a m"))
		s.ok(`assoc update a m b --edge-key k --props {"x":1}`)
		s.ok("assoc change-type a m b n --edge-key k")
		require.Contains(t, s.ok("assoc get a n b"), "\t{\"x\":1}\tk\n")
		require.Contains(t, s.fails("assoc delete a n b"), "key is missing")
		require.Contains(t, s.ok("assoc delete a n b --edge-key k"), "deleted=true")
	})
}

func TestTraverseAndPath(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		s.diamond().ok(`object add user --id c --props {"age":30}`)
		for command, want := range map[string]string{
			"traverse a --out follows --out follows --rank 0":                                               "d\t2\nc\t1\n",
			"traverse a --out follows --out follows --dedup --count":                                        "2\n",
			"traverse a --dedup --out follows --dedup --out follows --count":                                "3\n",
			"traverse d --out follows --in follows":                                                         "d\n",
			"traverse d --in follows --out follows --count":                                                 "3\n",
			"traverse c --both follows --count":                                                             "3\n",
			`traverse a --out follows --where {"w":2} --out follows --newest 1 --paths`:                     "a\tb\tc\n",
			`traverse a --out follows --has-type user --has {"age":{"gt":18}}`:                              "c\n",
			"traverse a --out follows --remember known --out follows --except known --dedup":                "d\n",
			"traverse a --out follows --take 1 --repeat 2":                                                  "d\n",
			"traverse a --out follows --simple-path --within 0 --count":                                     "6\n",
			"traverse a --out follows --limit 1":                                                            "c\n",
			"path b a --out follows":                                                                        "b\td\ta\n",
			"traverse a --out follows --high 2024-01-01T00:00:00Z --out follows --low 2024-01-04T00:00:00Z": "c\n",
			"traverse a --out follows --except-list b follows --except-list c follows":                      "b\n",
			"path a d --out follows --high 2024-01-03T00:00:00Z":                                            "a\tb\td\n",
			"path b a --in follows":                                                                         "b\ta\n",
			"path b a --out follows --max-depth 1":                                                          "",
			"path a nobody --both follows --json":                                                           "{\"path\":[]}\n",
		} {
			require.Equal(t, want, s.ok(command), command)
		}
		require.Equal(t, "2\n", s.given(`{"steps":[{"out":["follows"]}],"return":"count"}`).ok("traverse a --file -"))
		require.Contains(t, s.given(`{"stops":[]}`).fails("traverse a --file -"), "stops")
		require.Contains(t, s.fails("traverse a --out follows --budget 1"), "budget")
		require.Contains(t, s.fails("traverse a --where {}"), "after --out")
		require.Contains(t, s.fails("traverse a --count --paths"), "--paths")
		require.Contains(t, s.fails("traverse --out follows"), "ids to start from")
		require.Contains(t, s.fails("path a b"), "--both")
	})
}

func TestHideUnhidePurgeAndTheirJobs(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		s.diamond().ok("object add user --id c")
		before := s.ok("export graph")
		s.ok("object hide c")
		job := column(s.ok("job list"), 0)
		require.Contains(t, s.ok("job wait", job), job+"\thide\tc\tdone\t")
		require.Equal(t, "1\n", s.ok("assoc count a follows"))
		require.Equal(t, "hidden_object hidden_assoc hidden_assoc hidden_assoc", column(s.ok("object export c"), 0))
		require.Contains(t, s.fails("job cancel", job), "ended already")
		require.Contains(t, s.fails("job wait nonesuch"), "there is no job")

		s.ok("object unhide c --wait")
		require.Equal(t, before, s.ok("export graph"))
		require.Equal(t, "unhide hide", column(s.ok("job list"), 1))
		require.Contains(t, s.ok("object export c --json"), `{"object":{"id":"c"`)
		require.Contains(t, s.ok("object purge c --wait"), "deleted=true")
		require.Empty(t, s.ok("object export c"))
		require.Contains(t, s.ok("job list --json"), `{"jobs":[{"id":`)
	})
}

func TestFindAndIndexes(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		s.given(cities + "bgo,city,Bergen,2\n").ok("import graph -")
		require.Contains(t, s.fails(`object find city --where {"size":7}`), "index")
		require.Equal(t, "osl", column(s.ok(`object find city --where {"size":7} --scan`), 0))

		s.given("vertices: {city: {indexes: [{name: by_name, on: [name], ordered: true}]}}").ok("schema apply - --wait")
		const find = `object find city --where {"name":{"gt":"C"}} --order-by name --descending`
		first := s.run(find + " --limit 1")
		require.Equal(t, "trd", column(first.stdout, 0))
		require.Equal(t, "osl", column(s.ok(find+strings.TrimPrefix(first.stderr, "there is more:")), 0))

		require.Contains(t, s.ok("schema drop-index city by_name --wait"), "dropped=city.by_name job=")
		require.Equal(t, "done done", column(s.ok("job list"), 3))
		require.Contains(t, s.fails("schema drop-index city by_name"), "no index")

		s.given("vertices: {city: {indexes: [{name: by_size, on: [size], unique: true}]}}").fails("schema apply -")
		jobs := s.ok("job list")
		failed := strings.Fields(column(jobs, 0))[slices.Index(strings.Fields(column(jobs, 3)), "failed")]
		waited := s.run("job wait", failed)
		require.Equal(t, exitFailure, waited.status)
		require.Contains(t, waited.stderr, "ended as failed")
	})
}

func TestWatch(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		after := token(s.social().ok("assoc add a follows earlier"))
		added := token(s.ok("assoc add a follows b --time 2024-01-01T00:00:00Z"))
		s.ok("object add user --id u")
		s.ok("object hide b")
		for flag, want := range map[string][]string{
			"--json=false":                 {added + "\tassoc_put\ta\tfollows\tb\t2024-01-01T00:00:00Z\t{}", "\tobject_put\tu\tuser\t{}"},
			"--types=user":                 {"\tobject_put\tu\tuser\t{}"},
			"--since=2000-01-01T00:00:00Z": {"\tassoc_put\ta\tfollows\tb\t", "\tobject_put\t", "\tobject_hide\tb\t", "\t{}\tcause=hide"},
			"--json":                       {`"changes":[]`, `"kind":"assoc_put"`, `"kind":"object_put"`},
		} {
			ctx, stop := context.WithCancel(t.Context())
			out, w := io.Pipe()
			status := make(chan int, 1)
			go func() {
				defer w.Close()
				status <- run(ctx, append([]string{"watch", flag, "--after", after}, s.flags...), nil, w, io.Discard)
			}()
			lines := bufio.NewScanner(out)
			for _, line := range want {
				require.True(t, lines.Scan())
				require.Contains(t, lines.Text(), line)
			}
			stop()
			_, err := io.Copy(io.Discard, out)
			require.NoError(t, err)
			require.Equal(t, exitInterrupted, <-status)
		}
	})
}

func TestDropAndRenameTypes(t *testing.T) {
	bothWays(t, func(t *testing.T, s shell) {
		s.social().ok("assoc add a follows b")
		require.Contains(t, s.ok("schema rename-type followed_by fans"), "renamed=followed_by to=fans token=")
		require.Equal(t, "1\n", s.ok("assoc count b fans"))
		require.Contains(t, s.fails("schema drop-type follows"), "follows and its inverse fans for good, with 1 association in sight")
		require.Contains(t, s.fails("schema drop-type fans --yes"), "drop follows")
		require.Contains(t, s.fails("schema drop-type fans"), "drop follows")
		require.Contains(t, s.fails("schema drop-type folows"), "the schema has no type folows")
		require.Equal(t, "1\n", s.ok("assoc count a follows"))
		require.Contains(t, s.ok("schema drop-type follows --yes --wait"), "dropped=follows token=")
		require.Contains(t, s.fails("assoc count a follows"), "unknown edge type")
		require.Contains(t, s.ok("job list"), "drop_type\tfollows\tdone")
	})
}
