package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/taograph/taograph/tao"
)

type assocCmd struct {
	Add         assocAddCmd         `cmd:"" help:"Add an association with its inverse, or overwrite it."`
	Update      assocUpdateCmd      `cmd:"" help:"Set, remove or increment properties of an association, or move it in time."`
	Delete      assocDeleteCmd      `cmd:"" help:"Delete an association with its inverse."`
	DeleteRange assocDeleteRangeCmd `cmd:"" help:"Delete the associations of a list between two times, or all of them."`
	ChangeType  assocChangeTypeCmd  `cmd:"" help:"Move an association to another type."`
	Get         assocGetCmd         `cmd:"" help:"Print those of the named associations that exist."`
	Range       assocRangeCmd       `cmd:"" help:"Print a page of a list, newest first."`
	TimeRange   assocTimeRangeCmd   `cmd:"" help:"Print a page of a list between two times."`
	Count       assocCountCmd       `cmd:"" help:"Print the length of a list."`
	Intersect   assocIntersectCmd   `cmd:"" help:"Print the first list's associations to ids that all the lists hold."`
	Union       assocUnionCmd       `cmd:"" help:"Print one association to each id that any of the lists holds."`
	Difference  assocDifferenceCmd  `cmd:"" help:"Print the first list's associations to ids that no other holds."`
	Feed        assocFeedCmd        `cmd:"" help:"Print the newest associations from all the ids in a list."`
	Top         assocTopCmd         `cmd:"" help:"Print the ids with the longest lists, in a ranking that the schema declares."`
}

type listArgs struct {
	From string `arg:"" help:"The id that the list belongs to."`
	Type string `arg:"" help:"An edge type or an inverse."`
}

type edgeArgs struct {
	listArgs
	To string `arg:"" help:"The id at the other end."`
	keyFlag
	requestFlag
}

type keyFlag struct {
	EdgeKey string `nonempty:"" placeholder:"KEY" help:"Which of the parallel associations, in a type with multiplicity multi."`
}

type requestFlag struct {
	RequestID string `nonempty:"" placeholder:"ID" help:"Take effect once, however often this is sent in 24 hours."`
}

type whereFlag struct {
	Where string `nonempty:"" placeholder:"JSON" help:"Keep those with these values in the type's filters, as a JSON object."`
}

type readFlags struct {
	After  []tao.Token `placeholder:"TOKEN" help:"Show the writes that returned these tokens."`
	Strong bool        `help:"Read from the database, not the cache."`
}

type pageFlags struct {
	Limit  int    `default:"100" help:"The most to print, up to 6000."`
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
	return a.do(ctx, tao.AssocAdd{
		From: c.From, Type: c.Type, To: c.To, Key: c.EdgeKey, Time: c.Time, Props: tao.Props(c.Props),
		IfAbsent: c.IfAbsent, IfNewer: c.IfNewer, RequestID: c.RequestID,
	}, func(r tao.Result) {
		fmt.Fprintf(a.stdout, "created=%t %stoken=%s\n", r.Created, field("key", r.Key), r.Token)
	})
}

type assocUpdateCmd struct {
	edgeArgs
	updateFlags
	Time time.Time `placeholder:"TIME" help:"Its new time, in RFC 3339."`
}

func (c *assocUpdateCmd) Validate() error {
	if c.updateFlags == (updateFlags{}) && c.Time.IsZero() {
		return errors.New("give --props, --increment or --time")
	}
	return nil
}

func (c *assocUpdateCmd) Run(ctx context.Context, a *app) error {
	return a.do(ctx, tao.AssocUpdate{
		From: c.From, Type: c.Type, To: c.To, Key: c.EdgeKey, Time: c.Time, RequestID: c.RequestID,
		Props: tao.Props(c.Props), Increment: tao.Props(c.Increment),
	}, a.printUpdated)
}

type assocDeleteCmd struct {
	edgeArgs
	Time    time.Time `placeholder:"TIME" help:"When the delete happened, in RFC 3339; now unless given."`
	IfNewer bool      `help:"Leave alone an association that is later than --time."`
}

func (c *assocDeleteCmd) Run(ctx context.Context, a *app) error {
	return a.do(ctx, tao.AssocDelete{
		From: c.From, Type: c.Type, To: c.To, Key: c.EdgeKey, Time: c.Time, IfNewer: c.IfNewer, RequestID: c.RequestID,
	}, a.printDeleted)
}

type assocDeleteRangeCmd struct {
	listArgs
	boundFlags
	requestFlag
	waitFlag
}

