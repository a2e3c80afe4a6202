// Package demo holds the sample graph and catalogue of taograph demo, and the commands to try on them.
package demo

import (
	"context"
	"fmt"
	"time"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

const users, posts = 50, 20

// Load fills an empty store with made-up users and posts, and a shop's catalogue, the same on every run.
func Load(ctx context.Context, db *taograph.DB) error {
	_, err := db.SchemaApply(ctx, graph.Schema{
		Vertices: map[string]graph.VertexType{"user": {}, "post": {}},
		Edges: map[string]graph.EdgeType{
			"follows": {Inverse: "followed_by"},
			"friend":  {Symmetric: true},
			"wrote":   {Inverse: "written_by"},
			"likes":   {Inverse: "liked_by"},
		},
	})
	if err != nil {
		return err
	}
	if _, err = db.Batch(ctx, tao.Batch{Calls: sample(), Atomic: true}); err != nil {
		return err
	}
	return loadCatalog(ctx, db.Catalog())
}

// sample makes low numbers popular: users follow and like the numbers that divide their own.
func sample() (calls []tao.Call) {
	user := func(n int) string { return fmt.Sprint("user:", n) }
	post := func(n int) string { return fmt.Sprint("post:", n) }
	at := time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)
	link := func(from, edgeType, to string) {
		at = at.Add(time.Hour)
		calls = append(calls, tao.AssocAdd{From: from, Type: edgeType, To: to, Time: at})
	}
	for p := 1; p <= posts; p++ {
		calls = append(calls, tao.ObjectAdd{ID: post(p), Type: "post", Props: tao.Props(fmt.Sprintf(`{"text":"Sample post %d"}`, p))})
		link(user(1+p/3), "wrote", post(p))
	}
	for u := 1; u <= users; u++ {
		calls = append(calls, tao.ObjectAdd{ID: user(u), Type: "user", Props: tao.Props(fmt.Sprintf(`{"name":"Sample user %d"}`, u))})
		link(user(u), "friend", user(u%users+1))
		for n := 1; n < u; n++ {
			if u%n != 0 {
				continue
			}
			link(user(u), "follows", user(n))
			if n <= posts {
				link(user(u), "likes", post(n))
			}
		}
	}
	return calls
}

// Guide says what to try. program is the shell words that run a command against the demo,
// and httpAddr is where it serves HTTP.
func Guide(program, httpAddr string) string {
	return fmt.Sprintf(`The demo is serving sample data: %[3]d made-up users and %[4]d posts.
Look at it in the console, at http://%[7]s/
Or try these in another terminal, from this folder:

  %[1]s assoc count user:1 followed_by
  %[1]s assoc range user:1 followed_by --limit 5
  %[1]s assoc add user:1 follows user:7 --props '{"via":"demo"}'
  %[1]s assoc range user:7 followed_by
  %[1]s object get post:1
  %[1]s stats

Whom both of two users follow, the posts of all that one follows, friends' likes by rank, and a shortest path:

  %[1]s assoc intersect user:12 follows user:18 follows
  %[1]s assoc feed user:12 follows wrote --limit 3
  %[1]s traverse user:11 --out friend --out likes --rank 3
  %[1]s path user:49 post:12 --both follows,likes

Or over HTTP:

  %[5]s %[2]s/assoc_count -d '{"from":"post:2","type":"liked_by"}'
  %[5]s %[2]s/assoc_range -d '{"from":"user:12","type":"follows","limit":2}'

The catalogue describes a shop's %[6]d tables. Search it, follow a table's lineage, and see how far the tag PII has spread:

  %[1]s catalog search revenue
  %[1]s catalog search 库存
  %[1]s catalog show core.customers@shop
  %[1]s catalog lineage marts.daily_revenue@shop
  %[1]s catalog search --tag PII

Tag a column, and find what is derived from it through Apache Atlas's API:

  %[1]s catalog tag raw.products.cost_cents@shop Confidential
  curl -sS 'http://%[7]s/api/atlas/v2/search/basic?classification=Confidential'
`, program, "http://"+httpAddr+"/v1/tenants/default", users, posts,
		"curl -sS -H 'Content-Type: application/json'", len(warehouse), httpAddr)
}
