package graphfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

// A header says what the columns of a bulk-load file hold.
type header struct {
	row     textfile.Row
	dialect Dialect
	width   int
	// Only APOC has both, side by side.
	vertices, edges *table
	unnamed         []int
}

// A table is the columns of one kind of element.
type table struct {
	start, end      int
	ids, labels     []column
	from, to        column // their index is -1 for vertices
	properties      []column
	label, idsSpace string // of a vertex; the first serves where its row has none
}

type column struct {
	Column
	index int
}

func parseHeader(row textfile.Row) (header, error) {
	names := Names(row.Texts())
	h := header{row: row, dialect: DialectOf(names), width: len(names)}
	if err := h.parse(names); err != nil {
		return h, fmt.Errorf("line %d: %w", row.Line, err)
	}
	return h, nil
}

func (h *header) parse(names []string) (err error) {
	var columns []column
	for i, name := range names {
		if name == "" {
			h.unnamed = append(h.unnamed, i)
			continue
		}
		c, err := h.dialect.Column(name)
		if err != nil {
			return err
		}
		columns = append(columns, column{c, i})
	}
	first := slices.IndexFunc(columns, func(c column) bool { return c.Role == From || c.Role == To || c.Role == Type })
	switch {
	case first < 0:
		h.vertices, err = h.newTable(columns, names, false)
		return err
	case h.dialect == APOC && APOC.Has(names, Label):
		if before := names[:columns[first].index]; !APOC.Has(before, ID) || !APOC.Has(before, Label) {
			return errors.New("the header needs _id, _labels and the nodes' properties before _start, as APOC writes them; put them there")
		}
		if h.vertices, err = h.newTable(columns[:first], names, false); err != nil {
			return err
		}
		columns = columns[first:]
	}
	h.edges, err = h.newTable(columns, names, true)
	return err
}

func (h *header) newTable(columns []column, names []string, edges bool) (*table, error) {
	t := &table{start: columns[0].index, end: columns[len(columns)-1].index + 1, from: column{index: -1}, to: column{index: -1}}
	roles, properties := map[Role]bool{}, map[string]bool{}
	for _, c := range columns {
		// A node of Neo4j's may have several columns of ids, which make one id together, and several of labels.
		mayRepeat := c.Role == Property || c.Role == Ignored || h.dialect == Neo4j && !edges
		if properties[c.Name] || roles[c.Role] && !mayRepeat {
			return nil, fmt.Errorf("the header names %s twice; rename or remove one", textfile.Show(names[c.index]))
		}
		roles[c.Role] = true
		if c.Name != "" {
			properties[c.Name] = true
			t.properties = append(t.properties, c)
		}
		switch c.Role {
		case ID:
			if len(t.ids) > 0 && c.Space != t.idsSpace {
				return nil, errors.New("the columns of ids are in different ID spaces; put them in one")
			}
			t.ids, t.idsSpace = append(t.ids, c), c.Space
			t.label = c.options["label"]
		case Label, Type:
			t.labels = append(t.labels, c)
		case From:
			t.from = c
		case To:
			t.to = c
		}
	}
	if edges && roles[From] && roles[To] || !edges && roles[ID] {
		return t, nil
	}
	need := map[Dialect][3]string{
		Gremlin: {"~id", "~from", "~to"}, Neo4j: {":ID", ":START_ID", ":END_ID"}, APOC: {"_id", "_start", "_end"},
	}[h.dialect]
	return nil, fmt.Errorf("the header needs %s for vertices, or both %s and %s for edges; add what is missing", need[0], need[1], need[2])
}

// tableOf returns the table that a row fills.
func (h *header) tableOf(row textfile.Row) (*table, error) {
	switch {
	case h.vertices == nil:
		return h.edges, nil
	case h.edges == nil, !h.edges.filled(row):
		return h.vertices, nil
	case h.vertices.filled(row):
		return nil, fmt.Errorf("%s fills the columns of both a node and a relationship; give each its own row", textfile.Show(row.Text))
	}
	return h.edges, nil
}

func (t *table) filled(row textfile.Row) bool {
	return textfile.Row{Cells: row.Cells[t.start:t.end]}.Filled() > 0
}

// id joins the parts of a row's id. It is empty if one of them is.
func (t *table) id(row textfile.Row) string {
	var id strings.Builder
	for _, c := range t.ids {
		if row.At(c.index) == "" {
			return ""
		}
		id.WriteString(row.At(c.index))
	}
	return id.String()
}

// checkShape refuses a row whose cells may have slipped into the wrong columns.
func (h *header) checkShape(row textfile.Row) error {
	switch {
	case len(row.Cells) < h.width:
		return fmt.Errorf("%s has %d of the header's %d cells; add the missing ones, even if empty, or remove the row",
			textfile.Show(row.Text), len(row.Cells), h.width)
	case row.Width() > h.width:
		return fmt.Errorf("%s has %d cells, more than the header's %d; quote a cell that holds the delimiter",
			textfile.Show(row.Text), row.Width(), h.width)
	}
	for _, i := range h.unnamed {
		if row.At(i) != "" {
			return fmt.Errorf("column %d holds %s but has no name; name it in the header, or remove it", i+1, textfile.Show(row.At(i)))
		}
	}
	return nil
}

// IsHeader reports whether a row among the data is a header beyond doubt, as where files were joined.
// Data may look like Neo4j's name:ID or name:type, so those alone do not count.
func IsHeader(row textfile.Row) bool {
	if !slices.ContainsFunc(row.Cells, mayBeSystem) {
		return false
	}
	names := Names(row.Texts())
	d := DialectOf(names)
	if d == APOC || d.Has(names, From) && d.Has(names, To) || d == Gremlin && d.Has(names, ID) && d.Has(names, Label) {
		return true
	}
	if d == Gremlin {
		return slices.ContainsFunc(row.Cells, func(c textfile.Cell) bool { return !c.Quoted && strings.EqualFold(c.Text, "~id") })
	}
	return d == Neo4j && d.Has(names, ID) && slices.ContainsFunc(names, isNeo4jOnly)
}

// mayBeSystem spares most rows the patterns.
func mayBeSystem(c textfile.Cell) bool {
	return strings.HasPrefix(c.Text, "~") || strings.HasPrefix(c.Text, "_") ||
		strings.Contains(c.Text, ":") && strings.Contains(strings.ToLower(c.Text), "id")
}
