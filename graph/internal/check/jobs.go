package check

import (
	"context"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/kcv"
)

// addSchemaJobs reports the drops and the checks of properties that would never end, since their jobs are not running.
func (c *checker) addSchemaJobs(ctx context.Context) error {
	var queries []kcv.Query
	var ids []string
	add := func(job string) {
		if job != "" {
			ids = append(ids, job)
			queries = append(queries, kcv.Query{Row: engine.JobsRow, Slice: kcv.Column(engine.RunningPrefix + job)})
		}
	}
	for _, dropped := range c.view.Schema.Dropped {
		add(dropped.Job)
	}
	for t := range c.view.Schema.AllDeclared() {
		add(t.Check.Job)
	}
	if len(queries) == 0 {
		return nil
	}
	results, err := c.view.Read(ctx, queries...)
	for i, r := range results {
		if len(r.Entries) == 0 {
			c.problem("the schema waits for the job %s, which is not running", ids[i])
		}
	}
	return err
}
