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

// CursorsRow has a column for each database that sends halves to this one.
var CursorsRow = kcv.Row{Store: layout.SystemRows, Key: "cursors"}

// Route leads from the database that holds the first halves of some edges to the one that holds the second.
type Route struct{ From, To int }

func (r Route) column() string { return strconv.Itoa(r.From) }

// Routes returns those that some edge types need.
func Routes(edges []types.Edge) (routes []Route) {
	seen := map[Route]bool{}
	for _, t := range edges {
		for _, from := range t.Databases {
			for _, to := range t.Databases {
				if r := (Route{from, to}); from != to && !seen[r] {
					routes = append(routes, r)
					seen[r] = true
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
	Done int `json:"done,omitzero"`
	// Renumbered is that of the schema by which they were counted, since a dropped type has none.
	Renumbered uint64    `json:"renumbered,omitzero"`
	Time       time.Time `json:"time"` // of the record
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
func readCursor(ctx context.Context, r Route, from *kcv.DB, to layout.Reader) (c cursor, stored string, _ error) {
	results, err := to.Read(ctx, kcv.Query{Row: CursorsRow, Slice: kcv.Column(r.column())})
	if err != nil {
		return c, "", err
	}
	if len(results[0].Entries) == 0 {
		first, err := from.Before(ctx, time.Time{})
		return cursor{After: first.Token()}, "", err
	}
	stored = results[0].Entries[0].Value
	if json.Unmarshal([]byte(stored), &c) != nil || c.After.IsZero() {
		return c, "", fault.Corrupt.Errorf("the cursor of the database %d in the log of the database %d is damaged", r.To, r.From)
	}
	return c, stored, nil
}

// StartCursors gives the routes of some edge types that have no cursor one at the present, since nothing
// has been sent on them.
func (o *Outbox) StartCursors(ctx context.Context, edges []types.Edge) error {
	for _, route := range Routes(edges) {
		r, err := o.relay(ctx, route)
		if err != nil {
			return err
		}
		head, err := r.from.DB.Head(ctx)
		if err != nil {
			return err
		}
		_, err = r.to.DB.Write(ctx, []kcv.Row{CursorsRow}, func(l *kcv.Locked) (kcv.Batch, error) {
			results, err := l.Read(ctx, kcv.Query{Row: CursorsRow, Slice: kcv.Column(route.column())})
			if err != nil || len(results[0].Entries) > 0 {
				return kcv.Batch{}, err
			}
			start := kcv.Entry{Column: route.column(), Value: cursor{After: head.Token(), Time: time.Now().UTC()}.encode()}
			change := kcv.Change{Mutation: kcv.Mutation{Row: CursorsRow, Put: []kcv.Entry{start}}, Note: layout.Unlogged}
			return kcv.Batch{Changes: []kcv.Change{change}}, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
