package edgefile_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/taograph/taograph/cmd/taograph/internal/edgefile"
)

type options = edgefile.Options

func columns(list string) options { return options{Columns: strings.Split(list, ",")} }

func readAll(in io.Reader, o options) ([]edgefile.Edge, error) {
	r, err := edgefile.NewReader(in, o)
	if err != nil {
		return nil, err
	}
	var edges []edgefile.Edge
	for {
		e, err := r.Read()
		if errors.Is(err, io.EOF) {
			return edges, nil
		} else if err != nil {
			return edges, err
		}
		edges = append(edges, e)
	}
}

// brief spells edges as from>to@time{props}, with spaces between them.
func brief(edges []edgefile.Edge) string {
	var out []string
	for _, e := range edges {
		s := e.From + ">" + e.To
		if !e.Time.IsZero() {
			s += "@" + e.Time.Format(time.RFC3339Nano)
		}
		out = append(out, s+e.Props)
	}
	return strings.Join(out, " ")
}

// A fileCase wants either the edges, as brief spells them, or words of the error parted by "...".
type fileCase struct {
	name, in string
	o        options
	want     string
}

func checkReads(t *testing.T, cases []fileCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			edges, err := readAll(iotest.OneByteReader(strings.NewReader(c.in)), c.o)
			if got := brief(edges); err != nil || got != c.want {
				t.Errorf("got %q, %v\nwant %q", got, err, c.want)
			}
		})
	}
}

func checkRefusals(t *testing.T, cases []fileCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			_, err := readAll(strings.NewReader(c.in), c.o)
			wantError(t, err, c.want)
		})
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	for part := range strings.SplitSeq(want, "...") {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v\nwant one with %q", err, want)
		}
	}
}

func zipped(t *testing.T, text string) string {
	t.Helper()
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	if _, err := io.WriteString(w, text); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress")
	}
	return b.String()
}

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	t.Helper()
	s, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestEncodings(t *testing.T) {
	const text, want = "from,to\r\nzoë,李\r\n", "zoë>李"
	checkReads(t, []fileCase{
		{name: "UTF-8 mark", in: "\ufeff" + text, want: want},
		{name: "UTF-16LE", in: utf16(t, unicode.LittleEndian, text), want: want},
		{name: "UTF-16BE", in: utf16(t, unicode.BigEndian, text), want: want},
		{name: "gzip of UTF-16", in: zipped(t, utf16(t, unicode.LittleEndian, text)), want: want},
		{name: "joined gzips", in: zipped(t, "\ufeff"+text) + zipped(t, "\ufeff"+text), want: want + " " + want},
		{name: "all line ends", in: "1,2\r3,4\r\n5,6\n7,8", want: "1>2 3>4 5>6 7>8"},
		{name: "empty", in: ""},
	})
	checkRefusals(t, []fileCase{
		{name: "GraphML", in: "<?xml version=\"1.0\"?>\n<graphml>\n", want: "XML...import graph"},
		{name: "Latin-1", in: "a,b\nzo\xeb,c\n", want: "line 2...UTF-8"},
		{name: "Latin-1 after a mark", in: "\ufeffa,b\nzo\xeb,c\n", want: "line 2...UTF-8"},
		{name: "Latin-1 far down", in: strings.Repeat("1,2\n", 900) + "\xeb,c\n", want: "line 901...UTF-8"},
		{name: "half a surrogate", in: "\xff\xfea\x00,\x00\x00\xd8b\x00", want: "line 1...UTF-8"},
		{name: "NUL", in: "a,b\nc\x00,d\n", want: "line 2...NUL"},
	})
}

func TestCutGzipNeverYieldsHalfAnID(t *testing.T) {
	var text strings.Builder
	for i := range 700 {
		text.WriteString(strings.Repeat("7", 1+i%13) + ",123456789\n")
	}
	whole := zipped(t, text.String())
	for n := 2; n < len(whole); n++ {
		edges, err := readAll(strings.NewReader(whole[:n]), options{})
		wantError(t, err, "cut short")
		if slices.ContainsFunc(edges, func(e edgefile.Edge) bool { return e.To != "123456789" }) {
			t.Fatalf("cut at byte %d: got a shortened id", n)
		}
	}
}

