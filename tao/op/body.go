package op

import (
	"reflect"
	"time"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
)

// Body is a request or a reply that does not fit the fields of Call or Result. Within a process it
// is the Go value itself. It becomes JSON only to cross the network. Nil is no body.
type Body struct {
	value any    // nil if it came as JSON
	text  string // the JSON that it came as
	size  int
}

var errUnsendable = fault.Invalid.Errorf("the call holds text that is not UTF-8, a where that is not JSON, or a time out of range")

// NewBody holds a request. It refuses one that has no JSON, so that an embedded store takes what a server does.
func NewBody(request any) (*Body, error) {
	size, ok := walk(reflect.ValueOf(request), 0, hasJSON)
	if !ok {
		return nil, errUnsendable
	}
	return &Body{value: request, size: size}, nil
}

// ReceivedBody holds JSON from the network. Empty text is no body.
func ReceivedBody(text string) *Body {
	if text == "" {
		return nil
	}
	return &Body{text: text, size: len(text)}
}

// Reply holds the reply to b, in the form that b came in.
func (b *Body) Reply(reply any) (*Body, error) {
	if b.value == nil {
		text, err := json.Marshal(reply, asGiven, json.OmitZeroStructFields(true))
		return ReceivedBody(enc.Freeze(text)), err
	}
	size, _ := walk(reflect.ValueOf(reply), 0, func(reflect.Value) bool { return true })
	return &Body{value: reply, size: size}, nil
}

// Decode returns the value in b.
func Decode[T any](b *Body) (value T, _ error) {
	if b != nil && b.value != nil {
		return b.value.(T), nil
	}
	if err := json.Unmarshal([]byte(b.JSON()), &value, json.RejectUnknownMembers(true)); err != nil {
		return value, fault.Invalid.Errorf("the call uses something that this release lacks: %w", err)
	}
	return value, nil
}

// asGiven keeps the escapes in properties.
var asGiven = jsontext.PreserveRawStrings(true)

// JSON returns b as it crosses the network.
func (b *Body) JSON() string {
	switch {
	case b == nil:
		return ""
	case b.value == nil:
		return b.text
	}
	text, _ := json.Marshal(b.value, asGiven) // NewBody has checked it, and the receiver refuses half a document
	return enc.Freeze(text)
}

// Size is about the length of b's JSON.
func (b *Body) Size() int {
	if b == nil {
		return 0
	}
	return b.size
}

// Hash is the same for a repeat of a request that comes the same way.
func (b *Body) Hash() uint64 {
	if b == nil || b.value == nil {
		return xxhash.Sum64String(b.JSON())
	}
	digest := xxhash.New()
	walk(reflect.ValueOf(b.value), 0, func(leaf reflect.Value) bool {
		if leaf.Kind() == reflect.String {
			_, _ = digest.WriteString(leaf.String()) // a hash takes any write
		}
		return true
	})
	return digest.Sum64()
}

const (
	// maxNesting is far past the deepest traversal that is allowed. It stops a value that contains itself.
	maxNesting = 4000
	// scalarSize is the longest JSON of a number, a time or a token of one log.
	scalarSize = 40
)

// walk calls visit for each string, number and time in v, until that returns false. It returns about
// the length of v's JSON.
func walk(v reflect.Value, depth int, visit func(reflect.Value) bool) (size int, ok bool) {
	if depth > maxNesting {
		return 0, false
	}
	ok = true
	add := func(inner reflect.Value, punctuation int) {
		var n int
		n, ok = walk(inner, depth+1, visit)
		size += n + punctuation
	}
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return quotedSize(v.String()), visit(v)
	case kind == reflect.Pointer && !v.IsNil():
		add(v.Elem(), 0)
	case kind == reflect.Slice:
		for i := 0; i < v.Len() && ok; i++ {
			add(v.Index(i), len("[],"))
		}
	case kind == reflect.Struct && v.NumField() > 0 && v.Field(0).CanInterface(): // which a time and a token are not
		for i := 0; i < v.NumField() && ok; i++ {
			if field := v.Field(i); field.IsZero() {
				size += fieldNameSize
			} else {
				add(field, fieldNameSize)
			}
		}
	default:
		return scalarSize, visit(v)
	}
	return size, ok
}

// fieldNameSize is room for a name with its quotes, colon and comma.
const fieldNameSize = 16

func quotedSize(text string) int {
	size := len(text) + len(`""`)
	for i := range len(text) {
		if c := text[i]; c < ' ' {
			size += len(`u0000`)
		} else if c == '"' || c == '\\' {
			size++
		}
	}
	return size
}

func hasJSON(leaf reflect.Value) bool {
	switch leaf.Type() {
	case reflect.TypeFor[graph.Props]():
		return jsontext.Value(leaf.String()).IsValid()
	case reflect.TypeFor[time.Time]():
		_, err := leaf.Interface().(time.Time).MarshalText()
		return err == nil
	}
	return leaf.Kind() != reflect.String || utf8.ValidString(leaf.String())
}
