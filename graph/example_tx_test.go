package graph_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
)

// A table has two seats, however many processes book at once.
func ExampleGraph_Update() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	db, err := taograph.Open(ctx, dir, taograph.Options{})
	check(err)
	defer func() { check(db.Close()) }()
	g, err := db.Graph(ctx)
	check(err)
	_, err = g.ApplySchema(ctx, graph.Schema{Edges: map[string]graph.EdgeType{"seats": {}}})
	check(err)

	for _, guest := range []string{"ann", "bob", "cy"} {
		outcome := g.Update(ctx, func(tx *graph.Tx) error {
			taken, err := tx.Count(ctx, graph.List{From: "table", Type: "seats"})
			if err != nil {
				return err
			}
			if taken == 2 {
				return errors.New("the table is full")
			}
			return tx.Write(graph.PutEdge{From: "table", Type: "seats", To: guest})
		})
		fmt.Println(guest, outcome.Err)
	}
	// Output:
	// ann <nil>
	// bob <nil>
	// cy the table is full
}
