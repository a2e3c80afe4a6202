package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/taograph/taograph/graph"
)

type kindFlag struct {
	Kind string `placeholder:"vertex|edge" help:"Which is meant, if a vertex type and an edge type have the name."`
}

type schemaDropTypeCmd struct {
	Type string `arg:"" help:"A vertex type or an edge type."`
	Yes  bool   `help:"Confirm that its data is to go."`
	kindFlag
	waitFlag
}

func (c *schemaDropTypeCmd) Run(ctx context.Context, a *app) error {
	return a.with(ctx, func(s store) error {
		if !c.Yes {
			return c.warn(ctx, s)
		}
		changed, err := s.TypeDrop(ctx, graph.TypeDrop{Type: c.Type, Kind: c.Kind})
		if err == nil {
			err = c.finish(ctx, a, s, changed.Job)
		}
		if err != nil {
			return err
		}
		return a.print(changed, func() { a.row(field("dropped", c.Type) + changedFields(changed)) })
	})
}

// warn returns the error that says what the command would destroy.
func (c *schemaDropTypeCmd) warn(ctx context.Context, s store) error {
	schema, err := s.SchemaGet(ctx)
	if err != nil {
		return err
	}
	_, isVertex := schema.Vertices[c.Type]
	edge, isEdge := schema.Edges[c.Type]
	isVertex, isEdge = isVertex && c.Kind != "edge", isEdge && c.Kind != "vertex"
	switch {
	case isVertex && isEdge:
		return fmt.Errorf("%s is both a vertex type and an edge type: give --kind vertex or --kind edge, and --yes", showID(c.Type))
	case !isVertex && !isEdge:
		for name, t := range schema.Edges {
			if t.Inverse != "" && t.Inverse == c.Type {
				return fmt.Errorf("%s is only the inverse's name of %s, whose edges would go too: drop %[2]s if that is meant",
					showID(c.Type), showID(name))
			}
		}
		return fmt.Errorf("the schema has no %s %s: see taograph schema show", strings.TrimSpace(c.Kind+" type"), showID(c.Type))
	}
	stats, err := s.Stats(ctx)
	if err != nil {
		return err
	}
	what, data := "the vertex type "+showID(c.Type), count(stats.Vertices[c.Type], "object")
	if isEdge {
		what, data = "the edge type "+showID(c.Type), count(stats.Edges[c.Type], "association")
	}
	if isEdge && edge.Inverse != "" {
		what += " and its inverse " + showID(edge.Inverse)
	}
	return fmt.Errorf("this removes %s for good, with %s in sight and any that are hidden: add --yes to go ahead", what, data)
}

type schemaRenameTypeCmd struct {
	Type    string `arg:"" help:"A vertex type, an edge type or an inverse."`
	NewName string `arg:"" help:"The name that it is to have."`
	kindFlag
}

func (c *schemaRenameTypeCmd) Run(ctx context.Context, a *app) error {
	return a.with(ctx, func(s store) error {
		changed, err := s.TypeRename(ctx, graph.TypeRename{Type: c.Type, NewName: c.NewName, Kind: c.Kind})
		if err != nil {
			return err
		}
		return a.print(changed, func() { a.row(field("renamed", c.Type) + field("to", c.NewName) + changedFields(changed)) })
	})
}

func changedFields(c graph.TypeChanged) string {
	return strings.TrimSpace(field("job", c.Job) + field("token", c.Token.String()))
}
