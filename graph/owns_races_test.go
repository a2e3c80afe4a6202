package graph

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/jobs"
	"github.com/taograph/taograph/kcv"
)

// Two processes step the job, while a third gives replies to the posts until each refuses.
func TestACascadeMissesNoReplyThatRacesIt(t *testing.T) {
	for name, op := range map[string]Op{"hide": HideVertex{"ann"}, "delete": DeleteVertex{"ann"}} {
		t.Run(name, func(t *testing.T) {
			const posts = 40
			o := ownerOnMySQL(t, 1)
			o.declare("edges: {replied: {from: post, owns: true}}")
			var things []string
			for i := range posts {
				things = append(things, fmt.Sprint("p", i), fmt.Sprint("ann wrote p", i))
			}
			o.posts(things...)
			job, writer := o.start(op), o.another()
			var all sync.WaitGroup
			for w := range 2 {
				all.Go(func() {
					for i := range 3 * posts {
						reply := fmt.Sprint("r", w, "-", i)
						err := writer.try(AddVertex{ID: reply, Type: "post"}, putEdgeOf(fmt.Sprint("p", i%posts), "replied", reply)).Err
						assert.True(t, err == nil || errors.Is(err, kcv.ErrConflict) || errors.Is(err, ErrNotFound), "%v", err)
					}
				})
			}
			for _, p := range []owner{o, o.another()} {
				all.Go(func() {
					for {
						j, err := p.runner.Get(t.Context(), job)
						if !assert.NoError(t, err) || j.State != engine.JobRunning {
							return
						}
						ops, err := p.runner.PlanStep(t.Context(), j, 8)
						if err == nil {
							err = p.runner.CommitStep(t.Context(), j, ops...)
						}
						if !errors.Is(err, jobs.ErrJobMoved) && !assert.NoError(t, err) {
							return
						}
					}
				})
			}
			all.Wait()
			assert.Empty(t, o.elements())
		})
	}
}
