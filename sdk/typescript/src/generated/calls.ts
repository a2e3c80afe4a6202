// Code generated from the table in internal/calls. DO NOT EDIT.

import type { TaographError } from "../error";
import type { Backup, Bytes, CallOptions, RestoreOptions } from "../options";
import type { Row } from "../row";
import { table } from "./table";
import type * as t from "./types";

/** A method for each call. The manual's page on the API describes their fields. */
export abstract class Calls {
  protected abstract call<Reply>(row: Row, request: object, options?: CallOptions): Promise<Reply>;
  protected abstract pages<Item>(row: Row, request: object, items: string, cursor: string, options?: CallOptions): AsyncGenerator<Item>;
  protected abstract exported<Item>(row: Row, request: object, options?: CallOptions): AsyncGenerator<Item>;
  protected abstract commits(row: Row, request: t.WatchRequest, options?: CallOptions): AsyncGenerator<t.Commit>;
  protected abstract download(row: Row, options?: CallOptions): Promise<Backup>;
  protected abstract upload<Reply>(row: Row, file: Bytes, options?: RestoreOptions): Promise<Reply>;

  /** Add an association with its inverse, or overwrite it. */
  assocAdd(request: t.AssocAddRequest, options?: CallOptions): Promise<t.AssocAddResponse> {
    return this.call(table.assoc_add, request, options);
  }

  /** Delete an association with its inverse, if it exists. */
  assocDelete(request: t.AssocDeleteRequest, options?: CallOptions): Promise<t.AssocDeleteResponse> {
    return this.call(table.assoc_delete, request, options);
  }

  /** Delete the associations of a list between two times. */
  assocDeleteRange(request: t.AssocDeleteRangeRequest, options?: CallOptions): Promise<t.AssocDeleteRangeResponse> {
    return this.call(table.assoc_delete_range, request, options);
  }

  /** Move an association to another type. */
  assocChangeType(request: t.AssocChangeTypeRequest, options?: CallOptions): Promise<t.AssocChangeTypeResponse> {
    return this.call(table.assoc_change_type, request, options);
  }

  /** Get those of the associations to some ids that exist. */
  assocGet(request: t.AssocGetRequest, options?: CallOptions): Promise<t.AssocGetResponse> {
    return this.call(table.assoc_get, request, options);
  }

  /** Get a page of a list, newest first. */
  assocRange(request: t.AssocRangeRequest, options?: CallOptions): Promise<t.AssocPage> {
    return this.call(table.assoc_range, request, options);
  }

  /** Yields the assocs of every page of {@link assocRange}. `limit` is the size of a page. */
  iterAssocRange(request: t.AssocRangeRequest, options?: CallOptions): AsyncGenerator<t.Assoc> {
    return this.pages(table.assoc_range, request, "assocs", "next_cursor", options);
  }

  /** Get a page of the part of a list between two times. */
  assocTimeRange(request: t.AssocTimeRangeRequest, options?: CallOptions): Promise<t.AssocPage> {
    return this.call(table.assoc_time_range, request, options);
  }

  /** Yields the assocs of every page of {@link assocTimeRange}. `limit` is the size of a page. */
  iterAssocTimeRange(request: t.AssocTimeRangeRequest, options?: CallOptions): AsyncGenerator<t.Assoc> {
    return this.pages(table.assoc_time_range, request, "assocs", "next_cursor", options);
  }

  /** Get the length of a list. */
  assocCount(request: t.AssocCountRequest, options?: CallOptions): Promise<t.AssocCountResponse> {
    return this.call(table.assoc_count, request, options);
  }

  /** Set or increment properties of an association. */
  assocUpdate(request: t.AssocUpdateRequest, options?: CallOptions): Promise<t.AssocUpdateResponse> {
    return this.call(table.assoc_update, request, options);
  }

  /** Get a page, or the count, of what is in all of some lists. */
  assocIntersect(request: t.AssocIntersectRequest & { count: true }, options?: CallOptions): Promise<{ count: number }>;
  assocIntersect(request: t.AssocIntersectRequest & { count?: false }, options?: CallOptions): Promise<t.AssocPage>;
  assocIntersect(request: t.AssocIntersectRequest, options?: CallOptions): Promise<t.AssocIntersectResponse>;
  assocIntersect(request: t.AssocIntersectRequest, options?: CallOptions): Promise<t.AssocIntersectResponse> {
    return this.call(table.assoc_intersect, request, options);
  }

