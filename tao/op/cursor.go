package op

import (
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// A cursor is the place of the last edge of a page, so it needs no state on a server and
// is not moved by writes. It is sealed to its list and direction.
const cursorFormat = 1

func appendScope(b []byte, c *Call) []byte {
	direction := "\x00newest"
	if c.Oldest {
		direction = "\x00oldest"
	}
	for _, part := range [...]string{c.ID, "\x00", c.Type, direction, c.OrderBy} {
		b = append(b, part...)
	}
	return b
}

// CursorPast returns the cursor of what follows an edge, in a read of one list.
func (c *Call) CursorPast(last list.Edge) string {
	var key string
	if c.OrderBy != "" {
		key = list.Filter{Field: c.OrderBy}.KeyOf(last)
	}
	return SealCursor(last.Place, key, enc.Freeze(appendScope(make([]byte, 0, 128), c)))
}

// SetCursor has a read of one list start past a cursor, unless that is empty.
func (c *Call) SetCursor(cursor string) (err error) {
	if cursor == "" {
		return nil
	}
	c.After, c.AfterKey, err = OpenCursor(cursor, enc.Freeze(appendScope(nil, c)))
	if !value.FitsFilter(c.AfterKey) {
		return BadCursor(cursor)
	}
	return err
}

// SealCursor returns the cursor of a place, which only the same scope opens. It also keeps whatever
// else says where the place is: a value's key, or a list.
func SealCursor(p list.Place, context, scope string) string {
	b := append(make([]byte, 0, 64), cursorFormat) // which stays on the stack
	return enc.Seal(append(p.Append(b), context...), scope)
}

// OpenCursor undoes SealCursor.
func OpenCursor(cursor, scope string) (p list.Place, context string, err error) {
	if len(cursor) <= 4*valid.MaxID {
		body, sealed := enc.Unseal(cursor, scope)
		r := enc.NewReader(body)
		if format := r.Byte(); sealed && format == cursorFormat {
			p = list.ReadPlace(&r)
			if r.OK() && len(p.Peer) <= valid.MaxID+1+valid.MaxKey {
				return p, r.Rest(), nil
			}
		}
	}
	return p, "", BadCursor(cursor)
}

// BadCursor returns the error for a cursor that cannot be used.
func BadCursor(cursor string) error {
	return fault.Invalid.Errorf("the cursor %s is damaged, or is from another list or direction: pass next_cursor exactly as it came",
		fault.Quote(cursor))
}
