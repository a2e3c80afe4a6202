package graph

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
)

func TestAnObjectCannotTakeTheUniqueValueOfItsExpiredOwner(t *testing.T) {
	p := stepped(t)
	p.redeclare("edges: {has: {owns: true}}")
	p.do(addStory("old", `{"slug":"a"}`))
	p.Advance(time.Minute)
	p.do(addStory("owned", `{"slug":"b","tag":"x"}`), putEdgeOf("old", "has", "owned"))
	p.Advance(59 * time.Minute)
	err := p.try(UpdateVertex{ID: "owned", Props: `{"slug":"a","tag":"y"}`}).Err
	p.check()
	refused(t, err, kcv.ErrConflict, "expired")
}

func TestWhatHasExpiredFailsNoBuild(t *testing.T) {
	p := stepped(t)
	p.do(addStory("a-old", `{"code":1}`), addStory("z-old", `{"code":2}`), PutEdge{From: "ann", Type: "saw", To: "x", Props: `{"at":[1]}`})
	p.Advance(time.Hour)
	p.do(addStory("m", `{"code":1}`), addStory("n", `{"code":2}`))
	builds := p.declare("vertices: {story: {indexes: [{name: by_code, on: [code], unique: true}]}}\nedges: {saw: {filters: [at]}}")
	p.finishJobs()
	for _, id := range builds {
		assert.Equal(t, "done", p.job(id).State, p.job(id).Reason)
	}
	prints(t, p.found(Find{Type: "story", Where: `{"code":2}`}), "[n]")
}

func TestABanOutlastsAnObjectThatHadExpiredBeforeIt(t *testing.T) {
	p := stepped(t)
	p.do(addStory("s", ""))
	p.Advance(time.Hour)
	p.do(HideVertex{ID: "s"})
	p.reclaim()
	refused(t, p.try(addStory("s", "")).Err, kcv.ErrConflict, "hidden")
}

func TestTheSweepErasesTheRowsThatExpiryHasEmptied(t *testing.T) {
	o := embeddedOwner(t, 2)
	o.declare(strings.ReplaceAll(mixedSchema, "SPREAD", "[0, 1]"))
	rows := func() int {
		return len(o.cellsEverywhere(func(store string, c kcv.Cell) bool { return store != layout.SystemRows && c.Column == "" }))
	}
	var after []int
	var versions []uint64
	for round := range 3 {
		for i := range 20 {
			id := fmt.Sprint("brief", round, "-", i)
			o.doEach([]Op{addStory(id, Props(fmt.Sprintf(`{"slug":%q}`, id))), putEdgeOf("fan of "+id, "saw", id), putEdgeOf("ann", "wrote", id)})
		}
		o.doEach([]Op{putEdgeOf("ann", "saw", "bob"), DeleteEdge{From: "cy", Type: "likes", To: "di"}})
		versions = append(versions, o.held("bob")[0].Edge.Version)
		o.sweepAt(o.clock.Now())
		require.Len(t, o.held("cy"), 1, "the tombstone")
		require.Len(t, o.inSight(), 20)
		o.clock.Advance(2 * time.Hour)
		timed{o.process, o.clock}.reclaim()
		o.sweepAt(o.clock.Now())
		require.Empty(t, o.cellsEverywhere(func(_ string, c kcv.Cell) bool { return strings.Contains(c.Key, "brief") }))
		after = append(after, rows())
	}
	require.Equal(t, after[1], after[2])
	require.IsIncreasing(t, versions)
}
