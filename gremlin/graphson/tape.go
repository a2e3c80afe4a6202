package graphson

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/decoding"
	"github.com/taograph/taograph/gremlin/message"
	"github.com/taograph/taograph/internal/valid"
)

// An object's members may come in any order, with its value before its type. So the JSON is first read onto a tape, on
// which any value can be skipped in one step.

// token is a JSON value on the tape. Those within it follow it.
type token struct {
	kind       jsontext.Kind
	start, end int32 // of a scalar's text
	after      node
}

// node is a place on the tape.
type node int32

const (
	// absent is a member that an object lacks. It reads as null.
	absent node = 0
	// tokenBytes allows for the tape's growth.
	tokenBytes = 40
	// maxJSONDepth allows for the levels of JSON that one level of values takes.
	maxJSONDepth = 4 * message.MaxDepth
)

// decoder finds everything absent once it has failed, so only loops need to look at the error.
type decoder struct {
	decoding.State
	data []byte
	tape []token
}

func newDecoder(ctx context.Context, data []byte) (_ *decoder, root node) {
	d := &decoder{State: decoding.State{Context: ctx}, data: data, tape: append(make([]token, 0, 64), token{kind: 'n'})}
	if len(data) > gtype.MaxBytes {
		d.Fail(valid.ErrRequestTooLarge)
		return d, absent
	}
	in := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	d.record(in)
	if _, err := in.ReadToken(); !errors.Is(err, io.EOF) {
		d.Failf("more follows the end of the JSON")
	}
	if d.Err != nil {
		return d, absent
	}
	return d, absent + 1
}

// record puts the next value on the tape.
func (d *decoder) record(in *jsontext.Decoder) {
	if in.StackDepth() > maxJSONDepth {
		d.Fail(decoding.ErrTooDeep)
	}
	if !d.Hold(tokenBytes) {
		return
	}
	at, kind := len(d.tape), in.PeekKind()
	d.tape = append(d.tape, token{kind: kind})
	var err error
	if kind == '{' || kind == '[' {
		_, err = in.ReadToken()
		for err == nil && d.Err == nil && in.PeekKind() != '}' && in.PeekKind() != ']' {
			d.record(in)
		}
		if err == nil {
			_, err = in.ReadToken()
		}
	} else {
		var text jsontext.Value
		text, err = in.ReadValue()
		end := int32(in.InputOffset())
		d.tape[at].start, d.tape[at].end = end-int32(len(text)), end
	}
	d.tape[at].after = node(len(d.tape))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok { // whose own text has the whole path
		d.Failf("the JSON is wrong at byte %d: %v", syntax.ByteOffset, syntax.Err)
	} else if err != nil {
		d.Failf("the JSON ends too soon")
	}
}

func (d *decoder) kind(at node) jsontext.Kind { return d.tape[at].kind }

func (d *decoder) literal(at node) []byte { return d.data[d.tape[at].start:d.tape[at].end] }

// unquoted returns a string's text, which may be a part of the input.
func (d *decoder) unquoted(at node) []byte {
	quoted := d.literal(at)
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // record has checked it
	return text
}

var kindNames = map[jsontext.Kind]string{'{': "an object", '[': "an array", '"': "a string"}

func (d *decoder) expect(at node, kind jsontext.Kind, what string) bool {
	if d.kind(at) != kind {
		d.Failf("%s must be %s in JSON", what, kindNames[kind])
	}
	return d.Err == nil
}

// items yields the values of an array.
func (d *decoder) items(array node, what string) iter.Seq[node] {
	return func(yield func(node) bool) {
		d.expect(array, '[', what)
		for at := array + 1; d.Err == nil && at < d.tape[array].after && yield(at); at = d.tape[at].after {
		}
	}
}

// pairs yields the names and values of an object, or the values of an array two at a time.
func (d *decoder) pairs(in node, kind jsontext.Kind, what string) iter.Seq2[node, node] {
	return func(yield func(node, node) bool) {
		d.expect(in, kind, what)
		for first := in + 1; d.Err == nil && first < d.tape[in].after; {
			second := d.tape[first].after
			if second == d.tape[in].after {
				d.Failf("%s must have an even number of values", what)
			} else if !yield(first, second) {
				return
			} else {
				first = d.tape[second].after
			}
		}
	}
}

// field returns a member of an object, or absent.
func (d *decoder) field(object node, name string) node {
	if d.kind(object) != '{' {
		return absent
	}
	for key, value := range d.pairs(object, '{', name) {
		if string(d.unquoted(key)) == name {
			return value
		}
	}
	return absent
}

func (d *decoder) text(at node, what string) string {
	if !d.expect(at, '"', what) || !d.Take(len(d.literal(at))) {
		return ""
	}
	return string(d.unquoted(at))
}

func (d *decoder) optionalText(at node, what string) string {
	if d.kind(at) == 'n' {
		return ""
	}
	return d.text(at, what)
}
