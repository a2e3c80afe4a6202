package graphfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

// maxTitleLines is how far down a header is looked for.
const maxTitleLines = 50

var totalPattern = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum):?$`)

var thousandsPattern = regexp.MustCompile(`^-?[1-9]\d{0,2}\.\d\d0$`)

// bulkCSV reads a bulk-load file: Gremlin's, Neo4j's or APOC's.
type bulkCSV struct {
	rows   textfile.Splitter
	header header
	props  *props
	cells  []textfile.Cell
}

func openCSV(text *textfile.Text) (*bulkCSV, error) {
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
		if delimiter == 0 {
			above = append(above, line)
			continue
		}
		c := &bulkCSV{rows: textfile.Splitter{Lines: lines, Delimiter: delimiter}, props: newProps()}
		if c.header, err = parseHeader(row); err != nil {
			return nil, err
		}
		return c, c.checkTitle(above)
	}
	if strings.TrimSpace(strings.Join(above, "")) == "" && len(above) < maxTitleLines {
		return nil, errors.New("line 1: the file is empty; give GraphML, GraphSON, or CSV with a Gremlin or Neo4j header")
	}
	return nil, errors.New("line 1: the file is neither GraphML, GraphSON nor CSV with a header that names ~id or :ID, " +
		"or the ends of edges, as ~from and ~to or :START_ID and :END_ID; " +
		"put the header at its top, or use import edges for a plain list of edges")
}

// splitHeader splits a line by the delimiter that brings out the most system columns, which is 0 if the line is no header.
func splitHeader(line string, number int) (best textfile.Row, by textfile.Delimiter) {
	var most, widest int
	for _, d := range []textfile.Delimiter{textfile.Comma, textfile.Semicolon, textfile.Tab, textfile.Pipe} {
		row := textfile.SplitText(line, number, d)
		names := Names(row.Texts())
		dialect, n := DialectOf(names), 0
		for _, name := range names {
			if _, ok := dialect.system(name); ok {
				n++
			}
		}
		// Unsplit, the whole of name;key:ID would pass for one column of ids.
		if n > most || n > 0 && n == most && len(names) > widest {
			best, by, most, widest = row, d, n, len(names)
		}
	}
	return best, by
}

// checkTitle refuses to pass over what looks like data, as sorting a file moves its header below the rows.
func (c *bulkCSV) checkTitle(lines []string) error {
	for i, line := range lines {
		row := textfile.SplitText(line, i+1, c.rows.Delimiter)
		if len(row.Cells) < c.header.width || row.Filled() < 2 || textfile.IsRemark(line) || strings.HasSuffix(row.At(0), ":") {
			continue
		}
		e, err := c.element(row)
		c.props.take()
		if err == nil && e.check(func(string) bool { return true }) == nil {
			return fmt.Errorf("line %d: %s is above the header but would do as a row; move it below, or remove it",
				row.Line, textfile.Show(row.Text))
		}
	}
	return nil
}

func (c *bulkCSV) next() (Element, error) {
	for {
		row, err := c.rows.Next(c.cells)
		switch {
		case err != nil:
			return Element{}, err
		case row.SameCells(c.header.row):
		case textfile.IsRemark(row.Text):
			if width := c.header.width; len(row.Cells) >= width && row.Filled() >= min(width, 2) {
				return Element{}, fmt.Errorf("line %d: %s may be a comment or a row; remove it, or quote its first cell",
					row.Line, textfile.Show(row.Text))
			}
		case IsHeader(row):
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

func (c *bulkCSV) element(row textfile.Row) (e Element, err error) {
	if err := c.header.checkShape(row); err != nil {
		return e, err
	}
	t, err := c.header.tableOf(row)
	if err != nil {
		return e, err
	}
	if err := c.checkIDs(row, t); err != nil {
		return e, err
	}
	e = Element{Edge: t == c.header.edges, ID: t.id(row), From: row.At(t.from.index), To: row.At(t.to.index), Line: row.Line}
	for _, col := range t.properties {
		if err := c.checkThousands(row, col); err != nil {
			return e, err
		}
		if err := c.props.addCell(&col.Column, row.At(col.index)); err != nil {
			return e, err
		}
	}
	labels := c.labels(row, t)
	if e.Edge && len(labels) > 1 {
		return e, fmt.Errorf("the edge has several labels, %s; give it one, or write a row for each",
			textfile.Show(strings.Join(labels, ";")))
	}
	e.Label, err = c.props.addLabels(labels)
	if e.Edge {
		e.Space, e.ToSpace = t.from.Space, t.to.Space
	} else {
		// With the space for its type, a vertex cannot overwrite one of another space that an earlier import stored.
		e.Space, e.Label = t.idsSpace, cmp.Or(e.Label, t.label, t.idsSpace)
	}
	e.Props = c.props.take()
	return e, err
}

// checkThousands refuses 1.200 between semicolons, which is how a spreadsheet with decimal commas saves 1200.
func (c *bulkCSV) checkThousands(row textfile.Row, col column) error {
	text := row.At(col.index)
	if c.rows.Delimiter != textfile.Semicolon || !col.kind.fractional() ||
		!thousandsPattern.MatchString(text) || row.Cells[col.index].Quoted {
		return nil
	}
	return fmt.Errorf("%s in the column %s may have a point between thousands; remove the point, or quote the cell if it is a decimal",
		textfile.Show(text), textfile.Show(col.Name))
}

func (c *bulkCSV) labels(row textfile.Row, t *table) (labels []string) {
	for _, col := range t.labels {
		if c.header.dialect == APOC && col.Role == Label {
			labels = append(labels, strings.Split(row.At(col.index), ":")...)
		} else {
			labels = append(labels, splitArray(row.At(col.index))...)
		}
	}
	return slices.DeleteFunc(labels, func(l string) bool { return l == "" })
}

// checkIDs refuses what a spreadsheet has damaged or added. Quotes say that a cell is meant, unless it needed them.
func (c *bulkCSV) checkIDs(row textfile.Row, t *table) error {
	labelled := slices.ContainsFunc(t.labels, func(l column) bool { return l.index > 0 && row.At(l.index) != "" })
	if first := row.Cells[0]; !first.Quoted && !labelled && totalPattern.MatchString(first.Text) {
		return fmt.Errorf("%s looks like a row of totals; remove it, or quote its first cell", textfile.Show(row.Text))
	}
	damage := textfile.Damage
	if c.rows.Delimiter == textfile.Semicolon {
		damage = textfile.PointDamage
	}
	for _, col := range append([]column{t.from, t.to}, t.ids...) {
		if col.index < 0 {
			continue
		}
		id, keep := row.Cells[col.index], "quote it"
		if strings.ContainsRune(id.Text, rune(c.rows.Delimiter)) {
			keep = "quote it and use another delimiter"
		} else if id.Quoted {
			continue
		}
		if c.header.dialect == Neo4j && strings.HasSuffix(id.Text, ":ID") {
			return fmt.Errorf("%s may be a header or a row; give each table as a file of its own, or quote the id",
				textfile.Show(row.Text))
		}
		if why := damage(id); why != "" {
			return fmt.Errorf("the id %s %s; mend it, or %s to keep it as written", textfile.Show(id.Text), why, keep)
		}
	}
	return nil
}
