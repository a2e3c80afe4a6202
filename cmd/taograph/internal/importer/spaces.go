package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
	"github.com/taograph/taograph/internal/fault"
)

// A tenant has one space of ids, and a file may declare several. Ids stay as they are written as long as
// no two spaces share one.

const givePrefixIDs = "give --prefix-ids to put each id's space before it, or if it is one vertex, name one space in both headers"

var errTwoSpaces = errors.New("two vertices would become one")

func twoSpaces(id, a, b string) error {
	describe := func(space string) string {
		if space == "" {
			return "the unnamed one"
		}
		return fault.Quote(space)
	}
	return fmt.Errorf("the id %s is in two ID spaces, %s and %s, so %w", fault.Quote(id), describe(a), describe(b), errTwoSpaces)
}

func spacePrefix(space string) string {
	if space == "" {
		return ""
	}
	return space + ":"
}

// idSpaces holds the space of each id.
type idSpaces struct{ spool[*string] }

func (s *idSpaces) claim(id, space string) error {
	owner, err := s.get(id)
	switch {
	case err != nil:
		return err
	case owner == nil:
		return s.put(id, &space)
	case *owner != space:
		return twoSpaces(id, *owner, space)
	}
	return nil
}

// enterSpaces notes an element's ID spaces, or moves them into its ids.
func (g *Graph) enterSpaces(e *element) error {
	enter := func(id, space *string) error {
		if !g.PrefixIDs {
			g.spaces[*space] = true
			return nil
		}
		*id, *space = spacePrefix(*space)+*id, ""
		if err := textfile.CheckID(*id); err != nil {
			return fmt.Errorf("line %d: the id %s %w", e.Line, textfile.Show(*id), err)
		}
		return nil
	}
	if e.Edge {
		return cmp.Or(enter(&e.From, &e.Space), enter(&e.To, &e.ToSpace))
	}
	return enter(&e.ID, &e.Space)
}

// checkSpaces refuses an id that the files use in two spaces.
func (g *Graph) checkSpaces(ctx context.Context) error {
	if len(g.spaces) < 2 {
		return nil
	}
	var spaces idSpaces
	defer spaces.close()
	check := func(e element) (err error) {
		if e.Edge {
			err = cmp.Or(spaces.claim(e.From, e.Space), spaces.claim(e.To, e.ToSpace))
		} else {
			err = spaces.claim(e.ID, e.Space)
		}
		if errors.Is(err, errTwoSpaces) {
			return fmt.Errorf("%s: %w; %s", g.place(e), err, givePrefixIDs)
		}
		return cmp.Or(err, ctx.Err())
	}
	if err := g.vertices.each(check); err != nil {
		return err
	}
	return g.edges.each(check)
}
