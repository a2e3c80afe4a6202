// Code generated from the table in internal/calls. DO NOT EDIT.

package client

import (
	"context"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// SchemaApply implements [tao.Admin].
func (c *Client) SchemaApply(ctx context.Context, request graph.Schema) ([]string, error) {
	var reply calls.SchemaChanges
	err := c.call(ctx, "schema_apply", request, &reply)
	return reply.Changes, err
}

// SchemaGet implements [tao.Admin].
func (c *Client) SchemaGet(ctx context.Context) (graph.Schema, error) {
	var reply graph.Schema
	err := c.call(ctx, "schema_get", struct{}{}, &reply)
	return reply, err
}

// Stats implements [tao.Admin].
func (c *Client) Stats(ctx context.Context) (graph.Stats, error) {
	var reply graph.Stats
	err := c.call(ctx, "stats", struct{}{}, &reply)
	return reply, err
}

// Check implements [tao.Admin].
func (c *Client) Check(ctx context.Context) (graph.Report, error) {
	var reply graph.Report
	err := c.call(ctx, "check", struct{}{}, &reply)
	return reply, err
}

// CheckCaches implements [tao.Admin].
func (c *Client) CheckCaches(ctx context.Context) (tao.CacheReport, error) {
	var reply tao.CacheReport
	err := c.call(ctx, "check_caches", struct{}{}, &reply)
	return reply, err
}

// TypeDrop implements [tao.Admin].
func (c *Client) TypeDrop(ctx context.Context, request graph.TypeDrop) (graph.TypeChanged, error) {
	var reply graph.TypeChanged
	err := c.call(ctx, "type_drop", request, &reply)
	return reply, err
}

// TypeRename implements [tao.Admin].
func (c *Client) TypeRename(ctx context.Context, request graph.TypeRename) (graph.TypeChanged, error) {
	var reply graph.TypeChanged
	err := c.call(ctx, "type_rename", request, &reply)
	return reply, err
}

// JobList implements [tao.Admin].
func (c *Client) JobList(ctx context.Context) ([]graph.Job, error) {
	var reply calls.JobList
	err := c.call(ctx, "job_list", struct{}{}, &reply)
	return reply.Jobs, err
}

// JobWait implements [tao.Admin].
func (c *Client) JobWait(ctx context.Context, id string) (graph.Job, error) {
	var reply calls.JobReply
	err := c.call(ctx, "job_wait", calls.ByID{ID: id}, &reply)
	return reply.Job, err
}

// JobCancel implements [tao.Admin].
func (c *Client) JobCancel(ctx context.Context, id string) (graph.Job, error) {
	var reply calls.JobReply
	err := c.call(ctx, "job_cancel", calls.ByID{ID: id}, &reply)
	return reply.Job, err
}

// LoadBegin implements [tao.Admin].
func (c *Client) LoadBegin(ctx context.Context, request graph.LoadBegin) (graph.Load, error) {
	var reply graph.Load
	err := c.call(ctx, "load_begin", request, &reply)
	return reply, err
}

// LoadPart implements [tao.Admin].
func (c *Client) LoadPart(ctx context.Context, request graph.LoadPart) (graph.Loaded, error) {
	var reply graph.Loaded
	err := c.call(ctx, "load_part", request, &reply)
	return reply, err
}

// LoadEnd implements [tao.Admin].
func (c *Client) LoadEnd(ctx context.Context, request graph.LoadEnd) (graph.Loaded, error) {
	var reply graph.Loaded
	err := c.call(ctx, "load_end", request, &reply)
	return reply, err
}

// Usage implements [tao.Admin].
func (c *Client) Usage(ctx context.Context) (tenant.Usage, error) {
	var reply tenant.Usage
	err := c.call(ctx, "usage", struct{}{}, &reply)
	return reply, err
}

// TenantCreate implements [tao.Operator].
func (c *Client) TenantCreate(ctx context.Context, request tenant.Spec) (tenant.Info, error) {
	var reply tenant.Info
	err := c.call(ctx, "tenant_create", request, &reply)
	return reply, err
}

// TenantExtend implements [tao.Operator].
func (c *Client) TenantExtend(ctx context.Context, request tenant.Extension) (tenant.Info, error) {
	var reply tenant.Info
	err := c.call(ctx, "tenant_extend", request, &reply)
	return reply, err
}

// TenantMove implements [tao.Operator].
func (c *Client) TenantMove(ctx context.Context, request tenant.Move) (tenant.Info, error) {
	var reply tenant.Info
	err := c.call(ctx, "tenant_move", request, &reply)
	return reply, err
}

// TenantList implements [tao.Operator].
func (c *Client) TenantList(ctx context.Context) ([]tenant.Info, error) {
	var reply calls.TenantList
	err := c.call(ctx, "tenant_list", struct{}{}, &reply)
	return reply.Tenants, err
}

// TenantSet implements [tao.Operator].
func (c *Client) TenantSet(ctx context.Context, request tenant.Change) (tenant.Info, error) {
	var reply tenant.Info
	err := c.call(ctx, "tenant_set", request, &reply)
	return reply, err
}

// TenantRoute implements [tao.Operator].
func (c *Client) TenantRoute(ctx context.Context, request tenant.Route) (tenant.Info, error) {
	var reply tenant.Info
	err := c.call(ctx, "tenant_route", request, &reply)
	return reply, err
}

// TenantSuspend implements [tao.Operator].
func (c *Client) TenantSuspend(ctx context.Context, name string) (tenant.Info, error) {
	var reply tenant.Info
	err := c.call(ctx, "tenant_suspend", calls.ByName{Name: name}, &reply)
	return reply, err
}

// TenantResume implements [tao.Operator].
func (c *Client) TenantResume(ctx context.Context, name string) (tenant.Info, error) {
	var reply tenant.Info
	err := c.call(ctx, "tenant_resume", calls.ByName{Name: name}, &reply)
	return reply, err
}

// KeyCreate implements [tao.Operator].
func (c *Client) KeyCreate(ctx context.Context, request tenant.KeySpec) (tenant.Key, error) {
	var reply tenant.Key
	err := c.call(ctx, "key_create", request, &reply)
	return reply, err
}

// KeyList implements [tao.Operator].
func (c *Client) KeyList(ctx context.Context, tenantName string) ([]tenant.Key, error) {
	var reply calls.KeyList
	err := c.call(ctx, "key_list", calls.ByTenant{TenantName: tenantName}, &reply)
	return reply.Keys, err
}

// KeyRevoke implements [tao.Operator].
func (c *Client) KeyRevoke(ctx context.Context, id string) (tenant.Key, error) {
	var reply tenant.Key
	err := c.call(ctx, "key_revoke", calls.ByID{ID: id}, &reply)
	return reply, err
}

// LimitsGet implements [tao.Operator].
func (c *Client) LimitsGet(ctx context.Context) (tenant.Limits, error) {
	var reply tenant.Limits
	err := c.call(ctx, "limits_get", struct{}{}, &reply)
	return reply, err
}

// LimitsSet implements [tao.Operator].
func (c *Client) LimitsSet(ctx context.Context, request tenant.LimitsChange) (tenant.Limits, error) {
	var reply tenant.Limits
	err := c.call(ctx, "limits_set", request, &reply)
	return reply, err
}

func (c catalogClient) Types(ctx context.Context) (catalog.TypeDefs, error) {
	var reply catalog.TypeDefs
	err := c.call(ctx, "catalog_types", struct{}{}, &reply)
	return reply, err
}

func (c catalogClient) DefineTypes(ctx context.Context, request catalog.DefineTypes) (catalog.TypeDefs, error) {
	var reply catalog.TypeDefs
	err := c.call(ctx, "catalog_define_types", request, &reply)
	return reply, err
}

func (c catalogClient) DropTypes(ctx context.Context, request catalog.DropTypes) error {
	return c.call(ctx, "catalog_drop_types", request, &struct{}{})
}

func (c catalogClient) Upsert(ctx context.Context, request catalog.Upsert) (catalog.Mutations, error) {
	var reply catalog.Mutations
	err := c.call(ctx, "catalog_upsert", request, &reply)
	return reply, err
}

func (c catalogClient) Get(ctx context.Context, request catalog.Get) (catalog.Entities, error) {
	var reply catalog.Entities
	err := c.call(ctx, "catalog_get", request, &reply)
	return reply, err
}

func (c catalogClient) Related(ctx context.Context, request catalog.Related) (catalog.RelatedPage, error) {
	var reply catalog.RelatedPage
	err := c.call(ctx, "catalog_related", request, &reply)
	return reply, err
}

func (c catalogClient) Delete(ctx context.Context, request catalog.Delete) (catalog.Mutations, error) {
	var reply catalog.Mutations
	err := c.call(ctx, "catalog_delete", request, &reply)
	return reply, err
}

func (c catalogClient) Purge(ctx context.Context, request catalog.Purge) (catalog.Mutations, error) {
	var reply catalog.Mutations
	err := c.call(ctx, "catalog_purge", request, &reply)
	return reply, err
}

func (c catalogClient) Label(ctx context.Context, request catalog.Label) error {
	return c.call(ctx, "catalog_label", request, &struct{}{})
}

func (c catalogClient) Classify(ctx context.Context, request catalog.Classify) error {
	return c.call(ctx, "catalog_classify", request, &struct{}{})
}

func (c catalogClient) Audit(ctx context.Context, request catalog.Audit) (catalog.AuditTrail, error) {
	var reply catalog.AuditTrail
	err := c.call(ctx, "catalog_audit", request, &reply)
	return reply, err
}

func (c catalogClient) Relate(ctx context.Context, request catalog.Relate) (catalog.Relationships, error) {
	var reply catalog.Relationships
	err := c.call(ctx, "catalog_relate", request, &reply)
	return reply, err
}

func (c catalogClient) GetRelationship(ctx context.Context, request catalog.GetRelationship) (catalog.Relationship, error) {
	var reply catalog.Relationship
	err := c.call(ctx, "catalog_get_relationship", request, &reply)
	return reply, err
}

func (c catalogClient) Unrelate(ctx context.Context, request catalog.Unrelate) error {
	return c.call(ctx, "catalog_unrelate", request, &struct{}{})
}

func (c catalogClient) Lineage(ctx context.Context, request catalog.Lineage) (catalog.LineageGraph, error) {
	var reply catalog.LineageGraph
	err := c.call(ctx, "catalog_lineage", request, &reply)
	return reply, err
}

func (c catalogClient) Search(ctx context.Context, request catalog.Search) (catalog.Matches, error) {
	var reply catalog.Matches
	err := c.call(ctx, "catalog_search", request, &reply)
	return reply, err
}

func (c catalogClient) Ingest(ctx context.Context, request catalog.Ingest) (catalog.Ingested, error) {
	var reply catalog.Ingested
	err := c.call(ctx, "catalog_ingest", request, &reply)
	return reply, err
}

func (c catalogClient) Check(ctx context.Context) (graph.Report, error) {
	var reply graph.Report
	err := c.call(ctx, "catalog_check", struct{}{}, &reply)
	return reply, err
}
