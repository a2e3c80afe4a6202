package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
)

type catalogTagCmd struct {
	entityArgs
	Classification string   `arg:"" nonempty:"" help:"A type of classification, such as PII."`
	Attributes     []string `arg:"" optional:"" sep:"none" help:"Its attributes, each as NAME=VALUE."`
	Remove         bool     `help:"Take it off, here and wherever it has propagated from here."`
	NoPropagate    bool     `help:"Keep it from following the lineage."`
	Indirect       bool     `help:"Also pass it to the columns that this one only joins, filters, groups or sorts."`
	RemoveOnDelete bool     `help:"Withdraw it from what is downstream when this entity, or one on the way, is deleted."`
	Create         bool     `help:"Define the classification if it is unknown, with these attributes as strings."`
}

func (c *catalogTagCmd) Run(ctx context.Context, a *app) error {
	values, err := c.values()
	if err != nil {
		return err
	}
	ctx = catalog.As(ctx, os.Getenv("USER"))
	return c.withEntity(ctx, a, func(api catalog.API, h catalog.Header) error {
		types, err := c.attributeTypes(ctx, api, values)
		if err != nil {
			return err
		}
		call, done := catalog.Classify{Refs: []catalog.Ref{{GUID: h.GUID}}}, "tagged "+nameOf(h)+" as "+c.Classification
		if c.Remove {
			call.Remove, done = []string{c.Classification}, "took "+c.Classification+" off "+nameOf(h)
		} else {
			props, err := typedProps(values, types)
			if err != nil {
				return err
			}
			call.Put = []catalog.Classification{{
				TypeName: c.Classification, Attributes: props,
				Propagate: new(!c.NoPropagate), PropagateIndirect: c.Indirect, RemovePropagationsOnEntityDelete: &c.RemoveOnDelete,
			}}
		}
		if err := api.Classify(ctx, call); err != nil {
			return err
		}
		return a.print(struct{}{}, func() { a.row(done) })
	})
}

// values checks the command line, and returns its attributes.
func (c *catalogTagCmd) values() (map[string]string, error) {
	switch {
	case c.Remove && (c.NoPropagate || c.Indirect || c.RemoveOnDelete || c.Create || len(c.Attributes) > 0):
		return nil, errors.New("--remove takes only an entity and a classification: leave out the rest")
	case c.NoPropagate && c.Indirect:
		return nil, errors.New("give only one of --no-propagate and --indirect")
	}
	values := map[string]string{}
	for _, pair := range c.Attributes {
		name, value, ok := strings.Cut(pair, "=")
		if _, twice := values[name]; !ok || name == "" || twice {
			return nil, fmt.Errorf("%q is not a further attribute: give each once, as NAME=VALUE", pair)
		}
		values[name] = value
	}
	return values, nil
}

// attributeTypes returns those of the classification, which it defines if it is unknown and may be.
func (c *catalogTagCmd) attributeTypes(ctx context.Context, api catalog.API, values map[string]string) (map[string]string, error) {
	defs, err := api.Types(ctx)
	if err != nil {
		return nil, err
	}
	var known []string
	for _, d := range defs.Classifications {
		known = append(known, d.Name)
	}
	switch {
	case slices.Contains(known, c.Classification):
	case c.Create:
		var def catalog.ClassificationDef
		def.Name = c.Classification
		for _, name := range slices.Sorted(maps.Keys(values)) {
			def.Attributes = append(def.Attributes, catalog.AttributeDef{Name: name, TypeName: "string", Optional: true})
		}
		defs, err = api.DefineTypes(ctx, catalog.DefineTypes{TypeDefs: catalog.TypeDefs{Classifications: []catalog.ClassificationDef{def}}})
	case c.Remove:
		err = fmt.Errorf("there is no classification %q: the tenant has %s", c.Classification, someOf(known))
	default:
		err = fmt.Errorf("there is no classification %q, and the tenant has %s: add --create to define it", c.Classification, someOf(known))
	}
	return attributeTypes(defs, c.Classification), err
}

// typedProps takes a value for JSON where it can be, unless its attribute is a string. The
// catalogue checks the rest.
func typedProps(values, types map[string]string) (catalog.Props, error) {
	typed := attributes{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if types[name] == "" {
			return "", fmt.Errorf("the classification has no attribute %q: it has %s", name, someOf(slices.Sorted(maps.Keys(types))))
		}
		typed[name] = jsontext.Value(values[name])
		if types[name] == "string" || !typed[name].IsValid() {
			quoted, err := jsontext.AppendQuote(nil, values[name])
			if err != nil {
				return "", fmt.Errorf("the value of %s is not UTF-8, which it must be", name)
			}
			typed[name] = quoted
		}
	}
	return graph.MarshalProps(typed)
}

func someOf(names []string) string {
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > maxCandidates:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxCandidates], ", "), len(names)-maxCandidates)
	}
	return strings.Join(names, ", ")
}
