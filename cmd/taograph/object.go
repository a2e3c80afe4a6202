package main

import (
	"context"
	"fmt"

	"github.com/taograph/taograph/tao"
)

type objectCmd struct {
	Add    objectAddCmd    `cmd:"" help:"Add an object."`
	Get    objectGetCmd    `cmd:"" help:"Print an object."`
	Update objectUpdateCmd `cmd:"" help:"Set or remove properties of an object."`
	Delete objectDeleteCmd `cmd:"" help:"Delete an object. Its associations stay."`
}

type objectArgs struct {
	ID string `arg:"" help:"The object's id."`
}

type objectAddCmd struct {
	Type  string `arg:"" help:"A vertex type."`
	ID    string `nonempty:"" placeholder:"ID" help:"Its id; generated unless given."`
	Props string `placeholder:"JSON" help:"Its properties, as a JSON object."`
}

func (c *objectAddCmd) Run(ctx context.Context, a *app) error {
	return a.do(ctx, tao.ObjectAdd{ID: c.ID, Type: c.Type, Props: tao.Props(c.Props)}, func(r tao.Result) {
		fmt.Fprintf(a.stdout, "id=%s token=%s\n", showID(r.ID), r.Token)
	})
}

type objectGetCmd struct {
	objectArgs
	readFlags
}

func (c *objectGetCmd) Run(ctx context.Context, a *app) error {
	return a.do(ctx, tao.ObjectGet{ID: c.ID, Consistency: tao.Consistency(c.readFlags)}, func(r tao.Result) {
		a.row(showID(r.Object.ID), r.Object.Type, r.Object.Props.String())
	})
}

type objectUpdateCmd struct {
	objectArgs
	Props string `required:"" placeholder:"JSON" help:"The fields to set, as a JSON object; null removes one."`
}

func (c *objectUpdateCmd) Run(ctx context.Context, a *app) error {
	return a.do(ctx, tao.ObjectUpdate{ID: c.ID, Props: tao.Props(c.Props)}, a.printToken)
}

type objectDeleteCmd struct{ objectArgs }

func (c *objectDeleteCmd) Run(ctx context.Context, a *app) error {
	return a.do(ctx, tao.ObjectDelete{ID: c.ID}, a.printDeleted)
}