func TestDelimiters(t *testing.T) {
	checkReads(t, []fileCase{
		{name: "tab", in: "New York\tSan Jose\nRome\tNew York\n", want: "New York>San Jose Rome>New York"},
		{name: "aligned", in: "  1     20\n100 \t  3  \n", want: "1>20 100>3"},
		{name: "tabs and spaces", in: "1\t2\n3 4\n5\t\t6\n", want: "1>2 3>4 5>6"},
		{name: "semicolon", in: "a;b\nb;c\n", want: "a>b b>c"},
		{name: "pipe", in: "a | b\nb | c\n", want: "a>b b>c"},
		{name: "space after comma", in: "a, b\nb, \"c, d\"\n", want: "a>b b>c, d"},
		{name: "tab after comma", in: "a,\tb\nb,\tc\n", want: "a>b b>c"},
		{name: "names", in: "Al Roy,Bo Lee\n", want: "Al Roy>Bo Lee"},
		{name: "commas in tabbed names", in: "Roy, Al\tLee, Bo\n", want: "Roy, Al>Lee, Bo"},
		{name: "decimal comma, semicolons", in: "1;2;0,5\n", o: columns("from,to,w:string"), want: `1>2{"w":"0,5"}`},
		{name: "decimal comma, spaces", in: "1 2 0,5\n", o: columns("from,to,w:string"), want: `1>2{"w":"0,5"}`},
		{name: "trailing", in: "from,to,\na,b,\nb,c\n,,\n", want: "a>b b>c"},
		{name: "sep line", in: "sep=;\na,1;b,2\n", want: "a,1>b,2"},
		{name: "given", in: "a:b\n", o: options{Delimiter: ":"}, want: "a>b"},
		{name: "quotes", in: "\" a\",\"b\"\"\r\nc\"\n5\" disk,d\n", o: options{Header: "no"}, want: " a>b\"\r\nc 5\" disk>d"},
		{name: "quotes and spaces", in: "\"a b\" \"c d\"\n", want: "a b>c d"},
		{name: "table with borders", in: "| from | to |\n|---|---|\n| a | b |\n", want: "a>b"},
	})
	checkRefusals(t, []fileCase{
		{name: "spaces, and a comma at the end", in: "src dst time,\n1 2 1082040961,\n", want: `line 1...space-separated...stray ","`},
		{name: "tabs, and semicolons at the end", in: "src\tdst\tw;;\n1\t2\t3;;\n", want: `line 1...stray ";;"`},
		{name: "two fit", in: "Roy, A;Lee\nDoe, B;Kim\n", want: "line 1...--delimiter comma...--delimiter semicolon"},
		{name: "changes", in: "a,b\nb,c\nc d\n", want: "line 3...--delimiter"},
		{name: "short row among names", in: "Al Roy,Bo\nCy Day\n", want: "line 2"},
		{name: "one column", in: "a\nb\n", want: "line 1...1 of the 2"},
		{name: "unclosed quote", in: "a,b\n\"c,d\ne,f\n", want: "line 2...never closed"},
		{name: "text after quote", in: "a,b\n\"c\"x,d\n", want: "line 2...closing quote"},
		{name: "JSON", in: "[1, 2]\n[2, 3]\n", want: "line 1...JSON"},
		{name: "bad flag", o: options{Delimiter: "tabs"}, want: "--delimiter"},
	})
}

func TestComments(t *testing.T) {
	checkReads(t, []fileCase{
		{name: "anywhere", in: "# a, b\n% c\n\n1 2\n  \n#3 4\n5 6\n", want: "1>2 5>6"},
		{name: "long preamble", in: strings.Repeat("# x\n", 2000) + "1 2\n", want: "1>2"},
		{name: "naming the columns", in: "# Nodes: 2\n# ToNodeId\tFromNodeId\tSign\n1\t2\t-1\n", want: `2>1{"Sign":-1}`},
		{name: "hashtags", in: "#go,al\n#c,al\n", o: options{Comments: "no"}, want: "#go>al #c>al"},
		{name: "edge left out", in: "a,b\n#b,c\n", o: options{Comments: "yes"}, want: "a>b"},
		{name: "Matrix Market", in: "%%MatrixMarket matrix coordinate pattern general\n% x\n3 3 2\n1 2\n2 3\n", want: "1>2 2>3"},
		{
			name: "Matrix Market with values", in: "%%MatrixMarket matrix coordinate real general\n3 3 1\n1 2 0.5\n",
			o: columns("from,to,w"), want: `1>2{"w":0.5}`,
		},
	})
	checkRefusals(t, []fileCase{
		{name: "hashtag", in: "al,#go\n#go,al\n", want: "line 2...--comments"},
		{name: "only hashtags", in: "#go,al\n#c,bo\n", want: "line 1...--comments"},
		{name: "spreadsheet error", in: "1,2\n#N/A,3\n", want: "line 2...error value"},
		{name: "at the end of a row", in: "1,2 # why\n", want: "line 1...comment"},
		{name: "dense matrix", in: "%%MatrixMarket matrix array real general\n2 2\n1\n", want: "coordinate"},
	})
}

