package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/taograph/taograph/tenant"
)

type tenantCmd struct {
	Create  tenantCreateCmd  `cmd:"" help:"Create a tenant."`
	Extend  tenantExtendCmd  `cmd:"" help:"Give a tenant one more database."`
	Move    tenantMoveCmd    `cmd:"" help:"Move a tenant to another database, or change its number of shards, while it is in use."`
	List    tenantListCmd    `cmd:"" help:"List the tenants."`
	Set     tenantSetCmd     `cmd:"" help:"Change a tenant's quotas, while it is served. 0 lifts one."`
	Usage   tenantUsageCmd   `cmd:"" help:"Print what a tenant uses, beside its quotas."`
	Suspend tenantSuspendCmd `cmd:"" help:"Stop serving a tenant, and keep its data."`
	Resume  tenantResumeCmd  `cmd:"" help:"Serve a suspended tenant again."`
	Delete  tenantDeleteCmd  `cmd:"" help:"Remove a tenant for good, with its data and its keys."`
}

type tenantCreateCmd struct {
	Name     string   `arg:"" help:"Up to 32 lower-case letters, digits and hyphens."`
	Shards   int      `default:"1" help:"The number of MySQL tables for each of its stores."`
	Database []string `sep:"none" placeholder:"URL" help:"The mysql:// URL of a database of its own, or main for the store's. Repeat it for several."`
}

func (c *tenantCreateCmd) Run(ctx context.Context, a *app) error {
	return a.withCreated(ctx, func(s store) error {
		info, err := s.TenantCreate(ctx, tenant.Spec{Name: c.Name, Shards: c.Shards, Databases: c.Database})
		if err != nil {
			return err
		}
		return a.print(info, func() { a.row("created the tenant " + info.Name) })
	})
}

type tenantExtendCmd struct {
	tenantArg
	Database string `required:"" placeholder:"URL" help:"A mysql:// URL, or main for the store's own database."`
	Shards   int    `help:"The number of MySQL tables for each store in it. The default is that of the tenant's first database."`
}

func (c *tenantExtendCmd) Run(ctx context.Context, a *app) error {
	info, err := ask(ctx, a, func(s store, ctx context.Context) (tenant.Info, error) {
		return s.TenantExtend(ctx, tenant.Extension{Name: c.Name, Database: c.Database, Shards: c.Shards})
	})
	if err != nil {
		return err
	}
	return a.print(info, func() { a.row(fmt.Sprintf("gave the tenant %s its database %d", info.Name, len(info.Databases)-1)) })
}

type tenantListCmd struct{}

func (tenantListCmd) Run(ctx context.Context, a *app) error {
	tenants, err := ask(ctx, a, store.TenantList)
	if err != nil {
		return err
	}
	reply := struct {
		Tenants []tenant.Info `json:"tenants"`
	}{tenants}
	return a.print(reply, func() {
		for _, t := range tenants {
			cells := []string{t.Name, string(t.State), "shards=" + strconv.Itoa(t.Shards), "created=" + t.Created.Format(time.RFC3339),
				"database=" + cmp.Or(strings.Join(t.Databases, ","), "main")}
			if m := t.Move; m.Running() || m != nil && m.Reason != "" {
				cells = append(cells, "move="+describeMove(m))
			}
			a.row(cells...)
		}
	})
}

type tenantArg struct {
	Name string `arg:"" help:"The tenant."`
}

func (t tenantArg) change(
	ctx context.Context, a *app, done string, method func(store, context.Context, string) (tenant.Info, error),
) error {
	info, err := ask(ctx, a, func(s store, ctx context.Context) (tenant.Info, error) { return method(s, ctx, t.Name) })
	if err != nil {
		return err
	}
	return a.print(info, func() { a.row(done + " the tenant " + info.Name) })
}

type tenantSuspendCmd struct{ tenantArg }

func (c *tenantSuspendCmd) Run(ctx context.Context, a *app) error {
	return c.change(ctx, a, "suspended", store.TenantSuspend)
}

type tenantResumeCmd struct{ tenantArg }

func (c *tenantResumeCmd) Run(ctx context.Context, a *app) error {
	return c.change(ctx, a, "resumed", store.TenantResume)
}

type tenantDeleteCmd struct {
	tenantArg
	Yes bool `help:"Confirm that its data is to go."`
}

func (c *tenantDeleteCmd) Run(ctx context.Context, a *app) error {
	if !c.Yes {
		return fmt.Errorf("this removes all the data and keys of the tenant %s for good: add --yes to go ahead", showID(c.Name))
	}
	if err := a.with(ctx, func(s store) error { return s.TenantDelete(ctx, c.Name) }); err != nil {
		return err
	}
	return a.print(struct{}{}, func() { a.row("deleted the tenant " + c.Name) })
}
