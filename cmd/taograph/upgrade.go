package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/tao"
)

// progressInterval is how often an upgrade prints a line where it cannot draw a bar.
const progressInterval = 10 * time.Second

type upgradeCmd struct{}

func (upgradeCmd) Run(ctx context.Context, a *app) error {
	if a.Store == "" || a.Server != "" {
		return errors.New("upgrade needs a store, and no server: give --store FOLDER or --store mysql://user:password@host:port/database")
	}
	if err := a.checkStoreExists(); err != nil {
		return err
	}
	db, err := taograph.Open(ctx, a.Store, a.storeOptions())
	if err != nil {
		return err
	}
	if err := cmp.Or(a.awaitUpgrade(ctx, db), db.Close()); err != nil {
		return fmt.Errorf("the upgrade has not ended, and goes on from where it is when you run this again: %w", err)
	}
	reply := struct {
		Format int `json:"format"`
	}{types.Format}
	return a.print(reply, func() { a.row(fmt.Sprint("the store is in format ", reply.Format)) })
}

// storeOptions are those of one command, which has no use for a cache, and leaves the log to the servers.
func (a *app) storeOptions() taograph.Options {
	return taograph.Options{CacheBytes: tao.NoCache, LogRetention: tao.NoTrim, Logger: a.log}
}

// openStore opens --store for any other command, which must not shut out a fleet of servers. It finishes the upgrade
// of a folder, since nothing else may be there to carry that on.
func (a *app) openStore(ctx context.Context) (*taograph.DB, error) {
	o := a.storeOptions()
	o.NoUpgrade = true
	db, err := taograph.Open(ctx, a.Store, o)
	if err != nil || !isFolder(a.Store) || !db.Service().Registry().Upgrading() {
		return db, err
	}
	if err := a.awaitUpgrade(ctx, db); err != nil && ctx.Err() == nil { // the command still works, and may be the check that is needed
		a.note("the upgrade has not ended: " + err.Error())
	}
	return db, nil
}

// awaitRestoredUpgrade waits for the job that a backup of an older format starts.
func (a *app) awaitRestoredUpgrade(ctx context.Context, db *taograph.DB) error {
	g, err := db.Graph(ctx)
	if err != nil {
		return err
	}
	err = a.showUpgrade(func(report upgradeReport) error {
		return g.Upgrade(ctx, func(j graph.Job) { report(a.Tenant, j) })
	})
	if err != nil {
		return fmt.Errorf("the backup is restored and in use, and taograph upgrade finishes converting it: %w", err)
	}
	return nil
}

func (a *app) awaitUpgrade(ctx context.Context, db *taograph.DB) error {
	return a.showUpgrade(func(report upgradeReport) error { return db.Upgrade(ctx, report) })
}

type upgradeReport = func(tenantName string, j graph.Job)

// showUpgrade shows the progress that wait reports.
func (a *app) showUpgrade(wait func(upgradeReport) error) error {
	bar := a.newProgress(-1, inItems)
	defer bar.clear()
	var printed time.Time
	return wait(func(tenantName string, j graph.Job) {
		text := oneLine(fmt.Sprintf("upgrading the tenant %s: scanned %d, changed %d %s", tenantName, j.Scanned, j.Changed, j.Reason))
		bar.show(text, j.Scanned)
		if !bar.shown() && time.Since(printed) >= progressInterval {
			a.note(text)
			printed = time.Now()
		}
	})
}
