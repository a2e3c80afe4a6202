package graphfile

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

// A kind is the declared type of a value. The first four are spelled as GraphML spells them.
type kind string

const (
	stringKind  kind = "string"
	booleanKind kind = "boolean"
	longKind    kind = "long"
	doubleKind  kind = "double"
	dateKind    kind = "date"
	jsonKind    kind = "json"
	pointKind   kind = "point"
	clockKind   kind = "time"
)

// Widths are not enforced, because NetworkX calls an integer of any size an int.
var kinds = map[string]kind{
	"": stringKind, "string": stringKind, "char": stringKind,
	"bool": booleanKind, "boolean": booleanKind,
	"byte": longKind, "short": longKind, "int": longKind, "integer": longKind, "long": longKind,
	"float": doubleKind, "double": doubleKind,
	"date": dateKind, "datetime": dateKind,
	// Neo4j's. What names no moment stays as it is written.
	"point": pointKind, "time": clockKind,
	"localtime": stringKind, "localdate": stringKind, "localdatetime": stringKind, "duration": stringKind,
}

func parseKind(name string) (kind, error) {
	k, ok := kinds[strings.ToLower(name)]
	if !ok {
		return "", fmt.Errorf("the type %s is not known; use string, boolean, int, long, float, double or date", textfile.Show(name))
	}
	return k, nil
}

// props gathers the properties of one element at a time.
type props struct {
	json  []byte // an object that is not closed yet
	names map[string]bool
	times *textfile.Times
}

func newProps() *props {
	return &props{names: map[string]bool{}, times: textfile.NewTimes(time.UTC)}
}

// take returns the object, or "" if it is empty, and starts the next.
func (p *props) take() string {
	if len(p.json) == 0 {
		return ""
	}
	p.json[0] = '{'
	object := string(append(p.json, '}'))
	p.json = p.json[:0]
	clear(p.names)
	return object
}

func (p *props) name(name string) error {
	if p.names[name] {
		return fmt.Errorf("the property %s is given twice; rename or remove one", textfile.Show(name))
	}
	p.names[name] = true
	p.json = append(appendString(append(p.json, ','), name), ':')
	return nil
}

// add stores one value. A blank that is not a string counts as no value.
func (p *props) add(name string, k kind, text string) (err error) {
	if k != stringKind && strings.TrimSpace(text) == "" {
		return nil
	}
	if err := p.name(name); err != nil {
		return err
	}
	p.json, err = appendValue(p.json, name, k, text, p.times)
	return err
}

// addCell stores a cell of a bulk-load file, unless it is empty.
func (p *props) addCell(c *Column, text string) (err error) {
	if c.IsEmpty(text) {
		return nil
	}
	if err := p.name(c.Name); err != nil {
		return err
	}
	p.json, err = c.AppendValue(p.json, text)
	return err
}

// addLabels returns the first of a vertex's labels, and keeps them all as a property if there are several.
func (p *props) addLabels(labels []string) (string, error) {
	labels = slices.DeleteFunc(labels, func(l string) bool { return l == "" })
	switch {
	case len(labels) == 0:
		return "", nil
	case len(labels) == 1:
		return labels[0], nil
	case p.names["labels"]:
		return "", errors.New(`it has several labels, which are kept in the property "labels", and also a property of that name; rename the property`)
	}
	if err := p.name("labels"); err != nil {
		return "", err
	}
	mark := byte('[')
	for _, label := range labels {
		p.json, mark = appendString(append(p.json, mark), label), ','
	}
	p.json = append(p.json, ']')
	return labels[0], nil
}

func appendValue(b []byte, name string, k kind, text string, times *textfile.Times) ([]byte, error) {
	if k == stringKind || k == pointKind || k == clockKind {
		return appendString(b, text), nil
	}
	v, err := literal(k, strings.TrimSpace(text), times)
	if err != nil {
		return b, fmt.Errorf("the property %s: %s %w, or declare the property a string", textfile.Show(name), textfile.Show(text), err)
	}
	return append(b, v...), nil
}

// appendPoint makes an object of a map such as {x:1, y:2} and the header's defaults. Any other form stays a string.
func appendPoint(b []byte, text string, defaults map[string]string) []byte {
	rest, given := cutOptions(text)
	if given == nil || rest != "" {
		return appendString(b, text)
	}
	members := map[string]string{}
	maps.Copy(members, defaults)
	maps.Copy(members, given)
	mark := byte('{')
	for _, name := range slices.Sorted(maps.Keys(members)) {
		b, mark = append(appendString(append(b, mark), name), ':'), ','
		if number, err := floatLiteral(members[name]); err == nil {
			b = append(b, number...)
		} else {
			b = appendString(b, members[name])
		}
	}
	return append(b, '}')
}

// literal spells a typed value in JSON.
func literal(k kind, text string, times *textfile.Times) (string, error) {
	switch k {
	case booleanKind:
		b, err := parseBool(text)
		return strconv.FormatBool(b), err
	case longKind:
		return integerLiteral(text)
	case doubleKind:
		return floatLiteral(text)
	case dateKind:
		t, err := parseTime(times, text)
		return `"` + t.Format(time.RFC3339Nano) + `"`, err
	}
	v := jsontext.Value(text)
	if !v.IsValid() || v.Compact() != nil {
		return "", errors.New("is not JSON; mend it")
	}
	return string(v), nil
}

func parseTime(times *textfile.Times, text string) (time.Time, error) {
	t, ok := times.Parse(text)
	if !ok {
		return t, errors.New("is not a date with one meaning; write ISO 8601 (2024-01-31 or 2024-01-31T09:30:00Z)")
	}
	return t, nil
}

func parseBool(text string) (bool, error) {
	b, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(text)))
	if err != nil {
		return false, errors.New("is not a boolean; write true or false")
	}
	return b, nil
}

func integerLiteral(text string) (string, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return strconv.FormatInt(n, 10), nil
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return strconv.FormatUint(n, 10), nil
	}
	return "", errors.New("is not a whole number within 64 bits; write plain digits, as in 1234")
}

// floatLiteral keeps the digits as written where JSON allows. What JSON has no number for becomes a string.
func floatLiteral(text string) (string, error) {
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil, strings.ContainsAny(text, "xX_"):
		return "", errors.New("is not a number within 64 bits; write it with a decimal point and no other marks, as in 1234.5")
	case math.IsNaN(f):
		return `"NaN"`, nil
	case math.IsInf(f, 1):
		return `"Infinity"`, nil
	case math.IsInf(f, -1):
		return `"-Infinity"`, nil
	case jsontext.Value(text).IsValid():
		return text, nil
	}
	return strconv.FormatFloat(f, 'g', -1, 64), nil
}

func appendString(b []byte, text string) []byte {
	b, _ = jsontext.AppendQuote(b, text) // fails only on invalid UTF-8, which was refused before
	return b
}

// eachMember calls f with the members of a JSON object. A value is good only during its call.
func eachMember(object string, f func(name string, v jsontext.Value) error) error {
	if object == "" {
		return nil
	}
	if v := jsontext.Value(object); v.Kind() != '{' || !v.IsValid() {
		return fmt.Errorf("the properties %s are not a JSON object in UTF-8 with distinct names; mend them", textfile.Show(object))
	}
	d := jsontext.NewDecoder(strings.NewReader(object))
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	for d.PeekKind() == '"' {
		token, err := d.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		v, err := d.ReadValue()
		if err != nil {
			return err
		}
		if err := f(name, v); err != nil {
			return err
		}
	}
	return nil
}
