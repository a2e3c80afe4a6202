// Package edgefile reads edge lists as people download and save them, and writes them as CSV.
//
// A Reader works out the delimiter, the header and the columns from the top of the file, then
// streams the rest. Where two readings are plausible it stops, and names the flag that decides.
package edgefile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/taograph/taograph/cmd/taograph/internal/graphfile"
	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

// An Edge is one row of a file.
type Edge struct {
	From, To string
	Key      string    // from the column edge_key, which tells parallel edges apart
	Time     time.Time // in UTC; zero if the row has none
	Props    string    // a compact JSON object; empty if the row has none
	Line     int       // where the row starts, counted from 1
}

// A Reader streams the edges of one file in constant memory.
type Reader struct {
	options Options
	layout  layout
	rows    textfile.Splitter
	times   *timeParser
	guarded int // the column in which a Writer marks rows with guarded ids, or -1

	edges      int64 // read so far
	directions Directions
	label      string // the first in the column of edge types

	afterNumbers bool // the last edge joined two numbers
	cells        []cell
	props        []byte
	err          error
}

// NewReader reads the top of r, which may be gzipped and may start with a byte-order mark.
func NewReader(r io.Reader, o Options) (*Reader, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	text, err := textfile.Open(r)
	if err != nil {
		return nil, err
	}
	in := textfile.NewLines(text)
	var skipped preamble
	for in.Number < o.Skip {
		line, err := in.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		skipped.read(line)
	}
	if err := in.ReadAhead(); err != nil {
		return nil, err
	}
	l, err := findLayout(in, skipped, o)
	if err != nil {
		return nil, err
	}
	if err := in.SkipTo(l.start); err != nil {
		return nil, err
	}
	reader := &Reader{
		options: o, layout: l, guarded: l.columns.props,
		rows: textfile.Splitter{Lines: in, Delimiter: l.delimiter, Comments: o.Comments != no},
	}
	if reader.guarded < 0 { // --columns may skip it
		reader.guarded = slices.Index(l.names(), "props")
	}
	o.Zone = cmp.Or(l.columns.zone, o.Zone)
	if reader.times, err = newTimeParser(o, l.columns.timeName()); err != nil {
		return nil, err
	}
	return reader, nil
}

// Layout says in one line how the file was understood.
func (r *Reader) Layout() string {
	return r.layout.String()
}

// Keyed reports whether the file has a column of edge keys.
func (r *Reader) Keyed() bool { return r.layout.columns.key >= 0 }

// Spaces returns the ID spaces that the file declares for the two ends. One id in two spaces is two vertices.
func (r *Reader) Spaces() (from, to string) { return r.layout.spaces[0], r.layout.spaces[1] }

// Directions returns what the file says about the edges read so far.
func (r *Reader) Directions() Directions { return r.directions }

// Provisional reports whether a later row, or the end of the file, can show that the edges above it were read wrongly.
// They can then be trusted only once Read has returned io.EOF.
func (r *Reader) Provisional() bool {
	l := &r.layout
	return len(l.columns.properties) > 0 || l.columns.label >= 0 || l.typeColumn >= 0 || l.entries >= 0
}

// Read returns the next edge, or io.EOF after the last. Any other error names its line.
// Once it has failed, Read keeps returning the same error.
func (r *Reader) Read() (Edge, error) {
	for r.err == nil {
		var next row
		next, r.err = r.rows.Next(r.cells)
		switch {
		case errors.Is(r.err, io.EOF):
			r.err = cmp.Or(r.checkEntries(), r.checkNumbers(), r.err)
		case r.err != nil:
		case next.Comment:
			r.err = cmp.Or(r.layout.preamble.checkLater(next), r.checkComment(next))
		case next.SameCells(r.layout.header): // again, where files were joined
		default:
			r.cells = next.Cells
			e, err := r.edge(next)
			if err == nil {
				r.edges++
				if d := r.direction(next); r.directions[d] == "" {
					r.directions[d] = fmt.Sprintf("line %d", e.Line)
				}
				return e, nil
			}
			r.err = fmt.Errorf("line %d: %w", next.Line, err)
		}
	}
	return Edge{}, r.err
}

func (r *Reader) direction(in row) Direction {
	switch text := in.At(r.layout.typeColumn); {
	case strings.EqualFold(text, "directed"):
		return Directed
	case strings.EqualFold(text, "undirected"):
		return Undirected
	}
	return r.layout.preamble.direction
}

func (r *Reader) checkEntries() error {
	if want := r.layout.entries; want >= 0 && r.edges != want {
		return fmt.Errorf("line %d: the size of the matrix gives %d entries, but the file has %d; fetch it again, or mend that line",
			r.layout.start-1, want, r.edges)
	}
	return nil
}

