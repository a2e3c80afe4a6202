package edgefile_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/taograph/taograph/cmd/taograph/internal/edgefile"
)

func write(t rapid.TB, edges []edgefile.Edge) string {
	var b bytes.Buffer
	w := edgefile.NewWriter(&b, false)
	for _, e := range edges {
		if err := w.Write(e); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

// checkRoundTrip also checks that the file is ordinary CSV in which no cell is a formula.
func checkRoundTrip(t rapid.TB, edges []edgefile.Edge) {
	file := write(t, edges)
	got, err := readAll(strings.NewReader(file), options{})
	if err != nil || len(got) != len(edges) {
		t.Fatalf("read %d of %d edges from %q: %v", len(got), len(edges), file, err)
	}
	for i, want := range edges {
		want.Line = got[i].Line
		if got[i] != want {
			t.Fatalf("got %#v\nwant %#v", got[i], want)
		}
	}
	records, err := csv.NewReader(strings.NewReader(file)).ReadAll()
	if err != nil || len(records) != len(edges)+1 {
		t.Fatalf("%q has %d CSV records: %v", file, len(records), err)
	}
	for _, record := range records {
		for _, cell := range record {
			if strings.IndexAny(cell, "=+-@\t\r") == 0 {
				t.Fatalf("%q would run as a formula", cell)
			}
		}
	}
}

func TestWrite(t *testing.T) {
	edges := []edgefile.Edge{
		{From: "alice", To: "007", Time: time.UnixMicro(1700000000123456), Props: `{"w":1}`},
		{From: "=1+1", To: "'tis"},
		{From: "#a", To: "'tis"},
	}
	const want = `from,to,time,props
alice,007,2023-11-14T22:13:20.123456Z,"{""w"":1}"
"'=1+1","''tis",,"'{}"
"#a","'tis",,
`
	file := write(t, edges)
	if file != want {
		t.Errorf("got\n%s\nwant\n%s", file, want)
	}
	checkReads(t, []fileCase{{name: "ids alone", in: file, o: columns("from,to,-,-"), want: "alice>007 =1+1>'tis #a>'tis"}})
}

func TestWriteRefusesWhatCannotBeRead(t *testing.T) {
	w := edgefile.NewWriter(&bytes.Buffer{}, false)
	wantError(t, w.Write(edgefile.Edge{From: "a"}), "empty")
	wantError(t, w.Write(edgefile.Edge{From: "a", To: "\xff"}), "UTF-8")
	wantError(t, w.Write(edgefile.Edge{From: "a", To: "b", Props: "=1"}), "JSON object")
	wantError(t, w.Write(edgefile.Edge{From: "a", To: "b", Time: time.Unix(1e12, 0)}), "year")
}

func TestRoundTrip(t *testing.T) {
	awkward := rapid.SampledFrom([]string{
		" ", "\t", "\r", "\n", "\r\n", `"`, "'", ",", ";", "|", "#", "%", "=", "+", "-", "@", "--", ":", "{", "[", "]", "\ufeff", "\ufffd",
		"from", "to", "time", "props", "sep=", "Total", "1", ".0", ",412", "4.39805E+12", "NULL", "#N/A", " # ", "\nfrom\tto\n",
	})
	piece := rapid.OneOf(awkward, awkward, rapid.StringN(1, 4, -1).Filter(func(s string) bool { return !strings.Contains(s, "\x00") }))
	id := rapid.Map(rapid.SliceOfN(piece, 1, 4), func(s []string) string { return strings.Join(s, "") })
	edge := rapid.Custom(func(t *rapid.T) edgefile.Edge {
		e := edgefile.Edge{From: id.Draw(t, "from"), To: id.Draw(t, "to")}
		if rapid.Bool().Draw(t, "timed") {
			e.Time = time.UnixMicro(rapid.Int64Range(-6e16, 25e16).Draw(t, "time")).UTC()
		}
		if props := rapid.MapOfN(id, id, 0, 2).Draw(t, "props"); len(props) > 0 {
			object, err := json.Marshal(props)
			if err != nil {
				t.Fatal(err)
			}
			e.Props = string(object)
		}
		return e
	})
	rapid.Check(t, func(t *rapid.T) { checkRoundTrip(t, rapid.SliceOf(edge).Draw(t, "edges")) })
}

func TestRoundTripAtTheLimits(t *testing.T) {
	checkRoundTrip(t, []edgefile.Edge{
		{From: strings.Repeat("x\n", 512), To: strings.Repeat("=", 1024), Props: `{"p":"` + strings.Repeat(`\"`, 32<<10-4) + `"}`},
		{From: "from", To: "to"},
	})
}

// FuzzRead checks that whatever is read from any bytes is legal, and survives export and import.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"a,b\n", "Title\n\nsrc dst time\n1 2 2024-01-02 03:04\n", "sep=;\nx;y;w\n\"1\"\"\";2;0,5\r", "# from\tto\n1\t2\n",
		"from,to,time,props\n'=a,b,1.5,'{}\n", "%%MatrixMarket matrix coordinate\n1 1 1\n1 1\n", "\xff\xfea\x00|\x00b\x00",
		":START_ID(A),n:int[],at:datetime{timezone:+02:00, x:y},:END_ID,:TYPE\na,1;2,2024-01-02,b,T\n", "% sym\nx;y;w\na;b;1.200\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, in string) {
		for _, o := range []options{{}, {Header: "yes", Comments: "no"}, columns("time,to,from,props")} {
			edges, _ := readAll(strings.NewReader(in), o)
			checkRoundTrip(t, edges)
		}
	})
}
