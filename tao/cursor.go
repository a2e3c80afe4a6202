package tao

import (
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/layout"
	"github.com/taograph/taograph/internal/op"
	"github.com/taograph/taograph/internal/valid"
)

// A cursor is the place of the last edge of a page, so it needs no state on a server and
// is not moved by writes. It is sealed to its list and direction.
const cursorFormat = 1

func cursorScope(c *op.Call) string {
	direction := "\x00newest"
	if c.Oldest {
		direction = "\x00oldest"
	}
	return c.ID + "\x00" + c.Type + direction
}

func newCursor(c *op.Call, last layout.Place) string {
	return enc.Seal(last.Append(append(make([]byte, 0, 16+len(last.Peer)), cursorFormat)), cursorScope(c))
}

func readCursor(cursor string, c *op.Call) error {
	if cursor == "" {
		return nil
	}
	if len(cursor) <= 4*valid.MaxID {
		body, sealed := enc.Unseal(cursor, cursorScope(c))
		r := enc.NewReader(body)
		if format := r.Byte(); sealed && format == cursorFormat {
			if c.After = layout.ReadPlace(&r); r.Done() && c.After.Peer != "" {
				return nil
			}
		}
	}
	return fault.Invalid.Errorf("the cursor %s is damaged, or is from another list or direction: pass next_cursor exactly as it came", fault.Quote(cursor))
}
