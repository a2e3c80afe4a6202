package main

import (
	"bufio"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph"
)

func TestALargeDeleteIsWaitedFor(t *testing.T) {
	const edges = 12_000 // more than a call deletes by itself
	var rows strings.Builder
	for i := range edges {
		fmt.Fprintf(&rows, "0,%d\n", i+1)
	}
	bothWays(t, func(t *testing.T, s shell) {
		s.given(rows.String()).ok("import edges - --type e --one-way")
		command := "object delete 0"
		if s.flags[0] == "--server" {
			command += " --wait"
		}
		require.Contains(t, s.ok(command), " job=")
		require.Equal(t, "done done", column(s.ok("job list"), 3), "the import and the delete")
		require.Equal(t, "0\n", s.ok("assoc count 0 e"))
	})
}

// stalled has a hide that never ends by itself, as no real store can be made to.
type stalled struct {
	store
	jobs   []graph.Job
	waited []string
}

func (s *stalled) JobList(context.Context) ([]graph.Job, error) { return s.jobs, nil }

func (s *stalled) JobCancel(_ context.Context, id string) (graph.Job, error) {
	cancelled := graph.Job{ID: id, Kind: "hide", Target: "ann", State: graph.JobCancelled}
	s.jobs = append([]graph.Job{
		{ID: "other", Target: "bob", State: graph.JobRunning}, {ID: "undo", Target: "ann", State: graph.JobRunning}, cancelled,
	}, s.jobs[1:]...)
	return cancelled, nil
}

func (s *stalled) JobWait(_ context.Context, id string) (graph.Job, error) {
	s.waited = append(s.waited, id)
	return graph.Job{ID: id, State: graph.JobDone}, nil
}

func TestCancelFollowsTheJobThatUndoes(t *testing.T) {
	for _, c := range []struct {
		store, note string
		waited      []string
	}{
		{store: "folder", waited: []string{"undo"}},
		{note: "another job undoes its work: taograph job wait undo\n"},
	} {
		s := &stalled{jobs: []graph.Job{{ID: "hide", Target: "ann", State: graph.JobRunning}, {ID: "old", Target: "ann", State: graph.JobFailed}}}
		var stdout, stderr strings.Builder
		a := &app{globals: globals{Store: c.store}, stdout: bufio.NewWriter(&stdout), stderr: &stderr}
		require.NoError(t, (&jobCancelCmd{jobArgs: jobArgs{ID: "hide"}}).cancel(t.Context(), a, s))
		require.NoError(t, a.stdout.Flush())
		require.Contains(t, stdout.String(), "hide\thide\tann\tcancelled")
		require.Equal(t, c.note, stderr.String())
		require.Equal(t, c.waited, s.waited)
	}
}