func (c *assocDeleteRangeCmd) Run(ctx context.Context, a *app) error {
	call := tao.AssocDeleteRange{From: c.From, Type: c.Type, High: c.High, Low: c.Low, RequestID: c.RequestID}
	return c.start(ctx, a, call, a.printToken)
}

type assocChangeTypeCmd struct {
	edgeArgs
	NewType string `arg:"" help:"The type to move it to."`
}

func (c *assocChangeTypeCmd) Run(ctx context.Context, a *app) error {
	return a.do(ctx, tao.AssocChangeType{
		From: c.From, Type: c.Type, To: c.To, Key: c.EdgeKey, NewType: c.NewType, RequestID: c.RequestID,
	}, a.printToken)
}

type assocGetCmd struct {
	listArgs
	To []string `arg:"" help:"The ids at the other end."`
	keyFlag
	boundFlags
	readFlags
}

func (c *assocGetCmd) Run(ctx context.Context, a *app) error {
	call := tao.AssocGet{
		From: c.From, Type: c.Type, To: c.To, Key: c.EdgeKey, High: c.High, Low: c.Low, Consistency: tao.Consistency(c.readFlags),
	}
	return a.do(ctx, call, a.printAssocs)
}

type assocRangeCmd struct {
	listArgs
	pageFlags
	Offset      int  `placeholder:"N" help:"Skip this many associations."`
	OldestFirst bool `help:"Read the list from its other end."`
	whereFlag
	OrderBy    string `placeholder:"FIELD" help:"Sort by one of the type's filters first."`
	Descending bool   `help:"Reverse that order."`
	joinFlags
	includeFlags
	readFlags
}

func (c *assocRangeCmd) Run(ctx context.Context, a *app) error {
	return a.do(ctx, tao.AssocRange{
		From: c.From, Type: c.Type, Limit: c.Limit, Offset: c.Offset, Cursor: c.Cursor, OldestFirst: c.OldestFirst,
		Where: tao.Props(c.Where), OrderBy: c.OrderBy, Descending: c.Descending, Consistency: tao.Consistency(c.readFlags),
		Except: c.Except, ToWhere: tao.Props(c.ToWhere), Include: c.include(), Budget: c.Budget,
	}, a.printAssocs)
}

type assocTimeRangeCmd struct {
	listArgs
	boundFlags
	pageFlags
	whereFlag
	joinFlags
	includeFlags
	readFlags
}

func (c *assocTimeRangeCmd) Run(ctx context.Context, a *app) error {
	return a.do(ctx, tao.AssocTimeRange{
		From: c.From, Type: c.Type, High: c.High, Low: c.Low, Limit: c.Limit, Cursor: c.Cursor,
		Where: tao.Props(c.Where), Consistency: tao.Consistency(c.readFlags),
		Except: c.Except, ToWhere: tao.Props(c.ToWhere), Include: c.include(), Budget: c.Budget,
	}, a.printAssocs)
}

type assocCountCmd struct {
	listArgs
	boundFlags
	whereFlag
	joinFlags
	readFlags
}

func (c *assocCountCmd) Run(ctx context.Context, a *app) error {
	return a.do(ctx, tao.AssocCount{
		From: c.From, Type: c.Type, High: c.High, Low: c.Low, Where: tao.Props(c.Where), Consistency: tao.Consistency(c.readFlags),
		Except: c.Except, ToWhere: tao.Props(c.ToWhere), Budget: c.Budget,
	}, a.printCount)
}

func (a *app) printCount(r tao.Result) { fmt.Fprintln(a.stdout, r.Count) }

func (a *app) printAssocs(r tao.Result) {
	for _, e := range r.Assocs {
		a.row(append(assocCells(e), includedCells(e.Included)...)...)
	}
	a.noteCursor(r.NextCursor)
}

func assocCells(e tao.Assoc) []string {
	cells := []string{showID(e.From), e.Type, showID(e.To), e.Time.Format(time.RFC3339Nano), e.Props.String()}
	if e.Key != "" {
		cells = append(cells, showID(e.Key))
	}
	return cells
}

func (a *app) noteCursor(cursor string) {
	if cursor != "" && a.stdout.Flush() == nil {
		a.note("there is more: --cursor " + cursor)
	}
}

func (a *app) printToken(r tao.Result) {
	fmt.Fprintf(a.stdout, "%stoken=%s\n", field("job", r.Job), r.Token)
}

func (a *app) printDeleted(r tao.Result) {
	fmt.Fprintf(a.stdout, "deleted=%t %stoken=%s\n", r.Deleted, field("job", r.Job), r.Token)
}
