package edgefile

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

const point, comma = "point", "comma"

var (
	// Numbers by their decimal mark: the sign, the whole part with any marks between its thousands, and the rest.
	decimalPatterns = map[string]*regexp.Regexp{
		point: regexp.MustCompile(`^(-?)(0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|` +
			`[1-9]\d{0,2}(?:[ '’\x{a0}\x{202f}]\d{3})+)(\.\d+(?:[eE][-+]?\d+)?)?$`),
		comma: regexp.MustCompile(`^(-?)(0|[1-9]\d*|[1-9]\d{0,2}(?:[. '’\x{a0}\x{202f}]\d{3})+)(,\d+(?:[eE][-+]?\d+)?)?$`),
	}
	loosePattern = regexp.MustCompile(`^(\+\d+(\.\d+)?|[-+]?\.\d+|[-+]?\d+\.)$`)
)

// A spelling is how a cell writes a number, if it does.
type spelling int

const (
	asWhole   spelling = iota // 1200
	asDecimal                 // 0.5 or 1e3, which have one reading
	asEither                  // 1.200
	asLocal                   // 2,5 or 1,200 or 1.200.000
	asLoose                   // +1 or .5
	asCode                    // 10.0.0.1 or 1,2,3, which are no numbers
	asText
)

func spellingOf(text string) spelling {
	switch digits := strings.TrimPrefix(text, "-"); {
	case textfile.AllDigits(digits):
		return asWhole
	case !textfile.IsDigit(text[len(text)-1]) && !strings.HasSuffix(text, "."), strings.IndexAny(text, "+-.0123456789") != 0:
		return asText
	case isJSONNumber(text):
		whole, fraction, _ := strings.Cut(digits, ".")
		if len(whole) <= 3 && whole != "0" && len(fraction) == 3 && textfile.AllDigits(fraction) {
			return asEither
		}
		return asDecimal
	case decimalPatterns[point].MatchString(text), decimalPatterns[comma].MatchString(text):
		return asLocal
	case loosePattern.MatchString(text):
		return asLoose
	case strings.Trim(text, "0123456789.,") == "":
		return asCode
	}
	return asText
}

// A tally is how the cells of a column that may hold numbers are spelled.
type tally struct {
	count   [asText + 1]int64
	first   [asText + 1]example
	endZero bool // a cell such as 1.200 ends in 0
}

type example struct {
	text string
	line int
}

// read counts a cell, and returns it as JSON spells it if it is a number with the given decimal mark.
func (t *tally) read(text, decimal string, line int) (_ string, ok bool) {
	s := spellingOf(text)
	if s == asText && len(text) <= len("unknown") && missingValues[lower(text)] {
		return text, true
	}
	t.count[s]++
	if t.count[s] == 1 {
		t.first[s] = example{text, line}
	}
	t.endZero = t.endZero || s == asEither && strings.HasSuffix(text, "0")
	pointed := s == asEither || s == asDecimal && strings.Contains(text, ".")
	if rewrite := decimal != "" && s == asLocal || decimal == comma && pointed; !rewrite {
		return text, true
	}
	m := decimalPatterns[decimal].FindStringSubmatch(text)
	if m == nil {
		return text, false
	}
	whole := strings.Join(strings.FieldsFunc(m[2], func(c rune) bool { return c < '0' || c > '9' }), "")
	return m[1] + whole + strings.Replace(m[3], ",", ".", 1), true
}

// checkNumbers refuses, once the whole file is read, a column whose numbers may have been read wrongly.
func (r *Reader) checkNumbers() error {
	for _, p := range r.layout.columns.properties {
		if e, why := r.ambiguity(p); why != "" {
			return fmt.Errorf("line %d: %w", e.line, r.numberError(p, e.text, why))
		}
	}
	return nil
}

func (r *Reader) ambiguity(p property) (example, string) {
	t, c := p.tally, &r.layout.columns
	const giveDecimal = "give --decimal comma if 1.200,5 is how the file writes numbers, or --decimal point if 1,200.5 is"
	plain := t.count[asWhole] + t.count[asDecimal] + t.count[asEither]
	numeric := plain+t.count[asLocal]+t.count[asLoose] >= t.count[asText] && t.count[asCode] == 0
	// Where a comma is the decimal mark, it seldom parts the cells; and spaces part them in files that programs write.
	// No program writes both 1.200 and 3, though, unless it means thousands.
	d, typed := r.layout.delimiter, p.declared.Typed()
	byProgram := (d == textfile.Comma || d == textfile.Spaces || typed && d != textfile.Semicolon) && (!t.endZero || t.count[asWhole] == 0)
	switch given := r.options.Decimal != ""; {
	case !typed && numeric && plain > 0 && t.count[asLoose] > 0:
		return t.first[asLoose], "would be text among numbers; to read it as a number, give --columns " + c.suggest(p.column,
			p.name+":double")
	case given && t.count[asCode] > 0 && (t.count[asLocal] > 0 || r.options.Decimal == comma && t.count[asEither] > 0):
		return t.first[asCode], "is no number, but others like it would be read as numbers; mend it"
	case given:
	case t.count[asLocal] > 0 && (numeric || t.count[asEither] > 0):
		return t.first[asLocal], "has a decimal comma or a mark between thousands; " + giveDecimal
	case t.count[asEither] > 0 && t.count[asDecimal] == 0 && !byProgram:
		return t.first[asEither], "may have a decimal point or a mark between thousands; " + giveDecimal
	}
	return example{}, ""
}

func (r *Reader) numberError(p property, text, why string) error {
	return fmt.Errorf("%s in the column %s %s; or keep the column as text with --columns %s",
		textfile.Show(text), textfile.Show(p.name), why, r.layout.columns.suggest(p.column, p.name+":string"))
}
