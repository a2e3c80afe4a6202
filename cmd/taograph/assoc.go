package main

import (
	"context"
	"fmt"
	"time"

	"github.com/taograph/taograph/tao"
)

type assocCmd struct {
	Add        assocAddCmd        `cmd:"" help:"Add an association with its inverse, or overwrite it."`
	Delete     assocDeleteCmd     `cmd:"" help:"Delete an association with its inverse."`
	ChangeType assocChangeTypeCmd `cmd:"" help:"Move an association to another type."`
	Get        assocGetCmd        `cmd:"" help:"Print those of the named associations that exist."`
	Range      assocRangeCmd      `cmd:"" help:"Print a page of a list, newest first."`
	TimeRange  assocTimeRangeCmd  `cmd:"" help:"Print a page of a list between two times."`
	Count      assocCountCmd      `cmd:"" help:"Print the length of a list."`
}

type listArgs struct {
	From string `arg:"" help:"The id that the list belongs to."`
	Type string `arg:"" help:"An edge type or an inverse."`
}

type edgeArgs struct {
	listArgs
	To string `arg:"" help:"The id at the other end."`
}

type readFlags struct {
	After  []tao.Token `placeholder:"TOKEN" help:"Show the writes that returned these tokens."`
	Strong bool        `help:"Read from the database, not the cache."`
}

type pageFlags struct {
	Limit  int    `default:"100" help:"The most associations to print, up to 6000."`
	Cursor string `placeholder:"CURSOR" help:"Go on from the page that printed this."`
}

type boundFlags struct {
	High time.Time `placeholder:"TIME" help:"The latest time to include, in RFC 3339."`
	Low  time.Time `placeholder:"TIME" help:"The earliest time to include, in RFC 3339."`
}

type assocAddCmd struct {
	edgeArgs
	Time     time.Time `placeholder:"TIME" help:"In RFC 3339; unless given, now, or the time it has already."`
	Props    string    `placeholder:"JSON" help:"Its properties, as a JSON object."`
	IfAbsent bool      `help:"Leave an existing association alone."`
	IfNewer  bool      `help:"Do nothing if the association, or its remembered delete, is later than --time."`
}

func (c *assocAddCmd) Run(ctx context.Context, a *app) error {
	call := tao.AssocAdd{From: c.From, Type: c.Type, To: c.To, Time: c.Time, Props: tao.Props(c.Props), IfAbsent: c.IfAbsent, IfNewer: c.IfNewer}
	return a.do(ctx, call, func(r tao.Result) { fmt.Fprintf(a.stdout, "created=%t token=%s\n", r.Created, r.Token) })
}

type assocDeleteCmd struct {
	edgeArgs
	Time    time.Time `placeholder:"TIME" help:"When the delete happened, in RFC 3339; now unless given."`
	IfNewer bool      `help:"Leave alone an association that is later than --time."`
}

func (c *assocDeleteCmd) Run(ctx context.Context, a *app) error {
	return a.do(ctx, tao.AssocDelete{From: c.From, Type: c.Type, To: c.To, Time: c.Time, IfNewer: c.IfNewer}, a.printDeleted)
}

type assocChangeTypeCmd struct {
	edgeArgs
	NewType string `arg:"" help:"The type to move it to."`
}

func (c *assocChangeTypeCmd) Run(ctx context.Context, a *app) error {
	return a.do(ctx, tao.AssocChangeType{From: c.From, Type: c.Type, To: c.To, NewType: c.NewType}, a.printToken)
}

type assocGetCmd struct {
	listArgs
	To []string `arg:"" help:"The ids at the other end."`
	boundFlags
	readFlags
}

func (c *assocGetCmd) Run(ctx context.Context, a *app) error {
	call := tao.AssocGet{From: c.From, Type: c.Type, To: c.To, High: c.High, Low: c.Low, Consistency: tao.Consistency(c.readFlags)}
	return a.do(ctx, call, a.printAssocs)
}

type assocRangeCmd struct {
	listArgs
	pageFlags
	Offset      int  `placeholder:"N" help:"Skip this many associations."`
	OldestFirst bool `help:"Read the list from its other end."`
	readFlags
}

func (c *assocRangeCmd) Run(ctx context.Context, a *app) error {
	return a.do(ctx, tao.AssocRange{
		From: c.From, Type: c.Type, Limit: c.Limit, Offset: c.Offset, Cursor: c.Cursor, OldestFirst: c.OldestFirst,
		Consistency: tao.Consistency(c.readFlags),
	}, a.printAssocs)
}

type assocTimeRangeCmd struct {
	listArgs
	boundFlags
	pageFlags
	readFlags
}

func (c *assocTimeRangeCmd) Run(ctx context.Context, a *app) error {
	return a.do(ctx, tao.AssocTimeRange{
		From: c.From, Type: c.Type, High: c.High, Low: c.Low, Limit: c.Limit, Cursor: c.Cursor,
		Consistency: tao.Consistency(c.readFlags),
	}, a.printAssocs)
}

type assocCountCmd struct {
	listArgs
	readFlags
}

func (c *assocCountCmd) Run(ctx context.Context, a *app) error {
	call := tao.AssocCount{From: c.From, Type: c.Type, Consistency: tao.Consistency(c.readFlags)}
	return a.do(ctx, call, func(r tao.Result) { fmt.Fprintln(a.stdout, r.Count) })
}

func (a *app) printAssocs(r tao.Result) {
	for _, e := range r.Assocs {
		a.row(showID(e.From), e.Type, showID(e.To), e.Time.Format(time.RFC3339Nano), e.Props.String())
	}
	if r.NextCursor != "" && a.stdout.Flush() == nil {
		a.note("there is more: --cursor " + r.NextCursor)
	}
}

func (a *app) printToken(r tao.Result) { fmt.Fprintf(a.stdout, "token=%s\n", r.Token) }

func (a *app) printDeleted(r tao.Result) {
	fmt.Fprintf(a.stdout, "deleted=%t token=%s\n", r.Deleted, r.Token)
}