  /** Yields the assocs of every page of {@link assocIntersect}. `limit` is the size of a page. */
  iterAssocIntersect(request: Omit<t.AssocIntersectRequest, "count">, options?: CallOptions): AsyncGenerator<t.Assoc> {
    return this.pages(table.assoc_intersect, request, "assocs", "next_cursor", options);
  }

  /** Get a page, or the count, of what is in any of some lists. */
  assocUnion(request: t.AssocUnionRequest & { count: true }, options?: CallOptions): Promise<{ count: number }>;
  assocUnion(request: t.AssocUnionRequest & { count?: false }, options?: CallOptions): Promise<t.AssocPage>;
  assocUnion(request: t.AssocUnionRequest, options?: CallOptions): Promise<t.AssocUnionResponse>;
  assocUnion(request: t.AssocUnionRequest, options?: CallOptions): Promise<t.AssocUnionResponse> {
    return this.call(table.assoc_union, request, options);
  }

  /** Yields the assocs of every page of {@link assocUnion}. `limit` is the size of a page. */
  iterAssocUnion(request: Omit<t.AssocUnionRequest, "count">, options?: CallOptions): AsyncGenerator<t.Assoc> {
    return this.pages(table.assoc_union, request, "assocs", "next_cursor", options);
  }

  /** Get a page, or the count, of what is in the first of some lists and in no other. */
  assocDifference(request: t.AssocDifferenceRequest & { count: true }, options?: CallOptions): Promise<{ count: number }>;
  assocDifference(request: t.AssocDifferenceRequest & { count?: false }, options?: CallOptions): Promise<t.AssocPage>;
  assocDifference(request: t.AssocDifferenceRequest, options?: CallOptions): Promise<t.AssocDifferenceResponse>;
  assocDifference(request: t.AssocDifferenceRequest, options?: CallOptions): Promise<t.AssocDifferenceResponse> {
    return this.call(table.assoc_difference, request, options);
  }

  /** Yields the assocs of every page of {@link assocDifference}. `limit` is the size of a page. */
  iterAssocDifference(request: Omit<t.AssocDifferenceRequest, "count">, options?: CallOptions): AsyncGenerator<t.Assoc> {
    return this.pages(table.assoc_difference, request, "assocs", "next_cursor", options);
  }

  /** Get a page of the newest associations from all the ids in a list. */
  assocFeed(request: t.AssocFeedRequest, options?: CallOptions): Promise<t.AssocPage> {
    return this.call(table.assoc_feed, request, options);
  }

  /** Yields the assocs of every page of {@link assocFeed}. `limit` is the size of a page. */
  iterAssocFeed(request: t.AssocFeedRequest, options?: CallOptions): AsyncGenerator<t.Assoc> {
    return this.pages(table.assoc_feed, request, "assocs", "next_cursor", options);
  }

  /** Get the ids with the longest lists, in a ranking that the schema declares. */
  assocTop(request: t.AssocTopRequest, options?: CallOptions): Promise<t.Ranked> {
    return this.call(table.assoc_top, request, options);
  }

  /** Add an object. */
  objectAdd(request: t.ObjectAddRequest, options?: CallOptions): Promise<t.ObjectAddResponse> {
    return this.call(table.object_add, request, options);
  }

  /** Get an object. */
  objectGet(request: t.ObjectGetRequest, options?: CallOptions): Promise<t.ObjectGetResponse> {
    return this.call(table.object_get, request, options);
  }

  /** Set or increment properties of an object. */
  objectUpdate(request: t.ObjectUpdateRequest, options?: CallOptions): Promise<t.ObjectUpdateResponse> {
    return this.call(table.object_update, request, options);
  }

  /** Delete an id's object and its associations. */
  objectDelete(request: t.ObjectDeleteRequest, options?: CallOptions): Promise<t.ObjectDeleteResponse> {
    return this.call(table.object_delete, request, options);
  }

  /** Take an id out of every list and count. */
  objectHide(request: t.ObjectHideRequest, options?: CallOptions): Promise<t.ObjectHideResponse> {
    return this.call(table.object_hide, request, options);
  }

  /** Bring a hidden id back. */
  objectUnhide(request: t.ObjectUnhideRequest, options?: CallOptions): Promise<t.ObjectUnhideResponse> {
    return this.call(table.object_unhide, request, options);
  }

