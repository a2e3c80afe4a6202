package graph

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/jobs"
)

var killEdges = flag.Int("kill-edges", 6000, "the edges of the vertex whose delete is killed; try 1000000, with -timeout 1h")

const (
	victimVariable = "TAOGRAPH_TEST_VICTIM"
	// maxHeap is several times what a step takes, and less than a million edges would.
	maxHeap = 96 << 20
)

// The test runs itself again as the victim, which is killed with a step's rows locked.
func TestDeleteOfABigVertexSurvivesAKill(t *testing.T) {
	if url := os.Getenv(victimVariable); url != "" {
		deleteUntilKilled(startProcess(t, url))
		return
	}
	a, _ := twoProcesses(t)
	for first := 0; first < *killEdges; first += 2000 {
		a.do(numbered(min(2000, *killEdges-first), func(i int) Op { return follow(fmt.Sprint("fan", first+i), "star") })...)
	}
	a.do(addUser("star", `{"email":"e"}`), follow("fan0", "other"))

	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", fmt.Sprint("-kill-edges=", *killEdges))
	victim.Env = append(os.Environ(), victimVariable+"="+a.url)
	_, err := victim.StdinPipe()
	ok(t, err)
	out, err := victim.StdoutPipe()
	ok(t, err)
	ok(t, victim.Start())
	line, _ := bufio.NewReader(out).ReadString('\n')
	_ = victim.Process.Kill() // if it has ended, the line says why
	prints(t, victim.Wait(), "signal: killed")
	var id string
	var heap uint64
	if _, err := fmt.Sscanf(line, "job %s heap %d", &id, &heap); err != nil || heap > maxHeap {
		t.Fatalf("the victim said %q", line)
	}
	t.Log(line)
	if left := a.count("star", "followed_by"); left == 0 || left > int64(*killEdges)/2 || a.check().Edges != left+1 {
		t.Fatalf("the kill left %d edges of %d", left, *killEdges)
	}

	j, err := startProcess(t, a.url).WaitJob(t.Context(), id)
	prints(t, []any{j.State, j.Changed, err}, fmt.Sprint([]any{JobDone, *killEdges, nil}))
	prints(t, []any{a.check(), a.held("star")}, "[{0 1 []} []]")
}

func deleteUntilKilled(p process) {
	p.runner.Stop()
	id := p.start(DeleteVertex{ID: "star"})
	for p.job(id).Changed < int64(*killEdges+1)/2 {
		ok(p.t, p.runner.Step(p.t.Context(), p.job(id)))
	}
	j := p.job(id)
	ops, err := p.runner.PlanStep(p.t.Context(), j, jobs.StepOps)
	ok(p.t, err)
	ok(p.t, p.runner.CommitStep(p.t.Context(), j, append(ops, engine.Func(func(d *engine.Draft) (Effect, error) {
		if d.Complete() {
			var m runtime.MemStats
			runtime.ReadMemStats(&m)
			fmt.Println("job", id, "heap", m.HeapSys) // which never shrinks
			_, _ = io.Copy(io.Discard, os.Stdin)
		}
		return Effect{}, nil
	}))...))
}
