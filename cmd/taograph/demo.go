package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/cmd/taograph/demo"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/pebble"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/tenant"
)

type demoCmd struct {
	listenFlags
	Nodes int `placeholder:"N" help:"Serve as a router in front of so many cache nodes, all in this process."`
}

func (c *demoCmd) Run(ctx context.Context, a *app) error {
	if a.Store != "" {
		a.note("The demo has a temporary store of its own. To serve --store, run taograph serve.")
	}
	if c.Nodes < 0 || c.Nodes > maxDemoNodes {
		return fmt.Errorf("--nodes must be from 1 to %d", maxDemoNodes)
	}
	dir, err := os.MkdirTemp("", "taograph-demo-")
	if err != nil {
		return fmt.Errorf("the demo needs a temporary folder: %w; set TMPDIR to one", err)
	}
	defer os.RemoveAll(dir)
	backend, err := pebble.Open(dir)
	if err != nil {
		return err
	}
	db, err := taograph.OpenOn(ctx, backend, taograph.Options{Logger: a.log})
	if err != nil {
		return errors.Join(err, backend.Close())
	}
	return cmp.Or(c.show(ctx, a, backend, db), db.Close(), backend.Close())
}

func (c *demoCmd) show(ctx context.Context, a *app, backend kcv.Backend, db *taograph.DB) error {
	if err := demo.Load(tenant.With(ctx, tenant.Default), db); err != nil {
		return err
	}
	var o server.Options
	if c.Nodes > 0 {
		nodes, err := startDemoCluster(ctx, backend, c.Nodes,
			slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: slog.LevelError})))
		if err != nil {
			return err
		}
		defer nodes.close()
		o.Cluster = nodes.node(true)
	}
	return c.serve(ctx, a, db, o, func(s *server.Server) {
		command := program() + a.flagsToReach(s.GRPCAddr())
		fmt.Fprint(a.stdout, demo.Guide(command, s.HTTPAddr()))
		if c.Nodes > 0 {
			fmt.Fprintf(a.stdout, "\nThis is a router in front of %s. "+
				"Look at them, and at what they hold:\n\n  %s cluster status\n  %[2]s check --caches\n",
				count(int64(c.Nodes), "cache node"), command)
		}
		fmt.Fprintln(a.stdout, "\nCtrl-C stops the demo and deletes its data.")
		_ = a.stdout.Flush() // the demo goes on without its guide
	})
}

// flagsToReach returns the flags that a command needs for the default tenant at addr, given
// that it is likely to have the same variables as this one.
func (a *app) flagsToReach(addr string) (flags string) {
	if addr != defaultGRPC || a.Store != "" || a.Server != "" {
		flags += " --server " + shellWord(addr)
	}
	if a.Tenant != tenant.Default {
		flags += " --tenant " + tenant.Default
	}
	return flags
}

// program returns the shortest shell words that are sure to run this program from this folder.
func program() string {
	self, err := os.Executable()
	if err != nil {
		return shellWord(os.Args[0])
	}
	if _, err := os.Stat("cmd/taograph/main.go"); err == nil && strings.Contains(self, "go-build") {
		return "go run ./cmd/taograph"
	}
	if onPath, err := exec.LookPath(filepath.Base(os.Args[0])); err == nil && sameFile(onPath, self) {
		return shellWord(filepath.Base(onPath))
	}
	if strings.Contains(os.Args[0], "/") && sameFile(os.Args[0], self) {
		return shellWord(os.Args[0])
	}
	return shellWord(self)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

var plainWord = regexp.MustCompile(`^[\w./:-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
