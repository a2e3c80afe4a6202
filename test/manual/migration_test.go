package manual

import (
	"time"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/migrate"
	"github.com/taograph/taograph/tao"
)

// docs/migration.md.

func _(c *client.Client) {
	table := migrate.Table{
		URL: text, Name: text, Columns: text, Where: text, Deleted: text, FromPrefix: text, ToPrefix: text, TimeUnit: text, Zone: text,
	}
	proxy := *reply(migrate.Open(ctx, table, c, migrate.Options{
		Type: text, Inverse: text, Patience: time.Second, TableOf: func(string) string { return text }, Fixed: map[string]string{},
	}))
	var _, _ migrate.Assocs = proxy, c

	for _, phase := range []migrate.Phase{migrate.OldOnly, migrate.WriteBoth, migrate.CompareReads, migrate.ServeGraph, migrate.GraphOnly} {
		succeeds(proxy.SetPhase(phase))
	}
	stats := proxy.Stats()
	are[int64](&stats.Differences, &stats.FailedWrites)
	use(stats.Samples[0])
}

// The proxy's calls are those of tao.API.
func _(proxy migrate.Assocs, api tao.API) {
	alike(new(proxy.AssocAdd), new(api.AssocAdd))
	alike(new(proxy.AssocUpdate), new(api.AssocUpdate))
	alike(new(proxy.AssocDelete), new(api.AssocDelete))
	alike(new(proxy.AssocGet), new(api.AssocGet))
	alike(new(proxy.AssocRange), new(api.AssocRange))
	alike(new(proxy.AssocTimeRange), new(api.AssocTimeRange))
	alike(new(proxy.AssocCount), new(api.AssocCount))
}
