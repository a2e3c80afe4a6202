// Command taograph serves a graph store, and reads and writes one. docs/cli.md describes it.
package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // for --time-zone, on machines that have no zone files

	"github.com/taograph/taograph/tenant"
)

// commands is the grammar of the command line. Each group has a file of its own.
type commands struct {
	globals

	Demo     demoCmd     `cmd:"" help:"Serve sample data from a temporary store, and print what to try."`
	Serve    serveCmd    `cmd:"" help:"Serve --store over gRPC and HTTP."`
	Tenants  tenantCmd   `cmd:"" name:"tenant" help:"Create, limit, suspend and delete tenants."`
	Keys     keyCmd      `cmd:"" name:"key" help:"Make, list and revoke keys."`
	Cluster  clusterCmd  `cmd:"" help:"Show the nodes of a cluster, and route tenants to them."`
	Limits   limitsCmd   `cmd:"" help:"Show and change the limits that protect the database."`
	Schema   schemaCmd   `cmd:"" help:"Declare and show types, and drop indexes."`
	Import   importCmd   `cmd:"" help:"Load a file."`
	Export   exportCmd   `cmd:"" help:"Write data out."`
	Assoc    assocCmd    `cmd:"" help:"Write and read associations (edges)."`
	Object   objectCmd   `cmd:"" help:"Write and read objects (vertices)."`
	Batch    batchCmd    `cmd:"" help:"Run the calls in a file of JSON, atomically and under requirements if it says so."`
	Traverse traverseCmd `cmd:"" help:"Walk the graph from some ids, taking the steps in the order given."`
	Path     pathCmd     `cmd:"" help:"Print a shortest path between two ids."`
	Gremlin  gremlinCmd  `cmd:"" help:"Run a query in Gremlin, or start a shell for that."`
	Catalog  catalogCmd  `cmd:"" help:"Search the data catalogue, follow lineage, and tag."`
	Watch    watchCmd    `cmd:"" help:"Print every change as it happens."`
	Backup   backupCmd   `cmd:"" help:"Write a tenant to a file, while it is in use."`
	Restore  restoreCmd  `cmd:"" help:"Load a backup into a tenant, which is created if it is missing."`
	Upgrade  upgradeCmd  `cmd:"" help:"Bring --store to the current format, and wait for that. Older releases refuse it from then on."`
	Job      jobCmd      `cmd:"" help:"List, wait for and cancel long work."`
	Stats    statsCmd    `cmd:"" help:"Count the objects and edges of each type."`
	Check    checkCmd    `cmd:"" help:"Verify that counts, inverses, lists, indexes and the catalogue agree."`

	Version    versionCmd    `cmd:"" help:"Print the version of this program."`
	Completion completionCmd `cmd:"" help:"Print the script that completes commands and flags in a shell."`
}

type globals struct {
	Server string `choice:"target" nonempty:"" placeholder:"ADDR" help:"The gRPC address of the server to call, or several with commas between them; ${grpc} unless there is a --store."`
	Store  string `choice:"target" nonempty:"" placeholder:"STORE" help:"A store to open: a folder, or mysql://user:password@host:port/database."`
	Tenant string `nonempty:"" placeholder:"NAME" help:"The tenant to work on; the one named 'default' unless given."`
	Key    string `placeholder:"KEY" help:"The key to give the server. TAOGRAPH_KEY keeps it out of ps."`
	TLS    bool   `name:"tls" help:"Call the server over TLS."`
	TLSCA  string `name:"tls-ca" nonempty:"" placeholder:"FILE" help:"Call the server over TLS, and trust the authorities in this PEM file."`
	JSON   bool   `help:"Print the JSON that HTTP would return."`
}

// app is what a command runs with.
type app struct {
	globals
	namedTenant string // as it was given, or empty
	log         *slog.Logger
	stdin       io.Reader
	stdout      *bufio.Writer // keeps its first error for run to report
	stderr      io.Writer
}

const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

func main() {
	paceCollector()
	signal.Ignore(syscall.SIGPIPE) // so that a closed pipe is an error, and the store is closed
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run runs one command line, and returns its exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	fail := func(status int, err error) int {
		fmt.Fprintln(stderr, "taograph:", oneLine(hidePasswords(err.Error(), args)))
		fmt.Fprint(stderr, excerptOf(err))
		return status
	}
	var grammar commands
	stdout = pipeWriter{stdout}
	command, err := parse(&grammar, args, stdout)
	if err != nil && !errors.Is(err, errClosedPipe) {
		return fail(exitUsage, err)
	}
	if command == nil {
		return 0
	}
	a := &app{globals: grammar.globals, stdin: stdin, stdout: bufio.NewWriter(stdout), stderr: stderr}
	a.namedTenant, a.Tenant, a.log = a.Tenant, cmp.Or(a.Tenant, tenant.Default), slog.New(slog.NewTextHandler(stderr, nil))
	command.BindTo(tenant.With(ctx, a.Tenant), (*context.Context)(nil))
	switch err := cmp.Or(command.Run(a), a.stdout.Flush()); {
	case err == nil, errors.Is(err, errClosedPipe):
		return 0
	case ctx.Err() != nil:
		return fail(exitInterrupted, interrupted(err))
	default:
		return fail(exitFailure, err)
	}
}
