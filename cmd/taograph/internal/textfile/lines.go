package textfile

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

const (
	maxRowBytes = 1 << 20
	bufferBytes = 64 << 10

	// The layout is worked out from the top of the file, up to these bounds.
	sampleRows  = 500
	sampleBytes = 1 << 20
)

// Lines yields a file's lines with their ends (LF, CRLF or CR), which count inside quotes.
type Lines struct {
	Ahead   []string       // read for the sample, not yet handed out
	scanner *bufio.Scanner // nil in a replay of the sample
	scanned int            // bytes of the current line known to hold no line end
	source  *Text
	Number  int // of the last line handed out
}

// NewLines cuts a text into lines.
func NewLines(t *Text) *Lines {
	l := &Lines{source: t, scanner: bufio.NewScanner(t)}
	l.scanner.Buffer(make([]byte, bufferBytes), maxRowBytes)
	l.scanner.Split(l.splitLine)
	return l
}

func (l *Lines) splitLine(data []byte, atEOF bool) (int, []byte, error) {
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

// Next returns the next line, or io.EOF.
func (l *Lines) Next() (line string, err error) {
	if len(l.Ahead) > 0 {
		line, l.Ahead = l.Ahead[0], l.Ahead[1:]
	} else if line, err = l.scan(l.Number + 1); err != nil {
		return "", err
	}
	l.Number++
	return line, nil
}

func (l *Lines) scan(number int) (string, error) {
	if l.scanner == nil {
		return "", io.EOF
	}
	more := l.scanner.Scan()
	// Checked first, because a scanner hands out the half line before a failed read as if it were whole.
	if err := l.scanner.Err(); err != nil {
		return "", ReadError(number, err)
	}
	if !more {
		return "", io.EOF
	}
	line := l.scanner.Text()
	if !l.source.Valid(line) {
		return "", fmt.Errorf("line %d: %s is not valid UTF-8; save the file as CSV or plain text in UTF-8", number, Show(chomp(line)))
	}
	return line, nil
}

// ReadError words the failure of a read at the given line.
func ReadError(number int, err error) error {
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d: longer than the limit of 1 MiB; put one row on each line", number)
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader):
		return fmt.Errorf("line %d: the file is cut short or damaged (%w); fetch it again", number, err)
	}
	return fmt.Errorf("line %d: %w", number, err)
}

// SkipTo passes over lines until the given one is next.
func (l *Lines) SkipTo(number int) error {
	for l.Number+1 < number {
		if _, err := l.Next(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// ReadAhead holds the top of the file, so that replay can try several readings of it.
func (l *Lines) ReadAhead() error {
	for rows, size := 0, 0; rows < sampleRows; {
		if size > sampleBytes {
			if rows > 0 {
				break
			}
			return errors.New("the first 1 MiB holds only comments and blank lines; pass over them with --skip LINES")
		}
		line, err := l.scan(l.Number + len(l.Ahead) + 1)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		l.Ahead = append(l.Ahead, line)
		size += len(line)
		if text := strings.TrimSpace(line); text != "" && !IsRemark(text) {
			rows++
		}
	}
	return nil
}

// Replay yields the lines that were read ahead, and no more.
func (l *Lines) Replay() *Lines {
	return &Lines{Ahead: l.Ahead, Number: l.Number}
}

func chomp(line string) string {
	return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
}

// Show quotes the start of a text for an error message.
func Show(s string) string {
	const most = 60
	if utf8.RuneCountInString(s) > most {
		return fmt.Sprintf("%.*q...", most, s)
	}
	return fmt.Sprintf("%q", s)
}
