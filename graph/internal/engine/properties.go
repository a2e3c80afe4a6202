package engine

import (
	"fmt"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// checkDeclared holds a write to what its type declares and, during a check of that, to what it declared before.
func checkDeclared(t types.Declared, props string) error {
	if err := CheckFields(t.Name, *t.Properties, props); err != nil {
		return err
	}
	if err := CheckFields(t.Name, t.Check.Earlier, props); err != nil {
		return fmt.Errorf("the earlier declaration holds too until the job %s has checked the new one: %w", t.Check.Job, err)
	}
	return nil
}

// EndPropertyCheck ends such a job in a state. Unless that is JobDone, it puts the earlier declarations back.
func (d *Draft) EndPropertyCheck(job, state, reason string) {
	d.EndJob(job, state, reason)
	next := d.NextSchema().Clone()
	if t, found := next.CheckedBy(job); found {
		if state != JobDone {
			*t.Properties = t.Check.Earlier
		}
		*t.Check = types.PropertyCheck{}
		d.SetSchema(next)
	}
}

// RecheckRow changes, in each database, whenever an edge that fails a check under way is unhidden. Such an edge may
// move from a list that the check has yet to read to one that it has passed, so the check starts again.
var RecheckRow = kcv.Row{Store: layout.SystemRows, Key: "recheck"}

// noteUnparked is for an edge with these properties that is coming back into sight.
func (d *Draft) noteUnparked(t *types.Edge, props string) {
	if t.Checking.Job != "" && CheckFields(t.Name, types.Unchecked(t.Properties, t.Checking.Earlier), props) != nil {
		d.Row(RecheckRow).touch()
	}
}
