package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/docker/go-units"

	"github.com/taograph/taograph/tenant"
)

// setting is a number that may be left as it is.
type setting struct{ value *int64 }

func (s *setting) parse(text []byte, parse func(string) (int64, error), like string) error {
	n, err := parse(string(text))
	if err != nil || n < 0 {
		return fmt.Errorf("%q is not 0 or %s", text, like)
	}
	s.value = &n
	return nil
}

type (
	countSetting  struct{ setting }
	sizeSetting   struct{ setting }
	millisSetting struct{ setting }
)

func (s *countSetting) UnmarshalText(text []byte) error {
	return s.parse(text, func(t string) (int64, error) { return strconv.ParseInt(t, 10, 64) }, "a whole number above it")
}

func (s *sizeSetting) UnmarshalText(text []byte) error {
	return s.parse(text, units.RAMInBytes, "a size such as 512MiB or 20GiB")
}

func (s *millisSetting) UnmarshalText(text []byte) error {
	return s.parse(text, func(t string) (int64, error) {
		d, err := time.ParseDuration(t)
		if d != 0 && d < time.Millisecond {
			return -1, err
		}
		return d.Milliseconds(), err
	}, "a duration of at least 1ms, such as 500ms")
}

type tenantSetCmd struct {
	Name        string       `arg:"" help:"The tenant."`
	Reads       countSetting `placeholder:"N" help:"The most reads a second, on each server."`
	Writes      countSetting `placeholder:"N" help:"The most writes a second, on each server."`
	StoredBytes sizeSetting  `placeholder:"SIZE" help:"The size, such as 20GiB, from which it can add no data."`
	Connections countSetting `placeholder:"N" help:"The most database connections for its reads, on each server."`
	CacheBytes  sizeSetting  `placeholder:"SIZE" help:"The most of the cache, such as 64MiB, on each server."`
}

func (c *tenantSetCmd) Run(ctx context.Context, a *app) error {
	change := tenant.Change{
		Name: c.Name, ReadsPerSecond: c.Reads.value, WritesPerSecond: c.Writes.value, StoredBytes: c.StoredBytes.value,
		Connections: c.Connections.value, CacheBytes: c.CacheBytes.value,
	}
	if change == (tenant.Change{Name: c.Name}) {
		return errors.New("there is nothing to set: " +
			"give --reads, --writes, --stored-bytes, --connections or --cache-bytes, with 0 to lift a quota")
	}
	info, err := ask(ctx, a, func(s store, ctx context.Context) (tenant.Info, error) { return s.TenantSet(ctx, change) })
	if err != nil {
		return err
	}
	return a.print(info, func() { a.row(append([]string{info.Name}, quotaCells(info.Quotas)...)...) })
}

func showCount(n int64) string { return strconv.FormatInt(n, 10) }

func showSize(n int64) string { return units.BytesSize(float64(n)) }

func showQuota(n int64, show func(int64) string) string {
	if n == 0 {
		return "none"
	}
	return show(n)
}

func quotaCells(q tenant.Quotas) []string {
	return []string{
		"reads=" + showQuota(q.ReadsPerSecond, showCount), "writes=" + showQuota(q.WritesPerSecond, showCount),
		"stored-bytes=" + showQuota(q.StoredBytes, showSize), "connections=" + showQuota(q.Connections, showCount),
		"cache-bytes=" + showQuota(q.CacheBytes, showSize),
	}
}

type tenantUsageCmd struct {
	Name string `arg:"" optional:"" help:"The tenant; --tenant unless given."`
}

func (c *tenantUsageCmd) Run(ctx context.Context, a *app) error {
	u, err := ask(tenant.With(ctx, cmp.Or(c.Name, a.Tenant)), a, store.Usage)
	if err != nil {
		return err
	}
	return a.print(u, func() {
		q := u.Tenant.Quotas
		perSecond := func(n int64) string { return showCount(n) + "/s" }
		a.row("tenant", u.Tenant.Name, string(u.Tenant.State))
		a.row("stored", showSize(u.StoredBytes), "quota="+showQuota(q.StoredBytes, showSize))
		a.row("cache", showSize(u.CacheBytes), "quota="+showQuota(q.CacheBytes, showSize),
			"hits="+showCount(u.Hits), "misses="+showCount(u.Misses))
		a.row("reads", showCount(u.Reads), "quota="+showQuota(q.ReadsPerSecond, perSecond),
			"connections="+showQuota(q.Connections, showCount))
		a.row("writes", showCount(u.Writes), "quota="+showQuota(q.WritesPerSecond, perSecond))
		a.row("refused", showCount(u.Refused))
	})
}

type limitsCmd struct {
	Show limitsShowCmd `cmd:"" help:"Print the limits in force."`
	Set  limitsSetCmd  `cmd:"" help:"Change limits on every server, while they run. 0 restores a default."`
}

type limitsShowCmd struct{}

func (limitsShowCmd) Run(ctx context.Context, a *app) error {
	return a.printLimits(ask(ctx, a, store.LimitsGet))
}

type limitsSetCmd struct {
	Queries      countSetting  `placeholder:"N" help:"The most queries at once from a server to a database."`
	Queue        countSetting  `placeholder:"N" help:"The most calls of one tenant that wait for their turn."`
	Wait         millisSetting `placeholder:"DURATION" help:"The longest that a call waits for its turn."`
	EdgeQueue    countSetting  `placeholder:"N" help:"The most requests under way that write one edge."`
	LogRetention millisSetting `placeholder:"DURATION" help:"How long the log of changes keeps a record."`
}

func (c *limitsSetCmd) Run(ctx context.Context, a *app) error {
	change := tenant.LimitsChange{
		Queries: c.Queries.value, Queue: c.Queue.value, WaitMillis: c.Wait.value,
		EdgeQueue: c.EdgeQueue.value, LogRetentionMillis: c.LogRetention.value,
	}
	if change == (tenant.LimitsChange{}) {
		return errors.New("there is nothing to set: give --queries, --queue, --wait, --edge-queue or --log-retention")
	}
	return a.printLimits(ask(ctx, a, func(s store, ctx context.Context) (tenant.Limits, error) { return s.LimitsSet(ctx, change) }))
}

func (a *app) printLimits(l tenant.Limits, err error) error {
	if err != nil {
		return err
	}
	return a.print(l, func() {
		if l.Queries > 0 { // a folder has no connections
			a.row("queries", showCount(l.Queries))
			a.row("queue", showCount(l.Queue))
			a.row("wait", (time.Duration(l.WaitMillis) * time.Millisecond).String())
		}
		a.row("edge-queue", showCount(l.EdgeQueue))
		a.row("log-retention", (time.Duration(l.LogRetentionMillis) * time.Millisecond).String())
	})
}
