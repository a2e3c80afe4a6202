package console_test

import (
	"fmt"
	"regexp"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

func TestOverview(t *testing.T) {
	s := demoSite(t)
	_, err := s.db.TenantCreate(t.Context(), tenant.Spec{Name: "acme"})
	require.NoError(t, err)
	_, err = s.db.TenantSet(t.Context(), tenant.Change{Name: "acme", ReadsPerSecond: new(int64(5000)), StoredBytes: new(int64(1 << 30))})
	require.NoError(t, err)
	b := s.open("")
	b.shows(".tile .value", "70", "379", "69")
	b.shows(".types td:first-child", "post", "user", "follows", "friend", "likes", "wrote")
	b.says(".types tr", "followsinverse followed_by157", "friendsymmetric50")
	b.click("summary", "The catalogue’s own")
	b.says(".types tr", "catalog.column_derivation")

	b.choose("Tenant", "acme")
	b.says(".empty", "no types yet")
	b.says(".card", "of 1 GiB", "up to 5,000")
	s.write(tao.ObjectAdd{ID: "user:51", Type: "user"})
	b.back()
	b.shows(".tile .value", "70", "379", "69")
	assert.Equal(t, 1, b.asked("default/stats"), "the count is kept")
	b.click("button", "Count again")
	b.shows(".tile .value", "71", "379", "69")

	// A count that never ends can be stopped.
	_, err = chromedp.Call(b.ctx, fetch.Enable, fetch.EnableParams{Patterns: []*fetch.RequestPattern{{URLPattern: "*/stats"}}})
	require.NoError(t, err)
	b.click("button", "Count again")
	b.click("button", "Stop")
	b.shows(".heading button", "Count again")
	b.shows(".failure")

	b.do(chromedp.EmulateViewport(360, 700))
	for name, hash := range map[string]string{
		"Overview": view("overview"), "Explore": view("explore", "id", "user:1"), "Catalogue": view("catalog"), "Load": view("load"), "Jobs": view("jobs"),
	} {
		b.visit(hash)
		b.shows("nav [aria-current]", name)
		onlyText(b)
	}
}

func TestSignIn(t *testing.T) {
	s := demoSite(t)
	_, err := s.db.TenantCreate(t.Context(), tenant.Spec{Name: "acme"})
	require.NoError(t, err)
	reader, err := s.db.KeyCreate(t.Context(), tenant.KeySpec{Role: tenant.Read, Tenant: "default", Name: "<b>analyst"})
	require.NoError(t, err)
	operator, err := s.db.KeyCreate(t.Context(), tenant.KeySpec{Role: tenant.Operator})
	require.NoError(t, err)

	b := s.open(view("explore", "tenant", "default", "id", "user:7"))
	b.enter("#key", "钥匙"+kb.Enter)
	b.says(".refusal", "That is not a key")
	b.enter("#key", "wrong"+kb.Enter)
	b.says(".refusal", "The key was refused")
	b.enter("#key", reader.Secret+kb.Enter)
	b.shows(".subject h2", "user:7")
	b.shows(".who span", "<b>analyst", "read")
	assert.Equal(t, "default", eval[string](b, `() => document.querySelector('.tenant select').textContent`))

	// The lowest role can use every page, and a reload does not ask again.
	b.do(chromedp.Reload())
	for _, page := range [][2]string{{"Overview", "Since this server started"}, {"Catalogue", "62 matches"}, {"Load", "in all"}, {"Jobs", "No jobs"}, {"Cluster", "on its own"}} {
		b.click("nav a", page[0])
		b.says("main", page[1])
		b.shows(".failure, .loading")
	}
	b.visit(view("overview", "tenant", "acme"))
	b.says(".empty", "your key is for another")

	_, err = s.db.KeyRevoke(t.Context(), reader.ID)
	require.NoError(t, err)
	b.visit(view("jobs", "tenant", "default"))
	b.says(".refusal", "The key was refused")
	b.enter("#key", operator.Secret+kb.Enter)
	b.choose("Tenant", "acme")
	b.click("button", "Sign out")
	b.shows("h1", "Sign in")
	assert.Zero(t, eval[int](b, `() => sessionStorage.length + localStorage.length + document.cookie.length`))
	assert.Zero(t, b.asked(reader.Secret)+b.asked(operator.Secret))
	assert.NotContains(t, b.hash(), operator.Secret)
}

func TestJobsRefresh(t *testing.T) {
	s := emptySite(t)
	s.declare(graph.Schema{Vertices: map[string]graph.VertexType{"user": {}}})
	s.write(tao.ObjectAdd{ID: markup, Type: "user", Props: `{"age":1}`}, tao.ObjectAdd{ID: "twin", Type: "user", Props: `{"age":1}`})
	b := s.open(view("jobs"))
	b.says(".empty", "No jobs")
	s.declare(graph.Schema{Vertices: map[string]graph.VertexType{"user": {Indexes: []graph.Index{{Name: "by_age", On: []string{"age"}}}}}})
	// Its caller may be told that this one failed. The page must show it either way.
	_, _ = s.db.SchemaApply(t.Context(), graph.Schema{Vertices: map[string]graph.VertexType{"user": {Indexes: []graph.Index{{Name: "one_age", On: []string{"age"}, Unique: true}}}}})
	b.says("tr:has(.badge.good)", "build index user.by_age")
	b.click(".segments button", "Failed")
	b.shows("td code", "user.one_age")
	b.says(".reason", "<img src=x")
	onlyText(b)
}

func TestLoadIsChartedAndOutagesAreExplained(t *testing.T) {
	s := demoSite(t)
	b := s.open(view("load"))
	measured := regexp.MustCompile(`^[1-9][\d,]* \d+ \d[\d.]*% \d[\d.,]* [µm]?s `)
	b.until(func() string {
		eval[bool](b, `async () => (await fetch('v1/tenants/default/assoc_count', { method: 'POST', body: '{"from":"user:1","type":"friend"}' })).ok`)
		if tiles := fmt.Sprint(b.texts(".tile .value")); !measured.MatchString(tiles[1:]) {
			return "the tiles show no reads, hit rate and latency: " + tiles
		}
		return ""
	})
	assert.Len(t, b.texts(".chart .line[d]"), 8)

	cutOff := func(blocked bool) {
		all := []*network.BlockPattern{{URLPattern: s.url + "*", Block: blocked}}
		_, err := chromedp.Call(b.ctx, network.SetBlockedURLs, network.SetBlockedURLsParams{URLPatterns: all})
		require.NoError(t, err)
	}
	cutOff(true)
	b.says(".failure", "Check that the server is running", "keeps trying")
	cutOff(false)
	b.shows(".failure")

	_, err := s.db.TenantSuspend(t.Context(), "default")
	require.NoError(t, err)
	b.visit(view("catalog"))
	b.says(".failure", "Could not load the results", "suspended")
	_, err = s.db.TenantResume(t.Context(), "default")
	require.NoError(t, err)
	b.click(".failure button", "Try again")
	b.shows(".results h2", "62 matches")
	b.choose("Tag", "PII")
	b.shows(".results h2", "6 matches")
}

func TestQuotaIsWaitedForOrExplained(t *testing.T) {
	s := demoSite(t)
	b := s.open(view("explore"))
	awaitSamples(b)
	_, err := s.db.TenantSet(t.Context(), tenant.Change{Name: "default", ReadsPerSecond: new(int64(12))})
	require.NoError(t, err)
	b.visit(view("explore", "id", "user:49")) // which takes more reads than that
	b.says(".caption", "7 ids")

	b.until(func() string { // runs up a debt of minutes
		_, err := s.db.Batch(t.Context(), tao.Batch{Calls: slices.Repeat([]tao.Call{tao.AssocCount{From: "user:1", Type: "friend"}}, 2000)})
		if err != nil {
			return err.Error()
		}
		return ""
	})
	b.click("nav a", "Jobs")
	b.says(".failure", "past its quota of 12 reads a second")
}

func TestRatesComeFromTheCountersDifferences(t *testing.T) {
	b := emptySite(t).open(view("jobs"))
	type point struct{ Reads, HitRate, P50, P99 float64 }
	got := eval[[]*point](b, `async () => {
		const { between } = await import('./console/load/rates.js');
		const reading = (time, reads, hits, misses, counts) =>
			({ time, reads, hits, misses, writes: 0, errors: 0, refused: 0, queries: 0, latency: { bounds: [1, 3], counts } });
		const before = reading(1000, 10, 5, 5, [7, 7, 7]);
		return [reading(3000, 110, 80, 30, [7, 107, 7]), reading(2000, 20, 15, 5, [12, 7, 12]), reading(2000, 3, 1, 2, [3, 0, 0])]
			.map((after) => between(before, after)).map((p) => p && { Reads: p.reads, HitRate: p.hitRate, P50: p.p50, P99: p.p99 });
	}`)
	assert.Equal(t, []*point{{50, 0.75, 2, 2.98}, {10, 1, 1, 3}, nil}, got, "the last follows a restart")
}
