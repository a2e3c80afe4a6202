package graph

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/taograph/taograph/graph/internal/ranking"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

const rankedFollows = `edges: {follows: {rankings: [{list: followed_by}, {list: followed_by, window: 1h}], inverse: followed_by}}`

func (p process) rank(schema string) {
	p.t.Helper()
	_, err := p.ApplySchema(p.t.Context(), p.parse(schema))
	ok(p.t, err)
}

// wantTop expects the same of both rankings of rankedFollows.
func (p process) wantTop(limit int, want string) {
	p.t.Helper()
	for _, window := range []time.Duration{0, time.Hour} {
		ranked, err := p.Top(p.t.Context(), Top{Type: "followed_by", Window: Duration(window), Limit: limit})
		ok(p.t, err)
		prints(p.t, ranked.Top, want)
	}
}

func (p process) rankingCells() []string {
	return p.cellsWith(func(store string, c kcv.Cell) bool {
		return c.Column != "" && ranking.Holds(kcv.Row{Store: store, Key: c.Key})
	})
}

// storeRankings moves their cursors to the end of the log, and keeps all of that.
func (p process) storeRankings() {
	p.t.Helper()
	ok(p.t, p.TrimLog(p.t.Context(), time.Time{}))
}

// longID makes a few lists fill a node, and a step.
func longID(i int) string { return fmt.Sprintf("%04d%s", i, strings.Repeat("x", 1000)) }

func followLongIDs(n int) []Op {
	return numbered(n, func(i int) Op { return putEdgeOf(fmt.Sprint("fan", i), "follows", longID(i)) })
}

func TestARankingIsBuiltInStepsUnderWrites(t *testing.T) {
	a, b := twoProcesses(t)
	a.ranker.Stop()
	b.ranker.Stop()
	a.do(followLongIDs(2000)...)
	a.do(append(newFans("0-first", 3), newFans("z-last", 70)...)...)
	a.declare(`edges: {follows: {rankings: [{list: followed_by}], inverse: followed_by}}`)
	for range 2 { // the first step only takes a cursor
		a.storeRankings()
	}
	assert.Len(t, a.cellsWith(func(_ string, c kcv.Cell) bool { return strings.Contains(c.Value, `"scan"`) }), 1, "the scan is midway")
	a.check()

	b.do(newFans("0-first", 80)...) // which the scan has passed
	b.do(DeleteEdge{From: "fan0", Type: "follows", To: longID(0)})
	ranked, err := b.Top(t.Context(), Top{Type: "followed_by", Limit: 6000})
	ok(t, err)
	assert.Equal(t, []IDCount{{"0-first", 80}, {"z-last", 70}, {longID(1), 1}}, ranked.Top[:3])
	assert.Len(t, ranked.Top, 2001)
}

func TestARankingNeedNotRepeatTheInverse(t *testing.T) {
	a, _ := twoProcesses(t)
	a.do(newFans("star", 3)...)
	changes, err := a.applied(`edges: {follows: {rankings: [{list: followed_by}, {list: followed_by, window: 1h}]}}`)
	ok(t, err)
	assert.Subset(t, changes, []string{"added the ranking of followed_by over all time", "added the ranking of followed_by over 1h0m0s"})
	a.wantTop(1, "[{star 3}]")

	_, err = a.applied(`edges: {follows: {rankings: [{list: fans}]}}`)
	refused(t, err, kcv.ErrInvalid, `cannot rank the list "fans"`)
	_, err = a.applied(`edges: {followed_by: {rankings: [{list: followed_by}]}}`)
	refused(t, err, kcv.ErrConflict, "declare its settings on follows")
	_, err = a.Top(t.Context(), Top{Type: "followed_by", Limit: 6001})
	refused(t, err, kcv.ErrInvalid, "a top holds from 1 to the limit of 6000")

	changes, err = a.applied(`edges: {follows: {rankings: [{list: followed_by}]}}`)
	ok(t, err)
	assert.Equal(t, []string{"removed the ranking of followed_by over 1h0m0s"}, changes)
	a.check()
}

