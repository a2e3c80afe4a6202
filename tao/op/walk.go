package op

import (
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/graph"
)

// maxNesting is far past the deepest traversal that is allowed. It stops a value that contains itself.
const maxNesting = 4000

// walk calls visit for each text, time and token in v, until that returns false. It returns about the
// length of v's JSON.
func walk(v reflect.Value, depth int, visit func(reflect.Value) bool) (size int, ok bool) {
	if depth > maxNesting {
		return 0, false
	}
	size, ok = len("{}"), true
	add := func(inner reflect.Value, punctuation int) {
		var n int
		n, ok = walk(inner, depth+1, visit)
		size += n + punctuation
	}
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return quotedSize(v.String()), v.Len() == 0 || visit(v)
	case kind == reflect.Bool:
		return len("false"), true
	case kind == reflect.Pointer && !v.IsNil():
		return walk(v.Elem(), depth+1, visit)
	case kind == reflect.Slice:
		for i := 0; i < v.Len() && ok; i++ {
			add(v.Index(i), len(","))
		}
	case kind == reflect.Struct && len(fieldsOf(v.Type())) > 0: // which a time and a token have not
		for _, f := range fieldsOf(v.Type()) {
			field, err := v.FieldByIndexErr(f.index) // which fails inside an embedded pointer that is nil
			if err == nil && ok && (!f.optional || !field.IsZero()) {
				add(field, f.nameSize)
			}
		}
	case v.CanInt():
		return len(strconv.FormatInt(v.Int(), 10)) + len(`""`), true // a duration is quoted
	default:
		return len(time.RFC3339Nano) + len(`""`), visit(v)
	}
	return size, ok
}

type field struct {
	index    []int
	nameSize int // with its punctuation
	optional bool
}

var fields sync.Map // of []field, by type

// fieldsOf returns those that a struct has in JSON.
func fieldsOf(t reflect.Type) (all []field) {
	if known, ok := fields.Load(t); ok {
		return known.([]field)
	}
	for _, f := range reflect.VisibleFields(t) {
		if name, options, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			all = append(all, field{f.Index, len(name) + len(`"":,`), strings.Contains(options, "omit")})
		}
	}
	fields.Store(t, all)
	return all
}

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

// survivesJSON reports whether a value would come out of JSON as it went in.
func survivesJSON(leaf reflect.Value) bool {
	switch leaf.Type() {
	case reflect.TypeFor[graph.Props]():
		bare := strings.Trim(leaf.String(), "{} \t\r\n") // {} and null become no properties
		return bare != "" && bare != "null" && jsontext.Value(leaf.String()).IsValid()
	case reflect.TypeFor[time.Time]():
		_, err := leaf.Interface().(time.Time).MarshalText()
		return err == nil
	}
	return leaf.Kind() != reflect.String || utf8.ValidString(leaf.String())
}
