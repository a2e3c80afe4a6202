package catalogfile

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/catalog"
)

// maxMalformed is how many broken lines a file may have. Going on after one reads some text again.
const maxMalformed = 100

// EventFile is a file of OpenLineage events: one, an array, or several in a row.
type EventFile struct {
	name string
	*source
	number int // of the last event that was read
}

// OpenEvents reads the start of a file, and refuses one of another kind.
func OpenEvents(name string, r io.Reader) (*EventFile, error) {
	s, err := open(r, openLineage)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &EventFile{name: name, source: s}, nil
}

// EventSummary counts the events of an import.
type EventSummary struct {
	Accepted int64 `json:"accepted"`
	Refused  int64 `json:"refused"`
	// Warnings counts what was left out of accepted events, or not believed.
	Warnings int64 `json:"warnings,omitzero"`
}

// Events sends events in batches, which may span files. Refusals and warnings go to Notify.
type Events struct {
	Target  Target
	Summary EventSummary
	batch   []catalog.Props
	places  []string
	bytes   int
}

// Read sends the events of a file, but for some that wait for [Events.Flush].
func (e *Events) Read(ctx context.Context, f *EventFile) error {
	for broken := 0; f.more(); {
		inArray, line := f.dec.PeekKind() == '[', f.line()
		var err error
		if inArray {
			err = f.elements(func() error { return e.take(ctx, f) })
		} else {
			err = e.take(ctx, f)
		}
		if _, ok := errors.AsType[malformed](err); ok && !inArray && broken < maxMalformed {
			broken++
			e.refuse(f.place(line), err.Error())
			err = f.resume()
		}
		if err != nil {
			return fmt.Errorf("%s: %w", f.name, err)
		}
	}
	return nil
}

func (f *EventFile) place(line int) string {
	return fmt.Sprintf("%s: event %d (line %d)", f.name, f.number, line)
}

func (e *Events) take(ctx context.Context, f *EventFile) error {
	f.number++
	place := f.place(f.line())
	event, err := f.value()
	if err != nil {
		return err
	}
	// Either of these would fail a whole call to a server.
	if event.Kind() != '{' {
		e.refuse(place, "an event is a JSON object")
		return nil
	}
	event = event.Clone()
	if event.Compact(jsontext.AllowDuplicateNames(false)) != nil {
		e.refuse(place, "an object has two members of the same name; remove one")
		return nil
	}
	if len(e.batch) == batchItems || e.bytes+len(event) > batchBytes {
		if err := e.Flush(ctx); err != nil {
			return err
		}
	}
	e.batch, e.places, e.bytes = append(e.batch, catalog.Props(event)), append(e.places, place), e.bytes+len(event)
	return nil
}

func (e *Events) refuse(place, reason string) {
	e.Summary.Refused++
	e.Target.Notify(place + ": " + reason)
}

// Flush sends the events that are waiting.
func (e *Events) Flush(ctx context.Context) error {
	batch, places := e.batch, e.places
	e.batch, e.places, e.bytes = nil, nil, 0
	if len(batch) == 0 {
		return nil
	}
	reply, err := call(ctx, e.Target, e.Target.Ingest, catalog.Ingest{Events: batch})
	if err != nil {
		return fmt.Errorf("stopped after %d events: %w", e.Summary.Accepted, err)
	}
	e.Summary.Accepted += int64(reply.Accepted)
	for _, r := range reply.Refused {
		e.refuse(places[r.Index], r.Reason)
	}
	for _, w := range reply.Warnings {
		e.Summary.Warnings++
		e.Target.Notify(places[w.Index] + ": " + w.Message)
	}
	e.Target.Progress(e.Summary.Accepted + e.Summary.Refused)
	return nil
}