  /** Erase an id everywhere. */
  objectPurge(request: t.ObjectPurgeRequest, options?: CallOptions): Promise<t.ObjectPurgeResponse> {
    return this.call(table.object_purge, request, options);
  }

  /** Get a page of the objects whose properties match. */
  objectFind(request: t.ObjectFindRequest, options?: CallOptions): Promise<t.ObjectPage> {
    return this.call(table.object_find, request, options);
  }

  /** Yields the objects of every page of {@link objectFind}. `limit` is the size of a page. */
  iterObjectFind(request: t.ObjectFindRequest, options?: CallOptions): AsyncGenerator<t.GraphObject> {
    return this.pages(table.object_find, request, "objects", "next_cursor", options);
  }

  /** Walk the graph from some ids. */
  traverse(request: t.TraverseRequest, options?: CallOptions): Promise<t.Traversed> {
    return this.call(table.traverse, request, options);
  }

  /** Get the ids along a path with the fewest associations. */
  shortestPath(request: t.ShortestPathRequest, options?: CallOptions): Promise<t.ShortestPathResponse> {
    return this.call(table.shortest_path, request, options);
  }

  /** Run a query in Gremlin, which needs the role write if it writes. */
  gremlin(request: t.GremlinRequest, options?: CallOptions): Promise<t.GremlinResult> {
    return this.call(table.gremlin, request, options);
  }

  /** Run up to 10,000 calls in order. */
  batch<const Members extends readonly t.BatchCall[]>(request: t.BatchOf<Members> & { atomic: true }, options?: CallOptions): Promise<t.BatchResponseTo<Members, never>>;
  batch<const Members extends readonly t.BatchCall[]>(request: t.BatchOf<Members>, options?: CallOptions): Promise<t.BatchResponseTo<Members, TaographError>>;
  batch<const Members extends readonly t.BatchCall[]>(request: t.BatchOf<Members>, options?: CallOptions): Promise<t.BatchResponseTo<Members, TaographError>> {
    return this.call(table.batch, request, options);
  }

  /** Add what a schema declares to the stored one. */
  schemaApply(request: t.SchemaApplyRequest = {}, options?: CallOptions): Promise<t.SchemaApplyResponse> {
    return this.call(table.schema_apply, request, options);
  }

  /** Get the stored schema. */
  schemaGet(options?: CallOptions): Promise<t.Schema> {
    return this.call(table.schema_get, {}, options);
  }

  /** Count objects and associations by type. */
  stats(options?: CallOptions): Promise<t.Stats> {
    return this.call(table.stats, {}, options);
  }

  /** Report where counts, inverses and lists disagree. */
  check(options?: CallOptions): Promise<t.CheckReport> {
    return this.call(table.check, {}, options);
  }

  /** Report where the caches disagree with the database. */
  checkCaches(options?: CallOptions): Promise<t.CacheReport> {
    return this.call(table.check_caches, {}, options);
  }

  /** Remove an index or a filter. */
  indexDrop(request: t.IndexDropRequest, options?: CallOptions): Promise<undefined> {
    return this.call(table.index_drop, request, options);
  }

  /** Remove a type with all its data. */
  typeDrop(request: t.TypeDropRequest, options?: CallOptions): Promise<t.TypeChanged> {
    return this.call(table.type_drop, request, options);
  }

  /** Give a type or an inverse another name. */
  typeRename(request: t.TypeRenameRequest, options?: CallOptions): Promise<t.TypeChanged> {
    return this.call(table.type_rename, request, options);
  }

  /** List the running jobs, and those that ended in the last week. */
  jobList(options?: CallOptions): Promise<t.JobListResponse> {
    return this.call(table.job_list, {}, options);
  }

  /** Get a job once it has ended. */
  jobWait(request: t.JobWaitRequest, options?: CallOptions): Promise<t.JobWaitResponse> {
    return this.call(table.job_wait, request, options);
  }

  /** Stop a job, and start one that undoes its work. */
  jobCancel(request: t.JobCancelRequest, options?: CallOptions): Promise<t.JobCancelResponse> {
    return this.call(table.job_cancel, request, options);
  }

  /** Start a bulk load of a type that has no associations. */
  loadBegin(request: t.LoadBeginRequest, options?: CallOptions): Promise<t.Load> {
    return this.call(table.load_begin, request, options);
  }

  /** Store the next sorted lists of a bulk load, out of sight. */
  loadPart(request: t.LoadPartRequest, options?: CallOptions): Promise<t.Loaded> {
    return this.call(table.load_part, request, options);
  }

