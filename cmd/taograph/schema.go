package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/taograph/taograph/graph"
)

type schemaCmd struct {
	Apply      schemaApplyCmd      `cmd:"" help:"Add the types of a schema file, and print the changes."`
	Show       schemaShowCmd       `cmd:"" help:"Print the schema, as a file that apply takes."`
	DropIndex  schemaDropIndexCmd  `cmd:"" help:"Drop an index of a vertex type, or a filter of an edge type."`
	DropType   schemaDropTypeCmd   `cmd:"" help:"Drop a vertex type or an edge type, with all its data."`
	RenameType schemaRenameTypeCmd `cmd:"" help:"Give a vertex type, an edge type or an inverse another name."`
}

type schemaApplyCmd struct {
	File string `arg:"" help:"YAML or JSON; - for standard input."`
	waitFlag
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
		changes, err := c.apply(ctx, a, s, schema)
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

func (c *schemaApplyCmd) apply(ctx context.Context, a *app, s store, schema graph.Schema) (changes []string, err error) {
	if !c.waits(a) {
		return s.SchemaApply(ctx, schema) // its changes name the jobs
	}
	names := indexNames(schema)
	bearsOn := func(j graph.Job) bool { // also one that an earlier, interrupted run left
		_, isVertex := schema.Vertices[j.Target]
		_, isEdge := schema.Edges[j.Target]
		return (j.Kind == "build_index" && slices.Contains(names, j.Target)) || (j.Kind == "check_properties" && (isVertex || isEdge))
	}
	_, err = c.around(ctx, a, s, bearsOn, func() error {
		lines, err := s.SchemaApply(ctx, schema)
		for _, line := range lines {
			if job := namedJob.FindStringSubmatch(line); job == nil {
				changes = append(changes, line)
			} else if err == nil {
				err = c.finish(ctx, a, s, job[1])
			}
		}
		return err
	})
	return changes, err
}

// namedJob finds the job in a line by which schema_apply says that there is more to do.
var namedJob = regexp.MustCompile(`: taograph job wait ([0-9a-f-]{36})$`)

// indexNames returns a schema's indexes and filters as jobs name them.
func indexNames(schema graph.Schema) (names []string) {
	for name, t := range schema.Vertices {
		for _, index := range t.Indexes {
			names = append(names, name+"."+index.Name)
		}
	}
	for name, t := range schema.Edges {
		for _, filter := range t.Filters {
			names = append(names, name+"."+filter)
		}
	}
	return names
}

type schemaDropIndexCmd struct {
	Type string `arg:"" help:"A vertex type or an edge type."`
	Name string `arg:"" help:"The index, or the filter's field."`
	waitFlag
}

func (c *schemaDropIndexCmd) Run(ctx context.Context, a *app) error {
	return a.with(ctx, func(s store) error {
		name := c.Type + "." + c.Name
		cleans := func(j graph.Job) bool { return j.Kind == "clean_index" && j.Target == name }
		job, err := c.around(ctx, a, s, cleans, func() error { return s.IndexDrop(ctx, c.Type, c.Name) })
		if err != nil {
			return err
		}
		return a.print(struct{}{}, func() { a.row(strings.TrimSpace("dropped=" + showID(name) + " " + field("job", job))) })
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
