package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

type objectCmd struct {
	Add    objectAddCmd    `cmd:"" help:"Add an object."`
	Get    objectGetCmd    `cmd:"" help:"Print an object."`
	Update objectUpdateCmd `cmd:"" help:"Set, remove or increment properties of an object."`
	Delete objectDeleteCmd `cmd:"" help:"Delete an object, its associations and what it owns."`
	Find   objectFindCmd   `cmd:"" help:"Print the objects of a type that have some properties."`
	Hide   objectHideCmd   `cmd:"" help:"Take an id, and what it owns, out of every list and count."`
	Unhide objectUnhideCmd `cmd:"" help:"Bring a hidden id back, with what its hide took."`
	Purge  objectPurgeCmd  `cmd:"" help:"Erase an id and what it owns everywhere, one-way associations to them included."`
	Export objectExportCmd `cmd:"" help:"Print all that is held on an id and on what it owns, hidden or not."`
}

type objectArgs struct {
	ID string `arg:"" help:"The object's id."`
}

type objectAddCmd struct {
	Type    string `arg:"" help:"A vertex type."`
	ID      string `nonempty:"" placeholder:"ID" help:"Its id; generated unless given."`
	Props   string `placeholder:"JSON" help:"Its properties, as a JSON object."`
	Replace bool   `help:"Overwrite the properties of an existing object of this type."`
	requestFlag
}

func (c *objectAddCmd) Run(ctx context.Context, a *app) error {
	call := tao.ObjectAdd{ID: c.ID, Type: c.Type, Props: tao.Props(c.Props), Replace: c.Replace, RequestID: c.RequestID}
	return a.do(ctx, call, func(r tao.Result) {
		fmt.Fprintf(a.stdout, "id=%s token=%s\n", showID(r.ID), r.Token)
	})
}

type objectGetCmd struct {
	objectArgs
	readFlags
}

func (c *objectGetCmd) Run(ctx context.Context, a *app) error {
	return a.do(ctx, tao.ObjectGet{ID: c.ID, Consistency: tao.Consistency(c.readFlags)}, func(r tao.Result) {
		a.row(objectCells(r.Object)...)
	})
}

type objectUpdateCmd struct {
	objectArgs
	updateFlags
	requestFlag
}

type updateFlags struct {
	Props     string `placeholder:"JSON" help:"The fields to set, as a JSON object; null removes one."`
	Increment string `nonempty:"" placeholder:"JSON" help:"The number to add to each field, as a JSON object; a missing field is 0."`
}

func (c *objectUpdateCmd) Validate() error {
	if c.updateFlags == (updateFlags{}) {
		return errors.New("give --props, --increment or both")
	}
	return nil
}

func (c *objectUpdateCmd) Run(ctx context.Context, a *app) error {
	call := tao.ObjectUpdate{ID: c.ID, Props: tao.Props(c.Props), Increment: tao.Props(c.Increment), RequestID: c.RequestID}
	return a.do(ctx, call, a.printUpdated)
}

func (a *app) printUpdated(r tao.Result) {
	if r.Values != "" {
		fmt.Fprintf(a.stdout, "values=%s ", oneLine(string(r.Values)))
	}
	a.printToken(r)
}

// objectJobArgs are for a write that may leave a job to finish it.
type objectJobArgs struct {
	objectArgs
	requestFlag
	waitFlag
}

type (
	objectDeleteCmd struct{ objectJobArgs }
	objectHideCmd   struct{ objectJobArgs }
	objectUnhideCmd struct{ objectJobArgs }
	objectPurgeCmd  struct{ objectJobArgs }
)

func (c *objectDeleteCmd) Run(ctx context.Context, a *app) error {
	return c.start(ctx, a, tao.ObjectDelete{ID: c.ID, RequestID: c.RequestID}, a.printDeleted)
}

func (c *objectHideCmd) Run(ctx context.Context, a *app) error {
	return c.start(ctx, a, tao.ObjectHide{ID: c.ID, RequestID: c.RequestID}, a.printToken)
}

func (c *objectUnhideCmd) Run(ctx context.Context, a *app) error {
	return c.start(ctx, a, tao.ObjectUnhide{ID: c.ID, RequestID: c.RequestID}, a.printToken)
}

func (c *objectPurgeCmd) Run(ctx context.Context, a *app) error {
	return c.start(ctx, a, tao.ObjectPurge{ID: c.ID, RequestID: c.RequestID}, a.printDeleted)
}

type objectFindCmd struct {
	Type       string `arg:"" help:"A vertex type."`
	Where      string `nonempty:"" placeholder:"JSON" help:"A JSON object that maps each field to a value, or to an object of gt, gte, lt, lte, prefix, ne and in."`
	OrderBy    string `placeholder:"FIELD" help:"Sort by a field of an ordered index."`
	Descending bool   `help:"Reverse the order."`
	Scan       bool   `help:"Read every object of the type if no index serves."`
	pageFlags
}

func (c *objectFindCmd) Run(ctx context.Context, a *app) error {
	return a.do(ctx, tao.ObjectFind{Find: graph.Find{
		Type: c.Type, Where: tao.Props(c.Where), OrderBy: c.OrderBy,
		Descending: c.Descending, Scan: c.Scan, Limit: c.Limit, Cursor: c.Cursor,
	}}, func(r tao.Result) {
		for _, o := range r.Objects {
			a.row(objectCells(o)...)
		}
		a.noteCursor(r.NextCursor)
	})
}

type objectExportCmd struct {
	objectArgs
	Private bool `help:"Add the private associations that others have to it, which its user must not see. Needs the role admin."`
}

func (c *objectExportCmd) Run(ctx context.Context, a *app) error {
	return a.with(ctx, func(s store) error {
		export := s.ObjectExport
		if c.Private {
			export = s.ObjectExportWithPrivate
		}
		for e, err := range export(ctx, c.ID) {
			if err == nil {
				err = a.print(e, func() { a.row(heldCells(e)...) })
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func heldCells(e graph.Element) []string {
	kind := "assoc"
	if e.Vertex != nil {
		kind = "object"
	}
	switch {
	case e.Deleted:
		kind = "deleted_" + kind
	case e.Hidden:
		kind = "hidden_" + kind
	}
	return append([]string{kind}, elementCells(e.Vertex, e.Edge)...)
}

func elementCells(o *tao.Object, e *tao.Assoc) []string {
	switch {
	case o != nil:
		return objectCells(*o)
	case e != nil:
		return assocCells(*e)
	}
	return nil
}

func objectCells(o tao.Object) []string { return []string{showID(o.ID), o.Type, o.Props.String()} }
