package demo

import (
	"context"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
)

const namespace = "shop"

// loadCatalog describes the warehouse: tables and lineage as its jobs would, and the rest as people would.
func loadCatalog(ctx context.Context, api catalog.API) error {
	ctx = catalog.As(ctx, "demo")
	var events []catalog.Props
	for _, t := range warehouse {
		events = append(events, props(t.event()))
	}
	ingested, err := api.Ingest(ctx, catalog.Ingest{Events: events})
	if err != nil {
		return err
	}
	if len(ingested.Refused) > 0 {
		return fault.Internal.New("a sample event was refused: " + ingested.Refused[0].Reason)
	}
	if _, err := api.DefineTypes(ctx, catalog.DefineTypes{TypeDefs: catalog.TypeDefs{Classifications: []catalog.ClassificationDef{
		{StructDef: catalog.StructDef{Def: catalog.Def{Name: "PII", Description: "Data that identifies a person."}}},
		{StructDef: catalog.StructDef{Def: catalog.Def{Name: "Confidential", Description: "Not to leave the company."}}},
	}}}); err != nil {
		return err
	}
	pii := catalog.Classify{Refs: columnRefs(personal), Add: []catalog.Classification{{TypeName: "PII"}}}
	if err := api.Classify(ctx, pii); err != nil {
		return err
	}
	if _, err := api.Upsert(ctx, catalog.Upsert{Entities: owners(), Partial: true}); err != nil {
		return err
	}
	_, err = api.Upsert(ctx, catalog.Upsert{Entities: glossaryEntities()})
	return err
}

func props(v any) catalog.Props {
	p, _ := graph.MarshalProps(v) // the sample holds nothing that JSON cannot
	return p
}

func qualified(name string) string { return name + "@" + namespace }

func columnRefs(names []string) (refs []catalog.Ref) {
	for _, name := range names {
		refs = append(refs, catalog.Ref{TypeName: "dataset_column", QualifiedName: qualified(name)})
	}
	return refs
}

func owners() (entities []catalog.Entity) {
	for _, t := range warehouse {
		entities = append(entities, catalog.Entity{
			TypeName: "DataSet", Attributes: props(map[string]string{"qualifiedName": qualified(t.name), "owner": t.owner}),
		})
	}
	return entities
}

func glossaryEntities() []catalog.Entity {
	const root = "Shop"
	entity := func(typeName, name, qualifiedName, meaning string) catalog.Entity {
		return catalog.Entity{
			GUID: "-" + name, TypeName: typeName,
			Attributes: props(map[string]string{"qualifiedName": qualifiedName, "name": name, "shortDescription": meaning}),
		}
	}
	to := func(name string) catalog.Refs { return catalog.To(catalog.Ref{GUID: "-" + name}) }
	entities := []catalog.Entity{entity("AtlasGlossary", root, root, "What the shop means by its words.")}
	for _, name := range []string{"Finance", "Marketing"} {
		category := entity("AtlasGlossaryCategory", name, name+"@"+root, "The terms that "+strings.ToLower(name)+" looks after.")
		category.RelationshipAttributes = map[string]catalog.Refs{"anchor": to(root)}
		entities = append(entities, category)
	}
	for _, g := range glossary {
		term := entity("AtlasGlossaryTerm", g.term, g.term+"@"+root, g.meaning)
		term.RelationshipAttributes = map[string]catalog.Refs{
			"anchor": to(root), "categories": to(g.category), "assignedEntities": catalog.To(columnRefs(g.columns)...),
		}
		entities = append(entities, term)
	}
	return entities
}

// The parts of an OpenLineage event that the sample uses.
type (
	event struct {
		Time    string  `json:"eventTime"`
		Dataset *named  `json:"dataset,omitzero"`
		Job     *named  `json:"job,omitzero"`
		Inputs  []named `json:"inputs,omitzero"`
		Outputs []named `json:"outputs,omitzero"`
	}
	named struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
		Facets    facets `json:"facets,omitzero"`
	}
	facets struct {
		Documentation struct {
			Description string `json:"description"`
		} `json:"documentation,omitzero"`
		Schema struct {
			Fields []field `json:"fields"`
		} `json:"schema,omitzero"`
		ColumnLineage struct {
			Fields map[string]derivation `json:"fields"`
		} `json:"columnLineage,omitzero"`
	}
	field struct {
		Name        string `json:"name"`
		Type        string `json:"type"`
		Description string `json:"description"`
	}
	derivation struct {
		Inputs []inputField `json:"inputFields"`
	}
	inputField struct {
		named
		Field           string           `json:"field"`
		Transformations []transformation `json:"transformations"`
	}
	transformation struct {
		Type    string `json:"type"`
		Subtype string `json:"subtype"`
	}
)

// event returns a job event for a table that a job makes, and otherwise a dataset event.
func (t table) event() event {
	e, dataset := event{Time: "2024-01-01T02:00:00Z"}, named{Namespace: namespace, Name: t.name}
	dataset.Facets.Documentation.Description = t.description
	for _, c := range t.columns {
		dataset.Facets.Schema.Fields = append(dataset.Facets.Schema.Fields, field{c.name, c.dataType, c.description})
	}
	if t.job == "" {
		e.Dataset = &dataset
		return e
	}
	read := func(columns []string, how transformation) (fields []inputField) {
		for _, name := range columns {
			dot := strings.LastIndex(name, ".")
			input := named{Namespace: namespace, Name: name[:dot]}
			if !slices.ContainsFunc(e.Inputs, func(n named) bool { return n.Name == input.Name }) {
				e.Inputs = append(e.Inputs, input)
			}
			fields = append(fields, inputField{input, name[dot+1:], []transformation{how}})
		}
		return fields
	}
	dataset.Facets.ColumnLineage.Fields = map[string]derivation{}
	for _, c := range t.columns {
		direct, indirect := read(c.from, transformation{"DIRECT", "TRANSFORMATION"}), read(t.joins, transformation{"INDIRECT", "JOIN"})
		dataset.Facets.ColumnLineage.Fields[c.name] = derivation{append(direct, indirect...)}
	}
	e.Job, e.Outputs = &named{Namespace: namespace, Name: t.job}, []named{dataset}
	e.Job.Facets.Documentation.Description = t.jobDescription
	return e
}
