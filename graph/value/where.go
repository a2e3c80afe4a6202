package value

import (
	"slices"

	"github.com/taograph/taograph/internal/fault"
)

// Condition holds for a field that has a key in [Low, High).
type Condition struct {
	Field     string
	Low, High string
	Equal     bool // it asks for one value, whose key is Low
}

// Where is conditions that must all hold.
type Where []Condition

const (
	whereBytes = 64 << 10
	maxFields  = 32
)

// ParseWhere reads {field: value}, where a value may be an object of the operators gt, gte, lt,
// lte and prefix. null stands for a missing field.
func ParseWhere(text string) (Where, error) {
	text, err := Compact("where", text, whereBytes)
	if err != nil {
		return nil, err
	}
	fields := Parse(text)
	if len(fields) > maxFields {
		return nil, fault.Invalid.Errorf("where names %d fields, past the limit of %d", len(fields), maxFields)
	}
	var w Where
	for _, f := range fields {
		key, scalar := Key(f.Text)
		c := Condition{f.Name, key, key + Past, true}
		if !scalar {
			if c, err = parseOperators(f); err != nil {
				return nil, err
			}
		}
		w = append(w, c)
	}
	return w, nil
}

func parseOperators(f Field) (Condition, error) {
	bad := fault.Invalid.Errorf(
		"where gives %s neither one value nor an object of gt, gte, lt, lte (with a number or a string) and prefix (with a string)",
		fault.Quote(f.Name))
	if f.Text[0] != '{' || f.Text == "{}" {
		return Condition{}, bad
	}
	c := Condition{Field: f.Name, Low: Null, High: Past}
	for _, operator := range Parse(f.Text) {
		key, _ := Key(operator.Text)
		// A comparison holds only among numbers, or among strings.
		low, high := negativeTag, stringTag
		if key >= stringTag {
			low, high = stringTag, stringTag+Past
		}
		switch {
		case key < negativeTag:
			return Condition{}, bad
		case operator.Name == "gt":
			low = key + Past
		case operator.Name == "gte":
			low = key
		case operator.Name == "lt":
			high = key
		case operator.Name == "lte":
			high = key + Past
		case operator.Name == "prefix" && key >= stringTag:
			low = TextStart(unquote(operator.Text))
			high = low + Past
		default:
			return Condition{}, bad
		}
		c.Low, c.High = max(c.Low, low), min(c.High, high)
	}
	return c, nil
}

// Match reports whether properties meet every condition. An array does if one of its elements does.
func (w Where) Match(props string) bool {
	if len(w) == 0 {
		return true
	}
	fields := Parse(props)
	for _, c := range w {
		if !slices.ContainsFunc(Keys(fields.Get(c.Field)), func(key string) bool { return c.Low <= key && key < c.High }) {
			return false
		}
	}
	return true
}
