package graph

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/jobs"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
)

func outOf(from, to string, props Props) Half { return Half{ID: from, Other: to, Props: string(props)} }

// withTwins returns the outgoing halves and then the incoming ones, which make two parts.
func withTwins(out ...Half) (_, in []Half) {
	for _, h := range out {
		h.ID, h.Other, h.Incoming = h.Other, h.ID, true
		in = append(in, h)
	}
	return out, in
}

// star is n edges from one id, of which one has large properties.
func star(id string, n int) (out, in []Half) {
	for i := range n {
		out = append(out, outOf(id, fmt.Sprint("fan", i), Props(fmt.Sprintf(`{"status":%d}`, i%3))))
	}
	out[0].Props = `{"status":0,"note":"` + strings.Repeat("x", 1000) + `"}`
	return withTwins(out...)
}

func packed(halves ...Half) (b []byte) {
	for _, h := range halves {
		b = h.Append(b)
	}
	return b
}

func (p process) beginLoad(edgeType string) string {
	p.t.Helper()
	l, err := p.BeginLoad(p.t.Context(), LoadBegin{Type: edgeType, Edges: 1})
	ok(p.t, err)
	return l.Job
}

func (p process) addPart(job string, number int64, halves []Half) error {
	halves = slices.SortedFunc(slices.Values(halves), func(a, b Half) int { return bytes.Compare(a.AppendSortKey(nil), b.AppendSortKey(nil)) })
	_, err := p.AddToLoad(p.t.Context(), LoadPart{Job: job, Number: number, Halves: packed(halves...)})
	return err
}

func (p process) stage(edgeType string, parts ...[]Half) (job string) {
	p.t.Helper()
	job = p.beginLoad(edgeType)
	for i, halves := range parts {
		ok(p.t, p.addPart(job, int64(i+1), halves))
	}
	return job
}

func (p process) publish(job string) error {
	_, err := p.EndLoad(p.t.Context(), LoadEnd{Job: job})
	return err
}

// unloaded runs the jobs, which must leave nothing of an abandoned load.
func (p process) unloaded(job string) {
	p.t.Helper()
	number := p.job(job).Type
	p.finishJobs()
	assert.Equal(p.t, engine.JobCancelled, p.job(job).State)
	set, err := p.parts.First.Schema.Reload(p.t.Context())
	ok(p.t, err)
	assert.Empty(p.t, set.Loads)
	assert.Empty(p.t, p.cellsWith(func(store string, c kcv.Cell) bool {
		_, code, _ := layout.SplitKey(c.Key)
		return (store == layout.EdgeStore && code.Type() == number) || strings.HasPrefix(c.Key, "load/")
	}))
}

func TestALoadIsOutOfSightUntilItIsPublished(t *testing.T) {
	a, b := twoProcesses(t)
	out, in := star("ann", 300)
	job := a.beginLoad("follows")
	for i, halves := range [][]Half{out[:200], in, out[200:]} {
		for _, p := range []process{a, b} { // the second of which repeats the part
			ok(t, p.addPart(job, int64(i+1), halves))
		}
		assert.Zero(t, b.check().Edges)
		assert.Zero(t, b.count("ann", "follows"))
		assert.Empty(t, b.held("ann"))
	}
	var backup bytes.Buffer
	_, err := b.Backup(t.Context(), &backup)
	ok(t, err)
	tx := b.Begin()
	_, err = tx.Count(t.Context(), List{From: "ann", Type: "follows"})
	ok(t, err)

	for range 2 {
		loaded, err := a.EndLoad(t.Context(), LoadEnd{Job: job})
		ok(t, err)
		assert.EqualValues(t, 300, loaded.Edges)
	}
	refused(t, tx.Commit(t.Context()).Err, kcv.ErrConflict)
	assert.False(t, b.do(PutEdge{From: "ann", Type: "follows", To: "fan1", IfAbsent: true}).Effects[0].Created, "under an old schema")
	assert.EqualValues(t, 300, b.check().Edges)
	filtered, err := b.Begin().Count(t.Context(), List{From: "ann", Type: "follows", Where: `{"status":0}`})
	ok(t, err)
	assert.EqualValues(t, 100, filtered)
	_, err = a.BeginLoad(t.Context(), LoadBegin{Type: "followed_by"})
	refused(t, err, kcv.ErrConflict, "has had edges")

	_, err = b.Restore(t.Context(), &backup, RestoreOptions{Replace: true})
	ok(t, err)
	refused(t, b.publish(job), kcv.ErrConflict, "restored")
	b.unloaded(job)
	assert.Zero(t, b.check().Edges)
}

