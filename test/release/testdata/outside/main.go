// A program of another module, which uses taograph as a library.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

var _ tao.API = (*client.Client)(nil)

func main() {
	ctx := context.Background()
	db := must(taograph.Open(ctx, os.Args[1], taograph.Options{}))
	defer db.Close()
	must(db.SchemaApply(ctx, graph.Schema{Edges: map[string]graph.EdgeType{"follows": {Inverse: "followed_by"}}}))
	must(db.AssocAdd(ctx, tao.AssocAdd{From: "ann", Type: "follows", To: "bob"}))
	fmt.Println("bob has", must(db.AssocCount(ctx, tao.AssocCount{From: "bob", Type: "followed_by"})), "follower")
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
