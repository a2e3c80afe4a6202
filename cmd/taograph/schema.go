package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/taograph/taograph/graph"
)

type schemaCmd struct {
	Apply schemaApplyCmd `cmd:"" help:"Add the types of a schema file, and print the changes."`
	Show  schemaShowCmd  `cmd:"" help:"Print the schema, as a file that apply takes."`
}

type schemaApplyCmd struct {
	File string `arg:"" help:"YAML or JSON; - for standard input."`
}

func (c *schemaApplyCmd) Run(ctx context.Context, a *app) error {
	in, err := a.open(ctx, c.File)
	if err != nil {
		return err
	}
	defer in.Close()
	schema, err := graph.ParseSchema(in)
	if err != nil {
		return fmt.Errorf("%s: %w", in.name, err)
	}
	return a.withCreated(ctx, func(s store) error {
		changes, err := s.SchemaApply(ctx, schema)
		if err != nil {
			return err
		}
		reply := struct {
			Changes []string `json:"changes"`
		}{changes}
		return a.print(reply, func() {
			for _, change := range changes {
				a.row(change)
			}
			if len(changes) == 0 {
				a.row("no changes")
			}
		})
	})
}

type schemaShowCmd struct{}

func (schemaShowCmd) Run(ctx context.Context, a *app) error {
	schema, err := ask(ctx, a, store.SchemaGet)
	if err != nil {
		return err
	}
	if a.JSON {
		return writeJSON(a.stdout, schema)
	}
	var text bytes.Buffer
	out := yaml.NewEncoder(&text)
	out.SetIndent(2)
	if err := cmp.Or(out.Encode(schema), out.Close()); err != nil {
		return err
	}
	_, err = text.WriteTo(a.stdout)
	return err
}
