package atlas

import (
	"bytes"
	"errors"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/internal/fault"
)

// maxItems bounds the objects and list items of a body. Three bytes of JSON can make a struct of
// hundreds.
const maxItems = 1_000_000

// lenient reads as Atlas does, which takes a number for a text and a text for a number.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), json.WithUnmarshalers(json.JoinUnmarshalers(
	coerce("0tf", func(s string) (string, error) { return s, nil }),
	coerce(`"`, strconv.Atoi),
	coerce(`"`, func(s string) (int64, error) { return strconv.ParseInt(s, 10, 64) }),
	coerce(`"`, strconv.ParseBool),
	coerce(`"`, func(s string) (catalog.Status, error) { return catalog.Status(strings.ToUpper(s)), nil }),
)))

// coerce makes a T from the text of a token of one of these kinds.
func coerce[T any](kinds string, parse func(string) (T, error)) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(d *jsontext.Decoder, v *T) error {
		if strings.IndexByte(kinds, byte(d.PeekKind())) < 0 {
			return errors.ErrUnsupported // leaves it to the library
		}
		token, err := d.ReadToken()
		if err == nil {
			*v, err = parse(token.String())
		}
		return err
	})
}

// text returns the body without the byte-order mark of a file that was posted as it was saved.
func (q *request) text() []byte { return bytes.TrimSpace(bytes.TrimPrefix(q.body, []byte("\uFEFF"))) }

// decode reads the body. It passes over members that T lacks.
func decode[T any](q *request) (v T, err error) {
	text := q.text()
	if len(text) == 0 {
		return v, badRequest.errorf("the body is empty: this route takes JSON")
	}
	if tooManyItems(text) {
		return v, fault.TooLarge.Errorf("the body is past the limit of %d objects and list items: split the request", maxItems)
	}
	err = json.Unmarshal(text, &v, lenient)
	return v, explain(err)
}

func tooManyItems(text []byte) bool {
	if len(text) < 2*maxItems {
		return false
	}
	d := jsontext.NewDecoder(bytes.NewBuffer(text), lenient)
	for items := 0; items <= maxItems; {
		within, _ := d.StackIndex(d.StackDepth())
		token, err := d.ReadToken()
		if err != nil {
			return false // the end, or a fault that decoding will name
		}
		if token.Kind() == '{' || token.Kind() == 'n' || within == '[' && token.Kind() != ']' {
			items++
		}
	}
	return true
}

func explain(err error) error {
	if e, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return badRequest.errorf("the body is not valid JSON at byte %d: %.200s", e.ByteOffset, e.Err.Error())
	}
	if e, ok := errors.AsType[*json.SemanticError](err); ok {
		place := "the body"
		if e.JSONPointer != "" {
			place = "the field " + fault.Quote(string(e.JSONPointer))
		}
		return badRequest.errorf("%s must be %s", place, expected(e.GoType))
	}
	return err
}

func expected(t reflect.Type) string {
	if t != nil {
		switch t.Kind() {
		case reflect.Pointer:
			return expected(t.Elem())
		case reflect.String:
			return "a string"
		case reflect.Bool:
			return "true or false"
		case reflect.Int, reflect.Int64:
			return "a whole number"
		case reflect.Slice:
			return "a list, in [ ]"
		}
	}
	return "an object, in { }"
}
