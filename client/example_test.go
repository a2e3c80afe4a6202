package client_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/tao"
)

func Example() {
	addr, stop := serve() // or the gRPC address of a running taograph serve
	defer stop()

	ctx := context.Background()
	c, err := client.Dial(addr, client.Options{})
	check(err)
	defer c.Close()

	_, err = c.SchemaApply(ctx, graph.Schema{Edges: map[string]graph.EdgeType{"follows": {Inverse: "followed_by"}}})
	check(err)
	_, err = c.AssocAdd(ctx, tao.AssocAdd{From: "ada", Type: "follows", To: "grace", Props: `{"via":"search"}`})
	check(err)

	page, err := c.AssocRange(ctx, tao.AssocRange{From: "grace", Type: "followed_by"})
	check(err)
	for _, a := range page.Assocs {
		fmt.Println(a.From, a.Type, a.To, a.Props)
	}
	// Output: grace followed_by ada {"via":"search"}
}

// serve runs a server on an empty store.
func serve() (addr string, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	dir, err := os.MkdirTemp("", "taograph")
	check(err)
	db, err := taograph.Open(ctx, dir, taograph.Options{})
	check(err)
	s, err := server.Listen(db, server.Options{HTTP: "127.0.0.1:0", GRPC: "127.0.0.1:0"})
	check(err)
	served := make(chan error)
	go func() { served <- s.Serve(ctx) }()
	return s.GRPCAddr(), func() {
		cancel()
		check(<-served)
		check(db.Close())
		check(os.RemoveAll(dir))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
