package api

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"testing"
	"time"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/kcv/pebble"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testcluster"
)

// In these tests the reader is a client of its own, which has no token.

func TestAReadShowsEveryWriteThroughTheSameNode(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), testcluster.New(t, folder(t))
	router, caches := c.Serve(3)
	prepare(ctx, t, c.Client(router))
	for n, node := range append(caches, router) {
		writer, reader := c.Client(node), c.Client(node)
		from := fmt.Sprint("from", n)
		for i := range 21 {
			to := fmt.Sprint(from, "-", i)
			equal(t, count(ctx, t, reader, to, "followed_by"), 0) // which caches it
			// A large record takes a follower longer than the reply takes the caller.
			add := follow(from, to)
			padding := tao.ObjectAdd{ID: to + "-note", Type: "note", Props: tao.Props(fmt.Sprintf(`{"text":"%060000d"}`, 0))}
			must(writer.Batch(ctx, tao.Batch{Calls: []tao.Call{add, padding}, Atomic: true}))(t)
			switch i % 3 {
			case 0:
				equal(t, count(ctx, t, reader, from, "follows"), int64(i+1))
			case 1:
				equal(t, count(ctx, t, reader, to, "followed_by"), 1)
			case 2:
				walk := graph.Traversal{Start: []string{from}}.Out("follows").Count()
				equal(t, int(must(reader.Traverse(ctx, tao.Traverse{Traversal: walk}))(t).Count), i+1)
			}
		}
	}
}

// describe changes one entity of the catalogue, whose object has its guid as an id.
func describe(ctx context.Context, t *testing.T, c *client.Client, text string) (id string) {
	attributes := catalog.Props(`{"qualifiedName":"t@db","name":"t","description":"` + text + `"}`)
	return must(c.Catalog().Upsert(ctx, catalog.Upsert{Entities: []catalog.Entity{{TypeName: "DataSet", Attributes: attributes}}}))(t).GUIDs[0]
}

func version(ctx context.Context, t *testing.T, s tao.API, id string, strong bool) uint64 {
	return must(s.ObjectGet(ctx, tao.ObjectGet{ID: id, Consistency: tao.Consistency{Strong: strong}}))(t).Version
}

func TestAReadOfTheGraphShowsAWriteToTheCatalogue(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), testcluster.New(t, folder(t))
	router, _ := c.Serve(3)
	direct, plain := c.Dial(router.GRPCAddr(), client.Options{Direct: true}), c.Client(router)
	prepare(ctx, t, plain)
	outside := c.Open()
	t.Cleanup(func() { equal(t, outside.Close(), nil) })
	for i := range 6 {
		must(outside.AssocAdd(ctx, follow("a", strconv.Itoa(i))))(t) // after which the leader waits for its next poll
		id := describe(ctx, t, direct, strconv.Itoa(i))
		cached := version(ctx, t, []tao.API{direct, plain}[i%2], id, false)
		equal(t, cached, version(ctx, t, plain, id, true))
	}
}

func TestAServerShowsItsWriteToTheCatalogueAfterAnothersCommit(t *testing.T) {
	t.Parallel()
	ctx, backend := t.Context(), must(pebble.Open(folder(t)))(t)
	t.Cleanup(func() { equal(t, backend.Close(), nil) })
	var dbs [2]*taograph.DB
	for i := range dbs {
		dbs[i] = must(taograph.OpenOn(ctx, backend, taograph.Options{PollInterval: time.Hour, Logger: slog.New(slog.DiscardHandler)}))(t)
		t.Cleanup(func() { equal(t, dbs[i].Close(), nil) })
	}
	s := serve(t, dbs[0], nil)
	prepare(ctx, t, s)
	for i := range 3 {
		must(dbs[1].AssocAdd(ctx, follow("a", strconv.Itoa(i))))(t)
		id := describe(ctx, t, s.Client, strconv.Itoa(i))
		cached := version(ctx, t, s, id, false)
		equal(t, cached, version(ctx, t, s, id, true))
	}
}
