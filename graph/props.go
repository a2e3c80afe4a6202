package graph

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// Props is the properties of a vertex or an edge: the text of a JSON object, such
// as `{"name":"Ada"}`. It comes back as it went in, but for white space, so numbers
// keep every digit and fields their order. An object without fields is "".
type Props string

// MarshalProps returns a struct or a map as Props.
func MarshalProps(v any) (Props, error) {
	b, err := json.Marshal(v, json.Deterministic(true))
	return Props(b), err
}

// Unmarshal decodes p into the struct or map that v points to.
func (p Props) Unmarshal(v any) error { return json.Unmarshal([]byte(p.String()), v) }

// String returns p as JSON, "{}" if it is empty.
func (p Props) String() string { return cmp.Or(string(p), "{}") }

// MarshalJSON implements json.Marshaler.
func (p Props) MarshalJSON() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalJSON implements json.Unmarshaler. A write judges whether it is an object.
func (p *Props) UnmarshalJSON(b []byte) error {
	if *p = Props(b); *p == "null" {
		*p = ""
	}
	return nil
}

// stored validates p and returns it without white space.
func (p Props) stored(of string, limit int) (string, error) {
	if p == "" {
		return "", nil
	}
	// Indentation does not count, but it must not make a refusal slow.
	if len(p) > 16*limit {
		return "", propsTooLarge(of, len(p), limit)
	}
	value := jsontext.Value(p)
	if err := value.Format(jsontext.PreserveRawStrings(true)); err != nil {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			err = syntax.Err
		}
		return "", fault.Invalid.Errorf("props is not valid JSON, nested at most %d deep: %w", valid.MaxDepth, err)
	}
	switch text := enc.Freeze(value); {
	case value.Kind() != '{':
		return "", fault.Invalid.Errorf("props must be a JSON object, and %s is not", fault.Quote(text))
	case len(text) > limit:
		return "", propsTooLarge(of, len(text), limit)
	case tooDeep(text):
		return "", fault.Invalid.Errorf("props is nested past the limit of %d levels", valid.MaxDepth)
	case text == "{}":
		return "", nil
	default:
		return text, nil
	}
}

func propsTooLarge(of string, size, limit int) error {
	return fault.TooLarge.Errorf("props of %d bytes is past the limit of %d KiB for %s", size, limit>>10, of)
}

func tooDeep(text string) bool {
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

// field is one member of an object, as it was written.
type field struct{ name, rawName, rawValue string }

// fields splits stored props.
func fields(props string) ([]field, error) {
	d := jsontext.NewDecoder(strings.NewReader(props))
	if _, err := d.ReadToken(); errors.Is(err, io.EOF) {
		return nil, nil
	}
	var all []field
	for d.PeekKind() != '}' {
		rawName, err := d.ReadValue()
		if err != nil {
			return nil, err
		}
		name, err := jsontext.AppendUnquote(nil, rawName)
		if err != nil {
			return nil, err
		}
		f := field{name: string(name), rawName: string(rawName)}
		value, err := d.ReadValue()
		if err != nil {
			return nil, err
		}
		f.rawValue = string(value)
		all = append(all, f)
	}
	return all, nil
}

// merge sets each field of patch in props, or removes it where patch has null.
func merge(props, patch string) (string, error) {
	old, err := fields(props)
	if err != nil {
		return "", err
	}
	changes, err := fields(patch)
	if err != nil {
		return "", err
	}
	pending := make(map[string]string, len(changes))
	for _, f := range changes {
		pending[f.name] = f.rawValue
	}
	var members []string
	for i, f := range append(old, changes...) {
		value, changed := pending[f.name]
		delete(pending, f.name)
		switch {
		case changed && value != "null":
			members = append(members, f.rawName+":"+value)
		case !changed && i < len(old):
			members = append(members, f.rawName+":"+f.rawValue)
		}
	}
	if len(members) == 0 {
		return "", nil
	}
	return "{" + strings.Join(members, ",") + "}", nil
}
