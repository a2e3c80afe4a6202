package taograph_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

func Example() {
	if err := follow(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// user:3 has 2 followers
	// user:1 may want to follow [{user:4 2}]
}

func follow(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "taograph")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	db, err := taograph.Open(ctx, dir, taograph.Options{}) // or "mysql://user:password@host:3306/database"
	if err != nil {
		return err
	}
	defer db.Close()

	schema := graph.Schema{Edges: map[string]graph.EdgeType{"follows": {Inverse: "followed_by"}}}
	if _, err := db.SchemaApply(ctx, schema); err != nil {
		return err
	}
	for _, pair := range [][2]string{{"user:1", "user:2"}, {"user:1", "user:3"}, {"user:2", "user:3"}, {"user:2", "user:4"}, {"user:3", "user:4"}} {
		if _, err := db.AssocAdd(ctx, tao.AssocAdd{From: pair[0], Type: "follows", To: pair[1]}); err != nil {
			return err
		}
	}

	followers, err := db.AssocCount(ctx, tao.AssocCount{From: "user:3", Type: "followed_by"})
	if err != nil {
		return err
	}
	fmt.Println("user:3 has", followers, "followers")

	strangers := graph.From("user:1").Out("follows").Remember("known").Out("follows").Except("known").Except("start")
	suggested, err := db.Traverse(ctx, tao.Traverse{Traversal: strangers.Rank(10)})
	if err != nil {
		return err
	}
	fmt.Println("user:1 may want to follow", suggested.Ranks)
	return nil
}
