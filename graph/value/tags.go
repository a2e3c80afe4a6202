package value

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/internal/fault"
)

// Gremlin has more types than JSON. So properties may be followed by a trailer: # and a tag for each field, in order.
//
//	{"name":"Ada","born":1815,"scores":[1.5,2.5]}#.lA(ff)
//
// A tag is a letter, any digits, colons and minus signs that the type needs, and then the tags of the value's parts in
// brackets. A value whose type follows from its JSON has a full stop, or nothing if no other tag follows. A trailer holds no
// brace, so the last byte shows whether there is one. Only Gremlin reads types: every other way out of the graph calls [Plain].

// The letters of tags.
const (
	ByteTag       = 'b'
	ShortTag      = 's'
	IntTag        = 'i'
	LongTag       = 'l'
	BigIntTag     = 'n'
	FloatTag      = 'f'
	DoubleTag     = 'd'
	BigDecimalTag = 'm'

	// These are for strings.
	CharTag      = 'c'
	BinaryTag    = 'y'
	UUIDTag      = 'u'
	DateTag      = 'e'
	TimestampTag = 'p'
	DateTimeTag  = 't'
	InstantTag   = 'z'
	DurationTag  = 'r'
	PeriodTag    = 'q'
	TemporalTag  = 'x' // the other dates and times
	AddressTag   = 'h'

	// These are for arrays.
	ArrayTag = 'A' // means what an array without a tag does
	ListTag  = 'L' // one value, even in a vertex
	SetTag   = 'S'
	PairsTag = 'P' // a map, as its keys and values in turn

	// ObjectTag has a tag for each name and each value. A name may have that of a number.
	ObjectTag = 'O'

	trailerMark = "#"
	noTag       = "."
)

// Typed reports whether properties have a trailer.
func Typed(props string) bool { return props != "" && props[len(props)-1] != '}' }

// MayHoldTyped reports whether any properties within some bytes may have a trailer.
func MayHoldTyped(text string) bool {
	for { // the mark is far rarer than the brace before it
		at := strings.IndexByte(text, trailerMark[0])
		if at < 0 || at > 0 && text[at-1] == '}' {
			return at > 0
		}
		text = text[at+1:]
	}
}

// Plain returns properties without their trailer.
func Plain(props string) string {
	if Typed(props) {
		props, _ = Split(props)
	}
	return props
}

// Split parts properties into their JSON and their tags.
func Split(props string) (object, tags string) {
	if Typed(props) {
		end := strings.LastIndexByte(props, '}') + 1
		if tags, found := strings.CutPrefix(props[end:], trailerMark); found && end > 0 && tags != "" {
			return props[:end], tags
		}
	}
	return props, ""
}

// WithTags undoes Split.
func WithTags(object, tags string) string {
	if tags == "" {
		return object
	}
	return object + trailerMark + tags
}

// CutTag splits the first tag from the rest. It is empty for a value that has none.
func CutTag(tags string) (tag, rest string) {
	if rest, none := strings.CutPrefix(tags, noTag); none || tags == "" {
		return "", rest
	}
	end := 1
	for end < len(tags) && (tags[end] >= '0' && tags[end] <= ':' || tags[end] == '-') {
		end++
	}
	for depth := 0; end < len(tags) && (depth > 0 || tags[end] == '(' && tags[end-1] != ')'); end++ {
		switch tags[end] {
		case '(':
			depth++
		case ')':
			depth--
		}
	}
	return tags[:end], tags[end:]
}

// InnerTags returns the tags of the parts of an array or an object.
func InnerTags(tag string) string {
	_, inner, _ := strings.Cut(tag, "(")
	return strings.TrimSuffix(inner, ")")
}

// Tags gathers the tags of some fields, or of the parts of a value. The zero value is empty.
type Tags struct {
	text    []byte
	skipped int
}

// Add adds the next tag, which may be empty.
func (t *Tags) Add(tag string) {
	if tag == "" {
		t.skipped++
		return
	}
	for ; t.skipped > 0; t.skipped-- {
		t.text = append(t.text, noTag...)
	}
	t.text = append(t.text, tag...)
}

// String returns them joined.
func (t *Tags) String() string { return string(t.text) }

// Within returns the tag of an array or an object that has these parts.
func (t *Tags) Within(letter byte) string {
	switch {
	case len(t.text) > 0:
		return string(letter) + "(" + string(t.text) + ")"
	case letter == ArrayTag, letter == ObjectTag:
		return ""
	}
	return string(letter)
}

