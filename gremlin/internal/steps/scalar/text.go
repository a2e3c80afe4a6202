package scalar

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// Lengths and places count code points. Java counts UTF-16 units, and so can cut a character in half.

// onText returns the conversion that takes strings, and passes null on.
func (s step) onText(fn func(string) (gtype.Value, error)) gtype.Conversion {
	return func(v gtype.Value) (gtype.Value, error) {
		if v == nil {
			return nil, nil
		}
		text, err := s.Text(v)
		if err != nil {
			return nil, err
		}
		return fn(text)
	}
}

// plain builds a step on strings that has no argument but a Scope.
func plain(fn func(string) gtype.Value) plan.Build {
	return scoped(0, 0, func(s step) (gtype.Conversion, error) {
		return s.onText(func(text string) (gtype.Value, error) { return fn(text), nil }), nil
	})
}

func length(text string) gtype.Value { return gtype.Int(utf8.RuneCountInString(text)) }

// isSpace is as in Java, where a space that does not break is none.
func isSpace(r rune) bool {
	return r >= 0x1c && r <= 0x1f || unicode.IsSpace(r) && !strings.ContainsRune("\u0085\u00a0\u2007\u202f", r)
}

// part returns a part of a string, which does not keep a much larger whole in memory uncounted.
func part(some, whole string) gtype.Value {
	if len(some) < len(whole)/2 {
		some = strings.Clone(some)
	}
	return gtype.String(some)
}

func trim(text string) gtype.Value { return part(strings.TrimFunc(text, isSpace), text) }

func lTrim(text string) gtype.Value { return part(strings.TrimLeftFunc(text, isSpace), text) }

func rTrim(text string) gtype.Value { return part(strings.TrimRightFunc(text, isSpace), text) }

func isASCII(text string) bool { return utf8.RuneCountInString(text) == len(text) }

// toLower and toUpper follow Unicode's full rules, by which ß becomes SS.
func toLower(text string) gtype.Value {
	if isASCII(text) {
		return gtype.String(strings.ToLower(text))
	}
	return gtype.String(cases.Lower(language.Und).String(text))
}

func toUpper(text string) gtype.Value {
	if isASCII(text) {
		return gtype.String(strings.ToUpper(text))
	}
	return gtype.String(cases.Upper(language.Und).String(text))
}

func replace(s step) (gtype.Conversion, error) {
	args, err := s.Texts(s.Unscoped())
	return s.onText(func(text string) (gtype.Value, error) {
		if len(args) < 2 || args[0] == "" { // one is null, or there is nothing to look for
			return gtype.String(text), nil
		}
		from, to := args[0], args[1]
		if err := s.Room(int64(len(text)) + int64(strings.Count(text, from))*int64(len(to)-len(from))); err != nil {
			return nil, err
		}
		return gtype.String(strings.ReplaceAll(text, from, to)), nil
	}), err
}

// split takes separators in a row for one. It leaves out empty parts, except after a separator at the very end.
func split(s step) (gtype.Conversion, error) {
	given, err := s.Texts(s.Unscoped())
	parts := func(text string) iter.Seq[string] {
		if len(given) == 0 || given[0] == "" && s.Version == gtype.V37 {
			return strings.FieldsFuncSeq(text, isSpace)
		}
		return strings.SplitSeq(text, given[0])
	}
	return s.onText(func(text string) (gtype.Value, error) {
		count, endsEmpty := 0, false
		for one := range parts(text) {
			count, endsEmpty = count+min(len(one), 1), one == ""
		}
		if err := s.Room(int64(count)*2*gtype.ItemBytes + int64(len(text))); err != nil {
			return nil, err
		}
		values := make(gtype.List, 0, count)
		for one := range parts(text) {
			if one != "" {
				values = append(values, part(one, text))
			}
		}
		if endsEmpty && text != "" {
			values = append(values, gtype.String(""))
		}
		return values, nil
	}), err
}

// substring counts a negative place from the end.
func substring(s step) (gtype.Conversion, error) {
	places := []int64{0, gtype.MaxBytes}
	for i, arg := range s.Unscoped() {
		var err error
		if places[i], err = s.Whole(arg); err != nil {
			return nil, err
		}
	}
	return s.onText(func(text string) (gtype.Value, error) {
		start, end := offsetOf(text, places[0]), offsetOf(text, places[1])
		return part(text[start:max(start, end)], text), nil
	}), nil
}

func offsetOf(text string, place int64) int {
	if place < 0 {
		place = max(0, place+int64(utf8.RuneCountInString(text)))
	}
	for offset := range text {
		if place == 0 {
			return offset
		}
		place--
	}
	return len(text)
}

// reverse leaves a value as it is unless it is a string or a collection.
func reverse(s step) (gtype.Conversion, error) {
	return func(v gtype.Value) (gtype.Value, error) {
		if values, ok := gtype.Elements(v); ok {
			values = append(gtype.List{}, values...)
			slices.Reverse(values)
			return s.Made(values)
		}
		text, ok := v.(gtype.String)
		if !ok {
			return v, nil
		}
		var reversed strings.Builder
		reversed.Grow(len(text))
		for rest := string(text); rest != ""; {
			_, size := utf8.DecodeLastRuneInString(rest)
			reversed.WriteString(rest[len(rest)-size:])
			rest = rest[:len(rest)-size]
		}
		return s.Made(gtype.String(reversed.String()))
	}, nil
}

// textOf is gtype.Text, within the limits on a value.
func (s step) textOf(v gtype.Value) (string, error) {
	if text, ok := v.(gtype.String); ok {
		return string(text), nil
	}
	if err := gtype.Check(v); err != nil {
		return "", err
	}
	if err := s.Room(int64(gtype.Size(v))); err != nil {
		return "", err
	}
	return gtype.Text(v), nil
}

// joiner gathers the parts of a string, and stops as soon as that would be too large.
type joiner struct {
	step
	separator string
	parts     []string
	bytes     int64
}

func (j *joiner) add(v gtype.Value) error {
	text, err := j.textOf(v)
	if err != nil {
		return err
	}
	j.parts = append(j.parts, text)
	j.bytes += int64(len(text) + len(j.separator))
	return j.Room(j.bytes)
}

func (j *joiner) join() (gtype.Value, error) {
	return j.Made(gtype.String(strings.Join(j.parts, j.separator)))
}

// concat passes over nulls, and gives null if there is nothing else.
func concat(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	s := step{c, n}
	operands := []plan.Operand{plan.Identity().Of}
	for _, arg := range n.Args {
		operand, err := s.operand(arg)
		if err != nil {
			return nil, err
		}
		operands = append(operands, operand)
	}
	return s.each(func(scope *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		j := joiner{step: s}
		for _, operand := range operands {
			v, _, err := operand(scope, t)
			if _, isText := v.(gtype.String); isText {
				err = j.add(v)
			} else if v != nil {
				err = s.Needs("strings, which asString() makes", v)
			}
			if err != nil {
				return nil, false, err
			}
		}
		if len(j.parts) == 0 {
			return nil, true, nil
		}
		v, err := j.join()
		return v, true, err
	}), nil
}

// conjoin passes over nulls.
func conjoin(s step) (gtype.Conversion, error) {
	separator, err := s.Text(s.Args[0])
	return func(v gtype.Value) (gtype.Value, error) {
		values, ok := gtype.Elements(v)
		if !ok {
			return nil, s.Needs(aList, v)
		}
		j := joiner{step: s, separator: separator}
		for _, v := range values {
			if v == nil {
				continue
			}
			if err := j.add(v); err != nil {
				return nil, err
			}
		}
		return j.join()
	}, err
}
