// Package textfile holds what the readers of edge files and graph files share: opening, lines, cells, ids and times.
package textfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Text is a file's content, unzipped and without its byte-order mark.
type Text struct {
	*bufio.Reader
	utf16 bool
}

// Open reads r, which may be gzipped and may start with a byte-order mark.
func Open(r io.Reader) (*Text, error) {
	in := bufio.NewReaderSize(r, bufferBytes)
	magic, err := peek(in)
	if err == nil && bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		var unzipped *gzip.Reader
		if unzipped, err = gzip.NewReader(in); err == nil {
			in = bufio.NewReaderSize(unzipped, bufferBytes)
			magic, err = peek(in)
		}
	}
	if err != nil {
		return nil, ReadError(1, err)
	}
	return &Text{
		Reader: bufio.NewReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop))),
		utf16:  string(magic) == "\xff\xfe" || string(magic) == "\xfe\xff",
	}, nil
}

// Valid reports whether a piece of the text was decoded whole. The UTF-16 decoder reports damage only by writing U+FFFD.
func (t *Text) Valid(s string) bool {
	return utf8.ValidString(s) && (!t.utf16 || !strings.ContainsRune(s, utf8.RuneError))
}

func peek(in *bufio.Reader) ([]byte, error) {
	magic, err := in.Peek(2)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return magic, err
}
