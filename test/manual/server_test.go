package manual

import (
	"crypto/tls"
	"time"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/tao"
)

// README.md, example_test.go and client/example_test.go; docs/server.md, cluster.md, databases.md, regions.md and tenants.md.

// Opening a store
func _() {
	o := taograph.Options{Replicas: texts, LogRetention: time.Hour, MaxStaleness: time.Minute, NoUpgrade: flag, MemoryBytes: 1 << 30}
	are[*taograph.DB](reply(taograph.Open(ctx, text, o)), reply(taograph.OpenReplica(ctx, text, o)))
}

// Upgrading it
func _(db *taograph.DB) { succeeds(db.Upgrade(ctx, func(string, graph.Job) {})) }

// Serving it
func _(db *taograph.DB) {
	s := *reply(server.Listen(db, server.Options{HTTP: text, GRPC: text, Region: &server.Region{Primary: text}}))
	text = s.GRPCAddr()
	succeeds(s.Serve(ctx))
}

// Calling it
func _(config *tls.Config) {
	c := *reply(client.Dial(text, client.Options{Key: text, TLS: config, Direct: flag}))
	are[*client.Client](&c)
	page := reply(c.AssocRange(ctx, tao.AssocRange{}))
	assoc(&page.Assocs[0])
	use(tao.AssocAdd{Props: `{"via":"search"}`})
}
