package kcv_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/pebble"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "kcv")
	check(err)
	defer os.RemoveAll(dir)

	backend, err := pebble.Open(dir) // or mysql.Open(ctx, "mysql://user:password@host/database")
	check(err)
	defer backend.Close()
	db, err := kcv.Open(ctx, backend, "shop", kcv.Options{})
	check(err)
	check(db.OpenStore(ctx, "orders"))
	start, err := db.Head(ctx)
	check(err)

	// Add each order unless its day has one already.
	ada := kcv.Row{Store: "orders", Key: "ada"}
	for _, order := range []kcv.Entry{
		{Column: "2024-03-01", Value: "tea"},
		{Column: "2024-03-01", Value: "coffee"},
		{Column: "2024-03-09", Value: "ink"},
	} {
		_, err = db.Update(ctx, func(tx *kcv.Tx) error {
			if _, taken, err := tx.Get(ctx, ada, order.Column); err != nil || taken {
				return err
			}
			return tx.Mutate(kcv.Mutation{Row: ada, Put: []kcv.Entry{order}})
		})
		check(err)
	}

	results, err := db.Read(ctx, kcv.Query{Row: ada, Slice: kcv.Slice{Reverse: true, Limit: 10}})
	check(err)
	fmt.Println("newest first:", results[0].Entries)

	records, err := db.Log(ctx, start, 100)
	check(err)
	for _, r := range records {
		fmt.Println("commit", r.Position.Seq, r.Changes[0].Key, r.Changes[0].Put)
	}
	// Output:
	// newest first: [{2024-03-09 ink} {2024-03-01 tea}]
	// commit 1 ada [{2024-03-01 tea}]
	// commit 2 ada [{2024-03-09 ink}]
}
