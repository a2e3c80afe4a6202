package openlineage

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/taograph/taograph/internal/fault"
)

var now = time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)

const sample = `{"eventTime":"2026-01-01T10:00:00.5+10:00","run":{"runId":"AB"},"job":{"namespace":"n","name":"j"},"outputs":[{"namespace":"n","name":"t","facets":{
	"schema":{"fields":[{"name":"address","fields":[{"name":"city","type":"text"}]}]},
	"columnLineage":{"fields":{"address.city":{"inputFields":[{"namespace":"n","name":"s","field":"town"}]}},
		"dataset":[{"namespace":"n","name":"s","field":"id","transformations":[{"type":"INDIRECT","subtype":"FILTER"}]}]}}}]}`

func TestWhatIsOfAnotherKindIsNamed(t *testing.T) {
	for text, want := range map[string]string{`3`: "the event is not a JSON object", `{"job":3}`: "/job is not of the kind"} {
		if _, err := Parse(text, now); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}

func TestNestedFieldsAndDependenciesOfTheWholeDataset(t *testing.T) {
	e, err := Parse(sample, now)
	if err != nil {
		t.Fatal(err)
	}
	const want = "2026-01-01 00:00:00.5 +0000 UTC ab [{address   0 10} {address.city text  1 19}] " +
		"[{address.city {n s} town [] false 25} {address.city {n s} id [INDIRECT/FILTER] true 38}]\n"
	if got := fmt.Sprintln(e.Time, e.Run, e.Outputs[0].Columns, e.Outputs[0].Derivations); got != want {
		t.Errorf("got %s", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		e, err := Parse(text, now)
		if code := fault.CodeOf(err); err != nil && code != fault.Invalid && code != fault.TooLarge {
			t.Fatalf("%s: %v", code, err)
		}
		if err == nil && e.Job == nil && len(e.Outputs) != 1 {
			t.Fatalf("neither a job nor a dataset: %+v", e)
		}
	})
}