func TestWhatAbandonsALoad(t *testing.T) {
	a, b := twoProcesses(t)
	a.do(addUser("ann", ""), addUser("bob", ""), AddVertex{ID: "memo", Type: "note"})
	big, bigIn := star("cat", 1200)
	small, smallIn := withTwins(outOf("ann", "memo", ""))
	for _, c := range []struct {
		edgeType string
		parts    [][]Half
		act      func(job string)
		reason   string
	}{
		{"follows", [][]Half{big, bigIn}, func(job string) { _, _ = b.CancelJob(t.Context(), job) }, "cancelled"},
		{"follows", [][]Half{small, smallIn}, func(string) { b.declare("edges: {follows: {properties: {w: {type: int}}}}") }, "was changed"},
		{"likes", [][]Half{small, smallIn}, func(string) { b.do(DeleteVertex{ID: "ann"}) }, "deleted"},
		{"viewed", [][]Half{small}, func(string) { b.do(HideVertex{ID: "memo"}) }, "hidden"},
		{"blocks", [][]Half{big[:5], bigIn[:5]}, func(string) { b.do(PurgeVertex{ID: "fan3"}) }, "purged"},
		{"blocks", [][]Half{big[:5], bigIn[:5]}, func(string) { b.do(putEdgeOf("x", "blocks", "y")) }, "was written to"},
	} {
		job := a.stage(c.edgeType, c.parts...)
		c.act(job)
		refused(t, a.addPart(job, int64(len(c.parts)+1), []Half{outOf("z", "z", "")}), kcv.ErrConflict, c.reason)
		refused(t, a.publish(job), kcv.ErrConflict, c.reason)
		_, err := a.EndLoad(t.Context(), LoadEnd{Job: job, Abandon: true})
		ok(t, err)
		a.check()
		a.unloaded(job)
	}
	assert.EqualValues(t, 1, a.check().Edges)
}

func TestALoadOutlastsWritesThatDoNotBearOnIt(t *testing.T) {
	a, b := twoProcesses(t)
	out, in := star("ann", 20)
	first := a.stage("blocks", out)
	job := a.stage("blocks", out, in)
	refused(t, a.addPart(first, 2, in), kcv.ErrConflict, "took over")
	b.do(putEdgeOf("ann", "follows", "fan1"), HideVertex{ID: "shy"}, addUser("fan2", ""))
	b.do(DeleteVertex{ID: "fan2"})
	b.declare("edges: {other: {}}")
	ok(t, a.publish(job))
	a.unloaded(first)
	assert.EqualValues(t, 21, a.check().Edges)
}

func TestALoadWhoseCallerHasDiedIsRemoved(t *testing.T) {
	a, b := twoProcesses(t)
	out, in := star("ann", 20)
	dead, live := a.stage("blocks", out), a.stage("follows", out)
	age := func(job string, parts bool) {
		tx := &engine.Transaction{Now: time.Now().Add(-2 * jobs.LoadLease).UnixMicro()}
		tx.Add([]engine.Op{engine.Func(func(d *engine.Draft) (Effect, error) {
			j := d.RunningJob(job)
			d.SaveJob(j)
			if parts {
				d.SaveTally(j.Type, d.Tally(j.Type, 1))
			}
			return Effect{}, nil
		})})
		ok(t, a.router.Submit(t.Context(), tx)[0].Err)
	}
	age(dead, true)
	age(live, false)
	c := startProcess(t, b.url)
	require.Eventually(t, func() bool { return c.parts.First.Schema.Get().LoadOf(dead).Abandoned != "" }, time.Minute, time.Millisecond)
	ok(t, a.addPart(live, 2, in))
	ok(t, a.publish(live))
	ended, err := c.WaitJob(t.Context(), dead)
	ok(t, err)
	assert.Equal(t, "its caller stopped sending", ended.Reason)
	a.unloaded(dead)
}

