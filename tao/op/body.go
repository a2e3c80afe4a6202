package op

import (
	"reflect"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao"
)

// Body is a request or a reply that does not fit the fields of Call or Result. Within a process it
// is the Go value itself. It becomes JSON only to cross the network. A page is packed instead: see PageWriter.
// Nil is no body.
type Body struct {
	value any    // nil if it came as JSON
	text  string // the JSON that it came as, or a packed page
	size  int
}

// NewBody holds a request, which a handler will see as it would have come through JSON.
func NewBody(request any) (*Body, error) {
	if size, ok := walk(reflect.ValueOf(request), 0, survivesJSON); ok {
		return &Body{value: request, size: size}, nil
	}
	// JSON would refuse or change it, and an embedded store must do as a server does.
	text, err := json.Marshal(request, asGiven)
	if err != nil {
		return nil, fault.Invalid.Errorf("the call holds text that is not UTF-8, a where that is not JSON, or a time out of range: %w", err)
	}
	return ReceivedBody(enc.Freeze(text)), nil
}

// ReceivedBody holds JSON from the network. Empty text is no body.
func ReceivedBody(text string) *Body {
	if text == "" {
		return nil
	}
	return &Body{text: text, size: len(text)}
}

// Reply holds the reply to b, in the form that b came in. It takes over the reply's slices.
func (b *Body) Reply(reply tao.Result) (*Body, error) {
	if b.value == nil {
		text, err := json.Marshal(reply, asGiven, json.OmitZeroStructFields(true))
		return ReceivedBody(enc.Freeze(text)), err
	}
	// An id is a part of the page that it was read from, and would keep all of that in memory.
	size, _ := walk(reflect.ValueOf(&reply), 0, func(leaf reflect.Value) bool {
		if leaf.Kind() == reflect.String {
			leaf.SetString(strings.Clone(leaf.String()))
		}
		return true
	})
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
