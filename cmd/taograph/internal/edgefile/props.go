package edgefile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/cmd/taograph/internal/graphfile"
	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/valid"
)

type property struct {
	column   int
	name     string
	key      []byte // quoted, with its colon
	declared *graphfile.Column
	tally    *tally
}

func newProperty(column int, name string, declared *graphfile.Column) property {
	return property{column, name, append(appendString(nil, name), ':'), declared, &tally{}}
}

// appendProps appends a row's properties to an empty b as one compact object, or nothing if there are none.
// object is the text of the props column.
func (r *Reader) appendProps(b []byte, in row, object string) (_ []byte, err error) {
	b = append(b, '{')
	for _, p := range r.layout.columns.properties {
		if text := in.At(p.column); !p.declared.IsEmpty(text) {
			if b, err = r.appendCell(append(b, p.key...), p, text, in.Line); err != nil {
				return nil, err
			}
			b = append(b, ',')
		}
	}
	merged := len(b) > 1
	if object != "" {
		v := jsontext.Value(object)
		if v.Compact(jsontext.AllowDuplicateNames(false)) != nil || v.Kind() != '{' {
			return nil, fmt.Errorf("the props cell %s is not a JSON object with distinct names; "+
				"mend it, or rename or skip the column with --columns", textfile.Show(object))
		}
		if value.TooDeep(string(v)) {
			return nil, errors.New("the properties are nested deeper than the limit of 64; flatten them")
		}
		if len(v) > len("{}") {
			b = append(b, v[1:]...)
		}
	}
	if len(b) == 1 {
		return b[:0], nil
	}
	b[len(b)-1] = '}'
	if len(b) > valid.MaxEdgeProps {
		return nil, fmt.Errorf("the properties take %d bytes, over an edge's limit of 64 KiB; "+
			"shorten them, or skip a column with --columns", len(b))
	}
	if merged && object != "" && !jsontext.Value(b).IsValid(jsontext.AllowInvalidUTF8(true)) {
		return nil, errors.New("a name in the props cell is also the name of a column; rename or skip that column with --columns")
	}
	return b, nil
}

func (r *Reader) appendCell(b []byte, p property, text string, line int) ([]byte, error) {
	if p.declared.Typed() && !p.declared.Numeric() {
		return p.declared.AppendValue(b, text)
	}
	number, ok := p.tally.read(text, r.options.Decimal, line)
	switch {
	case !ok:
		return nil, r.numberError(p, text, "is not a number with a decimal "+r.options.Decimal+"; mend it, check --decimal")
	case p.declared.Typed():
		return p.declared.AppendValue(b, number)
	case isJSONNumber(number):
		return append(b, number...), nil
	case isBoolean(text):
		return append(b, strings.ToLower(text)...), nil
	}
	return appendString(b, text), nil
}

func isBoolean(text string) bool {
	return text == "true" || text == "TRUE" || text == "True" || text == "false" || text == "FALSE" || text == "False"
}

func appendString(b []byte, text string) []byte {
	b, _ = jsontext.AppendQuote(b, text) // fails only on invalid UTF-8, which was refused before
	return b
}

// isJSONNumber reports whether JSON spells a number this way, and 64 bits hold it.
func isJSONNumber(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	if digits == "" || !textfile.IsDigit(digits[0]) || !textfile.IsDigit(text[len(text)-1]) {
		return false
	}
	var err error
	switch {
	case !textfile.AllDigits(digits):
		if !jsontext.Value(text).IsValid() {
			return false
		}
		_, err = strconv.ParseFloat(text, 64)
	case digits[0] == '0':
		return text == "0"
	case text[0] == '-':
		_, err = strconv.ParseInt(text, 10, 64)
	default:
		_, err = strconv.ParseUint(text, 10, 64)
	}
	return err == nil
}
