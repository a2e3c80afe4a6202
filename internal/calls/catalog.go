package calls

import (
	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
)

// catalogCalls are those of catalog.API.
var catalogCalls = []*Call{
	catalogCall("catalog_types", "Get every definition of a type", tenant.Read, op.Reads, Brief, noRequest(catalog.API.Types)),
	catalogCall("catalog_define_types", "Add definitions of types, or change them", tenant.Admin, op.Grows, Brief,
		catalog.API.DefineTypes),
	catalogCall("catalog_drop_types", "Remove definitions of types", tenant.Admin, op.Grows, Brief, noReply(catalog.API.DropTypes)),
	catalogCall("catalog_upsert", "Create entities or update them, all or none", tenant.Write, op.Grows, Brief, catalog.API.Upsert),
	catalogCall("catalog_get", "Get entities", tenant.Read, op.Reads, Brief, catalog.API.Get),
	catalogCall("catalog_related", "Get a page of one relationship attribute", tenant.Read, op.Reads, Brief, catalog.API.Related),
	catalogCall("catalog_delete", "Mark entities and their children as deleted", tenant.Write, op.Changes, Brief, catalog.API.Delete),
	catalogCall("catalog_purge", "Remove deleted entities for good", tenant.Admin, op.Changes, Brief, catalog.API.Purge),
	catalogCall("catalog_label", "Change an entity's labels", tenant.Write, op.Grows, Brief, noReply(catalog.API.Label)),
	catalogCall("catalog_classify", "Change the classifications of entities", tenant.Write, op.Grows, Brief,
		noReply(catalog.API.Classify)),
	catalogCall("catalog_audit", "Get a page of an entity's audit trail", tenant.Read, op.Reads, Brief, catalog.API.Audit),
	catalogCall("catalog_relate", "Create relationships or update them", tenant.Write, op.Grows, Brief, catalog.API.Relate),
	catalogCall("catalog_get_relationship", "Get a relationship", tenant.Read, op.Reads, Brief, catalog.API.GetRelationship),
	catalogCall("catalog_unrelate", "Remove relationships", tenant.Write, op.Grows, Brief, noReply(catalog.API.Unrelate)),
	catalogCall("catalog_lineage", "Get what an entity comes from, and what comes from it", tenant.Read, op.Reads, Brief,
		catalog.API.Lineage),
	catalogCall("catalog_search", "Get a page of the entities that match", tenant.Read, op.Reads, Brief, catalog.API.Search),
	catalogCall("catalog_ingest", "Take OpenLineage events", tenant.Write, op.Grows, Brief, catalog.API.Ingest),
	catalogCall("catalog_check", "Report where the catalogue disagrees with itself", tenant.Admin, op.Reads, Long,
		noRequest(catalog.API.Check)),
}
