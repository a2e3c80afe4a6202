package edgefile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/taograph/taograph/cmd/taograph/internal/graphfile"
	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

// A layout is how a file was understood.
type layout struct {
	delimiter delimiter
	columns   columns
	header    row      // without cells if there is none
	start     int      // the line at which the edges begin
	numeric   bool     // the first column holds numbers
	notes     []string // what was passed over or assumed

	// What the file declares.
	preamble   preamble
	typeColumn int       // Gephi's Type, or -1
	spaces     [2]string // the ID spaces of from and to
	entries    int64     // the number of edges, or -1
}

// findLayout works out the layout from the lines that have been read ahead, and from what any skipped ones declare.
func findLayout(in *textfile.Lines, skipped preamble, o Options) (layout, error) {
	l := layout{preamble: skipped, typeColumn: -1, entries: -1}
	if len(in.Ahead) > 0 && (strings.HasPrefix(in.Ahead[0], "<?xml ") || strings.HasPrefix(in.Ahead[0], "<graphml")) {
		return l, errors.New("the file is XML, and not a list of edges; for GraphML, use import graph")
	}
	if slices.ContainsFunc(in.Ahead, func(line string) bool { return strings.HasPrefix(lower(line), "*vertices ") }) {
		return l,
			errors.New("the file is a Pajek network, which lists vertices before its edges; export it as GraphML, and use import graph")
	}
	s, err := l.split(in, o)
	if err != nil {
		return l, err
	}
	l.delimiter, l.start = s.delimiter, in.Number+1
	if len(o.Columns) > 0 {
		if l.columns, err = newColumns(graphfile.Names(o.Columns), true); err != nil {
			return l, fmt.Errorf("--columns: %w", err)
		}
		s.from, s.to = l.columns.from, l.columns.to
	}
	if err := l.findRows(in, s, o); err != nil {
		return l, err
	}
	if len(o.Columns) == 0 {
		if err := l.checkHeaderEnd(); err != nil {
			return l, err
		}
		if l.columns, err = newColumns(l.names(), false); err != nil {
			return l, fmt.Errorf("line %d: %w", l.header.Line, err)
		}
	}
	edges := slices.DeleteFunc(s.rows, func(r row) bool { return r.Line < l.start })
	l.numeric = mostlyNumeric(edges, 0, 0)
	for i, line := range in.Ahead {
		if len(edges) == 0 || in.Number+1+i < edges[0].Line {
			l.preamble.read(line)
		}
	}
	if len(edges) == 0 {
		return l, nil
	}
	if err := cmp.Or(l.followDeclarations(), l.columns.checkEnds(edges)); err != nil {
		return l, err
	}
	if first := edges[0]; isBracketed(first) && !o.LiteralIDs {
		return l, fmt.Errorf("line %d: %s looks like JSON or code; convert it to one row of cells for each edge, or give --literal-ids",
			first.Line, textfile.Show(first.Text))
	}
	if when := edges[0].At(l.columns.time); isDate(when) {
		l.note("times without a zone are %s", cmp.Or(l.columns.zone, o.Zone, "UTC"))
	}
	return l, nil
}

// split samples the file with the delimiter that the options or a first line "sep=;" give, or else the likeliest.
func (l *layout) split(in *textfile.Lines, o Options) (sample, error) {
	name := o.Delimiter
	if len(in.Ahead) > 0 {
		if sep, ok := strings.CutPrefix(strings.Trim(in.Ahead[0], "\"\r\n"), "sep="); ok && sep != "" && strings.Trim(sep[1:], ",;") == "" {
			name = cmp.Or(name, sep[:1])
			if _, err := in.Next(); err != nil {
				return sample{}, err
			}
		}
	}
	read := func(d delimiter) sample {
		return readSample(textfile.Splitter{Lines: in.Replay(), Delimiter: d, Comments: o.Comments != no})
	}
	if name == "" {
		return guessDelimiter(read)
	}
	d, err := textfile.ParseDelimiter(name)
	if err != nil {
		return sample{}, err
	}
	return read(d), nil
}

// findRows finds the table, and refuses one that holds no edges. That is said first, as no --header would help.
func (l *layout) findRows(in *textfile.Lines, s sample, o Options) error {
	for i, line := range in.Ahead {
		if banner := bareComment(line); bannerPattern.MatchString(banner) {
			return l.matrixMarket(s, banner, in.Number+1+i)
		}
	}
	err := l.findTable(s, o)
	if len(s.rows) > 0 && len(o.Columns) == 0 && o.Header != no {
		top := l.header
		if top.Cells == nil {
			top = s.rows[s.firstFit()]
		}
		err = cmp.Or(checkVertices(top), err)
	}
	if !o.LiteralIDs && !namesEnds(l.header) {
		err = cmp.Or(s.checkBooleanEnds(l.start), err)
	}
	return err
}

