// Package value works on properties as the JSON text in which they are kept: it validates and
// merges them, turns their values into keys that sort, and matches them against conditions.
package value

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// Compact validates the JSON object in the named field, and returns it without white space, or
// empty if it has no members. The other functions take only what it returned.
func Compact(field, text string, limit int) (string, error) {
	if text == "" {
		return "", nil
	}
	// Indentation does not count, but it must not make a refusal slow.
	if len(text) > 16*limit {
		return "", TooLarge(field, len(text), limit)
	}
	value := jsontext.Value(text)
	if err := value.Format(jsontext.PreserveRawStrings(true)); err != nil {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			err = syntax.Err
		}
		return "", fault.Invalid.Errorf("%s is not valid JSON, nested at most %d deep: %w", field, valid.MaxDepth, err)
	}
	if len(value) != len(text) { // or else nothing was taken out, and one copy will do
		text = enc.Freeze(value)
	}
	switch {
	case value.Kind() != '{':
		return "", fault.Invalid.Errorf("%s must be a JSON object, and %s is not", field, fault.Quote(text))
	case len(text) > limit:
		return "", TooLarge(field, len(text), limit)
	case TooDeep(text):
		return "", fault.Invalid.Errorf("%s is nested past the limit of %d levels", field, valid.MaxDepth)
	case text == "{}":
		return "", nil
	}
	return text, nil
}

// TooLarge returns the error for JSON past its limit.
func TooLarge(field string, size, limit int) error {
	return fault.TooLarge.Errorf("%s takes %d bytes, past the limit of %d KiB", field, size, limit>>10)
}

// TooDeep reports whether JSON text is nested deeper than properties may be.
func TooDeep(text string) bool {
	if strings.Count(text, "{")+strings.Count(text, "[") <= valid.MaxDepth {
		return false
	}
	for d := jsontext.NewDecoder(strings.NewReader(text)); d.StackDepth() <= valid.MaxDepth; {
		if _, err := d.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

// Elements returns the text of each element of an array, or of each name and value of an object. It
// only finds their ends, since the text has been validated: a decoder took a sixth of a bulk write.
func Elements(text string) (elements []string) {
	if len(text) <= 2 {
		return nil
	}
	elements = make([]string, 0, min(len(text)/4, 24))
	for i, start, depth, last := 1, 1, 0, len(text)-1; i <= last; i++ {
		switch c := text[i]; {
		case i == last, depth == 0 && (c == ',' || c == ':'):
			elements = append(elements, text[start:i])
			start = i + 1
		case c == '"':
			for i++; i < last && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case c == '{', c == '[':
			depth++
		case c == '}', c == ']':
			depth--
		}
	}
	return elements
}

// Unquote returns the string that a JSON text spells, or the text itself if it is another value.
func Unquote(text string) string {
	if !strings.HasPrefix(text, `"`) {
		return text
	}
	return unquote(text)
}

// Quote returns a string as JSON.
func Quote(s string) string {
	b, _ := jsontext.AppendQuote(nil, s) // which replaces what is not UTF-8
	return enc.Freeze(b)
}

func unquote(text string) string {
	if !strings.Contains(text, `\`) {
		return strings.TrimSuffix(strings.TrimPrefix(text, `"`), `"`)
	}
	b, _ := jsontext.AppendUnquote(nil, text) // it was validated
	return enc.Freeze(b)
}

// Field is a member of an object.
type Field struct {
	Name   string
	Text   string // of its value
	quoted string // its name as it was written
}

// Fields is the members of an object, in order.
type Fields []Field

// Parse splits an object.
func Parse(props string) Fields {
	elements := Elements(props)
	fields := make(Fields, len(elements)/2)
	for i := range fields {
		fields[i] = Field{Name: unquote(elements[2*i]), Text: elements[2*i+1], quoted: elements[2*i]}
	}
	return fields
}

// Get returns the text of a field's value, "null" if there is no such field.
func (f Fields) Get(name string) string {
	for i := range f {
		if f[i].Name == name {
			return f[i].Text
		}
	}
	return "null"
}

// Merge sets each field of patch in props, or removes it where patch has null.
func Merge(props, patch string) string {
	old, changes := Parse(props), Parse(patch)
	pending := make(map[string]string, len(changes))
	for _, f := range changes {
		pending[f.Name] = f.Text
	}
	var members []string
	for i, f := range append(old, changes...) {
		text, changed := pending[f.Name]
		delete(pending, f.Name)
		switch {
		case changed && text != "null":
			members = append(members, f.quoted+":"+text)
		case !changed && i < len(old):
			members = append(members, f.quoted+":"+f.Text)
		}
	}
	if len(members) == 0 {
		return ""
	}
	return "{" + strings.Join(members, ",") + "}"
}
