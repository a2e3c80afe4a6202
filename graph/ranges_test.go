package graph

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/internal/jobs"
	"github.com/taograph/taograph/kcv"
)

func postsOf(id string, n int) []Op {
	return numbered(n, func(i int) Op { return putEdgeOf(id, "posted", fmt.Sprint("p", i)) })
}

func TestADeleteOfALongRangeGoesByTheOrderOfWritesWhenTheClockDoesNot(t *testing.T) {
	p := stepped(t)
	for range 2 {
		p.do(postsOf("ann", 300)...)
		p.start(DeleteEdges{From: "ann", Type: "posted"})
		p.do(putEdgeOf("ann", "posted", "same-moment"))
		p.Advance(-time.Second)
		p.do(putEdgeOf("ann", "posted", "slow-clock"))
		p.finishJobs()
		sound(t, p.Graph, 2)
	}
}

func TestADeleteOfALongRangeSparesWhatIsAddedAgain(t *testing.T) {
	p := stepped(t)
	p.do(postsOf("ann", 300)...)
	p.Advance(time.Second)
	p.do(DeleteEdges{From: "ann", Type: "posted"}, putEdgeOf("ann", "posted", "p1"))
	p.do(PutEdge{From: "ann", Type: "posted", To: "p2", IfAbsent: true})
	p.finishJobs()
	sound(t, p.Graph, 2)
}

func TestAPurgeLeavesNoDeleteOfARangeThatNamesItsID(t *testing.T) {
	p := stepped(t)
	p.do(postsOf("secret", 300)...)
	p.start(DeleteEdges{From: "secret", Type: "posted"})
	for id := p.start(PurgeVertex{ID: "secret"}); p.job(id).State == "running"; {
		p.stepBy(id, jobs.StepOps)
	}
	p.finishJobs()
	require.Empty(t, p.cellsWith(func(_ string, c kcv.Cell) bool { return strings.Contains(c.Key+c.Column+c.Value, "secret") }))
}

func TestOverlappingRangesInOneTransactionNeedNoRoundEach(t *testing.T) {
	o := embeddedOwner(t, 1)
	at := func(i int) time.Time { return time.Unix(int64(i), 0) }
	o.do(numbered(4000, func(i int) Op { return PutEdge{From: "ann", Type: "viewed", To: fmt.Sprint(i), Time: at(i)} })...)
	o.do(numbered(70, func(i int) Op { return DeleteEdges{From: "ann", Type: "viewed", High: at(55*(i+1) - 1)} })...)
	sound(t, o.Graph, 4000-55*70)
}
