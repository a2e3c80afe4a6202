// Package value works on properties as the JSON text in which they are kept: it validates and
// merges them, turns their values into keys that sort, and matches them against conditions.
package value

import (
	"errors"
	"iter"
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
	for start := 1; start < len(text); {
		end := elementEnd(text, start)
		elements = append(elements, text[start:end])
		start = end + 1
	}
	return elements
}

// elementEnd returns the place of the comma, the colon or the last bracket that ends the element at i.
func elementEnd(text string, i int) int {
	last := len(text) - 1
	for depth := 0; i < last; i++ {
		switch text[i] {
		case ',', ':':
			if depth == 0 {
				return i
			}
		case '"':
			for i++; i < last && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
	}
	return last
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
	Tag    string // empty if its type follows from its text
	quoted string // its name as it was written
}

// Fields is the members of an object, in order.
type Fields []Field

// All yields the fields of properties. It allocates only for a name that has an escape.
func All(props string) iter.Seq[Field] {
	return func(yield func(Field) bool) {
		object, tags := Split(props)
		for start := 1; start < len(object); {
			colon := elementEnd(object, start)
			if colon == len(object)-1 {
				return
			}
			end := elementEnd(object, colon+1)
			f := Field{Text: object[colon+1 : end], quoted: object[start:colon]}
			f.Name = unquote(f.quoted)
			if tags != "" {
				f.Tag, tags = CutTag(tags)
			}
			if !yield(f) {
				return
			}
			start = end + 1
		}
	}
}

// Parse splits an object.
func Parse(props string) Fields {
	fields := make(Fields, 0, min(len(props)/8, 8))
	for f := range All(props) {
		fields = append(fields, f)
	}
	return fields
}

// Find returns a field, whose text is "null" if there is none.
func (f Fields) Find(name string) Field {
	for i := range f {
		if f[i].Name == name {
			return f[i]
		}
	}
	return Field{Name: name, Text: "null"}
}

// Get returns the text of a field's value, "null" if there is no such field.
func (f Fields) Get(name string) string { return f.Find(name).Text }

// Props undoes Parse.
func (f Fields) Props() string {
	if len(f) == 0 {
		return ""
	}
	var tags Tags
	size := 1
	for i := range f {
		size += len(f[i].Name) + len(f[i].Text) + len(`"":,`)
		tags.Add(f[i].Tag)
	}
	b := make([]byte, 0, size)
	for i := range f {
		quoted := f[i].quoted
		if quoted == "" {
			quoted = Quote(f[i].Name)
		}
		b = append(append(append(append(b, ','), quoted...), ':'), f[i].Text...)
	}
	b[0] = '{'
	return WithTags(enc.Freeze(append(b, '}')), tags.String())
}

// Merge sets each field of patch in props, with its type, or removes it where patch has null.
func Merge(props, patch string) string {
	old, changes := Parse(props), Parse(patch)
	pending := make(map[string]*Field, len(changes))
	for i := range changes {
		pending[changes[i].Name] = &changes[i]
	}
	merged := make(Fields, 0, len(old)+len(changes))
	for i, f := range append(old, changes...) {
		change, changed := pending[f.Name]
		delete(pending, f.Name)
		switch {
		case changed && change.Text != "null":
			f.Text, f.Tag = change.Text, change.Tag
			merged = append(merged, f)
		case !changed && i < len(old):
			merged = append(merged, f)
		}
	}
	return merged.Props()
}
