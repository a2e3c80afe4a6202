package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/taograph/taograph/catalog"
)

type catalogCmd struct {
	Search  catalogSearchCmd  `cmd:"" help:"Find tables, columns and jobs by words, type, tag or attribute."`
	Show    catalogShowCmd    `cmd:"" help:"Print an entity with its tags and columns, or its history."`
	Lineage catalogLineageCmd `cmd:"" help:"Print what an entity comes from, and what comes from it."`
	Tag     catalogTagCmd     `cmd:"" help:"Put a classification on an entity, or take it off."`
}

// entityArgs name one entity.
type entityArgs struct {
	Entity string `arg:"" nonempty:"" help:"A guid, a qualified name, or a name that only one entity has."`
	Type   string `nonempty:"" placeholder:"TYPE" help:"The entity's type or a supertype, where a name fits several."`
}

// maxCandidates is how many entities are listed for a name that fits several.
const maxCandidates = 20

// withEntity runs fn on the one entity that the arguments name.
func (e entityArgs) withEntity(ctx context.Context, a *app, fn func(catalog.API, catalog.Header) error) error {
	return a.with(ctx, func(s store) error {
		found, err := e.candidates(ctx, s.Catalog())
		switch {
		case err != nil:
			return err
		case len(found) == 0:
			return fmt.Errorf("no %s has the guid, qualified name or name %q: look for it with taograph catalog search",
				cmp.Or(e.Type, "entity"), e.Entity)
		case len(found) == 1:
			return fn(s.Catalog(), found[0])
		}
		var rows [][]string
		for _, h := range found[:min(len(found), maxCandidates)] {
			rows = append(rows, []string{h.TypeName, nameOf(h), h.GUID})
		}
		printColumns(a.stderr, "", rows)
		many := fmt.Sprint(len(found))
		if len(found) > maxCandidates {
			many = fmt.Sprint("over ", maxCandidates)
		}
		return fmt.Errorf("%q names %s entities, as listed: give a qualified name, a guid or --type", e.Entity, many)
	})
}

// candidates tries each way of naming an entity in turn, until one fits.
func (e entityArgs) candidates(ctx context.Context, api catalog.API) (found []catalog.Header, err error) {
	get := func(ref catalog.Ref) ([]catalog.Header, error) {
		got, err := api.Get(ctx, catalog.Get{Refs: []catalog.Ref{ref}, Headers: true, SkipMissing: true})
		return got.Headers, err
	}
	for _, way := range []func() ([]catalog.Header, error){
		func() ([]catalog.Header, error) { return get(catalog.Ref{GUID: e.Entity}) },
		// A search, since a table and the job that writes it may share a qualified name.
		func() ([]catalog.Header, error) { return e.having(ctx, api, "qualifiedName") },
		// This finds aliases, and the entities that no search does.
		func() ([]catalog.Header, error) {
			return get(catalog.Ref{TypeName: cmp.Or(e.Type, "Referenceable"), QualifiedName: e.Entity})
		},
		func() ([]catalog.Header, error) { return e.having(ctx, api, "name") },
	} {
		if found, err = way(); err != nil || len(found) > 0 {
			break
		}
	}
	return found, err
}

// having returns the entities whose attribute is the argument, or more than maxCandidates of them.
func (e entityArgs) having(ctx context.Context, api catalog.API, attribute string) (found []catalog.Header, err error) {
	search := catalog.Search{
		Text: e.Entity, Types: strings.Fields(e.Type), Limit: maxCandidates + 1,
		Where: &catalog.Filter{Attribute: attribute, Operator: "eq", Value: e.Entity},
	}
	for {
		page, err := api.Search(ctx, search)
		found, search.Cursor = append(found, page.Entities...), page.NextCursor
		if err != nil || page.NextCursor == "" || len(found) > maxCandidates {
			return found, err
		}
	}
}

// nameOf returns what the commands take to name the entity.
func nameOf(h catalog.Header) string {
	name := attributesOf(h.Attributes).text("qualifiedName")
	switch {
	case h.Status == catalog.Deleted:
		return fmt.Sprintf("%s (deleted, guid %s)", cmp.Or(name, h.DisplayText), h.GUID)
	case name == "":
		return fmt.Sprintf("%s (guid %s)", h.DisplayText, h.GUID)
	}
	return name
}

// attributeTypes returns the type of each attribute that a type of entity or classification has or inherits.
func attributeTypes(defs catalog.TypeDefs, typeName string) map[string]string {
	own, supers := map[string][]catalog.AttributeDef{}, map[string][]string{}
	for _, d := range defs.Entities {
		own[d.Name], supers[d.Name] = d.Attributes, d.SuperTypes
	}
	for _, d := range defs.Classifications {
		own[d.Name], supers[d.Name] = d.Attributes, d.SuperTypes
	}
	types := map[string]string{}
	for queue := []string{typeName}; len(queue) > 0; queue = queue[1:] {
		for _, attribute := range own[queue[0]] {
			types[attribute.Name] = attribute.TypeName
		}
		queue = append(queue, supers[queue[0]]...)
		delete(supers, queue[0]) // a type may be inherited by many ways
	}
	return types
}

func distinct(names []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
}

// printColumns lines cells up for a person to read.
func printColumns(w io.Writer, indent string, rows [][]string) {
	var lined strings.Builder
	table := tabwriter.NewWriter(&lined, 0, 0, 2, ' ', 0)
	for _, cells := range rows {
		for i, cell := range cells {
			cells[i] = oneLine(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // a strings.Builder does not fail
	for line := range strings.Lines(lined.String()) {
		fmt.Fprintln(w, indent+strings.TrimRight(line, " \n"))
	}
}
