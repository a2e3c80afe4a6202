package atlas

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/internal/fault"
)

const maxEvents = 10_000

var errManyEvents = fault.TooLarge.Errorf("the batch is past the limit of %d events: split it", maxEvents)

type batchReply struct {
	Status  string `json:"status"`
	Summary struct {
		Received     int `json:"received"`
		Successful   int `json:"successful"`
		Failed       int `json:"failed"`
		Retriable    int `json:"retriable"`
		NonRetriable int `json:"non_retriable"`
	} `json:"summary"`
	Failed   []failedEvent     `json:"failed_events,omitempty"`
	Warnings []catalog.Warning `json:"warnings,omitempty"`
}

// failedEvent is never retriable: a failure that is not the event's own fails the request.
type failedEvent struct {
	catalog.Refusal
	Retriable bool `json:"retriable"`
}

func ingest(q *request) (reply batchReply, err error) {
	events, err := splitEvents(q.text())
	if err != nil {
		return reply, err
	}
	done, err := q.catalog.Ingest(q.ctx, catalog.Ingest{Events: events})
	switch {
	case err != nil:
		return reply, err
	case len(done.Refused) == 0:
		reply.Status = "success"
	case len(events) == 1:
		return reply, badRequest.errorf("%s", done.Refused[0].Reason)
	case done.Accepted == 0: // OpenLineage's clients look at the status alone
		return reply, badRequest.errorf("all %d events were refused, the first because %s", len(events), done.Refused[0].Reason)
	default:
		reply.Status = "partial_success"
	}
	s := &reply.Summary
	s.Received = len(events)
	s.Successful = done.Accepted
	s.Failed = len(done.Refused)
	s.NonRetriable = len(done.Refused)
	reply.Failed = each(done.Refused, func(r catalog.Refusal) failedEvent { return failedEvent{Refusal: r} })
	reply.Warnings = done.Warnings
	return reply, nil
}

// splitEvents takes one event or a list. Facets hold whatever their producers put there, so it asks
// no more of the JSON than that it parses.
func splitEvents(text []byte) ([]catalog.Props, error) {
	if len(text) == 0 {
		return nil, badRequest.errorf("the body is empty: send an OpenLineage event, or a list of them")
	}
	count := 0
	counted := json.UnmarshalFromFunc(func(d *jsontext.Decoder, event *catalog.Props) error {
		count++
		if count > maxEvents {
			return errManyEvents
		}
		value, err := d.ReadValue()
		*event = catalog.Props(value)
		return err
	})
	options := json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), json.WithUnmarshalers(counted))
	events := make([]catalog.Props, 1)
	var err error
	if text[0] == '[' {
		err = json.Unmarshal(text, &events, options)
	} else {
		err = json.Unmarshal(text, &events[0], options)
	}
	if errors.Is(err, errManyEvents) {
		return nil, errManyEvents
	}
	return events, explain(err)
}
