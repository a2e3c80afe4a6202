package graphfile

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

const (
	// Escaping makes a text at most five times as long, so the largest vertex fits.
	maxElementBytes = 8 << 20
	maxXMLDepth     = 256
)

var errTooLong = errors.New("an XML element is longer than the limit of 8 MiB; shorten it, or close what was left open")

// A scanner yields XML tokens. encoding/xml buffers a token of any size, so its input is rationed.
type scanner struct {
	decoder *xml.Decoder
	input   io.LimitedReader
	depth   int
	line    int // where the last token starts
}

func newScanner(r io.Reader) *scanner {
	s := &scanner{input: io.LimitedReader{R: r, N: maxElementBytes}}
	s.decoder = xml.NewDecoder(&s.input)
	s.decoder.CharsetReader = decodeCharset
	return s
}

func decodeCharset(name string, r io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToLower(name), "utf") { // already decoded by its byte-order mark
		return r, nil
	}
	encoding, err := htmlindex.Get(name)
	if err != nil {
		return nil, errors.New("the encoding is not known; save the file in UTF-8")
	}
	return encoding.NewDecoder().Reader(r), nil
}

// refill starts the ration of the next element.
func (s *scanner) refill() { s.input.N = maxElementBytes }

func (s *scanner) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", s.line, fmt.Errorf(format, args...))
}

// token returns io.EOF only outside every element.
func (s *scanner) token() (xml.Token, error) {
	s.line, _ = s.decoder.InputPos()
	token, err := s.decoder.Token()
	if s.input.N == 0 {
		return nil, s.errorf("%w", errTooLong)
	}
	if err != nil {
		return nil, s.explain(err)
	}
	switch token.(type) {
	case xml.StartElement:
		s.depth++
		if s.depth > maxXMLDepth {
			return nil, s.errorf("XML elements are nested deeper than the limit of %d; flatten them", maxXMLDepth)
		}
	case xml.EndElement:
		s.depth--
	}
	return token, nil
}

func (s *scanner) explain(err error) error {
	line, _ := s.decoder.InputPos()
	var syntax *xml.SyntaxError
	switch {
	case errors.Is(err, io.EOF):
		return io.EOF
	case !errors.As(err, &syntax):
		return textfile.ReadError(line, err)
	case strings.HasPrefix(syntax.Msg, "unexpected EOF"):
		return textfile.ReadError(line, io.ErrUnexpectedEOF)
	}
	return fmt.Errorf("line %d: not well-formed XML (%.200s); mend it, or export the file again in UTF-8", line, syntax.Msg)
}

// children calls f at each child of the element just opened, up to its end. f has to consume the child.
func (s *scanner) children(f func(xml.StartElement) error) error {
	text, err := s.content(f)
	text = strings.TrimSpace(text)
	if err == nil && text != "" {
		return s.strayText(text)
	}
	return err
}

func (s *scanner) strayText(text string) error {
	return s.errorf("the text %s is outside any <data>; move or remove it", textfile.Show(text))
}

// content is like children, but allows text, and returns it.
func (s *scanner) content(f func(xml.StartElement) error) (string, error) {
	var text strings.Builder
	for {
		token, err := s.token()
		if err != nil {
			return "", err
		}
		switch t := token.(type) {
		case xml.CharData:
			text.Write(t)
		case xml.StartElement:
			if err := f(t); err != nil {
				return "", err
			}
		case xml.EndElement:
			return text.String(), nil
		}
	}
}

func (s *scanner) skip(xml.StartElement) error {
	_, err := s.content(s.skip)
	return err
}

func attr(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name && a.Name.Space == "" {
			return a.Value
		}
	}
	return ""
}