// findTable sets the header and the line at which the edges start.
func (l *layout) findTable(s sample, o Options) error {
	if len(s.rows) == 0 {
		return checkOnlyComments(s, o)
	}
	at := -1
	if o.Header != no {
		at = s.findHeader()
	}
	commented, hasCommented := s.commentedHeader()
	if at < 0 && o.Header == yes && !hasCommented {
		at = s.firstFit()
	}
	if at >= 0 {
		l.noteTitle(s.rows[:at])
		l.setHeader(s.rows[at])
		l.start = l.header.Line + 1
		for _, c := range l.header.Cells {
			l.start += strings.Count(c.Text, "\n")
		}
		if at+1 < len(s.rows) && isRule(s.rows[at+1].Text) {
			l.start = s.rows[at+1].Line + 1
		}
		return nil
	}

	if n := s.bareTitle(); n > 0 {
		l.noteTitle(s.rows[:n])
		l.start = s.rows[n].Line
	}
	if hasCommented && o.Header != no {
		l.setHeader(commented)
	} else if i := s.firstFit(); o.Header == "" && s.fits(s.rows[i]) && s.classifyRow(s.rows[i], s.below(i)) != isEdge {
		return fmt.Errorf("line %d: %s may be a header or an edge; give --header yes or --header no",
			s.rows[i].Line, textfile.Show(s.rows[i].Text))
	}
	return nil
}

// checkHeaderEnd refuses a header that ends in another delimiter than the file's. The mark would
// become part of the last name and of every cell below it, so "time," would be a property.
func (l *layout) checkHeaderEnd() error {
	if l.header.Width() == 0 {
		return nil
	}
	last := l.header.Cells[l.header.Width()-1]
	if name := strings.TrimRight(last.Text, ",;|"); name != last.Text && !last.Quoted {
		return fmt.Errorf("line %d: the file is %s-separated, but its header ends in a stray %q; "+
			"remove that from the end of each line, or name the columns with --columns",
			l.header.Line, l.delimiter, last.Text[len(name):])
	}
	return nil
}

// checkOnlyComments keeps a list of hashtags from being read as an empty file.
func checkOnlyComments(s sample, o Options) error {
	for _, c := range s.comments {
		if o.Comments == "" && !textfile.IsRemark(c.Text) && strings.ContainsAny(c.Text, " \t,;|") {
			return commentOrEdge(c)
		}
	}
	return nil
}

func commentOrEdge(r row) error {
	return fmt.Errorf("line %d: %s may be a comment or an edge; give --comments yes or --comments no", r.Line, textfile.Show(r.Text))
}

func (l *layout) setHeader(r row) {
	l.header = r
	l.note("header on line %d", r.Line)
}

func (l *layout) noteTitle(rows []row) {
	if len(rows) == 1 {
		l.note("title on line %d", rows[0].Line)
	} else if len(rows) > 1 {
		l.note("title on lines %d-%d", rows[0].Line, rows[len(rows)-1].Line)
	}
}

func (l *layout) note(format string, args ...any) {
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}

func (l *layout) names() []string {
	if l.header.Cells == nil {
		return []string{"from", "to"}
	}
	return graphfile.Names(l.header.Texts())
}

// isBracketed reports whether a row is one bracket that the delimiter has cut in pieces, as in [1, 2].
func isBracketed(r row) bool {
	if len(r.Cells) < 2 || r.Cells[0].Quoted {
		return false
	}
	first := r.At(0)
	return strings.IndexAny(first, "{[(") == 0 && !strings.ContainsAny(first, "}])") &&
		strings.ContainsAny(r.At(r.Width()-1), "}])")
}

func (l *layout) String() string {
	roles := l.columns.roles()
	for i, name := range l.columns.given {
		if name != "" && lower(name) != lower(roles[i]) {
			roles[i] += "=" + name
		}
	}
	parts := append([]string{l.delimiter.String() + "-separated", fmt.Sprintf("columns %.200q", strings.Join(roles, ","))}, l.notes...)
	if l.header.Cells == nil {
		parts = append(parts, "no header")
	}
	return strings.Join(parts, "; ")
}