func TestAPurgeEndsOnlyOnceNoAbandonedLoadNamesItsID(t *testing.T) {
	out, in := withTwins(outOf("ann", "forget-me", `{"w":1}`))
	for name, parts := range map[string][][]Half{"it abandons the load": {out, in}, "its id is only in another's list": {out}} {
		t.Run(name, func(t *testing.T) {
			s := newSpread(t)
			job := s.stage("follows", parts...)
			if len(parts) == 1 {
				_, err := s.CancelJob(t.Context(), job)
				ok(t, err)
			}
			other := s.stage("friend", []Half{outOf("a", "a", "")}) // which the removal would otherwise wait for
			purge := s.start(PurgeVertex{ID: "forget-me"})
			for s.job(purge).State == engine.JobRunning {
				s.stepBy(purge, jobs.StepOps)
			}
			s.requireNoTraceOf("forget-me")
			ok(t, s.publish(other))
		})
	}
}

func TestAPartThatHidesKeepTurningBackIsRefused(t *testing.T) {
	s := newSpread(t)
	job := s.beginLoad("friend")
	hidden := 0
	hideBeforeWrites := func(n int) {
		last := hidden + n
		s.databases.hook.Store(new(func() error {
			hook := s.databases.hook.Swap(nil)
			hidden++
			err := s.try(HideVertex{ID: fmt.Sprint("shy", hidden)}).Err
			if hidden < last {
				s.databases.hook.Store(hook)
			}
			return err
		}))
	}
	hideBeforeWrites(3)
	ok(t, s.addPart(job, 1, []Half{outOf("a", "a", "")}))
	hideBeforeWrites(17)
	refused(t, s.addPart(job, 2, []Half{outOf("b", "b", "")}), kcv.ErrConflict, "keep turning")
}

func TestALoadIsAbandonedInEveryCopyOfItsTenant(t *testing.T) {
	source := social(t)
	first, second := process{Graph: openEmbedded(t), t: t}, process{Graph: openEmbedded(t), t: t}
	second.runner.Stop()
	ok(t, replaceWith(t, first.Graph, source.Graph))
	out, in := star("ann", 20)
	job := first.stage("blocks", out)
	ok(t, replaceWith(t, second.Graph, first.Graph)) // at the same place in its log
	refused(t, second.addPart(job, 2, in), kcv.ErrConflict, "restored")
	second.unloaded(job)
}

