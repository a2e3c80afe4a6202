package view

import (
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// CheckPage returns the limit to use.
func CheckPage(offset, limit int) (int, error) {
	if offset < 0 || offset > 1<<40 {
		return 0, fault.Invalid.Errorf("offset is %d: it is negative, or past any list", offset)
	}
	return valid.Page(limit)
}

// CursorError refuses a cursor that cannot be used.
func CursorError(cursor string) error {
	return fault.Invalid.Errorf("the cursor %s is damaged, or is from another query: pass it exactly as it came", fault.Quote(cursor))
}