func TestIDs(t *testing.T) {
	long := strings.Repeat("x", 1024)
	checkReads(t, []fileCase{
		{name: "as written", in: "007,1.50\n1e5,-3\n", want: "007>1.50 1e5>-3"},
		{name: "prefixes", in: "1,1\n", o: options{FromPrefix: "u:", ToPrefix: "p:"}, want: "u:1>p:1"},
		{name: "longest", in: long + ",b\n", want: long + ">b"},
		{name: "literal", in: "1.0,4.4E+12\n", o: options{LiteralIDs: true}, want: "1.0>4.4E+12"},
		{name: "apostrophes of others", in: "from,to,time,props\n\"'=a\",'-b,,{}\n", want: "'=a>'-b"},
	})
	checkRefusals(t, []fileCase{
		{name: "rounded", in: "1,2\n4.39805E+12,2\n", want: "line 2...4.39805E+12...--literal-ids"},
		{name: "rounded, decimal comma", in: "1;2\n2;4,39805E+12\n", want: "line 2...--literal-ids"},
		{name: "grouped", in: "1,2\n2,\"1,412\"\n", want: "line 2...--literal-ids"},
		{name: "made a float", in: "1,2.0\n", want: "line 1...--literal-ids"},
		{name: "null", in: "1\t2\n3\t\\N\n", want: "line 2...missing value"},
		{name: "empty", in: "a,b\nb,\n", o: options{ToPrefix: "p"}, want: "line 2...to id is empty"},
		{name: "too long with its prefix", in: long + ",b\n", o: options{FromPrefix: "p"}, want: "line 1...1,024"},
		{name: "total", in: "1,2\nTotal,1\n", want: "line 2...total"},
	})
}

func TestLinesAndLayout(t *testing.T) {
	r, err := edgefile.NewReader(strings.NewReader("Our people\n\nPerson.id|Person.id|joinDate|-\n\"a\nb\"|c|2024-01-02|\n# x\nc|d||\ne\nf|g||\n"), options{})
	if err != nil {
		t.Fatal(err)
	}
	const want = `pipe-separated; columns "from=Person.id,to=Person.id,time=joinDate,-"; title on line 1; header on line 3; times without a zone are UTC`
	if got := r.Layout(); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	for _, line := range []int{4, 7} {
		if e, err := r.Read(); err != nil || e.Line != line {
			t.Fatalf("got line %d, %v; want line %d", e.Line, err, line)
		}
	}
	for range 2 {
		_, err = r.Read()
		wantError(t, err, "line 8")
	}
}

// endless repeats a text for ever and counts the bytes taken.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.text[(e.read+i)%len(e.text)]
	}
	e.read += len(p)
	return len(p), nil
}

func TestEndlessInputIsRefusedEarly(t *testing.T) {
	for _, c := range []struct{ start, repeat, want string }{
		{"a,b\n", "x", "line 2...1 MiB"},
		{"a,b\n\"", "c,d\n", "line 2...quote...1 MiB"},
		{"a,b\n\"", "\n\",\"", "line 2...quote...1 MiB"},
		{"", "# x\n", "--skip"},
	} {
		tail := &endless{text: c.repeat}
		_, err := readAll(io.MultiReader(strings.NewReader(c.start), tail), options{})
		wantError(t, err, c.want)
		if tail.read > 2<<20 {
			t.Errorf("read %d bytes of %q", tail.read, c.repeat)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	for name, c := range map[string]struct{ header, row string }{
		"epoch": {"src dst time\n", "1234567 7654321 1700000000\n"},
		"props": {"from,to,time,weight,note\n", "alice,bob,2024-01-02T03:04:05Z,0.5,hello\n"},
	} {
		b.Run(name, func(b *testing.B) {
			r, err := edgefile.NewReader(io.MultiReader(strings.NewReader(c.header), &endless{text: c.row}), options{})
			for err == nil && b.Loop() {
				_, err = r.Read()
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
