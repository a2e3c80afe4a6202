package edgefile

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

type (
	row       = textfile.Row
	cell      = textfile.Cell
	delimiter = textfile.Delimiter
)

// maxTitleRows is how far down a header is looked for.
const maxTitleRows = 20

// A sample is the top of a file as one delimiter splits it.
type sample struct {
	delimiter delimiter
	rows      []row // one with wrong quotes has no cells; Read reports it
	comments  []row // those above the first row
	width     int   // the usual number of cells
	from, to  int   // where the ids are expected
}

func readSample(s textfile.Splitter) sample {
	out := sample{delimiter: s.Delimiter, to: 1}
	counts := map[int]int{}
	for {
		r, err := s.Next(nil)
		switch {
		case errors.Is(err, io.EOF):
			return out
		case !r.Comment:
			out.rows = append(out.rows, r)
		case len(out.rows) == 0:
			out.comments = append(out.comments, r)
		}
		if r.Filled() >= 2 {
			n := len(r.Cells)
			counts[n]++
			if counts[n] >= counts[out.width] {
				out.width = n
			}
		}
	}
}

// fits reports whether a row has the shape of the table, give or take a trailing delimiter.
func (s sample) fits(r row) bool {
	return r.Filled() >= 2 && r.Width() <= s.width && len(r.Cells) >= s.usedWidth()
}

// usedWidth is the usual width less the columns at the right that the last row leaves empty.
func (s sample) usedWidth() int {
	for _, r := range slices.Backward(s.rows) {
		if len(r.Cells) == s.width {
			return r.Width()
		}
	}
	return s.width
}

// below returns the rows under row i that may be edges: not rules, nor row i again where files were joined.
func (s sample) below(i int) []row {
	return slices.DeleteFunc(slices.Clone(s.rows[i+1:]), func(r row) bool {
		return r.Filled() < 2 || isRule(r.Text) || r.SameCells(s.rows[i])
	})
}

// findHeader returns the index of the header, or -1. The rows above it are a title.
func (s sample) findHeader() int {
	found, pastEdgeShape := -1, false
	for i, r := range s.rows[:min(len(s.rows), maxTitleRows)] {
		body := s.below(i)
		if s.isNamedHeader(r) {
			return i
		}
		// Giving up a row that has an edge's shape takes strong evidence.
		if found < 0 && s.fits(r) && (!pastEdgeShape || allNumeric(body, s.from, s.to)) && s.classifyRow(r, body) == isHeader {
			found = i
		}
		if !s.mayBeTitle(i, body) {
			break
		}
		pastEdgeShape = pastEdgeShape || s.fits(r) && r.At(s.from) != "" && r.At(s.to) != ""
	}
	return found
}

func (s sample) isNamedHeader(r row) bool {
	if s.delimiter == textfile.Spaces && !s.fits(r) { // not "Links from users to posts"
		return len(r.Cells) > 2 && namesEnds(row{Cells: r.Cells[:2]}) || len(r.Cells) == 2 && namesEnds(r)
	}
	return namesEnds(r)
}

// mayBeTitle reports whether row i can be passed over, given a header below it.
func (s sample) mayBeTitle(i int, body []row) bool {
	r := s.rows[i]
	switch {
	case r.At(0) == "" || r.At(1) == "":
		return true
	case isNumber(r.At(0)) && isNumber(r.At(1)), s.fits(r) && s.recurs(r, body):
		return false
	case i+1 < len(s.rows) && s.rows[i+1].Line > r.Line+1: // set apart by a blank line
		return true
	case s.delimiter == textfile.Spaces:
		return !s.fits(r) || mostlyNumeric(body, s.from, s.to) || traits(r.At(0))&^traits(r.At(1))&hasUpper != 0
	}
	return strings.Contains(r.At(0)+r.At(1), " ") || strings.HasSuffix(r.At(0), ":") || isDate(r.At(1))
}

// firstFit returns the index of the first row that has the table's shape, or 0.
func (s sample) firstFit() int {
	return max(0, slices.IndexFunc(s.rows, s.fits))
}

// bareTitle returns the number of rows of title in a file without a header. Only over ids that are
// numbers can a title be told from a broken edge.
func (s sample) bareTitle() int {
	n := s.firstFit()
	if n > maxTitleRows || !mostlyNumeric(s.rows[n:], s.from, s.to) ||
		slices.ContainsFunc(s.rows[:n], func(r row) bool { return r.Cells == nil || isValue(cmp.Or(r.At(s.from), r.At(s.to))) }) {
		return 0
	}
	return n
}

// commentedHeader returns the comment that names the columns, as in "# FromNodeId ToNodeId".
func (s sample) commentedHeader() (row, bool) {
	for _, c := range slices.Backward(s.comments) {
		for _, d := range []delimiter{s.delimiter, textfile.Spaces} {
			r := textfile.SplitText(strings.TrimLeft(c.Text, "#% \t"), c.Line, d)
			// A remark in words has to start with the two names, or "# from x to" would do.
			if s.fits(r) && namesEnds(r) && (d != textfile.Spaces || namesEnds(row{Cells: r.Cells[:2]})) {
				return r, true
			}
		}
	}
	return row{}, false
}

// isRule reports whether a line only underlines a header.
func isRule(text string) bool {
	return strings.Trim(text, "-=+:|,; \t") == "" && (strings.Contains(text, "--") || strings.Contains(text, "=="))
}