  /** Show all of a bulk load at once, or abandon it. */
  loadEnd(request: t.LoadEndRequest, options?: CallOptions): Promise<t.Loaded> {
    return this.call(table.load_end, request, options);
  }

  /** Get what the tenant uses, with its quotas. */
  usage(options?: CallOptions): Promise<t.Usage> {
    return this.call(table.usage, {}, options);
  }

  /** Follow every commit, a line for each. */
  watch(request: t.WatchRequest = {}, options?: CallOptions): AsyncGenerator<t.Commit> {
    return this.commits(table.watch, request, options);
  }

  /** Get all that is stored about an id and what it owns. */
  objectExport(request: t.ObjectExportRequest, options?: CallOptions): AsyncGenerator<t.GraphElement> {
    return this.exported(table.object_export, request, options);
  }

  /** Get every object, and then every association. */
  exportGraph(request: t.ExportGraphRequest = {}, options?: CallOptions): AsyncGenerator<t.GraphElement> {
    return this.exported(table.export_graph, request, options);
  }

  /** Get every association of a type. */
  exportEdges(request: t.ExportEdgesRequest, options?: CallOptions): AsyncGenerator<t.Assoc> {
    return this.exported(table.export_edges, request, options);
  }

  /** Get a backup file of the tenant. */
  backup(options?: CallOptions): Promise<Backup> {
    return this.download(table.backup, options);
  }

  /** Make the tenant what a backup file holds. */
  restore(file: Bytes, options?: RestoreOptions): Promise<t.BackupInfo> {
    return this.upload(table.restore, file, options);
  }

  /** Add a tenant. */
  tenantCreate(request: t.TenantCreateRequest, options?: CallOptions): Promise<t.Tenant> {
    return this.call(table.tenant_create, request, options);
  }

  /** Give a tenant one more database. */
  tenantExtend(request: t.TenantExtendRequest, options?: CallOptions): Promise<t.Tenant> {
    return this.call(table.tenant_extend, request, options);
  }

  /** Move or reshard one of a tenant's databases, while it is in use. */
  tenantMove(request: t.TenantMoveRequest, options?: CallOptions): Promise<t.Tenant> {
    return this.call(table.tenant_move, request, options);
  }

  /** List the tenants. */
  tenantList(options?: CallOptions): Promise<t.TenantListResponse> {
    return this.call(table.tenant_list, {}, options);
  }

  /** Change a tenant's quotas. */
  tenantSet(request: t.TenantSetRequest, options?: CallOptions): Promise<t.Tenant> {
    return this.call(table.tenant_set, request, options);
  }

  /** Have a cluster serve a tenant, or one of its edge types. */
  tenantRoute(request: t.TenantRouteRequest, options?: CallOptions): Promise<t.Tenant> {
    return this.call(table.tenant_route, request, options);
  }

  /** Describe the nodes of the cluster, and where each tenant is served. */
  clusterStatus(options?: CallOptions): Promise<t.ClusterStatus> {
    return this.call(table.cluster_status, {}, options);
  }

  /** Stop serving a tenant. */
  tenantSuspend(request: t.TenantSuspendRequest, options?: CallOptions): Promise<t.Tenant> {
    return this.call(table.tenant_suspend, request, options);
  }

  /** Serve a suspended tenant again. */
  tenantResume(request: t.TenantResumeRequest, options?: CallOptions): Promise<t.Tenant> {
    return this.call(table.tenant_resume, request, options);
  }

  /** Remove a tenant for good, with its data and its keys. */
  tenantDelete(request: t.TenantDeleteRequest, options?: CallOptions): Promise<undefined> {
    return this.call(table.tenant_delete, request, options);
  }

  /** Make a key, whose secret is given this once. */
  keyCreate(request: t.KeyCreateRequest, options?: CallOptions): Promise<t.Key> {
    return this.call(table.key_create, request, options);
  }

  /** List the keys, without their secrets. */
  keyList(request: t.KeyListRequest = {}, options?: CallOptions): Promise<t.KeyListResponse> {
    return this.call(table.key_list, request, options);
  }

  /** End a key for good. */
  keyRevoke(request: t.KeyRevokeRequest, options?: CallOptions): Promise<t.Key> {
    return this.call(table.key_revoke, request, options);
  }

  /** Get the limits that protect the databases. */
  limitsGet(options?: CallOptions): Promise<t.Limits> {
    return this.call(table.limits_get, {}, options);
  }

