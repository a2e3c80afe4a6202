// Package decode reads the request of a call from JSON or from protobuf. It holds both to the same limits, and
// says what is wrong in the caller's terms.
package decode

import (
	"bytes"
	"cmp"
	"context"
	"encoding"
	"errors"
	"io"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
)

// Decoding stops at a list that is past its limit, since a body of 64 MiB could hold millions
// of items. A list of ids that is only somewhat long gets through, to fail alone in its batch.
const maxItems = valid.MaxTokens

var (
	errNotObject        = fault.Invalid.Errorf("the body must be a JSON object, in { }")
	errManyCalls        = fault.TooLarge.Errorf("the batch is past the limit of %d calls: split it", valid.MaxBatch)
	errManyRequirements = fault.TooLarge.Errorf("the batch is past the limit of %d requirements", valid.MaxBatch)
	errManyTokens       = fault.TooLarge.Errorf("the list is past the limit of %d tokens for a request", valid.MaxTokens)
	// Decoding holds to the limit on steps too, which bounds how deep they nest.
	errManySteps = fault.Invalid.Errorf("the traversal is past the limit of %d steps", valid.MaxSteps)
	errManyItems = fault.Invalid.Errorf("the list is past the limit of %d items: split the call", valid.MaxPage)
)

var decoding = json.JoinOptions(json.RejectUnknownMembers(true), json.WithUnmarshalers(json.JoinUnmarshalers(
	boundedList[calls.Member](valid.MaxBatch, errManyCalls),
	boundedList[tao.Token](valid.MaxTokens, errManyTokens),
	boundedList[tao.Requirement](valid.MaxBatch, errManyRequirements),
	boundedList[string](maxItems, errManyItems),
	boundedList[tao.List](maxItems, errManyItems),
	boundedList[graph.Index](maxItems, errManyItems),
	weightedList(valid.MaxSteps, errManySteps, stepsIn),
)))

func boundedList[T any](limit int, tooMany error) *json.Unmarshalers {
	return weightedList(limit, tooMany, func(T) int { return 1 })
}

func weightedList[T any](limit int, tooMany error, weigh func(T) int) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(d *jsontext.Decoder, list *[]T) error {
		if d.PeekKind() != '[' {
			return errors.ErrUnsupported // leaves it to the library
		}
		_, err := d.ReadToken()
		for total := 0; err == nil && d.PeekKind() != ']'; {
			if total == limit {
				return tooMany
			}
			*list = append(*list, *new(T))
			item := &(*list)[len(*list)-1]
			err = json.UnmarshalDecode(d, item)
			total += weigh(*item)
			if err == nil && total > limit {
				return tooMany
			}
		}
		if err == nil {
			_, err = d.ReadToken()
		}
		return err
	})
}

// stepsIn counts s and the steps inside it.
func stepsIn(s graph.Step) int {
	n := 1
	if s.Repeat != nil {
		for _, inner := range s.Repeat.Steps {
			n += stepsIn(inner)
		}
	}
	return n
}

// maxObjects bounds the memory that a body can take, since {} becomes an entity of 250 bytes. The
// catalogue's lists nest, so a bound on each would not.
const maxObjects = 2_000_000

var errManyObjects = fault.TooLarge.Errorf("the body is past the limit of %d opening braces: split the call", maxObjects)

// catalogDecoding keeps what is empty apart from what is absent: the first clears labels or
// business attributes, and the second leaves them.
var catalogDecoding = json.JoinOptions(json.RejectUnknownMembers(true), json.WithUnmarshalers(
	json.UnmarshalFunc(func(b []byte, p *catalog.Props) error {
		if string(b) != "null" {
			*p = catalog.Props(b)
		}
		return nil
	})))

// JSON returns a pointer to the request in a body. An empty body is {}. The body must not change afterwards.
func JSON(ctx context.Context, c *calls.Call, body []byte) (request any, _ error) {
	options := decoding
	if c.Form == calls.Catalog {
		if bytes.Count(body, []byte("{")) > maxObjects {
			return nil, errManyObjects
		}
		options = catalogDecoding
	}
	if err := TakeForJSON(ctx, body); err != nil {
		return nil, err
	}
	if request = plainJSON(c, body); request != nil {
		return request, nil
	}
	request = c.NewRequest()
	return request, unmarshal(options, body, request)
}

