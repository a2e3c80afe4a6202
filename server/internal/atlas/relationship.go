package atlas

import (
	"cmp"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
)

type relationshipWithEnds struct {
	Relationship catalog.Relationship      `json:"relationship"`
	Referred     map[string]catalog.Header `json:"referredEntities,omitempty"`
}

func relate(update bool) func(*request) (catalog.Relationship, error) {
	return func(q *request) (catalog.Relationship, error) {
		r, err := decode[catalog.Relationship](q)
		if err != nil {
			return r, err
		}
		if !update || strings.HasPrefix(r.GUID, "-") { // the clients give every new object a placeholder
			r.GUID = ""
		}
		r.PropagateTags = strings.ToUpper(r.PropagateTags)
		stored, err := q.catalog.Relate(q.ctx, catalog.Relate{Relationships: []catalog.Relationship{r}, Update: update})
		if err != nil {
			return r, badRelationship.replace(reason.BadValue, err)
		}
		return stored.Relationships[0], nil
	}
}

func getRelationship(q *request) (relationshipWithEnds, error) {
	extended := q.params.flag("extendedInfo")
	r, err := q.catalog.GetRelationship(q.ctx, catalog.GetRelationship{GUID: q.names.guid})
	reply := relationshipWithEnds{r, map[string]catalog.Header{}}
	if err = cmp.Or(q.params.err, err); err != nil || !extended {
		return reply, err
	}
	ends, err := q.get(catalog.Get{Refs: byGUID(r.End1.GUID, r.End2.GUID), Headers: true})
	for _, h := range ends.Headers {
		reply.Referred[h.GUID] = h
	}
	return reply, err
}

func unrelate(q *request) error {
	if _, err := q.catalog.GetRelationship(q.ctx, catalog.GetRelationship{GUID: q.names.guid}); err != nil {
		return err
	}
	return q.catalog.Unrelate(q.ctx, catalog.Unrelate{GUIDs: []string{q.names.guid}})
}

func lineage(q *request) (catalog.LineageGraph, error) {
	ref, err := q.ref()
	p := &q.params
	call := catalog.Lineage{
		Ref:            ref,
		Direction:      catalog.Direction(p.choice("direction", "BOTH", "INPUT", "OUTPUT")),
		Depth:          max(p.number("depth", 3), 0), // Atlas has no bound at -1 either
		DirectOnly:     p.flag("directOnly"),
		IncludeDeleted: p.flag("includeDeleted"),
		Budget:         p.number("budget", 0),
		Cursor:         p.Get("cursor"),
	}
	if err = cmp.Or(err, p.err); err != nil {
		return catalog.LineageGraph{}, err
	}
	return q.catalog.Lineage(q.ctx, call)
}