func TestTheRankingsOfANewTypeNeedNoScan(t *testing.T) {
	a, _ := twoProcesses(t)
	a.do(newFans("star", 3)...)
	// A scan would stop at this row.
	_, err := a.raw.ExecContext(t.Context(), "INSERT INTO test_edgestore (g_key, g_column, g_value) VALUES ('damaged', '', 'x')")
	ok(t, err)
	a.rank(`edges: {cites: {rankings: [{list: cites}]}}`)
	a.do(putEdgeOf("a", "cites", "b"))
	ranked, err := a.Top(t.Context(), Top{Type: "cites"})
	ok(t, err)
	prints(t, ranked.Top, "[{a 1}]")
	_, err = a.raw.ExecContext(t.Context(), "DELETE FROM test_edgestore WHERE g_key = 'damaged'")
	ok(t, err)
}

func TestRankingsOutlastATrimmedLogWithoutAScan(t *testing.T) {
	a, b := twoProcesses(t)
	a.rank(rankedFollows)
	a.do(newFans("ann", 2)...)
	a.do(newFans("bob", 30)...)
	a.Close()
	ok(t, b.TrimLog(t.Context(), time.Now().Add(time.Hour)))
	b.do(newFans("ann", 3)...)
	c := startProcess(t, b.url)
	before, err := c.db().Head(t.Context())
	ok(t, err)
	c.ranker.Stop()
	c.wantTop(0, "[{bob 30} {ann 3}]")
	records, err := c.db().Log(t.Context(), before, 10)
	ok(t, err)
	assert.LessOrEqual(t, len(records), 2, "a build takes two commits for each ranking")
}

func TestARankingThatHasLostItsLogIsBuiltAgain(t *testing.T) {
	a, b := twoProcesses(t)
	a.rank(rankedFollows)
	a.ranker.Stop()
	a.do(newFans("ann", 2)...)
	a.do(newFans("bob", 30)...)
	ok(t, a.db().Trim(t.Context(), time.Now().Add(time.Hour)))
	b.wantTop(0, "[{bob 30} {ann 2}]")
}

func TestRankingsFollowALoadAndARestore(t *testing.T) {
	a, b := twoProcesses(t)
	a.rank(rankedFollows)
	b.wantTop(0, "[]")
	halves := []Half{outOf("x", "ann", ""), outOf("y", "ann", ""), outOf("x", "bob", "")}
	for i := range halves {
		halves[i].Time = time.Now()
	}
	out, in := withTwins(halves...)
	job := a.stage("follows", out, in)
	b.wantTop(0, "[]")
	ok(t, a.publish(job))
	b.wantTop(0, "[{ann 2} {bob 1}]")

	file := backupFile(t, a.Graph)
	a.do(newFans("cat", 5)...)
	a.storeRankings()
	b.wantTop(1, "[{cat 5}]")
	_, err := a.Restore(t.Context(), file, RestoreOptions{Replace: true})
	ok(t, err)
	b.wantTop(0, "[{ann 2} {bob 1}]")
}

func TestAHiddenIDLeavesTheTopBeforeItsJobHasRun(t *testing.T) {
	a, b := twoProcesses(t)
	a.rank(rankedFollows)
	a.do(append(newFans("ann", 300), putEdgeOf("ann", "follows", "bob"), putEdgeOf("cat", "follows", "bob"))...)
	a.start(HideVertex{ID: "ann"})
	b.wantTop(1, "[{bob 2}]")
	a.finishJobs()
	b.wantTop(0, "[{bob 1}]")
	a.start(UnhideVertex{ID: "ann"})
	a.finishJobs()
	b.wantTop(0, "[{ann 300} {bob 2}]")
	a.start(DeleteVertex{ID: "ann"})
	b.wantTop(1, "[{bob 2}]")
}

func TestAPurgeLeavesItsIDInNoRanking(t *testing.T) {
	a, b := twoProcesses(t)
	a.rank(`edges: {follows: {rankings: [{list: followed_by}, {list: followed_by, window: 1h}, {list: follows}], inverse: followed_by}}`)
	a.ranker.Stop()
	b.ranker.Stop()
	id := longID(199)
	a.do(append(followLongIDs(200), putEdgeOf(id, "follows", "bob"))...)
	a.storeRankings() // which has it in a leaf
	a.do(newFans(id, 2)...)
	a.storeRankings() // and in the root
	a.declare(rankedFollows)
	naming := func() []string {
		return a.cellsWith(func(_ string, c kcv.Cell) bool { return strings.Contains(c.Key+c.Column+c.Value, id) })
	}
	assert.NotEmpty(t, naming())

	prints(t, b.Write(t.Context(), PurgeVertex{ID: id}).Effects[0].Job, "")
	assert.Empty(t, naming())
	a.storeRankings()
	assert.Empty(t, naming())
}