func TestALoadTakesNothingThatWouldMakeAWrongGraph(t *testing.T) {
	p := social(t)
	p.declare("edges: {rated: {properties: {stars: {type: int, required: true}}}}")
	p.do(HideVertex{ID: "shy"})
	ab, ba := outOf("a", "b", ""), Half{ID: "b", Other: "a", Incoming: true}
	changed := func(h Half, change func(*Half)) Half {
		change(&h)
		return h
	}
	for _, c := range []struct {
		edgeType string
		parts    [][]byte
		want     string
	}{
		{"blocks", nil, "no edges"},
		{"blocks", [][]byte{packed(ab)}, "missing or different"},
		{"blocks", [][]byte{packed(ba)}, "missing or different"},
		{"blocks", [][]byte{packed(ab, changed(ba, func(h *Half) { h.Props = `{"w":1}` }))}, "missing or different"},
		{"blocks", [][]byte{packed(ab, changed(ba, func(h *Half) { h.Time = time.Unix(1, 0) }))}, "missing or different"},
		{"friend", [][]byte{packed(ab)}, "missing or different"},
		{"blocks", [][]byte{packed(ba, ab)}, "out of order"},
		{"blocks", [][]byte{packed(ab, ab)}, "repeated"},
		{"blocks", [][]byte{packed(ab, ba), packed(ab, ba)}, "already"},
		{"blocks", [][]byte{packed(ab)[:4]}, "damaged"},
		{"blocks", [][]byte{{}}, "missing"},
		{"blocks", [][]byte{make([]byte, MaxPartBytes+1)}, "split it"},
		{"blocks", [][]byte{packed(outOf("a", "", ""))}, "to"},
		{"blocks", [][]byte{packed(outOf("a", "b", "[]"))}, "JSON object"},
		{"blocks", [][]byte{packed(outOf("shy", "b", ""))}, "hidden"},
		{"viewed", [][]byte{packed(outOf("a", "shy", ""))}, "hidden"},
		{"viewed", [][]byte{packed(ba)}, "no incoming"},
		{"paid", [][]byte{packed(ab)}, "key"},
		{"likes", [][]byte{packed(ab)}, "need the object"},
		{"rated", [][]byte{packed(ab)}, "required"},
		{"follows", [][]byte{packed(outOf("a", "b", `{"status":[]}`))}, "filter"},
		{"owns", [][]byte{packed(ba), packed(Half{ID: "b", Other: "c", Incoming: true})}, "one_to_many"},
		{"owned_by", [][]byte{packed(ab, outOf("a", "c", ""))}, "one_to_many"},
	} {
		job := p.beginLoad(c.edgeType)
		var err error
		for i := 0; i < len(c.parts) && err == nil; i++ {
			_, err = p.AddToLoad(t.Context(), LoadPart{Job: job, Number: int64(i + 1), Halves: c.parts[i]})
		}
		if err == nil {
			err = p.publish(job)
		}
		assert.ErrorContains(t, err, c.want, c.edgeType)
	}
	refused(t, p.addPart(p.beginLoad("blocks"), 3, []Half{ab}), kcv.ErrConflict, "out of turn")
	assert.Zero(t, p.check().Edges)

	p.do(follow("a", "b"), DeleteEdge{From: "a", Type: "follows", To: "b"})
	_, err := p.BeginLoad(t.Context(), LoadBegin{Type: "follows", Edges: 1})
	refused(t, err, kcv.ErrConflict, "has had edges")
}

func TestAWatchGivesALoadOnceItIsPublished(t *testing.T) {
	a, b := twoProcesses(t)
	start := a.do(putEdgeOf("gone", "blocks", "gone")).Token
	start = start.Merge(a.do(PutEdge{From: "gone", Type: "blocks", To: "gone", Props: `{"w":1}`}).Token)
	a.do(DeleteEdge{From: "gone", Type: "blocks", To: "gone"}, PurgeVertex{ID: "gone"})
	a.finishJobs()
	next := b.watcher(start)
	out, in := withTwins(outOf("a", "x", `{"w":1}`), outOf("b", "y", `{"w":2}`), outOf("c", "z", `{"w":3}`))
	a.stage("blocks", []Half{outOf("never", "shown", "")})
	job := a.stage("blocks", out[:1], in, out[1:2], out[2:])
	a.do(follow("meanwhile", "x"))
	loaded, err := a.EndLoad(t.Context(), LoadEnd{Job: job})
	ok(t, err)
	a.do(PurgeVertex{ID: "y"})

	want := []string{
		"assoc_delete gone blocks gone {}", "object_purge gone: {}", "assoc_put meanwhile follows x {}",
		`assoc_put a blocks x {"w":1}`, "assoc_put b blocks y {}", `assoc_put c blocks z {"w":3}`, "assoc_put last follows x {}",
	}
	a.do(follow("last", "x"))
	for i, line := range want {
		c, text := nextChanges(next)
		require.Equal(t, line, text)
		if i >= 3 && i < 6 {
			assert.Equal(t, slices.Collect(loaded.Token.Positions()), slices.Collect(c.Token.Positions()), "a read after it shows the load")
			saved, err := kcv.ParseToken(c.Token.String())
			ok(t, err)
			_, text = nextChanges(a.watcher(saved))
			assert.Equal(t, want[i+1], text)
		}
	}
}
