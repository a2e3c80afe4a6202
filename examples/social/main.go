// Command social is a small social network whose only store is taograph. It acts out a day in the life of a few
// users, and prints what they see. docs/social-app.md explains it.
package main

import (
	"context"
	_ "embed"
	"flag"
	"io"
	"log"
	"os"
	"strings"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/graph"
)

//go:embed schema.yaml
var schemaFile string

func main() {
	server := flag.String("server", "", "the gRPC address of a server whose tenant is empty; without it, a temporary folder is the store")
	flag.Parse()
	if err := run(context.Background(), *server, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, server string, out io.Writer) error {
	if server != "" {
		c, err := client.Dial(server, client.Options{})
		if err != nil {
			return err
		}
		defer c.Close()
		return runOn(ctx, c, out)
	}
	dir, err := os.MkdirTemp("", "social")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	db, err := taograph.Open(ctx, dir, taograph.Options{})
	if err != nil {
		return err
	}
	defer db.Close()
	return runOn(ctx, db, out)
}

func runOn(ctx context.Context, db Store, out io.Writer) error {
	app, err := setUp(ctx, db)
	if err != nil {
		return err
	}
	return tour(ctx, app, out)
}

func setUp(ctx context.Context, db Store) (App, error) {
	schema, err := graph.ParseSchema(strings.NewReader(schemaFile))
	if err == nil {
		_, err = db.SchemaApply(ctx, schema)
	}
	return App{DB: db, MaxFollows: 2}, err
}
