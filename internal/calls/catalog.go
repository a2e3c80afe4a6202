package wire

import (
	"context"
	"reflect"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/tenant"
)

// CatalogCall is a method of catalog.API. Its body and its reply travel as JSON, over gRPC too.
type CatalogCall struct {
	Name, Summary string
	Writes        bool
	Role          tenant.Role // the least that may make it
	Body, Reply   reflect.Type
	// Run takes a pointer to a Body, and returns a Reply.
	Run func(ctx context.Context, api catalog.API, body any) (any, error)
}

const reads, writes = false, true

// CatalogCalls has every method of catalog.API.
var CatalogCalls = []CatalogCall{
	catalogCall("catalog_types", tenant.Read, reads, "Get every definition of a type", noBody(catalog.API.Types)),
	catalogCall("catalog_define_types", tenant.Admin, writes, "Add definitions of types, or change them", catalog.API.DefineTypes),
	catalogCall("catalog_drop_types", tenant.Admin, writes, "Remove definitions of types", noReply(catalog.API.DropTypes)),
	catalogCall("catalog_upsert", tenant.Write, writes, "Create entities or update them, all or none", catalog.API.Upsert),
	catalogCall("catalog_get", tenant.Read, reads, "Get entities", catalog.API.Get),
	catalogCall("catalog_related", tenant.Read, reads, "Get a page of one relationship attribute", catalog.API.Related),
	catalogCall("catalog_delete", tenant.Write, writes, "Mark entities and their children as deleted", catalog.API.Delete),
	catalogCall("catalog_purge", tenant.Admin, writes, "Remove deleted entities for good", catalog.API.Purge),
	catalogCall("catalog_label", tenant.Write, writes, "Change an entity's labels", noReply(catalog.API.Label)),
	catalogCall("catalog_classify", tenant.Write, writes, "Change the classifications of entities", noReply(catalog.API.Classify)),
	catalogCall("catalog_audit", tenant.Read, reads, "Get a page of an entity's audit trail", catalog.API.Audit),
	catalogCall("catalog_relate", tenant.Write, writes, "Create relationships or update them", catalog.API.Relate),
	catalogCall("catalog_get_relationship", tenant.Read, reads, "Get a relationship", catalog.API.GetRelationship),
	catalogCall("catalog_unrelate", tenant.Write, writes, "Remove relationships", noReply(catalog.API.Unrelate)),
	catalogCall("catalog_lineage", tenant.Read, reads, "Get what an entity comes from, and what comes from it", catalog.API.Lineage),
	catalogCall("catalog_search", tenant.Read, reads, "Get a page of the entities that match", catalog.API.Search),
	catalogCall("catalog_ingest", tenant.Write, writes, "Take OpenLineage events", catalog.API.Ingest),
	catalogCall("catalog_check", tenant.Admin, reads, "Report where the catalogue disagrees with itself", noBody(catalog.API.Check)),
}

// CatalogWrites reports whether the call of that name may change anything.
func CatalogWrites(name string) bool {
	return slices.ContainsFunc(CatalogCalls, func(c CatalogCall) bool { return c.Name == name && c.Writes })
}

type catalogMethod[In, Out any] = func(catalog.API, context.Context, In) (Out, error)

func catalogCall[In, Out any](name string, role tenant.Role, writes bool, summary string, method catalogMethod[In, Out]) CatalogCall {
	return CatalogCall{
		Name: name, Summary: summary, Role: role, Writes: writes, Body: reflect.TypeFor[In](), Reply: reflect.TypeFor[Out](),
		Run: func(ctx context.Context, api catalog.API, body any) (any, error) {
			return method(api, ctx, *body.(*In))
		},
	}
}

func noBody[Out any](method func(catalog.API, context.Context) (Out, error)) catalogMethod[struct{}, Out] {
	return func(api catalog.API, ctx context.Context, _ struct{}) (Out, error) { return method(api, ctx) }
}

func noReply[In any](method func(catalog.API, context.Context, In) error) catalogMethod[In, struct{}] {
	return func(api catalog.API, ctx context.Context, in In) (struct{}, error) {
		return struct{}{}, method(api, ctx, in)
	}
}
