package edgefile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taograph/taograph/cmd/taograph/internal/graphfile"
	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

// checkEnds refuses to take the first two of several columns for the ends, unless the names or the rows bear that out.
func (c *columns) checkEnds(rows []row) error {
	further := slices.DeleteFunc(c.where(func(string) bool { return true }), func(i int) bool {
		return i == c.from || i == c.to || i == c.time || i == c.props
	})
	if c.named || len(further) == 0 && c.time < 0 {
		return nil
	}
	rivals := slices.DeleteFunc(further, func(i int) bool {
		return !c.mayHoldIDs(rows, i) || fromWords[lower(c.names[i])] || toWords[lower(c.names[i])]
	})
	anyRival := func(is func(i int) bool) bool { return slices.ContainsFunc(rivals, is) }
	numeric := func(i int) bool { return mostlyNumeric(rows, i, i) }
	from, to := c.names[c.from], c.names[c.to]
	// Beside userId and movieId, only a third id is a rival. A tag is not.
	twoIDs := endsInID(from) && endsInID(to)
	rivalNamed := anyRival(func(i int) bool {
		return endsInID(c.names[i]) || namesIDs(c.names[i]) && !twoIDs
	})
	rowID := !isEndName(from) && unique(rows, c.from)
	sharesWithEnd := func(i int) bool { return share(rows, i, c.from) || share(rows, i, c.to) }
	switch {
	case !c.mayHoldIDs(rows, c.from), !c.mayHoldIDs(rows, c.to):
	case len(rivals) == 0, letterPairs[lower(from)+","+lower(to)]:
		return nil
	case !rivalNamed && (namesIDs(from) && namesIDs(to) && !rowID || pairStem(from, to) != nil):
		return nil
	case !rivalNamed && !numeric(c.from) && !numeric(c.to) && !anyRival(func(i int) bool { return !numeric(i) }):
		return nil
	// Small numbers recur by chance, so only words count.
	case !numeric(c.from) && share(rows, c.from, c.to) && !anyRival(sharesWithEnd):
		return nil
	}
	return fmt.Errorf("the columns %s do not say which are from and to, and the rows do not show that the first two are; "+
		"if they are, give --columns %s, or else put from and to in their places there",
		textfile.Show(strings.Join(c.given, ",")), c.suggest(c.from, "from"))
}

// mayHoldIDs rules out a column that is named as a property, or holds mostly what no id is.
func (c *columns) mayHoldIDs(rows []row, column int) bool {
	unfit := 0
	for _, r := range rows {
		if text := r.At(column); text == "" || isBoolean(text) || isDate(text) || isNumber(text) && strings.ContainsAny(text, ".,") {
			unfit++
		}
	}
	ws := words(c.names[column])
	return (len(ws) == 0 || !propertyWords[ws[len(ws)-1]]) && 2*unfit <= len(rows)
}

func endsInID(name string) bool {
	ws := slices.DeleteFunc(words(name), textfile.AllDigits)
	return len(ws) > 1 && ws[len(ws)-1] == "id"
}

// unique reports whether no text is in a column twice, as in one that numbers the rows.
func unique(rows []row, column int) bool {
	seen := map[string]bool{}
	for _, r := range rows {
		seen[r.At(column)] = true
	}
	return len(seen) == len(rows)
}

// namesIDs reports whether a name is one for a column of ids, as friend and ProductId are. A bare id or name is a row's own.
func namesIDs(name string) bool {
	ws := slices.DeleteFunc(words(name), textfile.AllDigits)
	if len(ws) == 1 && (ws[0] == "id" || ws[0] == "name" || ws[0] == "key") {
		return false
	}
	return allEndWords(ws) || endsInID(name)
}

// share reports whether a text is in both columns.
func share(rows []row, a, b int) bool {
	seen := map[string]bool{}
	for _, r := range rows {
		seen[r.At(a)] = true
	}
	return slices.ContainsFunc(rows, func(r row) bool { return r.At(b) != "" && seen[r.At(b)] })
}

// checkBooleanEnds refuses a list of single ids with their settings, whether or not its first row is a header.
func (s sample) checkBooleanEnds(start int) error {
	rows := slices.DeleteFunc(slices.Clone(s.rows), func(r row) bool { return r.Line < start || r.Filled() < 2 })
	for _, column := range []int{s.from, s.to} {
		booleans := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !isBoolean(r.At(column)) })
		if holdsFlags(rows, column) {
			booleans = rows
		}
		if len(booleans) > 0 && 2*len(booleans) >= len(rows) {
			return fmt.Errorf("line %d: column %d holds true and false, not ids, so the file may list only one end of each edge; "+
				"add a column for the other end and name both with --columns, or give --literal-ids if these are ids",
				booleans[0].Line, column+1)
		}
	}
	return nil
}

// holdsFlags reports whether a column holds nothing but true and false, as spreadsheets and databases also spell them.
func holdsFlags(rows []row, column int) bool {
	var texts []string
	for _, r := range rows {
		texts = append(texts, lower(r.At(column)))
	}
	slices.Sort(texts)
	return len(rows) > 1 && flagSets[strings.Join(slices.Compact(texts), ",")]
}

// checkVertices refuses a bulk-load file of vertices, whose first two columns are no edge.
func checkVertices(r row) error {
	names := graphfile.Names(r.Texts())
	d := graphfile.DialectOf(names)
	switch {
	case namesEnds(r) && (d != graphfile.APOC || !d.Has(names, graphfile.Label)):
	case d.Has(names, graphfile.From) != d.Has(names, graphfile.To):
		return fmt.Errorf("line %d: the header %s marks only one end of the edges; mark the other, or name both with --columns",
			r.Line, textfile.Show(r.Text))
	case d.Has(names, graphfile.ID):
		return fmt.Errorf("line %d: the header %s is that of a file with vertices; use import graph, "+
			"or name the columns with --columns", r.Line, textfile.Show(r.Text))
	}
	return nil
}