func unmarshal(options json.Options, body []byte, v any) error {
	if text := bytes.TrimSpace(body); len(text) == 0 {
		return nil
	} else if text[0] != '{' {
		return errNotObject
	}
	err := json.Unmarshal(body, v, options)
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return explainSyntax(e)
	}
	if e, ok := errors.AsType[*json.SemanticError](err); ok {
		return explainMeaning(e)
	}
	return errNotObject
}

func explainSyntax(e *jsontext.SyntacticError) error {
	switch {
	case errors.Is(e.Err, jsontext.ErrDuplicateName):
		return fault.Invalid.Errorf("%s is given twice", place(e.JSONPointer))
	case errors.Is(e.Err, io.ErrUnexpectedEOF):
		return fault.Invalid.Errorf("the body is not valid JSON: it ends too soon, at byte %d", e.ByteOffset)
	case strings.Contains(e.Err.Error(), "max depth"): // which the library does not export
		return fault.Invalid.Errorf("%s is nested past the limit of %d levels", place(e.JSONPointer), valid.MaxDepth)
	}
	return fault.Invalid.Errorf("%s is not valid JSON at byte %d: %.200s", place(e.JSONPointer), e.ByteOffset, e.Err.Error())
}

// explainMeaning says in the caller's terms what the library says in Go's.
func explainMeaning(e *json.SemanticError) error {
	at := place(e.JSONPointer)
	if code, ok := errors.AsType[fault.Code](e.Err); ok {
		return code.Errorf("%s: %w", at, e.Err)
	}
	if errors.Is(e.Err, json.ErrUnknownName) {
		var names []string
		for _, f := range calls.Fields(e.GoType) {
			names = append(names, f.JSON)
		}
		known := strings.Join(names, ", ")
		return fault.Invalid.Errorf("%s is unknown: the fields here are %s", at, cmp.Or(known, "none"))
	}
	return fault.Invalid.Errorf("%s must be %s", at, expected(e.GoType))
}

// place puts a pointer as people write it: calls[2].assoc_add.to.
func place(p jsontext.Pointer) string {
	if p == "" {
		return "the body"
	}
	var path strings.Builder
	for token := range p.Tokens() {
		if _, err := strconv.ParseUint(token, 10, 32); err == nil && path.Len() > 0 {
			path.WriteString("[" + token + "]")
		} else {
			path.WriteString("." + token)
		}
	}
	return "the field " + fault.Quote(strings.TrimPrefix(path.String(), "."))
}

func expected(t reflect.Type) string {
	switch kind := JSONType(t); {
	case t == reflect.TypeFor[time.Time]():
		return `a time in RFC 3339, such as "2024-05-01T12:00:00Z"`
	case t == reflect.TypeFor[graph.Duration]():
		return `a duration in quotes, such as "30s"`
	case kind == "integer":
		return "a whole number that fits 64 bits, without quotes"
	case kind == "boolean":
		return "true or false"
	case kind == "array":
		return "a list, in [ ]"
	case kind == "object":
		return "a JSON object, in { }"
	}
	return "a string, in quotes"
}

// JSONType returns the type that JSON Schema gives to a Go type's JSON.
func JSONType(t reflect.Type) string {
	switch {
	case t == nil, t == reflect.TypeFor[tao.Props]():
		return "object"
	case t.Kind() == reflect.String, t == reflect.TypeFor[[]byte](), t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return "string"
	case t.Kind() == reflect.Pointer:
		return JSONType(t.Elem())
	case t.Kind() == reflect.Bool:
		return "boolean"
	case t.Kind() == reflect.Slice:
		return "array"
	case t.Kind() == reflect.Struct, t.Kind() == reflect.Map:
		return "object"
	}
	return "integer"
}
