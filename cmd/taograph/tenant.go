package main

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/taograph/taograph/tenant"
)

type tenantCmd struct {
	Create tenantCreateCmd `cmd:"" help:"Create a tenant."`
	List   tenantListCmd   `cmd:"" help:"List the tenants."`
}

type tenantCreateCmd struct {
	Name     string   `arg:"" help:"Up to 32 lower-case letters, digits and hyphens."`
	Shards   int      `default:"1" help:"The number of MySQL tables for each of its stores."`
	Database []string `sep:"none" placeholder:"URL" help:"The mysql:// URL of a database of its own."`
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
			a.row(t.Name, "shards="+strconv.Itoa(t.Shards), "created="+t.Created.Format(time.RFC3339),
				"database="+cmp.Or(strings.Join(t.Databases, ","), "main"))
		}
	})
}