// checkLabel refuses a second type of edge, as all are stored in one.
func (r *Reader) checkLabel(in row) error {
	c := &r.layout.columns
	label := in.At(c.label)
	r.label = cmp.Or(r.label, label)
	if label != "" && label != r.label {
		return fmt.Errorf("the file has edges of the types %s and %s; use import graph to keep them apart, "+
			"or give --columns %s to make them one",
			textfile.Show(r.label), textfile.Show(label), c.suggest(c.label, skipped))
	}
	return nil
}

// checkComment refuses a comment that would also do as an edge, such as "#golang,alice".
func (r *Reader) checkComment(c row) error {
	l := &r.layout
	if r.options.Comments == yes || textfile.IsRemark(c.Text) {
		return nil
	}
	as := textfile.SplitText(c.Text, c.Line, l.delimiter)
	if as.Filled() < 2 || l.columns.check(as) != nil {
		return nil
	}
	if textfile.IsPlaceholder(as.At(0)) {
		return fmt.Errorf("line %d: %s is a spreadsheet's error value; mend it, or give --comments yes to pass over the row",
			c.Line, textfile.Show(as.At(0)))
	}
	if bare := textfile.SplitText(strings.TrimLeft(c.Text, "#% \t"), c.Line, l.delimiter); l.numeric || namesEnds(bare) {
		return nil
	}
	return commentOrEdge(c)
}

func (r *Reader) edge(in row) (e Edge, err error) {
	c := &r.layout.columns
	if r.layout.delimiter == textfile.Spaces {
		in.Cells = joinClock(in.Cells, c)
	}
	if c.dialect != graphfile.Plain && graphfile.IsHeader(in) {
		return e, fmt.Errorf("%s is the header of another table; use import graph, or import each by itself", textfile.Show(in.Text))
	}
	if err := cmp.Or(c.check(in), r.checkLabel(in)); err != nil {
		return e, err
	}
	guarded := strings.HasPrefix(in.At(r.guarded), guard+"{")
	if e.From, err = r.id(in, c.from, r.options.FromPrefix, guarded); err != nil {
		return e, fmt.Errorf("the from id %w", err)
	}
	if e.To, err = r.id(in, c.to, r.options.ToPrefix, guarded); err != nil {
		return e, fmt.Errorf("the to id %w", err)
	}
	if text := in.At(c.time); text != "" {
		e.Time, err = r.times.parse(strings.TrimSpace(text))
	} else if c.props < 0 && r.guarded < 0 {
		err = r.checkStray(in)
	}
	if err != nil {
		return e, err
	}
	object := in.At(c.props)
	e.Key = in.At(c.key)
	if guarded {
		object, e.Key = strings.TrimPrefix(object, guard), strings.TrimPrefix(e.Key, guard)
	}
	if r.props, err = r.appendProps(r.props[:0], in, object); err != nil {
		return e, err
	}
	e.Props, e.Line = string(r.props), in.Line
	return e, nil
}

func (r *Reader) id(in row, column int, prefix string, guarded bool) (string, error) {
	c := in.Cells[column]
	if guarded {
		c.Text = strings.TrimPrefix(c.Text, guard)
	}
	if c.Text == "" {
		return "", fmt.Errorf("is empty in %s; fill it in, remove the row, or pass over a title with --skip LINES", textfile.Show(in.Text))
	}
	if exported := c.Quoted && r.guarded >= 0; !exported && !r.options.LiteralIDs {
		damage := textfile.Damage
		if r.layout.delimiter == textfile.Semicolon || r.options.Decimal == comma {
			damage = textfile.PointDamage
		}
		if why := damage(c); why != "" {
			return "", fmt.Errorf("%s %s; mend it, or give --literal-ids to keep it as written", textfile.Show(c.Text), why)
		}
	}
	id := prefix + c.Text
	if err := textfile.CheckID(id); err != nil {
		return "", fmt.Errorf("%s %w", textfile.Show(id), err)
	}
	return id, nil
}

// checkStray refuses a line of totals, or the header of another file joined on, where no time would give it away.
func (r *Reader) checkStray(in row) error {
	from, to := in.At(r.layout.columns.from), in.At(r.layout.columns.to)
	afterNumbers := r.afterNumbers
	r.afterNumbers = textfile.AllDigits(from) && textfile.AllDigits(to)
	if r.afterNumbers || r.options.LiteralIDs || r.options.Header == no {
		return nil
	}
	if afterNumbers && (namesBoth(from, to) || strings.HasPrefix(lower(from), "total")) || isEndPair(from, to) {
		return fmt.Errorf("%s looks like a header or a total; "+
			"remove it, pass over a title above it with --skip LINES, or give --literal-ids if it is an edge", textfile.Show(in.Text))
	}
	return nil
}

// joinClock joins a date and a clock time that spaces have cut into two cells.
func joinClock(cells []cell, c *columns) []cell {
	if c.time < 0 || len(cells) != len(c.names)+1 || !clockPattern.MatchString(cells[c.time+1].Text) {
		return cells
	}
	cells[c.time].Text += " " + cells[c.time+1].Text
	return slices.Delete(cells, c.time+1, c.time+2)
}
