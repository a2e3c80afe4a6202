package catalogfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

const (
	// maxValueBytes bounds one event, entity or dbt node, so that it fits a call with room to spare.
	maxValueBytes = 32 << 20
	headBytes     = 64 << 10
)

var (
	errTooLong = errors.New("a value is longer than the limit of 32 MiB; shorten it or leave it out")
	newline    = []byte("\n")

	// lenient reads as Atlas does: the last of two members wins, and scalars may be quoted or not.
	lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), json.WithUnmarshalers(json.JoinUnmarshalers(
		json.UnmarshalFromFunc(func(d *jsontext.Decoder, s *string) error {
			if k := d.PeekKind(); k != '0' && k != 't' && k != 'f' {
				return errors.ErrUnsupported
			}
			scalar, err := d.ReadValue()
			*s = string(scalar)
			return err
		}),
		json.UnmarshalFromFunc(func(d *jsontext.Decoder, b *bool) error {
			if d.PeekKind() != '"' {
				return errors.ErrUnsupported
			}
			text, err := d.ReadToken()
			if err == nil {
				*b, err = strconv.ParseBool(text.String())
			}
			return err
		}),
		json.UnmarshalFromFunc(wholeNumber[int]),
		json.UnmarshalFromFunc(wholeNumber[int64]),
	)))
)

// wholeNumber reads 7, 7.0 and "7" alike.
func wholeNumber[T int | int64](d *jsontext.Decoder, n *T) error {
	if k := d.PeekKind(); k != '0' && k != '"' {
		return errors.ErrUnsupported
	}
	token, err := d.ReadToken()
	if err != nil {
		return err
	}
	whole, err := strconv.ParseInt(strings.TrimSuffix(token.String(), ".0"), 10, 64)
	*n = T(whole)
	return err
}

func unmarshal(data []byte, v any) error { return json.Unmarshal(data, v, lenient) }

// A source is a JSON text that is read a piece at a time. Its errors name their lines.
type source struct {
	in       *bufio.Reader
	dec      *jsontext.Decoder
	zip      bool
	again    []byte // taken back from a decoder that failed
	given    int64  // bytes that dec has had
	lines    int    // line ends that have been read
	maxBytes int64  // bytes of one value
}

// open reads a file that should be of some kind. It may be gzipped, and have a byte-order mark.
func open(r io.Reader, k kind) (*source, error) {
	text, err := textfile.Open(r)
	if err != nil {
		return nil, err
	}
	s := &source{in: bufio.NewReaderSize(text, headBytes), maxBytes: maxValueBytes}
	head, err := s.in.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, textfile.ReadError(1+bytes.Count(head, newline), err)
	}
	s.zip, s.dec = isZip(head), jsontext.NewDecoder(s, lenient)
	return s, k.admit(head)
}

// Read feeds the decoder, in small pieces so that little is ever unread.
func (s *source) Read(p []byte) (n int, err error) {
	if s.given-s.dec.InputOffset() > s.maxBytes {
		return 0, errTooLong
	}
	p = p[:min(len(p), 8<<10)]
	if len(s.again) > 0 {
		n = copy(p, s.again)
		s.again = s.again[n:]
	} else {
		n, err = s.in.Read(p)
	}
	s.given += int64(n)
	s.lines += bytes.Count(p[:n], newline)
	return n, err
}

// lineAt returns the line of an offset that the decoder has not passed.
func (s *source) lineAt(offset int64) int {
	unread := s.dec.UnreadBuffer()
	ahead := min(max(offset-s.dec.InputOffset(), 0), int64(len(unread)))
	return 1 + s.lines - bytes.Count(unread[ahead:], newline)
}

// line returns the line on which the next value starts.
func (s *source) line() int {
	s.dec.PeekKind()
	return s.unreadLine()
}

// unreadLine is line for a value that the decoder has begun to look at.
func (s *source) unreadLine() int {
	return 1 + s.lines - bytes.Count(bytes.TrimLeft(s.dec.UnreadBuffer(), " \t\r\n,:"), newline)
}

