package textfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A Cell is one value of a row, without its quotes.
type Cell struct {
	Text   string
	Quoted bool
}

// A Row is a comment or a line of cells. It spans more lines where a quoted cell does.
type Row struct {
	Line    int
	Text    string // its first line
	Cells   []Cell
	Comment bool
}

// At returns a cell's text, which is empty if the row has no such cell.
func (r Row) At(i int) string {
	if i < 0 || i >= len(r.Cells) {
		return ""
	}
	return r.Cells[i].Text
}

// Texts returns the cells up to the last that holds something.
func (r Row) Texts() []string {
	texts := make([]string, r.Width())
	for i := range texts {
		texts[i] = r.Cells[i].Text
	}
	return texts
}

// Filled counts the cells that hold something.
func (r Row) Filled() int {
	n := 0
	for _, c := range r.Cells {
		if c.Text != "" {
			n++
		}
	}
	return n
}

// Width counts the cells up to the last that holds something.
func (r Row) Width() int {
	n := len(r.Cells)
	for n > 0 && r.Cells[n-1].Text == "" {
		n--
	}
	return n
}

// SameCells reports whether two rows hold the same texts.
func (r Row) SameCells(other Row) bool {
	return slices.EqualFunc(r.Cells[:r.Width()], other.Cells[:other.Width()], func(a, b Cell) bool { return a.Text == b.Text })
}

// A Splitter cuts lines into cells. encoding/csv will not do: it turns a quoted CRLF into LF,
// buffers an unclosed quote without bound, and does not tell which cells were quoted.
type Splitter struct {
	Lines     *Lines
	Delimiter Delimiter
	Comments  bool
}

// Next returns the next row that is not blank, reusing the memory of cells.
func (s Splitter) Next(cells []Cell) (Row, error) {
	for {
		line, err := s.Lines.Next()
		if err != nil {
			return Row{}, err
		}
		line = strings.TrimPrefix(line, "\ufeff") // where files were joined
		r := Row{Line: s.Lines.Number, Text: chomp(line)}
		r.Comment = s.Comments && isComment(line)
		if r.Comment {
			return r, nil
		}
		if r.Cells, err = s.split(line, cells[:0]); err != nil || r.Width() > 0 {
			return r, err
		}
	}
}

func (s Splitter) split(rest string, cells []Cell) ([]Cell, error) {
	first, size := s.Lines.Number, len(rest)
	for {
		var c Cell
		rest = s.Delimiter.skipPadding(rest)
		c.Quoted = strings.HasPrefix(rest, `"`)
		if c.Quoted {
			var err error
			if c.Text, rest, err = s.unquote(rest[1:], first, &size); err != nil {
				return nil, err
			}
			if s.Delimiter != Spaces {
				rest = s.Delimiter.skipPadding(rest)
			}
		} else {
			c.Text, rest = s.Delimiter.cut(rest)
		}
		cells = append(cells, c)
		if s.Delimiter == Spaces && chomp(Spaces.skipPadding(rest)) == "" || chomp(rest) == "" {
			return cells, nil
		}
		if !s.Delimiter.is(rest[0]) {
			return nil, fmt.Errorf("line %d: %s follows a closing quote; "+
				"quote the whole cell and double each quote inside it, or check the delimiter",
				first, Show(chomp(rest)))
		}
		rest = rest[1:]
	}
}

// unquote reads up to the closing quote, taking more lines as needed and adding them to the row's size.
func (s Splitter) unquote(in string, first int, size *int) (text, rest string, err error) {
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
		in, err = s.Lines.Next()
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

// SplitText reads one line as a row, which has no cells if its quotes are wrong.
func SplitText(text string, line int, d Delimiter) Row {
	r, _ := Splitter{Lines: &Lines{Ahead: []string{text}}, Delimiter: d}.Next(nil)
	r.Line = line
	return r
}

func isComment(line string) bool {
	line = Spaces.skipPadding(line)
	return line != "" && (line[0] == '#' || line[0] == '%')
}

// IsRemark reports whether a line is a comment beyond doubt: "# a note", but not "#golang".
func IsRemark(line string) bool {
	line = strings.TrimSpace(line)
	return isComment(line) && (len(line) == 1 || strings.Contains(" \t#%", line[1:2]))
}
