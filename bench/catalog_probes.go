package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/catalog"
)

// probe is a call that the catalog workload times.
type probe struct {
	name    string
	creates bool
	// prepare returns the call for a table's first touch or its second, which checks its own answer.
	prepare func(w gen.Warehouse, table, touch int) catalogFunc
}

type catalogFunc func(context.Context, catalog.API) error

// probes run in this order. Those that create come last, since they change what the others read.
var probes = []probe{
	{name: "get", prepare: func(w gen.Warehouse, table, _ int) catalogFunc {
		return func(ctx context.Context, api catalog.API) error {
			got, err := api.Get(ctx, catalog.Get{Refs: []catalog.Ref{w.Ref(table)}, Children: "brief"})
			return expect(err, "columns", len(got.Referred), gen.Columns)
		}
	}},
	{name: "search by prefix", prepare: func(w gen.Warehouse, table, _ int) catalogFunc {
		word, _, _ := strings.Cut(w.Name(table), "_")
		return search(word[:min(4, len(word))], []string{"hive_table"})
	}},
	{name: "search by name", prepare: func(w gen.Warehouse, table, _ int) catalogFunc {
		return search(w.Name(table), []string{"hive_table"})
	}},
	{name: "search by qualified name", prepare: func(w gen.Warehouse, table, _ int) catalogFunc {
		return search(w.Ref(table).QualifiedName, nil)
	}},
	{name: "three-hop lineage", prepare: func(w gen.Warehouse, table, _ int) catalogFunc {
		return func(ctx context.Context, api catalog.API) error {
			g, err := api.Lineage(ctx, catalog.Lineage{Ref: w.Ref(table), Depth: 3})
			return expect(err, "relations", len(g.Relations), gen.ThreeHops)
		}
	}},
	{name: "update", prepare: func(w gen.Warehouse, table, touch int) catalogFunc {
		entities := w.Table(table, gen.Columns, fmt.Sprint("Revised in round ", touch))
		return func(ctx context.Context, api catalog.API) error {
			m, err := api.Upsert(ctx, catalog.Upsert{Entities: entities})
			return expect(err, "changed entities", len(m.Created)+len(m.Updated)+len(m.Deleted), 1)
		}
	}},
	{name: "create table", creates: true, prepare: func(w gen.Warehouse, table, _ int) catalogFunc {
		entities := w.Table(w.Tables+table, gen.Columns, "")
		return func(ctx context.Context, api catalog.API) error { return create(ctx, api, entities) }
	}},
	{name: "create lineage", creates: true, prepare: func(w gen.Warehouse, table, _ int) catalogFunc {
		entities := []catalog.Entity{w.Job("repair", table)}
		return func(ctx context.Context, api catalog.API) error { return create(ctx, api, entities) }
	}},
}

// searchPage is how many matches a search asks for.
const searchPage = 10

// search looks for a text that starts some table's name or qualified name.
func search(text string, types []string) catalogFunc {
	return func(ctx context.Context, api catalog.API) error {
		page, err := api.Search(ctx, catalog.Search{Text: text, Types: types, Limit: searchPage})
		if err == nil &&
			!slices.ContainsFunc(page.Entities, func(h catalog.Header) bool { return strings.Contains(string(h.Attributes), `:"`+text) }) {
			err = fmt.Errorf("none of the %d matches starts with %s", len(page.Entities), text)
		}
		return err
	}
}

func create(ctx context.Context, api catalog.API, entities []catalog.Entity) error {
	m, err := api.Upsert(ctx, catalog.Upsert{Entities: entities})
	return expect(err, "new entities", len(m.Created), len(entities))
}

func expect(err error, what string, got, want int) error {
	if err == nil && got != want {
		return fmt.Errorf("the reply has %d %s, not %d", got, what, want)
	}
	return err
}
