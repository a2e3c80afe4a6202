package value

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taograph/taograph/internal/fault"
)

// Condition holds for a field that has a key in [Low, High), and in In if that is set, and that has no key Not.
type Condition struct {
	Field     string
	Low, High string
	Equal     bool     // it asks for one value, whose key is Low
	In        []string // unless nil, the keys that it asks for, in order. It is nil if Equal is set
	Not       string
	Folded    bool // its keys are of folded text, and a field's are folded before they are compared
}

// Where is conditions that must all hold.
type Where []Condition

const (
	whereBytes = 64 << 10
	maxFields  = 32
	maxIn      = 1000
)

// ParseWhere reads {field: value}, where a value may be an object of the operators gt, gte, lt,
// lte, prefix, ne and in. null stands for a missing field.
func ParseWhere(text string) (Where, error) { return ParseFolded(text, nil) }

// ParseFolded is ParseWhere with conditions that ignore case in some fields: see Fold.
func ParseFolded(text string, folded []string) (Where, error) {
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
		c := Condition{Field: f.Name, Low: Null, High: Past, Folded: slices.Contains(folded, f.Name)}
		if key, scalar := c.key(f.Text); scalar {
			c.narrowTo([]string{key})
		} else if err := c.parseOperators(f.Text); err != nil {
			return nil, err
		}
		w = append(w, c)
	}
	return w, nil
}

func (c *Condition) key(text string) (key string, ok bool) {
	key, ok = Key(text)
	if c.Folded {
		key = FoldKey(key)
	}
	return key, ok
}

func (c *Condition) malformed() error {
	return fault.Invalid.Errorf("where gives %s neither one value nor an object of gt, gte, lt, lte (with a number or a string), "+
		"prefix (with a string), ne (with one value) and in (with an array of values)", fault.Quote(c.Field))
}

func (c *Condition) parseOperators(text string) (err error) {
	if text[0] != '{' || text == "{}" {
		return c.malformed()
	}
	var in []string
	for _, operator := range Parse(text) {
		ok := true
		switch operator.Name {
		case "ne":
			c.Not, ok = c.key(operator.Text)
		case "in":
			in, err = c.parseIn(operator.Text)
		default:
			ok = c.parseBound(operator)
		}
		if !ok {
			return c.malformed()
		}
		if err != nil {
			return err
		}
	}
	if in != nil {
		c.narrowTo(slices.DeleteFunc(in, func(key string) bool { return !c.Admits(key) }))
	}
	return nil
}

// parseIn returns the distinct keys of an array in order, and never nil.
func (c *Condition) parseIn(text string) ([]string, error) {
	if text[0] != '[' {
		return nil, c.malformed()
	}
	elements := Elements(text)
	if len(elements) > maxIn {
		return nil, fault.Invalid.Errorf("in gives %s %d values, past the limit of %d", fault.Quote(c.Field), len(elements), maxIn)
	}
	keys := make([]string, len(elements))
	for i, e := range elements {
		var scalar bool
		keys[i], scalar = c.key(e)
		if !scalar {
			return nil, c.malformed()
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys), nil
}

func (c *Condition) parseBound(operator Field) (ok bool) {
	key, _ := c.key(operator.Text)
	// A comparison holds only among numbers, or among strings.
	low, high := negativeTag, stringTag
	if key >= stringTag {
		low, high = stringTag, stringTag+Past
	}
	switch {
	case key < negativeTag:
		return false
	case operator.Name == "gt":
		low = key + Past
	case operator.Name == "gte":
		low = key
	case operator.Name == "lt":
		high = key
	case operator.Name == "lte":
		high = key + Past
	case operator.Name == "prefix" && key >= stringTag:
		low = strings.TrimSuffix(key, textEnd)
		high = low + Past
	default:
		return false
	}
	c.Low, c.High = max(c.Low, low), min(c.High, high)
	return true
}

func (c *Condition) narrowTo(keys []string) {
	if len(keys) == 1 {
		c.Low, c.High, c.Equal = keys[0], keys[0]+Past, true
	} else {
		c.In = keys
	}
}

// Values returns the keys of the values that c asks for. ok is false if it asks for a range.
func (c *Condition) Values() (keys []string, ok bool) {
	if c.Equal {
		return []string{c.Low}, true
	}
	return c.In, c.In != nil
}

// Admits reports whether a field with this one key meets the condition.
func (c *Condition) Admits(key string) bool {
	if key < c.Low || key >= c.High || key == c.Not {
		return false
	}
	_, listed := slices.BinarySearch(c.In, key)
	return listed || c.In == nil
}

// String is what cursors are sealed to. Callers keep those, so the text of a condition must never change.
func (c Condition) String() string {
	text := fmt.Sprintf("{%s %s %s %t}", c.Field, c.Low, c.High, c.Equal)
	if c.In != nil || c.Not != "" || c.Folded {
		text += fmt.Sprintf("{%t %q %q %t}", c.In != nil, c.In, c.Not, c.Folded)
	}
	return text
}

// Match reports whether properties meet every condition. An array does if one of its elements does, and
// none is the value of ne.
func (w Where) Match(props string) bool {
	if len(w) == 0 {
		return true
	}
	fields := Parse(props)
	for i := range w {
		if !w[i].match(fields.Get(w[i].Field)) {
			return false
		}
	}
	return true
}

func (c *Condition) match(text string) (matched bool) {
	elements := []string{text}
	if text == "[]" {
		elements[0] = "null"
	} else if strings.HasPrefix(text, "[") {
		elements = Elements(text)
	}
	for _, e := range elements {
		key, scalar := c.key(e)
		switch {
		case !scalar: // an object differs from every value, null included, and is in no range
			matched = matched || c.OnlyExcludes()
		case key == c.Not:
			return false
		default:
			matched = matched || c.Admits(key)
		}
	}
	return matched
}

// OnlyExcludes reports whether ne is all that c says.
func (c *Condition) OnlyExcludes() bool { return c.Low == Null && c.High == Past && c.In == nil }

// HasText reports whether c names a string, and so whether folding can change what it matches.
func (c *Condition) HasText() bool {
	isText := func(key string) bool { return strings.HasPrefix(key, stringTag) }
	return isText(c.Low) || isText(c.Not) || slices.ContainsFunc(c.In, isText)
}

// OneOf returns the condition that a field has one of some keys, of which it takes over the slice.
func OneOf(field string, keys []string) Condition {
	c := Condition{Field: field, Low: Null, High: Past}
	slices.Sort(keys)
	c.narrowTo(append([]string{}, slices.Compact(keys)...))
	return c
}

// StartingWith returns the condition that a field is a string with a prefix.
func StartingWith(field, prefix string) Condition {
	return Condition{Field: field, Low: TextStart(prefix), High: TextStart(prefix) + Past}
}
