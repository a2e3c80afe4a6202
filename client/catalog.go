package client

import (
	"context"
	"math"

	"github.com/go-json-experiment/json"
	"google.golang.org/grpc"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/internal/seal"
)

// Catalog returns the data catalogue. Its calls go to the tenant that their context names, as
// the user that it names.
func (c *Client) Catalog() catalog.API { return catalogue{client: c} }

type catalogue struct {
	seal.Catalogue
	client *Client
}

func (c catalogue) call(ctx context.Context, name string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return fault.Invalid.Errorf("the call holds text that is not UTF-8, or attributes that are not JSON: %w", err)
	}
	request := &pb.CatalogRequest{Tenant: tenantOf(ctx), Call: name, Body: body, User: catalog.User(ctx)}
	// Only the catalogue's own limits bound a reply, as they do in an embedded store.
	reply, err := invoke(ctx, c.client, effect(wire.CatalogWrites(name)), c.client.rpc.Catalog, request, grpc.MaxCallRecvMsgSize(math.MaxInt32))
	if err != nil {
		return err
	}
	return json.Unmarshal(reply.Body, out)
}

func ask[Out any](ctx context.Context, c catalogue, name string, in any) (out Out, err error) {
	err = c.call(ctx, name, in, &out)
	return out, err
}

func (c catalogue) Types(ctx context.Context) (catalog.TypeDefs, error) {
	return ask[catalog.TypeDefs](ctx, c, "catalog_types", struct{}{})
}

func (c catalogue) DefineTypes(ctx context.Context, in catalog.DefineTypes) (catalog.TypeDefs, error) {
	return ask[catalog.TypeDefs](ctx, c, "catalog_define_types", in)
}

func (c catalogue) DropTypes(ctx context.Context, in catalog.DropTypes) error {
	return c.call(ctx, "catalog_drop_types", in, &struct{}{})
}

func (c catalogue) Upsert(ctx context.Context, in catalog.Upsert) (catalog.Mutations, error) {
	return ask[catalog.Mutations](ctx, c, "catalog_upsert", in)
}

func (c catalogue) Get(ctx context.Context, in catalog.Get) (catalog.Entities, error) {
	return ask[catalog.Entities](ctx, c, "catalog_get", in)
}

func (c catalogue) Related(ctx context.Context, in catalog.Related) (catalog.RelatedPage, error) {
	return ask[catalog.RelatedPage](ctx, c, "catalog_related", in)
}

func (c catalogue) Delete(ctx context.Context, in catalog.Delete) (catalog.Mutations, error) {
	return ask[catalog.Mutations](ctx, c, "catalog_delete", in)
}

func (c catalogue) Purge(ctx context.Context, in catalog.Purge) (catalog.Mutations, error) {
	return ask[catalog.Mutations](ctx, c, "catalog_purge", in)
}

func (c catalogue) Label(ctx context.Context, in catalog.Label) error {
	return c.call(ctx, "catalog_label", in, &struct{}{})
}

func (c catalogue) Classify(ctx context.Context, in catalog.Classify) error {
	return c.call(ctx, "catalog_classify", in, &struct{}{})
}

func (c catalogue) Audit(ctx context.Context, in catalog.Audit) (catalog.AuditTrail, error) {
	return ask[catalog.AuditTrail](ctx, c, "catalog_audit", in)
}

func (c catalogue) Relate(ctx context.Context, in catalog.Relate) (catalog.Relationships, error) {
	return ask[catalog.Relationships](ctx, c, "catalog_relate", in)
}

func (c catalogue) GetRelationship(ctx context.Context, in catalog.GetRelationship) (catalog.Relationship, error) {
	return ask[catalog.Relationship](ctx, c, "catalog_get_relationship", in)
}

func (c catalogue) Unrelate(ctx context.Context, in catalog.Unrelate) error {
	return c.call(ctx, "catalog_unrelate", in, &struct{}{})
}

func (c catalogue) Lineage(ctx context.Context, in catalog.Lineage) (catalog.LineageGraph, error) {
	return ask[catalog.LineageGraph](ctx, c, "catalog_lineage", in)
}

func (c catalogue) Search(ctx context.Context, in catalog.Search) (catalog.Matches, error) {
	return ask[catalog.Matches](ctx, c, "catalog_search", in)
}

func (c catalogue) Ingest(ctx context.Context, in catalog.Ingest) (catalog.Ingested, error) {
	return ask[catalog.Ingested](ctx, c, "catalog_ingest", in)
}

func (c catalogue) Check(ctx context.Context) (graph.Report, error) {
	return ask[graph.Report](ctx, c, "catalog_check", struct{}{})
}
