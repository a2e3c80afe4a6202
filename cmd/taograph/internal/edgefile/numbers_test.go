package edgefile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"
	"pgregory.net/rapid"
)

// amounts returns a file with the cells in its third column.
func amounts(delimiter string, cells ...string) string {
	file := strings.Join([]string{"from", "to", "n\n"}, delimiter)
	for _, cell := range cells {
		file += strings.Join([]string{"a", "b", `"` + cell + "\"\n"}, delimiter)
	}
	return file
}

func stored(values ...string) string {
	return `a>b{"n":` + strings.Join(values, `} a>b{"n":`) + "}"
}

func TestNumbers(t *testing.T) {
	german, english := options{Decimal: "comma"}, options{Decimal: "point"}
	checkReads(t, []fileCase{
		{name: "comma", in: amounts(";", "2,5", "1.200", "3", "-1.234.567,50", "1,5E-3", "n/a"), o: german, want: stored("2.5",
			"1200", "3", "-1234567.50", "1.5E-3", `"n/a"`)},
		{name: "point", in: amounts(";", "1,200", "1.200", "1'234.5", "1,20,000", "007"), o: english, want: stored("1200", "1.200",
			"1234.5", "120000", `"007"`)},
		{name: "as text", in: amounts(";", "2,5", "1.200"), o: columns("from,to,n:string"), want: stored(`"2,5"`, `"1.200"`)},
		{name: "as numbers", in: amounts(";", "+1", "-1", ".5"), o: columns("from,to,n:double"), want: stored("1", "-1", "0.5")},
		{name: "decided by another cell", in: amounts(";", "1.200", "0.125"), want: stored("1.200", "0.125")},
		{name: "three decimals", in: amounts(",", "1.200", "17.125"), want: stored("1.200", "17.125")},
		{name: "with a type", in: ":START_ID;:END_ID;n:float\na;b;1.200\na;b;2,5\n", o: german, want: stored("1200", "2.5")},
		{name: "addresses as ids", in: "from;to\n192.168.100.200;1.5\n", want: "192.168.100.200>1.5"},
		{name: "lists", in: amounts(";", "1,2", "3", "1,2,3"), want: stored(`"1,2"`, "3", `"1,2,3"`)},
		{name: "among words", in: amounts(";", "good", "1,5", "bad"), want: stored(`"good"`, `"1,5"`, `"bad"`)},
	})
	const ways = "...--decimal comma...--decimal point...--columns from,to,n:string"
	checkRefusals(t, []fileCase{
		{name: "mixed", in: amounts(";", "1.200", "2,5", "3"), want: `line 3..."2,5"..."n"` + ways},
		{name: "mixed, among words", in: amounts(",", "x", "y", "z", "1.200", "2,5"), want: "line 6" + ways},
		{name: "after a point", in: amounts(",", "0.5", "1,200"), want: "line 3" + ways},
		{name: "spaces", in: amounts(";", "3", "1\u00a0200"), want: "line 3" + ways},
		{name: "never decided", in: amounts(";", "1.234"), want: "line 2...may have" + ways},
		{name: "beside a whole number", in: amounts(",", "3", "1.200"), want: "line 3...may have" + ways},
		{name: "with a type", in: ":START_ID;:END_ID;n:float\na;b;1.200\n", want: "line 2...may have...--decimal"},
		{name: "in an id", in: "from;to\n3;1.200\n", want: "line 2...rewritten...--literal-ids"},
		{name: "signs", in: amounts(",", "-1", "+1"), want: "line 3...n:double"},
		{name: "not the given mark", in: amounts(";", "2,5", "0.5"), o: german, want: "line 3...decimal comma"},
		{name: "nor this", in: amounts(";", "2,5"), o: english, want: "line 2...decimal point"},
		{name: "addresses", in: amounts(";", "192.168.100.200", "10.0.0.1"), o: german, want: "line 3...n:string"},
		{name: "bad flag", o: options{Decimal: ","}, want: "--decimal"},
	})
}

// Numbers as a spreadsheet writes them are read rightly with --decimal, and without it rightly or not at all.
func TestLocalNumbersAreNeverMisread(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		locale := rapid.SampledFrom([]string{"de comma", "fr comma", "en point", "de-CH point", "en-IN point"}).Draw(t, "locale")
		tag, decimal, _ := strings.Cut(locale, " ")
		printer := message.NewPrinter(language.MustParse(tag))
		var cells, want []string
		for _, n := range rapid.SliceOfN(rapid.IntRange(-5e6, 5e6), 1, 4).Draw(t, "numbers") {
			value := float64(n) / rapid.SampledFrom([]float64{1, 10, 1000}).Draw(t, "scale")
			cells = append(cells, printer.Sprint(number.Decimal(value)))
			want = append(want, strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%.3f", value), "0"), "."))
		}
		edges, err := readAll(strings.NewReader(amounts(";", cells...)), options{Decimal: decimal})
		require.NoError(t, err)
		require.Equal(t, stored(want...), brief(edges))

		if edges, err = readAll(strings.NewReader(amounts(";", cells...)), options{}); err != nil {
			require.ErrorContains(t, err, "--decimal")
		} else {
			require.Equal(t, stored(want...), brief(edges))
		}
	})
}
