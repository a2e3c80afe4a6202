package catalogfile

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/internal/fault"
)

func jobEvent(name string) string {
	return fmt.Sprintf(`{"eventTime":"2024-05-01T00:00:00Z","job":{"namespace":"n","name":%q}}`, name)
}

// sink takes all events, once it has failed some calls.
type sink struct {
	catalog.API
	failures int
	batches  [][]catalog.Props
}

func (k *sink) Ingest(_ context.Context, in catalog.Ingest) (catalog.Ingested, error) {
	k.failures--
	if k.failures >= 0 {
		return catalog.Ingested{}, fault.Unavailable.New("the server is down")
	}
	k.batches = append(k.batches, in.Events)
	return catalog.Ingested{Accepted: len(in.Events)}, nil
}

func sinkSite(t *testing.T) (*site, *sink) {
	s, k := &site{t: t, ctx: t.Context()}, &sink{}
	s.Target = Target{API: k, Notify: func(m string) { s.notes = append(s.notes, m) }, Progress: func(int64) {}}
	return s, k
}

func TestEveryLayoutGivesTheSameEvents(t *testing.T) {
	a, b := jobEvent("à"), jobEvent("b")
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	fmt.Fprintln(w, a, b)
	require.NoError(t, w.Close())
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(a + "\r\n" + b)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"lines": a + "\r\n\r\n" + b + "\r\n", "array": "\n[\n " + a + ",\n " + b + "\n]", "arrays": "[" + a + "][]\n[" + b + "]",
		"mark": "\ufeff" + a + b, "gzip": zipped.String(), "UTF-16": utf16,
	} {
		s, k := sinkSite(t)
		must(s, s.tryEvents, file{name, text})
		require.Equal(t, [][]catalog.Props{{catalog.Props(a), catalog.Props(b)}}, k.batches, name)
	}
}

func TestBadEventsAreNamedAndTheRestLoad(t *testing.T) {
	s := newSite(t)
	lines := []string{jobEvent("a"), `{"eventTime":`, jobEvent("b"), "", `{"job":{}}`, `{"run":1,"run":2}`, "7", "WARN retrying", jobEvent("c"), `{"job":{"na`}
	require.Equal(t, EventSummary{Accepted: 3, Refused: 6}, must(s, s.tryEvents, file{"log", strings.Join(lines, "\n")}))
	require.Len(t, s.all("Process"), 3)
	for _, want := range []string{"2 (line 2)", "4 (line 5)", "5 (line 6): an object has two", "6 (line 7): an event is", "7 (line 8)", "9 (line 10)"} {
		require.Contains(t, strings.Join(s.notes, "\n"), "log: event "+want)
	}
}

func TestEventsGoInBatchesAndAreRetried(t *testing.T) {
	s, k := sinkSite(t)
	s.RetryFor, k.failures = time.Minute, 2
	require.EqualValues(t, 2500, must(s, s.tryEvents, file{"log", strings.Repeat(jobEvent("a")+"\n", 2500)}).Accepted)
	require.Len(t, k.batches, 3)
	require.Equal(t, []string{"retrying for up to 1m0s: the server is down"}, s.notes)

	s.RetryFor, k.failures = 0, 100
	_, err := s.tryEvents(file{"log", jobEvent("a")})
	require.ErrorIs(t, err, fault.Unavailable)
}

func TestFilesThatCannotBeRead(t *testing.T) {
	s, _ := sinkSite(t)
	for text, want := range map[string]string{
		"":                               "f: the file is empty",
		"a,b\n1,2\n":                     "taograph import edges",
		"<graphml>":                      "taograph import graph",
		"PK\x03\x04":                     "taograph import atlas",
		` [ {"guid":1,"typeName":"t"} ]`: "taograph import atlas",
		manifestOf():                     "taograph import dbt",
		"[" + jobEvent("a") + ",\n\n{]":  "f: line 3: not valid JSON",
		"[" + jobEvent("a") + ",\n":      "the JSON is cut short",
		strings.Repeat("{x\n", 200):      "f: line 101: not valid JSON",
	} {
		_, err := s.tryEvents(file{"f", text})
		require.ErrorContains(t, err, want)
	}
	_, err := s.tryAtlas(file{"f", jobEvent("a")})
	require.ErrorContains(t, err, "taograph import openlineage")
	_, err = s.tryDBT(file{"f", `{"entityDefs":[]}`})
	require.ErrorContains(t, err, "taograph import atlas")
}

func TestTheLimitIsOnAValueAndNotOnItsFile(t *testing.T) {
	s, _ := sinkSite(t)
	const maxBytes = 64 << 10
	f, err := OpenEvents("f", strings.NewReader(strings.Repeat(jobEvent(strings.Repeat("x", maxBytes/2))+"\n", 5)+jobEvent(strings.Repeat("x", 2*maxBytes))))
	require.NoError(t, err)
	require.EqualValues(t, maxValueBytes, f.maxBytes)
	f.maxBytes = maxBytes
	err = (&Events{Target: s.Target}).Read(s.ctx, f)
	require.ErrorIs(t, err, errTooLong)
	require.ErrorContains(t, err, "f: line 6")
}

// FuzzReaders feeds one text to all three readers. None may panic, hang or fail without naming the file.
func FuzzReaders(f *testing.F) {
	for _, seed := range []string{
		jobEvent("a") + "\n{\n" + jobEvent("b"), "[" + dataSet("-1", "a", "") + ",{}]", `{"entityDefs":[{"name":1}],"patches":null}`,
		manifestOf(modelNode("a", `"meta":{"owner":{"email":["x"]}},"columns":{"A":{},"a":{}}`)), zipOf(f, file{"a.json", dataSet("g", "a", "")}),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, k := sinkSite(t)
		_, eventsErr := s.tryEvents(file{"f", text})
		for _, batch := range k.batches {
			for _, event := range batch {
				require.NoError(t, event.Unmarshal(&struct{}{}))
			}
		}

		var a Atlas
		defer a.Close()
		atlasErr := a.Read("f", strings.NewReader(text))
		a.index.mergeDuplicates()
		if atlasErr == nil {
			im := atlasImport{index: &a.index, outside: map[catalog.Ref]string{}, references: map[string]map[string]bool{"DataSet": {"columns": true}}}
			require.NoError(t, a.spool.each(func(r record, _ int) error {
				require.False(t, isPlaceholder(im.resolve(r).GUID))
				return nil
			}))
		}

		var d DBT
		dbtErr := d.Read("f", strings.NewReader(text))
		if d.manifest != nil {
			im := dbtImport{manifest: d.manifest, badTags: map[string]bool{}}
			for id := range d.manifest.nodes {
				require.Equal(t, dbtName(id), qualifiedName(append(im.resource(id, storedColumns{}), im.build(id)...)[0].Attributes))
			}
		}
		for _, err := range []error{eventsErr, atlasErr, dbtErr} {
			require.True(t, err == nil || strings.HasPrefix(err.Error(), "f: "), err)
		}
	})
}
