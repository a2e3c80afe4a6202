package tao

import (
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao/op"
)

// A cursor is the place of the last edge of a page, so it needs no state on a server and
// is not moved by writes. It is sealed to its list and direction.
const cursorFormat = 1

func cursorScope(c *op.Call) string {
	direction := "\x00newest"
	if c.Oldest {
		direction = "\x00oldest"
	}
	return c.ID + "\x00" + c.Type + direction + c.OrderBy
}

func newCursor(c *op.Call, last layout.Edge) string {
	var key string
	if c.OrderBy != "" {
		key = lookup.Filter{Field: c.OrderBy}.KeyOf(last)
	}
	return sealCursor(last.Place, key, cursorScope(c))
}

func readCursor(cursor string, c *op.Call) (err error) {
	if cursor != "" {
		if c.After, c.AfterKey, err = openCursor(cursor, cursorScope(c)); !value.FitsFilter(c.AfterKey) {
			return badCursor(cursor)
		}
	}
	return err
}

// sealCursor also keeps whatever else says where the place is: a value's key, or a list.
func sealCursor(p layout.Place, context, scope string) string {
	b := append(make([]byte, 0, 16+len(p.Peer)+len(context)), cursorFormat)
	return enc.Seal(append(p.Append(b), context...), scope)
}

func openCursor(cursor, scope string) (p layout.Place, context string, err error) {
	if len(cursor) <= 4*valid.MaxID {
		body, sealed := enc.Unseal(cursor, scope)
		r := enc.NewReader(body)
		if format := r.Byte(); sealed && format == cursorFormat {
			if p = layout.ReadPlace(&r); r.OK() && len(p.Peer) <= valid.MaxID+1+valid.MaxKey {
				return p, r.Rest(), nil
			}
		}
	}
	return p, "", badCursor(cursor)
}

func badCursor(cursor string) error {
	return fault.Invalid.Errorf("the cursor %s is damaged, or is from another list or direction: pass next_cursor exactly as it came", fault.Quote(cursor))
}
