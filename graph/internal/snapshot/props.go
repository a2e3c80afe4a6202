package snapshot

import (
	"context"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/kcv"
)

// stubs are the edges of one block whose large properties lie outside it. Those are read together, once
// any of them is needed.
type stubs struct {
	key   string // of the row
	edges []list.Edge
	props []string // once they are read
}

func stubsOf(c kcv.Cell) *stubs {
	s := &stubs{key: c.Key}
	_, _ = list.Cell(c).EachEdge(func(e list.Edge) bool { // the caller meets any damage itself
		if e.HasStub() {
			s.edges = append(s.edges, e)
		}
		return true
	})
	return s
}

// WithProps returns an item with all its properties, where it has a stub for large ones.
func (v View) WithProps(ctx context.Context, it Item) (Item, error) {
	s := it.stubs
	if s == nil {
		return it, nil
	}
	if s.props == nil {
		if err := s.read(ctx, v); err != nil {
			return it, err
		}
	}
	it.Edge.Props = s.props[it.stub]
	return it, nil
}

func (s *stubs) read(ctx context.Context, from layout.Reader) error {
	queries := make([]kcv.Query, len(s.edges))
	for i, e := range s.edges {
		queries[i] = kcv.Query{Row: kcv.Row{Store: layout.EdgeStore, Key: s.key}, Slice: e.PropsColumn()}
	}
	results, err := from.Read(ctx, queries...)
	if err != nil {
		return err
	}
	props := make([]string, len(s.edges))
	for i, e := range s.edges {
		whole, ok := e.WithProps(results[i].Entries)
		if !ok {
			return layout.Damaged(s.key)
		}
		props[i] = whole.Props
	}
	s.props = props
	return nil
}
