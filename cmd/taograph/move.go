package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/taograph/taograph/tenant"
)

type tenantMoveCmd struct {
	tenantArg
	Database string `placeholder:"URL" help:"Where to: a mysql:// URL, or main for the store's own database. By default it stays where it is."`
	Shards   int    `help:"The number of MySQL tables for each store. By default it stays as it is."`
	Number   int    `help:"Which of the tenant's databases moves, from 0."`
	Repoint  bool   `help:"Copy nothing, and only change the URL to --database, a replica that has been promoted."`
	Cancel   bool   `help:"Undo the move under way."`
	waitFlag
}

func (c *tenantMoveCmd) Run(ctx context.Context, a *app) error {
	return a.with(ctx, func(s store) error {
		info, err := s.TenantMove(ctx, tenant.Move{
			Name: c.Name, Number: c.Number, Database: c.Database, Shards: c.Shards, Repoint: c.Repoint, Cancel: c.Cancel,
		})
		switch {
		case err != nil:
			return err
		case c.Repoint:
			return a.print(info, func() { a.row(fmt.Sprintf("repointed database %d of the tenant %s", c.Number, info.Name)) })
		case !info.Move.Running():
			return a.print(info, func() { a.row(fmt.Sprintf("database %d of the tenant %s is there already", c.Number, info.Name)) })
		case !c.waits(a):
			a.note("the server goes on with it: follow it with taograph tenant list")
		default:
			if info, err = a.awaitMove(ctx, s, info); errors.Is(err, errDeletedInMove) {
				return err
			} else if err != nil {
				return fmt.Errorf("%w; the move is stored, and goes on with: taograph tenant move %s --wait", err, c.Name)
			}
		}
		if err := a.print(info, func() { a.row(info.Name, describeMove(info.Move)) }); err != nil {
			return err
		}
		return c.outcome(info.Move)
	})
}

func (c *tenantMoveCmd) outcome(m *tenant.MoveStatus) error {
	switch {
	case c.Cancel && m.State == tenant.MoveDone:
		return fmt.Errorf("the tenant %s had switched to its new place already: to go back, move it again", c.Name)
	case !c.Cancel && m.State == tenant.MoveFailed:
		return fmt.Errorf("the move failed, and the tenant %s is where it was: %s", c.Name, m.Reason)
	case !c.Cancel && m.State == tenant.MoveCancelled:
		return fmt.Errorf("the move was cancelled, and the tenant %s is where it was", c.Name)
	}
	return nil
}

var errDeletedInMove = errors.New("the tenant was deleted during its move")

// awaitMove returns a tenant once its move has ended. It says what holds that up, and shows its progress on a terminal.
func (a *app) awaitMove(ctx context.Context, s store, info tenant.Info) (tenant.Info, error) {
	bar := a.newProgress(-1, inBytes)
	defer bar.clear()
	for told := ""; info.Move.Running(); {
		m := info.Move
		if m.Reason != told && m.Reason != "" {
			bar.clear()
			a.note(oneLine(string(m.State) + ": " + m.Reason))
			told = m.Reason
		}
		bar.show(string(m.State), m.CopiedBytes+m.VerifiedBytes)
		select {
		case <-time.After(time.Second / 4):
		case <-ctx.Done():
			return info, ctx.Err()
		}
		tenants, err := s.TenantList(ctx)
		if err != nil {
			return info, err
		}
		i := slices.IndexFunc(tenants, func(t tenant.Info) bool {
			return t.Name == info.Name && t.State != tenant.Deleting && t.Move != nil
		})
		if i < 0 {
			return info, errDeletedInMove
		}
		info = tenants[i]
	}
	return info, nil
}

func describeMove(m *tenant.MoveStatus) string {
	text := fmt.Sprintf("%s: database %d to %s in %s, %s copied, %s verified",
		m.State, m.Number, m.Database, count(int64(m.Shards), "shard"), showSize(m.CopiedBytes), showSize(m.VerifiedBytes))
	if m.PausedMillis > 0 {
		text += fmt.Sprintf(", writes paused for %d ms", m.PausedMillis)
	}
	if m.Reason != "" {
		text += " (" + oneLine(m.Reason) + ")"
	}
	return text
}
