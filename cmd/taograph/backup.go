package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/taograph/taograph"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/backupfile"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

type backupCmd struct {
	File string `arg:"" help:"Where to write; - for standard output."`
}

func (c *backupCmd) Run(ctx context.Context, a *app) error {
	return a.with(ctx, func(s store) error {
		var info graph.BackupInfo
		write := func(w io.Writer) (err error) {
			info, err = s.Backup(ctx, w)
			return err
		}
		if c.File != "-" {
			if err := writeFile(c.File, write); err != nil {
				return err
			}
			return a.print(info, func() { a.row("backed up " + describeBackup(info)) })
		}
		if err := cmp.Or(write(a.stdout), a.stdout.Flush()); err != nil {
			return fmt.Errorf("the backup is not complete: %v", err) //nolint:errorlint // here a closed pipe is a failure
		}
		a.note("backed up " + describeBackup(info))
		return nil
	})
}

func describeBackup(info graph.BackupInfo) string {
	text := fmt.Sprintf("%s (%s) as of %s", count(info.Rows, "row"), count(info.Bytes, "byte"), info.Time.Format(time.RFC3339))
	return strings.TrimSpace(text + " " + field("token", info.Token.String()))
}

type restoreCmd struct {
	File    string `arg:"" help:"A backup; - for standard input."`
	Replace bool   `help:"Discard the data that the tenant has."`
}

func (c *restoreCmd) Run(ctx context.Context, a *app) error {
	file, err := a.openBackup(ctx, c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	return a.withCreated(ctx, func(s store) error {
		if err := a.needTenant(ctx, s); err != nil {
			return err
		}
		buffered := bufio.NewReaderSize(file, backupfile.StartBytes)
		start, _ := buffered.Peek(backupfile.StartBytes) // a file may be shorter, and any other error comes again
		token := backupfile.TokenOf(start)
		info, err := s.Restore(ctx, buffered, graph.RestoreOptions{Replace: c.Replace})
		if err != nil {
			return err
		}
		if !token.IsZero() {
			a.note("for the changes since the backup, watch the tenant that it is of with --after " + token.String())
		}
		if db, embedded := s.(*taograph.DB); embedded {
			if err := a.awaitRestoredUpgrade(ctx, db); err != nil {
				return err
			}
		}
		return a.print(info, func() { a.row("restored " + describeBackup(info)) })
	})
}

// openBackup reads a backup through before it returns it, so that a bad one makes no store or tenant.
func (a *app) openBackup(ctx context.Context, name string) (io.ReadCloser, error) {
	in, err := a.open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	verify := func(r io.Reader) error {
		file, err := backupfile.Spool(ctx, r)
		if err != nil {
			return fmt.Errorf("%s: %w", in.name, err)
		}
		file.Close()
		return nil
	}
	if in.size > 0 {
		if err := verify(in); err != nil {
			return nil, err
		}
		return a.open(ctx, name)
	}
	kept, err := os.CreateTemp("", "taograph-restore-") // a pipe can be read only once
	if err != nil {
		return nil, fmt.Errorf("%s cannot be kept in a temporary file: %w; set TMPDIR to a folder with room", in.name, err)
	}
	defer os.Remove(kept.Name())
	defer kept.Close()
	if err := verify(io.TeeReader(in, kept)); err != nil {
		return nil, err
	}
	return a.open(ctx, kept.Name())
}

// needTenant creates the tenant if it is missing.
func (a *app) needTenant(ctx context.Context, s store) error {
	if _, err := s.Usage(ctx); !errors.Is(err, tao.ErrNotFound) { // which, unlike a list of tenants, needs no operator
		return err
	}
	if _, err := s.TenantCreate(ctx, tenant.Spec{Name: a.Tenant}); err != nil {
		return err
	}
	a.note("created the tenant " + a.Tenant)
	return nil
}
