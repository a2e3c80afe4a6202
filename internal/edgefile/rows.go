package edgefile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

type cell struct {
	text   string
	quoted bool
}

// A row is a comment or a line of cells. It spans more lines where a quoted cell does.
type row struct {
	line    int
	text    string // its first line
	cells   []cell
	comment bool
}

// at returns a cell's text, which is empty if the row has no such cell.
func (r row) at(i int) string {
	if i < 0 || i >= len(r.cells) {
		return ""
	}
	return r.cells[i].text
}

// texts returns the cells up to the last that holds something.
func (r row) texts() []string {
	texts := make([]string, r.width())
	for i := range texts {
		texts[i] = r.cells[i].text
	}
	return texts
}

func (r row) filled() int {
	n := 0
	for _, c := range r.cells {
		if c.text != "" {
			n++
		}
	}
	return n
}

// width counts the cells up to the last that holds something.
func (r row) width() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1].text == "" {
		n--
	}
	return n
}

func (r row) sameCells(other row) bool {
	return slices.EqualFunc(r.cells[:r.width()], other.cells[:other.width()], func(a, b cell) bool { return a.text == b.text })
}

// A splitter cuts lines into cells. encoding/csv will not do: it turns a quoted CRLF into LF,
// buffers an unclosed quote without bound, and does not tell which cells were quoted.
type splitter struct {
	lines     *lines
	delimiter delimiter
	comments  bool
}

// next returns the next row that is not blank, reusing the memory of cells.
func (s splitter) next(cells []cell) (row, error) {
	for {
		line, err := s.lines.next()
		if err != nil {
			return row{}, err
		}
		line = strings.TrimPrefix(line, "\ufeff") // where files were joined
		r := row{line: s.lines.number, text: chomp(line)}
		if r.comment = s.comments && isComment(line); r.comment {
			return r, nil
		}
		if r.cells, err = s.split(line, cells[:0]); err != nil || r.width() > 0 {
			return r, err
		}
	}
}

func (s splitter) split(rest string, cells []cell) ([]cell, error) {
	first, size := s.lines.number, len(rest)
	for {
		var c cell
		rest = s.delimiter.skipPadding(rest)
		if c.quoted = strings.HasPrefix(rest, `"`); c.quoted {
			var err error
			if c.text, rest, err = s.unquote(rest[1:], first, &size); err != nil {
				return nil, err
			}
			if s.delimiter != spaces {
				rest = s.delimiter.skipPadding(rest)
			}
		} else {
			c.text, rest = s.delimiter.cut(rest)
		}
		cells = append(cells, c)
		if s.delimiter == spaces && chomp(spaces.skipPadding(rest)) == "" || chomp(rest) == "" {
			return cells, nil
		}
		if !s.delimiter.is(rest[0]) {
			return nil, fmt.Errorf("line %d: %s follows a closing quote; quote the whole cell and double each quote inside it, or check --delimiter",
				first, show(chomp(rest)))
		}
		rest = rest[1:]
	}
}

// unquote reads up to the closing quote, taking more lines as needed and adding them to the row's size.
func (s splitter) unquote(in string, first int, size *int) (text, rest string, err error) {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(in, `"`)
		if found && !strings.HasPrefix(after, `"`) {
			if b.Len() == 0 {
				return before, after, nil
			}
			b.WriteString(before)
			return b.String(), after, nil
		}
		b.WriteString(before)
		if found {
			b.WriteByte('"')
			in = after[1:]
			continue
		}
		in, err = s.lines.next()
		*size += len(in)
		switch {
		case errors.Is(err, io.EOF):
			return "", "", fmt.Errorf("line %d: a quote is never closed; close it, and double each quote inside a quoted cell", first)
		case err != nil:
			return "", "", err
		case *size > maxRowBytes:
			return "", "", fmt.Errorf("line %d: a quote is not closed within a row's limit of 1 MiB; close it", first)
		}
	}
}

// splitText reads one line as a row, which has no cells if its quotes are wrong.
func splitText(text string, line int, d delimiter) row {
	r, _ := splitter{lines: &lines{ahead: []string{text}}, delimiter: d}.next(nil)
	r.line = line
	return r
}

func isComment(line string) bool {
	line = spaces.skipPadding(line)
	return line != "" && (line[0] == '#' || line[0] == '%')
}

// isRemark reports whether a line is a comment beyond doubt: "# a note", but not "#golang".
func isRemark(line string) bool {
	line = strings.TrimSpace(line)
	return isComment(line) && (len(line) == 1 || strings.Contains(" \t#%", line[1:2]))
}
