package graphfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/taograph/taograph/internal/textfile"
)

var (
	systemColumns = []string{"~id", "~label", "~from", "~to"}

	// name:Type(cardinality)[], of which only the name is required. A colon in the name is written \:.
	columnPattern = regexp.MustCompile(`(?i)^((?:\\:|[^:])+?)\s*(?::\s*(\w+)\s*(?:\((single|set)\))?\s*(\[\])?)?$`)
)

// A header says what the columns of a Gremlin CSV file hold.
type header struct {
	row                 textfile.Row
	id, label, from, to int // -1 if there is no such column
	properties          []column
	unnamed             []int
}

type column struct {
	index int
	name  string
	kind  kind
	array bool
}

// systemIndex returns the place of a cell's text in systemColumns, or -1.
func systemIndex(text string) int {
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, "~") {
		return -1
	}
	return slices.Index(systemColumns, strings.ToLower(text))
}

func countSystem(row textfile.Row) (n int) {
	for _, c := range row.Cells {
		if systemIndex(c.Text) >= 0 {
			n++
		}
	}
	return n
}

func parseHeader(row textfile.Row) (header, error) {
	h := header{row: row, id: -1, label: -1, from: -1, to: -1}
	system := []*int{&h.id, &h.label, &h.from, &h.to}
	taken := map[string]bool{}
	for i, text := range row.Texts() {
		name := strings.TrimSpace(text)
		if s := systemIndex(name); s >= 0 {
			name, *system[s] = systemColumns[s], i
		} else if name == "" {
			h.unnamed = append(h.unnamed, i)
			continue
		} else {
			col, err := parseColumn(i, name)
			if err != nil {
				return h, fmt.Errorf("line %d: the column %s: %w", row.Line, textfile.Show(name), err)
			}
			name, h.properties = col.name, append(h.properties, col)
		}
		if taken[name] {
			return h, fmt.Errorf("line %d: the header names %s twice; rename or remove one", row.Line, textfile.Show(name))
		}
		taken[name] = true
	}
	if (h.from < 0) != (h.to < 0) || h.from < 0 && h.id < 0 {
		return h, fmt.Errorf("line %d: the header needs ~id for vertices, or both ~from and ~to for edges; add what is missing", row.Line)
	}
	return h, nil
}

func parseColumn(index int, text string) (column, error) {
	m := columnPattern.FindStringSubmatch(text)
	switch {
	case strings.HasPrefix(text, "~"):
		return column{}, errors.New("only ~id, ~label, ~from and ~to start with a tilde; rename it")
	case m == nil:
		return column{}, errors.New(`write name, name:Type, name:Type[], name:Type(single) or name:Type(set), with \: for a colon in the name`)
	case strings.EqualFold(m[3], "single") && m[4] != "":
		return column{}, errors.New("an array cannot be single; remove (single) or []")
	}
	k, err := parseKind(m[2])
	return column{index: index, name: strings.ReplaceAll(m[1], `\:`, ":"), kind: k, array: m[4] != ""}, err
}

// checkShape refuses a row whose cells may have slipped into the wrong columns.
func (h *header) checkShape(row textfile.Row) error {
	switch width := h.row.Width(); {
	case len(row.Cells) < width:
		return fmt.Errorf("%s has %d of the header's %d cells; add the missing ones, even if empty, or remove the row", textfile.Show(row.Text), len(row.Cells), width)
	case row.Width() > width:
		return fmt.Errorf("%s has %d cells, more than the header's %d; quote a cell that holds the delimiter", textfile.Show(row.Text), row.Width(), width)
	}
	for _, i := range h.unnamed {
		if row.At(i) != "" {
			return fmt.Errorf("column %d holds %s but has no name; name it in the header, or remove it", i+1, textfile.Show(row.At(i)))
		}
	}
	return nil
}
