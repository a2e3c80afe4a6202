package outbox

import (
	"context"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// cursorsRow has a column for each database that sends halves to this one.
var cursorsRow = kcv.Row{Store: layout.SystemRows, Key: "cursors"}

type route struct{ from, to int }

func (r route) column() string { return strconv.Itoa(r.from) }

func routesOf(edges []types.Edge) (routes []route) {
	seen := map[route]bool{}
	for _, t := range edges {
		for _, from := range t.Databases {
			for _, to := range t.Databases {
				if r := (route{from, to}); from != to && !seen[r] {
					routes, seen[r] = append(routes, r), true
				}
			}
		}
	}
	return routes
}

// cursor is how much of a log has been delivered.
type cursor struct {
	After kcv.Token `json:"after"`
	// Done counts the halves of the next record that have been, too.
	Done int       `json:"done,omitzero"`
	Time time.Time `json:"time"` // of the record
}

func (c cursor) position() (p kcv.Position) {
	for p = range c.After.Positions() {
	}
	return p
}

func (c cursor) encode() string {
	text, _ := json.Marshal(c) // cannot fail
	return string(text)
}

// readCursor also returns it as it is stored. One that is missing stands at the start of the log.
func readCursor(ctx context.Context, r route, from *kcv.DB, to layout.Reader) (c cursor, stored string, _ error) {
	results, err := to.Read(ctx, kcv.Query{Row: cursorsRow, Slice: kcv.Column(r.column())})
	if err != nil {
		return c, "", err
	}
	if len(results[0].Entries) == 0 {
		first, err := from.Before(ctx, time.Time{})
		return cursor{After: first.Token()}, "", err
	}
	if stored = results[0].Entries[0].Value; json.Unmarshal([]byte(stored), &c) != nil || c.After.IsZero() {
		return c, "", fault.Corrupt.Errorf("the cursor of the database %d in the log of the database %d is damaged", r.to, r.from)
	}
	return c, stored, nil
}

// startCursors gives the routes that have no cursor one at the present, since nothing has been sent on them.
func (g *Graph) startCursors(ctx context.Context, routes []route) error {
	for _, r := range routes {
		c, err := g.courier(ctx, r)
		if err != nil {
			return err
		}
		head, err := c.from.db.Head(ctx)
		if err != nil {
			return err
		}
		_, err = c.to.db.Write(ctx, []kcv.Row{cursorsRow}, func(l *kcv.Locked) (kcv.Batch, error) {
			if results, err := l.Read(ctx, kcv.Query{Row: cursorsRow, Slice: kcv.Column(r.column())}); err != nil || len(results[0].Entries) > 0 {
				return kcv.Batch{}, err
			}
			start := kcv.Entry{Column: r.column(), Value: cursor{After: head.Token(), Time: time.Now().UTC()}.encode()}
			return kcv.Batch{Changes: []kcv.Change{{Mutation: kcv.Mutation{Row: cursorsRow, Put: []kcv.Entry{start}}, Note: unlogged}}}, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
