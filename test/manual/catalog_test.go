package manual

import (
	"github.com/taograph/taograph"
	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/tao"
)

// docs/catalog.md, the catalogue's calls in docs/api.md, and catalog/example_test.go.

var (
	ref  = catalog.Ref{GUID: text, TypeName: text, QualifiedName: text}
	refs = []catalog.Ref{ref}
)

func _(db *taograph.DB, client *client.Client) {
	are[catalog.API](new(db.Catalog()), new(client.Catalog()))
}

// Types
func _(c catalog.API) {
	defs := reply(c.Types(ctx))
	use(defs.Enums[0], defs.Structs[0], defs.Classifications[0], defs.Entities[0], defs.Relationships[0])

	var pii catalog.ClassificationDef
	pii.Name = text
	define := catalog.DefineTypes{TypeDefs: catalog.TypeDefs{Classifications: []catalog.ClassificationDef{pii}}, Mode: text, Patches: nil}
	alike(defs, &define.TypeDefs, reply(c.DefineTypes(ctx, define)))
	succeeds(c.DropTypes(ctx, catalog.DropTypes{Names: texts}))
}

// Entities
func _(c catalog.API) {
	ctx = catalog.As(ctx, text)
	entities := []catalog.Entity{{
		GUID: text, TypeName: text, Attributes: props, RelationshipAttributes: map[string]catalog.Refs{text: catalog.To(refs...)},
		Labels: texts, CustomAttributes: map[string]string{}, BusinessAttributes: props,
	}}
	changed := reply(c.Upsert(ctx, catalog.Upsert{Entities: entities, Partial: flag, CreateOnly: flag, KeepAnnotations: flag, Sync: flag}))
	are[[]string](&changed.GUIDs)
	are[map[string]string](&changed.GUIDAssignments)

	got := reply(c.Get(ctx, catalog.Get{Refs: refs, Children: text, Headers: flag, SkipMissing: flag}))
	are[[]catalog.Entity](&got.Entities)
	are[map[string]catalog.Entity](&got.Referred)

	related := reply(c.Related(ctx, catalog.Related{Ref: ref, Attribute: text, Offset: number, Limit: number}))
	are[[]catalog.Ref](&related.Refs)
	trail := reply(c.Audit(ctx, catalog.Audit{GUID: text, Offset: number, Limit: number}))
	use(trail.Events[0])
	are[int64](&related.Total, &trail.Total)

	deleted := reply(c.Delete(ctx, catalog.Delete{Refs: refs}))
	purged := reply(c.Purge(ctx, catalog.Purge{GUIDs: texts}))
	alike(&got.Headers, &related.Headers, &changed.Created, &changed.Updated, &changed.Deleted, &deleted.Deleted, &purged.Purged)
}

// Labels, classifications and relationships
func _(c catalog.API) {
	succeeds(c.Label(ctx, catalog.Label{Ref: ref, Clear: flag, Add: texts, Remove: texts}))
	tags := []catalog.Classification{{TypeName: text}}
	succeeds(c.Classify(ctx, catalog.Classify{Refs: refs, Add: tags, Update: tags, Put: tags, Remove: texts}))

	relate := catalog.Relate{Relationships: nil, Update: flag}
	stored := reply(c.Relate(ctx, relate))
	alike(&relate.Relationships[0], &stored.Relationships[0], reply(c.GetRelationship(ctx, catalog.GetRelationship{GUID: text})))
	succeeds(c.Unrelate(ctx, catalog.Unrelate{GUIDs: texts}))
}

// Lineage and search
func _(c catalog.API) {
	lineage := reply(c.Lineage(ctx, catalog.Lineage{
		Ref: ref, Direction: catalog.Upstream, Depth: number, DirectOnly: flag, Budget: number, Cursor: text,
	}))
	entity := lineage.Entities[text]
	are[string](&lineage.Relations[0].From, &lineage.Relations[0].To, &lineage.NextCursor, &entity.DisplayText)
	are[bool](&lineage.Cut)

	found := reply(c.Search(ctx, catalog.Search{
		Text: text, Types: texts, Classification: text, Label: text, Term: text, Where: nil, Attributes: texts, Limit: number, Cursor: text,
	}))
	are[string](&found.Entities[0].DisplayText, &found.NextCursor)
	are[[]string](&found.Entities[0].ClassificationNames)
	are[int](&found.Count)
	are[bool](&found.Exact)
}

// OpenLineage, and the check
func _(c catalog.API) {
	ingested := reply(c.Ingest(ctx, catalog.Ingest{Events: []tao.Props{`{}`}}))
	are[int](&ingested.Accepted)
	use(ingested.Refused[0], ingested.Warnings[0])

	report := reply(c.Check(ctx))
	are[int64](&report.Vertices, &report.Edges)
	are[[]string](&report.Problems)
}
