package graphfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/taograph/taograph/internal/textfile"
)

// maxTitleLines is how far down a header is looked for.
const maxTitleLines = 50

var totalPattern = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum):?$`)

// gremlinCSV reads a Gremlin bulk-load file.
type gremlinCSV struct {
	rows   textfile.Splitter
	header header
	props  *props
	cells  []textfile.Cell
}

func openCSV(text *textfile.Text) (*gremlinCSV, error) {
	lines := textfile.NewLines(text)
	var above []string
	for len(above) < maxTitleLines {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		row, delimiter := splitHeader(line, lines.Number)
		if countSystem(row) == 0 {
			above = append(above, line)
			continue
		}
		c := &gremlinCSV{rows: textfile.Splitter{Lines: lines, Delimiter: delimiter}, props: newProps()}
		if c.header, err = parseHeader(row); err != nil {
			return nil, err
		}
		return c, c.checkTitle(above)
	}
	if strings.TrimSpace(strings.Join(above, "")) == "" && len(above) < maxTitleLines {
		return nil, errors.New("line 1: the file is empty; give GraphML or Gremlin CSV")
	}
	return nil, errors.New("line 1: the file is neither GraphML nor CSV with a header that names ~id, or ~from and ~to; " +
		"add the header, or use import edges for a plain list of edges")
}

// splitHeader splits a line by the delimiter that brings out the most system columns.
func splitHeader(line string, number int) (best textfile.Row, by textfile.Delimiter) {
	for _, d := range []textfile.Delimiter{textfile.Comma, textfile.Semicolon, textfile.Tab, textfile.Pipe} {
		if row := textfile.SplitText(line, number, d); countSystem(row) > countSystem(best) {
			best, by = row, d
		}
	}
	return best, by
}

// checkTitle refuses to pass over what looks like data, as sorting a file moves its header below the rows.
func (c *gremlinCSV) checkTitle(lines []string) error {
	for i, line := range lines {
		row := textfile.SplitText(line, i+1, c.rows.Delimiter)
		if len(row.Cells) < c.header.row.Width() || row.Filled() < 2 || textfile.IsRemark(line) || strings.HasSuffix(row.At(0), ":") {
			continue
		}
		e, err := c.element(row)
		if c.props.take(); err == nil && e.check(func(string) bool { return true }) == nil {
			return fmt.Errorf("line %d: %s is above the header but would do as a row; move it below, or remove it", row.Line, textfile.Show(row.Text))
		}
	}
	return nil
}

func (c *gremlinCSV) next() (Element, error) {
	for {
		row, err := c.rows.Next(c.cells)
		switch {
		case err != nil:
			return Element{}, err
		case row.SameCells(c.header.row):
		case textfile.IsRemark(row.Text):
			if width := c.header.row.Width(); len(row.Cells) >= width && row.Filled() >= min(width, 2) {
				return Element{}, fmt.Errorf("line %d: %s may be a comment or a row; remove it, or quote its first cell", row.Line, textfile.Show(row.Text))
			}
		case countSystem(row) > 1: // where files were joined
			if c.header, err = parseHeader(row); err != nil {
				return Element{}, err
			}
			c.cells = nil // the header keeps them
		default:
			c.cells = row.Cells
			e, err := c.element(row)
			if err != nil {
				err = fmt.Errorf("line %d: %w", row.Line, err)
			}
			return e, err
		}
	}
}

func (c *gremlinCSV) element(row textfile.Row) (e Element, err error) {
	h := &c.header
	if err := h.checkShape(row); err != nil {
		return e, err
	}
	if err := c.checkIDs(row); err != nil {
		return e, err
	}
	e = Element{Edge: h.from >= 0, ID: row.At(h.id), From: row.At(h.from), To: row.At(h.to), Line: row.Line}
	for _, col := range h.properties {
		switch text := row.At(col.index); {
		case text == "":
		case col.array:
			err = c.props.addArray(col.name, col.kind, splitArray(text))
		default:
			err = c.props.add(col.name, col.kind, text)
		}
		if err != nil {
			return e, err
		}
	}
	labels := splitArray(row.At(h.label))
	if e.Edge && len(labels) > 1 {
		return e, fmt.Errorf("the edge has several labels, %s; give it one, or write a row for each", textfile.Show(row.At(h.label)))
	}
	e.Label, err = c.props.addLabels(labels)
	e.Props = c.props.take()
	return e, err
}

// checkIDs refuses what a spreadsheet has damaged or added. Quotes say that a cell is meant, unless it needed them.
func (c *gremlinCSV) checkIDs(row textfile.Row) error {
	h := &c.header
	if first := row.Cells[0]; !first.Quoted && (h.label <= 0 || row.At(h.label) == "") && totalPattern.MatchString(first.Text) {
		return fmt.Errorf("%s looks like a row of totals; remove it, or quote its first cell", textfile.Show(row.Text))
	}
	for _, i := range [...]int{h.id, h.from, h.to} {
		if i < 0 {
			continue
		}
		id, keep := row.Cells[i], "quote it"
		if strings.ContainsRune(id.Text, rune(c.rows.Delimiter)) {
			keep = "quote it and use another delimiter"
		} else if id.Quoted {
			continue
		}
		if why := textfile.Damage(id); why != "" {
			return fmt.Errorf("the id %s %s; mend it, or %s to keep it as written", textfile.Show(id.Text), why, keep)
		}
	}
	return nil
}

// splitArray cuts a cell at each semicolon that no backslash precedes.
func splitArray(text string) []string {
	var items []string
	start := 0
	for i := range len(text) + 1 {
		if i == len(text) || text[i] == ';' && (i == 0 || text[i-1] != '\\') {
			items = append(items, strings.ReplaceAll(strings.TrimSpace(text[start:i]), `\;`, ";"))
			start = i + 1
		}
	}
	return items
}