  /** Change those limits. */
  limitsSet(request: t.LimitsSetRequest = {}, options?: CallOptions): Promise<t.Limits> {
    return this.call(table.limits_set, request, options);
  }

  /** Get every definition of a type. */
  catalogTypes(options?: CallOptions): Promise<t.TypeDefs> {
    return this.call(table.catalog_types, {}, options);
  }

  /** Add definitions of types, or change them. */
  catalogDefineTypes(request: t.CatalogDefineTypesRequest = {}, options?: CallOptions): Promise<t.TypeDefs> {
    return this.call(table.catalog_define_types, request, options);
  }

  /** Remove definitions of types. */
  catalogDropTypes(request: t.CatalogDropTypesRequest, options?: CallOptions): Promise<undefined> {
    return this.call(table.catalog_drop_types, request, options);
  }

  /** Create entities or update them, all or none. */
  catalogUpsert(request: t.CatalogUpsertRequest, options?: CallOptions): Promise<t.Mutations> {
    return this.call(table.catalog_upsert, request, options);
  }

  /** Get entities. */
  catalogGet(request: t.CatalogGetRequest, options?: CallOptions): Promise<t.Entities> {
    return this.call(table.catalog_get, request, options);
  }

  /** Get a page of one relationship attribute. */
  catalogRelated(request: t.CatalogRelatedRequest, options?: CallOptions): Promise<t.RelatedPage> {
    return this.call(table.catalog_related, request, options);
  }

  /** Mark entities and their children as deleted. */
  catalogDelete(request: t.CatalogDeleteRequest, options?: CallOptions): Promise<t.Mutations> {
    return this.call(table.catalog_delete, request, options);
  }

  /** Remove deleted entities for good. */
  catalogPurge(request: t.CatalogPurgeRequest, options?: CallOptions): Promise<t.Mutations> {
    return this.call(table.catalog_purge, request, options);
  }

  /** Change an entity's labels. */
  catalogLabel(request: t.CatalogLabelRequest, options?: CallOptions): Promise<undefined> {
    return this.call(table.catalog_label, request, options);
  }

  /** Change the classifications of entities. */
  catalogClassify(request: t.CatalogClassifyRequest, options?: CallOptions): Promise<undefined> {
    return this.call(table.catalog_classify, request, options);
  }

  /** Get a page of an entity's audit trail. */
  catalogAudit(request: t.CatalogAuditRequest, options?: CallOptions): Promise<t.AuditTrail> {
    return this.call(table.catalog_audit, request, options);
  }

  /** Create relationships or update them. */
  catalogRelate(request: t.CatalogRelateRequest, options?: CallOptions): Promise<t.Relationships> {
    return this.call(table.catalog_relate, request, options);
  }

  /** Get a relationship. */
  catalogGetRelationship(request: t.CatalogGetRelationshipRequest, options?: CallOptions): Promise<t.Relationship> {
    return this.call(table.catalog_get_relationship, request, options);
  }

  /** Remove relationships. */
  catalogUnrelate(request: t.CatalogUnrelateRequest, options?: CallOptions): Promise<undefined> {
    return this.call(table.catalog_unrelate, request, options);
  }

  /** Get what an entity comes from, and what comes from it. */
  catalogLineage(request: t.CatalogLineageRequest, options?: CallOptions): Promise<t.LineageGraph> {
    return this.call(table.catalog_lineage, request, options);
  }

  /** Get a page of the entities that match. */
  catalogSearch(request: t.CatalogSearchRequest = {}, options?: CallOptions): Promise<t.Matches> {
    return this.call(table.catalog_search, request, options);
  }

  /** Yields the entities of every page of {@link catalogSearch}. `limit` is the size of a page. */
  iterCatalogSearch(request: t.CatalogSearchRequest = {}, options?: CallOptions): AsyncGenerator<t.EntityHeader> {
    return this.pages(table.catalog_search, request, "entities", "nextCursor", options);
  }

  /** Take OpenLineage events. */
  catalogIngest(request: t.CatalogIngestRequest, options?: CallOptions): Promise<t.Ingested> {
    return this.call(table.catalog_ingest, request, options);
  }

  /** Report where the catalogue disagrees with itself. */
  catalogCheck(options?: CallOptions): Promise<t.CheckReport> {
    return this.call(table.catalog_check, {}, options);
  }
}
