package edgefile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxRowBytes = 1 << 20
	bufferBytes = 64 << 10

	// The layout is worked out from the top of the file, up to these bounds.
	sampleRows  = 500
	sampleBytes = 1 << 20
)

// lines yields a file's lines with their ends (LF, CRLF or CR), which count inside quotes.
type lines struct {
	ahead   []string       // read for the sample, not yet handed out
	scanner *bufio.Scanner // nil in a replay of the sample
	scanned int            // bytes of the current line known to hold no line end
	utf16   bool
	number  int // of the last line handed out
}

func openLines(r io.Reader) (*lines, error) {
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
		return nil, readError(1, err)
	}
	l := &lines{utf16: string(magic) == "\xff\xfe" || string(magic) == "\xfe\xff"}
	l.scanner = bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	l.scanner.Buffer(make([]byte, bufferBytes), maxRowBytes)
	l.scanner.Split(l.splitLine)
	return l, nil
}

func peek(in *bufio.Reader) ([]byte, error) {
	magic, err := in.Peek(2)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return magic, err
}

func (l *lines) splitLine(data []byte, atEOF bool) (int, []byte, error) {
	end := l.scanned
	for end < len(data) && data[end] != '\n' && data[end] != '\r' {
		end++
	}
	switch {
	case end+1 < len(data) && data[end] == '\r' && data[end+1] == '\n':
		end += 2
	case end+1 < len(data), end < len(data) && data[end] == '\n':
		end++
	case atEOF && len(data) > 0:
		end = len(data)
	default:
		l.scanned = end
		return 0, nil, nil
	}
	l.scanned = 0
	return end, data[:end], nil
}

func (l *lines) next() (line string, err error) {
	if len(l.ahead) > 0 {
		line, l.ahead = l.ahead[0], l.ahead[1:]
	} else if line, err = l.scan(l.number + 1); err != nil {
		return "", err
	}
	l.number++
	return line, nil
}

func (l *lines) scan(number int) (string, error) {
	if l.scanner == nil {
		return "", io.EOF
	}
	more := l.scanner.Scan()
	// Checked first, because a scanner hands out the half line before a failed read as if it were whole.
	if err := l.scanner.Err(); err != nil {
		return "", readError(number, err)
	}
	if !more {
		return "", io.EOF
	}
	line := l.scanner.Text()
	// The UTF-16 decoder reports damage only by writing U+FFFD.
	if !utf8.ValidString(line) || l.utf16 && strings.ContainsRune(line, utf8.RuneError) {
		return "", fmt.Errorf("line %d: %s is not valid UTF-8; save the file as CSV or plain text in UTF-8", number, show(chomp(line)))
	}
	return line, nil
}

func readError(number int, err error) error {
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d: longer than the limit of 1 MiB; put one edge on each line", number)
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader):
		return fmt.Errorf("line %d: the file is cut short or damaged (%w); fetch it again", number, err)
	}
	return fmt.Errorf("line %d: %w", number, err)
}

// skipTo passes over lines until the given one is next.
func (l *lines) skipTo(number int) error {
	for l.number+1 < number {
		if _, err := l.next(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// readAhead holds the top of the file, so that replay can try several readings of it.
func (l *lines) readAhead() error {
	for rows, size := 0, 0; rows < sampleRows; {
		if size > sampleBytes {
			if rows > 0 {
				break
			}
			return errors.New("the first 1 MiB holds only comments and blank lines; pass over them with --skip LINES")
		}
		line, err := l.scan(l.number + len(l.ahead) + 1)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		l.ahead = append(l.ahead, line)
		size += len(line)
		if text := strings.TrimSpace(line); text != "" && !isRemark(text) {
			rows++
		}
	}
	return nil
}

func (l *lines) replay() *lines {
	return &lines{ahead: l.ahead, number: l.number}
}

func chomp(line string) string {
	return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
}

// show quotes the start of a text for an error message.
func show(s string) string {
	const most = 60
	if utf8.RuneCountInString(s) > most {
		return fmt.Sprintf("%.*q...", most, s)
	}
	return fmt.Sprintf("%q", s)
}
