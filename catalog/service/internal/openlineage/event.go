// Package openlineage reads what the catalogue keeps of an OpenLineage event.
package openlineage

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/internal/fault"
)

// An event past one of these limits is refused.
const (
	maxNameBytes = 16 << 10
	maxDatasets  = 5000
)

// MaxAhead is how far an event's time may be in the future. A local time without a zone is within it.
const MaxAhead = 24 * time.Hour

// Name names a dataset or a job.
type Name struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Qualified returns the name in Atlas's style.
func (n Name) Qualified() string { return n.Name + "@" + n.Namespace }

func (n Name) size() int { return len(n.Name) + 1 + len(n.Namespace) }

func (n Name) check(what string) error {
	switch {
	case n.Name == "" || n.Namespace == "":
		return fault.Invalid.Errorf("%s %s needs both a namespace and a name", what, fault.Quote(n.Qualified()))
	case n.size() > maxNameBytes:
		return fault.TooLarge.Errorf("the name of %s %s is past the limit of %d bytes", what, fault.Quote(n.Name), maxNameBytes)
	}
	return nil
}

// State is an event's eventType.
type State string

// The states that the catalogue tells apart.
const (
	Running  State = "RUNNING"
	Complete State = "COMPLETE"
	Fail     State = "FAIL"
	Abort    State = "ABORT"
)

// Event is a run, job or dataset event.
type Event struct {
	// Time is zero if the event is dated too far ahead to be believed. Such an event is never Complete.
	Time time.Time
	// State is Complete in a job or dataset event that gives none.
	State State
	// Job is nil in a dataset event, whose dataset is its one output.
	Job             *Job
	Run             string // empty but in a run event
	Inputs, Outputs []Dataset
	// Warnings say what was left out.
	Warnings []string
}

// Job is a job with its facets.
type Job struct {
	Name
	Description *string // as that of a Dataset
}

// The JSON of an event.
type (
	event struct {
		EventTime string `json:"eventTime"`
		EventType string `json:"eventType"`
		Producer  string `json:"producer"`
		Run       *struct {
			ID string `json:"runId"`
		} `json:"run"`
		Job     *subject  `json:"job"`
		Dataset *subject  `json:"dataset"`
		Inputs  []subject `json:"inputs"`
		Outputs []subject `json:"outputs"`
	}
	subject struct {
		Name
		Facets facets `json:"facets"`
	}
)

// Parse reads an event that arrives at the time now. It passes over the facets that it does not know.
func Parse(text string, now time.Time) (e Event, err error) {
	raw, err := decode(text)
	if err != nil {
		return e, err
	}
	if e.Time, err = parseTime(raw.EventTime); err != nil {
		return e, err
	}
	if err := raw.check(); err != nil {
		return e, err
	}
	e.State = State(strings.ToUpper(raw.EventType))
	if raw.Run != nil {
		e.Run = strings.ToLower(raw.Run.ID)
	} else if e.State == "" {
		e.State = Complete
	}
	r := reader{partialSchemas: raw.fromDBT()}
	if raw.Job != nil {
		e.Job = &Job{raw.Job.Name, raw.Job.Facets.description()}
		r.jobBytes = e.Job.size()
	}
	e.Inputs, e.Outputs = r.read(raw.Inputs, raw.Outputs)
	e.Warnings = r.warnings
	if e.Time.After(now.Add(MaxAhead)) {
		e.undate()
	}
	return e, nil
}

// undate keeps an event whose time is wrong from overruling every other until that time.
func (e *Event) undate() {
	e.Warnings = append(e.Warnings, fmt.Sprintf(
		"eventTime %s is over a day ahead, so the event counts as older than all others: check its producer's clock",
		e.Time.Format(time.RFC3339)))
	e.Time = time.Time{}
	if e.State == Complete {
		e.State = Running
	}
}

func decode(text string) (*event, error) {
	var raw event
	err := json.Unmarshal([]byte(text), &raw, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	wrong, wrongKind := errors.AsType[*json.SemanticError](err)
	switch {
	case wrongKind && wrong.JSONPointer == "":
		return nil, fault.Invalid.Errorf("the event is not a JSON object")
	case wrongKind:
		return nil, fault.Invalid.Errorf("%s is not of the kind that OpenLineage has there", wrong.JSONPointer)
	case err != nil:
		return nil, fault.Invalid.Errorf("the event is not valid JSON: %w", err)
	}
	if raw.Job == nil && raw.Dataset != nil {
		raw.Inputs, raw.Outputs = nil, []subject{*raw.Dataset}
	}
	return &raw, nil
}

func (e *event) check() error {
	switch {
	case e.Job == nil && (e.Dataset == nil || e.Run != nil):
		return fault.Invalid.Errorf("the event has no job: only a dataset event, which has a dataset and no run, may lack one")
	case e.Run != nil && e.Run.ID == "":
		return fault.Invalid.Errorf("the event's run has no runId")
	case len(e.Inputs)+len(e.Outputs) > maxDatasets:
		return fault.TooLarge.Errorf("the event has more than the limit of %d datasets", maxDatasets)
	}
	for _, side := range [][]subject{e.Inputs, e.Outputs} {
		for _, s := range side {
			if err := s.check("the dataset"); err != nil {
				return err
			}
		}
	}
	if e.Job != nil {
		return e.Job.check("the job")
	}
	return nil
}

// fromDBT reports whether dbt's integration sent the event. Without a catalog.json it lists only the
// columns that the project documents, for outputs too, and does not say so.
func (e *event) fromDBT() bool {
	return strings.Contains(e.Producer, "/integration/dbt") || (e.Job != nil && strings.EqualFold(e.Job.Facets.JobType.Integration, "dbt"))
}

// parseTime takes a time without a zone as UTC.
func parseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, fault.Invalid.Errorf("eventTime is %s, and must be a time such as 2026-01-31T09:30:00Z", fault.Quote(text))
}
