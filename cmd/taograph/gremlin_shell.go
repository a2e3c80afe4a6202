package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/taograph/taograph/cmd/taograph/internal/prompt"
	"github.com/taograph/taograph/tao"
)

const shellHelp = `Type a query, such as g.V().limit(10). Each is a transaction of its own.
It goes on over further lines while a bracket or a string is open, and after a dot or a comma.
Up and Down recall queries. Ctrl-C cancels one, and Ctrl-D or :quit leaves.
`

// shell runs the queries that are typed on a terminal.
func (c *gremlinCmd) shell(ctx context.Context, a *app, s store, in *os.File) error {
	if _, err := s.SchemaGet(ctx); err != nil { // so that a wrong address, key or tenant shows at once
		return err
	}
	history, err := c.openHistory()
	if err != nil {
		a.note(fmt.Sprintf("the history will not be kept: %v", err))
		history = new(prompt.History)
	}
	defer history.Close()

	interrupts := make(chan os.Signal, 1)
	signal.Reset(os.Interrupt) // which would end ctx
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	a.note(fmt.Sprintf("Gremlin on the tenant %s. Type :help for help, and Ctrl-D to leave.", a.Tenant))
	for queries := prompt.New(ctx, in, a.stderr, history); ctx.Err() == nil; {
		query, err := queries.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch strings.TrimPrefix(strings.TrimSpace(query), ":") {
		case "quit", "exit", "q", "x":
			return nil
		case "help", "h", "?":
			fmt.Fprint(a.stderr, shellHelp)
			continue
		}
		if err := c.answer(ctx, a, s, query, interrupts); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (c *gremlinCmd) openHistory() (_ *prompt.History, err error) {
	path := c.History
	if path == "" {
		if path, err = prompt.DefaultHistory(); err != nil {
			return nil, err
		}
	}
	return prompt.OpenHistory(path)
}

// answer runs one query until it is interrupted. Only a failure to print is an error of the shell.
func (c *gremlinCmd) answer(ctx context.Context, a *app, s store, query string, interrupts <-chan os.Signal) error {
	for len(interrupts) > 0 { // one that came too late for the last query
		<-interrupts
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-interrupts:
			cancel()
		case <-ctx.Done():
		}
	}()
	reply, err := c.evaluate(ctx, a, s, query)
	if err := a.stdout.Flush(); err != nil {
		return err
	}
	switch {
	case err != nil && ctx.Err() != nil && !errors.Is(err, tao.ErrOutcomeUnknown):
		a.note(" cancelled")
	case err != nil:
		a.note("error: " + interrupted(err).Error())
		fmt.Fprint(a.stderr, excerptOf(err))
	case len(reply.Results) == 0 && !a.JSON:
		a.note("no results")
	}
	return nil
}