func TestAPurgeLeavesWhatItsIDOwnsInNoRanking(t *testing.T) {
	a, b := twoProcesses(t)
	a.rank(rankedFollows)
	a.rank(`edges: {wrote: {owns: true, rankings: [{list: wrote}]}}`)
	const posts = 300
	a.do(followLongIDs(posts + 1)...)
	a.do(numbered(posts, func(i int) Op { return putEdgeOf("the-author", "wrote", longID(i)) })...)
	a.storeRankings()
	a.start(PurgeVertex{ID: "the-author"})
	a.finishJobs()
	b.wantTop(0, "[{"+longID(posts)+" 1}]")
	a.storeRankings()
	stored := strings.ReplaceAll(strings.Join(a.rankingCells(), ""), longID(posts), "")
	assert.False(t, strings.Contains(stored, "xxxx") || strings.Contains(stored, "the-author"))
}

func TestARemovedRankingLeavesNoColumn(t *testing.T) {
	a, b := twoProcesses(t)
	a.rank(rankedFollows)
	a.do(followLongIDs(1500)...)
	a.storeRankings()
	assert.Greater(t, len(a.rankingCells()), 2*128, "more than one commit removes of each")
	b.wantTop(1, "[{"+longID(0)+" 1}]")

	a.rank(`edges: {follows: {rankings: []}}`)
	_, err := b.Top(t.Context(), Top{Type: "followed_by"})
	refused(t, err, fault.Invalid, "has no ranking")
	a.storeRankings()
	assert.Empty(t, a.rankingCells())
}

func TestCheckFindsARankingThatIsWrong(t *testing.T) {
	a, _ := twoProcesses(t)
	a.rank(`edges: {follows: {rankings: [{list: follows}]}}`)
	a.ranker.Stop()
	var old []string
	const root = "g_key LIKE 'ranking/%' AND g_column = 'n'"
	for _, op := range []Op{follow("ann", "x"), follow("bob", "x"), follow("ann", "y")} {
		a.do(op)
		a.storeRankings()
		old = append(old, "")
		ok(t, a.raw.QueryRowContext(t.Context(), "SELECT g_value FROM test_system_properties WHERE "+root).Scan(&old[len(old)-1]))
	}
	for _, c := range [][2]string{
		{strings.Replace(old[0], "ann\x01", "ann\x02", 1), "lacks some ids"},
		{old[1], `has too low a count for "ann"`},
		{"x", "is damaged"},
	} {
		_, err := a.raw.ExecContext(t.Context(), "UPDATE test_system_properties SET g_value = ? WHERE "+root, []byte(c[0]))
		ok(t, err)
		report, err := a.Check(t.Context())
		ok(t, err)
		assert.Contains(t, fmt.Sprint(report.Problems), "the ranking of follows over all time "+c[1])
	}
	a.rank(`edges: {follows: {rankings: []}}`)
	a.rank(`edges: {follows: {rankings: [{list: follows}]}}`)
	ranked, err := a.Top(t.Context(), Top{Type: "follows"})
	ok(t, err)
	prints(t, ranked.Top, "[{ann 2} {bob 1}]")
}

// newFans has n ids follow one, as of now.
func newFans(id string, n int) []Op {
	return numbered(n, func(i int) Op { return putEdgeOf(fmt.Sprint("fan", i), "follows", id) })
}

func TestARankingThatIsFarBehindPassesAListThatTheSweepHasErased(t *testing.T) {
	p := stepped(t)
	p.ranker.Stop()
	p.rank(`edges: {saw: {inverse: seen_by, rankings: [{list: seen_by}]}}`)
	p.do(putEdgeOf("ann", "saw", "brief"))
	p.do(putEdgeOf("bob", "saw", "brief"))
	p.do(numbered(2400, func(i int) Op { return putEdgeOf("cy", "saw", longID(i)) })...) // which fills a step
	p.do(DeleteEdges{From: "brief", Type: "seen_by"})
	p.sweepAt(p.Now())
	var ranked Ranked
	for calls := 0; calls < 3 && ranked.Top == nil; calls++ { // each takes a step, however slow the machine is
		ranked, _ = p.Top(t.Context(), Top{Type: "seen_by", Limit: 1})
	}
	assert.Equal(t, []IDCount{{longID(0), 1}}, ranked.Top)
}