// malformed is the error for a text that is not JSON, as opposed to one that could not be read.
type malformed struct{ error }

func (s *source) explain(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errTooLong):
		return fmt.Errorf("line %d: %w", s.unreadLine(), errTooLong)
	case !ok:
		return textfile.ReadError(1+s.lines, err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return malformed{fmt.Errorf("line %d: the JSON is cut short; fetch the file again", s.lineAt(syntax.ByteOffset))}
	}
	return malformed{
		fmt.Errorf("line %d: not valid JSON: %w; mend it, or save it again as plain JSON in UTF-8",
			s.lineAt(syntax.ByteOffset), syntax.Err),
	}
}

// resume goes on after a malformed value, at the next line that starts with a brace.
func (s *source) resume() error {
	rest := bytes.TrimLeft(s.dec.UnreadBuffer(), " \t\r\n")
	s.lines -= bytes.Count(rest, newline)
	s.again, s.given = append(bytes.Clone(rest), s.again...), 0
	for last := byte(0); ; {
		if len(s.again) == 0 {
			piece := make([]byte, headBytes)
			n, err := io.ReadAtLeast(s.in, piece, 1)
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return s.explain(err)
			}
			s.again = piece[:n]
		}
		if last == '\n' && s.again[0] == '{' {
			break
		}
		last, s.again = s.again[0], s.again[1:]
		if last == '\n' {
			s.lines++
		}
	}
	s.dec = jsontext.NewDecoder(s, lenient)
	return nil
}

// more reports whether anything follows at the top level, even an error.
func (s *source) more() bool {
	if s.dec.PeekKind() != 0 {
		return true
	}
	_, err := s.dec.ReadToken()
	return err != io.EOF //nolint:errorlint // the decoder's end is the bare value
}

// value returns the next value, which is valid until the next read.
func (s *source) value() (jsontext.Value, error) {
	value, err := s.dec.ReadValue()
	return value, s.explain(err)
}

func (s *source) skip() error { return s.explain(s.dec.SkipValue()) }

// decode reads the next value into v.
func (s *source) decode(v any) error {
	line := s.line()
	value, err := s.value()
	if err != nil {
		return err
	}
	return decodeAt(line, value, v)
}

// decodeAt decodes a value that starts on the given line.
func decodeAt(line int, value []byte, v any) error {
	err := unmarshal(value, v)
	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok || wrong.GoType == nil {
		return err
	}
	line += bytes.Count(value[:min(int(wrong.ByteOffset), len(value))], newline)
	what := "the value"
	if wrong.JSONPointer != "" {
		what = textfile.Show(string(wrong.JSONPointer[1:]))
	}
	return fmt.Errorf("line %d: %s is not %s; mend it, or export the file again", line, what, form(wrong.GoType))
}

// form says how JSON writes a type.
func form(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a text"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "an array"
	case reflect.Pointer:
		return form(t.Elem())
	}
	return "an object"
}

// elements calls read before each element of the next value, which is an array or null.
func (s *source) elements(read func() error) error { return s.within('[', ']', "an array", read) }

// members calls read before the value of each member of the next value, which is an object or null.
func (s *source) members(read func(name string) error) error {
	return s.within('{', '}', "an object", func() error {
		name, err := s.dec.ReadToken()
		if err != nil {
			return s.explain(err)
		}
		return read(name.String())
	})
}

func (s *source) within(start, end jsontext.Kind, what string, read func() error) error {
	token, err := s.dec.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return s.explain(err)
	}
	if token.Kind() != start {
		return fmt.Errorf("line %d: expected %s, not %s; mend it, or export the file again",
			s.lineAt(0), what, textfile.Show(token.String()))
	}
	for s.dec.PeekKind() != end {
		if err := read(); err != nil {
			return err
		}
	}
	_, err = s.dec.ReadToken()
	return s.explain(err)
}