// CompactTyped is Compact for the properties of a vertex or an edge, which may have a trailer. That counts towards the limit.
func CompactTyped(field, text string, limit int) (string, error) {
	object, tags := Split(text)
	compact, err := Compact(field, object, limit)
	switch size := len(compact) + len(trailerMark) + len(tags); {
	case err != nil || tags == "":
		return compact, err
	case size > limit:
		return "", TooLarge(field, size, limit)
	case !tagsFitFields(compact, tags):
		return "", fault.Invalid.Errorf("%s is not valid JSON: it has %s after its last brace", field, fault.Quote(trailerMark+tags))
	case len(compact) == len(object):
		return text, nil
	}
	return WithTags(compact, tags), nil
}

// Valid reports whether stored properties are undamaged, as far as their text shows.
func Valid(props string) bool {
	object, tags := Split(props)
	return props == "" || jsontext.Value(object).IsValid() && (tags == "" || !TooDeep(object) && tagsFitFields(object, tags))
}

func tagsFitFields(object, tags string) bool {
	for f := range All(object) {
		var tag string
		if tag, tags = CutTag(tags); !Fits(f.Text, tag) {
			return false
		}
	}
	return tags == ""
}

// Fits reports whether a JSON value may have a tag. Any string may have that of a type which is written as one: if it does
// not spell such a value, it reads as a string.
func Fits(text, tag string) bool {
	switch {
	case tag == "":
		return true
	case text == "":
		return false
	case text[0] == '[' || text[0] == '{':
		return partsFit(text, tag)
	case text[0] != '"':
		return len(tag) == 1 && isNumber(text) && numberFits(text, tag[0])
	}
	switch tag[0] {
	case FloatTag, DoubleTag:
		return len(tag) == 1 && (text == `"NaN"` || text == `"Infinity"` || text == `"-Infinity"`)
	case CharTag, BinaryTag, UUIDTag, AddressTag:
		return len(tag) == 1
	case DateTag, TimestampTag, DateTimeTag, InstantTag, DurationTag, PeriodTag, TemporalTag:
		return !strings.Contains(tag, "(")
	}
	return false
}

// PassesForText reports whether the values of a type are written as any ordinary word may be. A filter cannot hold them,
// since it would count them with the strings.
func PassesForText(tag string) bool {
	return tag == string(CharTag) || tag == string(BinaryTag) || tag == string(AddressTag)
}

func partsFit(text, tag string) bool {
	isObject, tags := text[0] == '{', InnerTags(tag)
	letters := string([]byte{ArrayTag, ListTag, SetTag, PairsTag})
	if isObject {
		letters = string(ObjectTag)
	}
	bracketed := len(tag) == len(tags)+len("A()") && tag[1] == '('
	if !strings.Contains(letters, tag[:1]) || len(tag) > 1 && !bracketed {
		return false
	}
	parts := Elements(text)
	for i, part := range parts {
		var inner string
		inner, tags = CutTag(tags)
		if !Fits(part, inner) && (!isObject || i%2 == 1 || !namesNumber(part, inner)) {
			return false
		}
	}
	return tags == "" && (tag[0] != PairsTag || len(parts)%2 == 0)
}

func namesNumber(name, tag string) bool {
	text := Unquote(name)
	return isNumber(text) && strings.TrimSpace(text) == text && jsontext.Value(text).IsValid() && Fits(text, tag)
}

// numberFits reports whether a type holds a JSON number.
func numberFits(text string, letter byte) bool {
	var err error
	switch letter {
	case ByteTag:
		_, err = strconv.ParseInt(text, 10, 8)
	case ShortTag:
		_, err = strconv.ParseInt(text, 10, 16)
	case IntTag:
		_, err = strconv.ParseInt(text, 10, 32)
	case LongTag:
		_, err = strconv.ParseInt(text, 10, 64)
	case BigIntTag:
		return isWhole(text)
	case FloatTag: // an index must have it under the digits for which a reader will ask
		f, err := strconv.ParseFloat(text, 32)
		return err == nil && numberKey(text) == numberKey(strconv.FormatFloat(f, 'e', -1, 32))
	case DoubleTag, BigDecimalTag:
	default:
		return false
	}
	return err == nil
}

func isWhole(text string) bool { return !strings.ContainsAny(text, ".eE") }

// NumberTag returns the letter of the type that a JSON number has without a tag.
func NumberTag(text string) byte {
	if !isWhole(text) {
		return DoubleTag
	}
	switch n, err := strconv.ParseInt(text, 10, 64); {
	case err != nil:
		return BigIntTag
	case n != int64(int32(n)):
		return LongTag
	}
	return IntTag
}

// TagAs returns the tag that gives a JSON number a type. It is empty if the number has that anyway, or does not fit it.
func TagAs(text string, letter byte) string {
	if NumberTag(text) == letter || !numberFits(text, letter) {
		return ""
	}
	return string(letter)
}
