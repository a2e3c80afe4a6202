package atlas

import (
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/internal/fault"
)

func assignedEntities(q *request) ([]catalog.Ref, error) {
	t, err := term.get(q)
	if err != nil {
		return nil, err
	}
	return page(q, t.AssignedEntities, func(r catalog.Ref) string { return r.DisplayText })
}

// assignees returns the entities in the body, once it is sure of the term in the URL.
func assignees(q *request) ([]catalog.Ref, error) {
	if _, err := term.header(q, q.names.guid); err != nil {
		return nil, err
	}
	return decode[[]catalog.Ref](q)
}

func bare(r catalog.Ref) catalog.Ref {
	return catalog.Ref{GUID: r.GUID, TypeName: r.TypeName, QualifiedName: r.QualifiedName, UniqueAttributes: r.UniqueAttributes}
}

func assignTerm(q *request) error {
	refs, err := assignees(q)
	if err != nil || len(refs) == 0 {
		return err
	}
	_, err = q.catalog.Relate(q.ctx, catalog.Relate{Update: true, Relationships: each(refs, func(r catalog.Ref) catalog.Relationship {
		assignment := catalog.Relationship{
			TypeName: "AtlasGlossarySemanticAssignment", End1: catalog.Ref{GUID: q.names.guid}, End2: bare(r),
		}
		if r.RelationshipAttributes != nil {
			assignment.Attributes = r.RelationshipAttributes.Attributes
		}
		return assignment
	})})
	return err
}

func unassignTerm(q *request) error {
	refs, err := assignees(q)
	if err != nil || len(refs) == 0 {
		return err
	}
	found, err := q.get(catalog.Get{Refs: each(refs, bare), Headers: true})
	if err != nil {
		return err
	}
	var call catalog.Unrelate
	for i, h := range found.Headers {
		at := slices.IndexFunc(h.Meanings, func(m catalog.Meaning) bool {
			return m.TermGUID == q.names.guid && (refs[i].RelationshipGUID == "" || refs[i].RelationshipGUID == m.RelationGUID)
		})
		if at < 0 {
			return notAssigned.errorf("the entity %s has no such assignment of the term: GET assignedEntities lists those there are",
				fault.Quote(h.GUID))
		}
		call.GUIDs = append(call.GUIDs, h.Meanings[at].RelationGUID)
	}
	return q.catalog.Unrelate(q.ctx, call)
}
