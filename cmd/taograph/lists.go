package main

import (
	"context"
	"errors"
	"slices"

	"github.com/taograph/taograph/tao"
)

// The commands in this file read several lists.

type listsArgs struct {
	Lists []string `arg:"" name:"from type" help:"From 2 to 16 lists, each an id and a type: ann follows bob follows."`
	pageFlags
	Count bool `help:"Print how many there are, in place of a page."`
	joinFlags
	includeFlags
	readFlags
}

func (c *listsArgs) Validate() error {
	if len(c.Lists) < 4 || len(c.Lists)%2 != 0 {
		return errors.New("give two lists or more, each as an id and a type, such as: ann follows bob follows")
	}
	return nil
}

func (c *listsArgs) call() tao.AssocIntersect {
	call := tao.AssocIntersect{
		Limit: c.Limit, Cursor: c.Cursor, Count: c.Count, Consistency: tao.Consistency(c.readFlags),
		Except: c.Except, ToWhere: tao.Props(c.ToWhere), Include: c.include(), Budget: c.Budget,
	}
	for list := range slices.Chunk(c.Lists, 2) {
		call.Lists = append(call.Lists, tao.List{From: list[0], Type: list[1]})
	}
	return call
}

func (c *listsArgs) printer(a *app) func(tao.Result) {
	if c.Count {
		return a.printCount
	}
	return a.printAssocs
}

type (
	assocIntersectCmd  struct{ listsArgs }
	assocUnionCmd      struct{ listsArgs }
	assocDifferenceCmd struct{ listsArgs }
)

func (c *assocIntersectCmd) Run(ctx context.Context, a *app) error {
	return a.do(ctx, c.call(), c.printer(a))
}

func (c *assocUnionCmd) Run(ctx context.Context, a *app) error {
	return a.do(ctx, tao.AssocUnion(c.call()), c.printer(a))
}

func (c *assocDifferenceCmd) Run(ctx context.Context, a *app) error {
	return a.do(ctx, tao.AssocDifference(c.call()), c.printer(a))
}

type assocFeedCmd struct {
	From string `arg:"" help:"The id whose feed it is."`
	Via  string `arg:"" help:"The type of its list of sources, such as follows."`
	Type string `arg:"" help:"The type of the sources' associations, such as wrote."`
	boundFlags
	whereFlag
	pageFlags
	ExceptVia listsFlag `env:"-" placeholder:"FROM TYPE" help:"Leave out the sources that this list holds. It may be repeated."`
	joinFlags
	includeFlags
	readFlags
}

func (c *assocFeedCmd) Run(ctx context.Context, a *app) error {
	return a.do(ctx, tao.AssocFeed{
		From: c.From, Via: c.Via, Type: c.Type, High: c.High, Low: c.Low, Where: tao.Props(c.Where),
		Limit: c.Limit, Cursor: c.Cursor, Consistency: tao.Consistency(c.readFlags),
		ExceptVia: c.ExceptVia, Except: c.Except, ToWhere: tao.Props(c.ToWhere), Include: c.include(), Budget: c.Budget,
	}, a.printAssocs)
}
