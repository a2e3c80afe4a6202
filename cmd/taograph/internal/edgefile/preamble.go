package edgefile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/taograph/taograph/cmd/taograph/internal/graphfile"
	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

// A Direction is what a file says about an edge.
type Direction int

// The directions.
const (
	Unstated Direction = iota
	Directed
	Undirected
)

// Directions has, for each direction, the place of the first edge with it, or "".
type Directions [Undirected + 1]string

var (
	snapPattern   = regexp.MustCompile(`^#\s*(directed|undirected)\s+(graph|network|multigraph)\b`)
	konectPattern = regexp.MustCompile(`^%\s*(asym|sym|bip)\b`)
	bannerPattern = regexp.MustCompile(`^%+\s*matrixmarket\b`)

	directionWords = map[string]Direction{
		"directed": Directed, "asym": Directed, "general": Directed,
		"undirected": Undirected, "sym": Undirected, "symmetric": Undirected, "skew-symmetric": Undirected, "hermitian": Undirected,
	}
	symmetryPattern = regexp.MustCompile(`\b(general|skew-symmetric|symmetric|hermitian)\b`)
)

// A preamble is what the comments of SNAP, KONECT and Matrix Market declare.
type preamble struct {
	word      string // the one that gives the direction or, as bip, two ID spaces
	direction Direction
	dynamic   bool // KONECT's: the third column adds or removes the edge
}

// read keeps the first declaration.
func (p *preamble) read(line string) {
	if p.word != "" {
		return
	}
	line = bareComment(line)
	patterns := []*regexp.Regexp{snapPattern, konectPattern}
	if bannerPattern.MatchString(line) {
		patterns = []*regexp.Regexp{symmetryPattern}
	}
	for _, pattern := range patterns {
		if m := pattern.FindStringSubmatch(line); m != nil {
			p.word, p.direction = m[1], directionWords[m[1]]
			p.dynamic = pattern == konectPattern && strings.Contains(line, "dynamic")
		}
	}
}

// bareComment drops the quote that a spreadsheet may put before a comment.
func bareComment(line string) string {
	return lower(strings.TrimLeft(line, "\ufeff\" \t"))
}

// checkLater refuses the preamble of another file that was joined on, if its edges are of another kind.
func (p *preamble) checkLater(c row) error {
	var later preamble
	later.read(c.Text)
	if later.word == "" || (later.direction == Undirected) == (p.direction == Undirected) {
		return nil
	}
	return fmt.Errorf("line %d: %s gives the edges another direction than the top of the file does; "+
		"import each part into a type of its own",
		c.Line, textfile.Show(c.Text))
}

// matrixMarket reads the size of the matrix, from the first row below the banner.
func (l *layout) matrixMarket(s sample, banner string, line int) error {
	if !strings.Contains(banner, "coordinate") {
		return errors.New("this Matrix Market file is a dense array, not a list of edges; save it in coordinate format")
	}
	at := slices.IndexFunc(s.rows, func(r row) bool { return r.Line > line })
	if at < 0 {
		return fmt.Errorf("line %d: nothing follows the Matrix Market banner; fetch the file again", line)
	}
	size := s.rows[at]
	entries, err := strconv.ParseInt(size.At(2), 10, 64)
	if err != nil || size.Width() != 3 || !textfile.AllDigits(size.At(0)+size.At(1)) {
		return fmt.Errorf("line %d: %s is not the size of the matrix; write its rows, columns and entries there, "+
			"or pass over the banner with --skip %d",
			size.Line, textfile.Show(size.Text), line)
	}
	l.start, l.entries = size.Line+1, entries
	if size.At(0) != size.At(1) {
		l.spaces = [2]string{"row", "column"}
	}
	l.noteTitle(s.rows[:at])
	l.note("Matrix Market size on line %d", size.Line)
	return nil
}

// followDeclarations applies what the preamble and the header say about the edges as a whole.
func (l *layout) followDeclarations() error {
	c := &l.columns
	header := l.names()
	switch word := l.preamble.word; {
	case l.preamble.dynamic && len(c.properties) == 0:
		return errors.New("the network is dynamic, so a row with -1 removes an edge, and an import only adds; " +
			"leave only the edges that remain and drop the first line, or keep every event with --multi --columns from,to,change,time")
	case word == "bip":
		l.spaces = [2]string{"left", "right"}
	case (word == "skew-symmetric" || word == "hermitian") && len(c.properties) > 0:
		return fmt.Errorf("the matrix is %s, so an edge has another value from its other end, which a symmetric type cannot hold; "+
			"save it as a general matrix, or skip the values with - in --columns", word)
	}
	if l.preamble.direction == Undirected {
		l.note("undirected")
	}
	// The header's word counts even where --columns renames or skips the column.
	isType := func(name string) bool { return lower(name) == "type" }
	l.typeColumn = slices.IndexFunc(header, isType)
	if l.typeColumn < 0 {
		l.typeColumn = slices.IndexFunc(c.names, isType)
	}
	for _, names := range [][]string{header, c.given} {
		if d := edgeDialect(names); d != graphfile.Plain && max(c.from, c.to) < len(names) {
			from, _ := d.Column(names[c.from]) // one that cannot be read has no space
			to, _ := d.Column(names[c.to])
			l.spaces = [2]string{from.Space, to.Space}
		}
	}
	return nil
}
