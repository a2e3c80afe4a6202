// Package catalog is a data catalogue on a tenant's graph: typed entities such as tables and
// columns, the lineage between them, classifications that follow it, a glossary, and search.
//
// Its model is Apache Atlas's, and its types have Atlas's JSON forms. It also takes OpenLineage
// events. taograph.DB and client.Client both have an [API], in their method Catalog.
package catalog

import (
	"context"

	"github.com/taograph/taograph/graph"
)

// API is the catalogue of the tenant that a context names. Each write is atomic unless it says
// otherwise, and shows in every read that starts after it has returned. Errors match those of the
// package tao. Later releases add methods, so a type that wraps or fakes it must embed it.
type API interface {
	// Types returns every definition, each kind by name.
	Types(context.Context) (TypeDefs, error)
	// DefineTypes returns the definitions that the call names, as they are now.
	DefineTypes(context.Context, DefineTypes) (TypeDefs, error)
	// DropTypes refuses a type that another refers to, or that has instances, even deleted ones.
	DropTypes(context.Context, DropTypes) error

	Upsert(context.Context, Upsert) (Mutations, error)
	Get(context.Context, Get) (Entities, error)
	Related(context.Context, Related) (RelatedPage, error)
	Delete(context.Context, Delete) (Mutations, error)
	Purge(context.Context, Purge) (Mutations, error)
	Label(context.Context, Label) error
	Classify(context.Context, Classify) error
	Audit(context.Context, Audit) (AuditTrail, error)

	// Relate returns the relationships as they are stored.
	Relate(context.Context, Relate) (Relationships, error)
	GetRelationship(context.Context, GetRelationship) (Relationship, error)
	Unrelate(context.Context, Unrelate) error

	Lineage(context.Context, Lineage) (LineageGraph, error)
	Search(context.Context, Search) (Matches, error)
	Ingest(context.Context, Ingest) (Ingested, error)

	// Check reads the whole catalogue, and reports where names, search terms, owners or propagated
	// classifications disagree with the entities. It holds their relationships in memory.
	Check(context.Context) (graph.Report, error)
}

type userKey struct{}

// Anonymous is the user of a context that names none.
const Anonymous = "anonymous"

// As returns a context whose changes the audit trail puts down to user.
func As(ctx context.Context, user string) context.Context {
	return context.WithValue(ctx, userKey{}, user)
}

// User returns the user that ctx names, or [Anonymous].
func User(ctx context.Context) string {
	if user, _ := ctx.Value(userKey{}).(string); user != "" {
		return user
	}
	return Anonymous
}
