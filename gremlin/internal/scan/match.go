package scan

import (
	"slices"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// Match asks for vertices, as mergeV does.
type Match struct {
	// ID and Label are empty for any.
	ID, Label string
	// Values has, for some keys, a value that the property must have among its own.
	Values map[string]gtype.Value
}

// Matching gives the vertices that match, by the best index.
func Matching(c *plan.Compiler, s *traverse.Scope, m Match) Elements {
	candidates := m.candidates(c, s)
	return paged(s, func(n int) (found gtype.List, more bool, _ error) {
		batch, err := candidates(n)
		for i := 0; i < len(batch) && err == nil; i++ {
			var ok bool
			if ok, err = m.admits(c, batch[i]); ok {
				found = append(found, batch[i])
			}
		}
		return found, len(batch) > 0, err
	})
}

func (m Match) candidates(c *plan.Compiler, s *traverse.Scope) Elements {
	q := m.Search()
	switch {
	case m.ID != "" && q != nil && IsID(m.ID): // which spares a look at the lists of an id that has none
		return paged(s, func(int) (gtype.List, bool, error) { return gtype.List{&gtype.Vertex{ID: m.ID}}, false, nil })
	case m.ID != "":
		return VerticesByID(c, s, []string{m.ID})
	case q == nil:
		return AllVertices(c, s)
	}
	return q.Open(c, s)
}

// Search returns that of the label and the values. It is nil if a vertex needs no object to match.
func (m Match) Search() *Search {
	if len(m.Values) == 0 && (m.Label == "" || m.Label == plan.DefaultLabel) {
		return nil
	}
	q := new(Search)
	if m.Label != "" {
		q.Label, q.Labels = func(name string) bool { return name == m.Label }, []string{m.Label}
	}
	for key, v := range m.Values {
		q.Where = append(q.Where, Where{key, gtype.P{Name: "eq", Args: gtype.List{v}}})
	}
	return q
}

func (m Match) admits(c *plan.Compiler, v gtype.Value) (bool, error) {
	if m.Label != "" {
		if label, err := c.LabelOf(v); err != nil || label != m.Label {
			return false, err
		}
	}
	for key, wanted := range m.Values {
		fields, err := c.Fields(v, key)
		if len(fields) == 0 || !slices.ContainsFunc(fields[0].Values, func(have gtype.Value) bool { return gtype.Equal(have, wanted) }) {
			return false, err
		}
	}
	return true, nil
}
