package service

import (
	"context"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/service/internal/check"
	"github.com/taograph/taograph/catalog/service/internal/ingest"
	"github.com/taograph/taograph/catalog/service/internal/lineage"
	"github.com/taograph/taograph/catalog/service/internal/mutate"
	"github.com/taograph/taograph/catalog/service/internal/search"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/catalog/service/internal/view"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// Each call checks what needs no read, and then goes through read or write, which hold it to the tenant's
// quotas. One that costs something other than their default calls admit first.

func (c *service) Types(ctx context.Context) (catalog.TypeDefs, error) {
	return read(ctx, c, func(s *store.Session) (catalog.TypeDefs, error) { return s.Registry.Show(nil), nil })
}

func (c *service) DefineTypes(ctx context.Context, call catalog.DefineTypes) (catalog.TypeDefs, error) {
	s, err := c.write(ctx, func(tx transaction) error { return tx.DefineTypes(call) })
	if err != nil {
		return catalog.TypeDefs{}, err
	}
	return s.Registry.ShowDefined(call), nil
}

func (c *service) DropTypes(ctx context.Context, call catalog.DropTypes) error {
	_, err := c.write(ctx, func(tx transaction) error { return tx.DropTypes(call) })
	return err
}

func (c *service) Upsert(ctx context.Context, call catalog.Upsert) (catalog.Mutations, error) {
	if err := store.CheckCount("entities", len(call.Entities)); err != nil {
		return catalog.Mutations{}, err
	}
	if !slices.Contains([]string{"", "add", "replace"}, call.Classifications) {
		return catalog.Mutations{}, fault.Invalid.Errorf("classifications is %s, and may be add, replace or empty",
			fault.Quote(call.Classifications))
	}
	var guids []string
	var assignments map[string]string
	s, err := c.write(ctx, func(tx transaction) (err error) {
		guids, assignments, err = mutate.Upsert(tx.Session, call)
		return err
	})
	if err != nil {
		return catalog.Mutations{}, err
	}
	m := view.Mutations(s)
	m.GUIDs, m.GUIDAssignments = guids, assignments
	return m, nil
}

func (c *service) Get(ctx context.Context, call catalog.Get) (catalog.Entities, error) {
	if !slices.Contains([]string{"", "full", "brief"}, call.Children) || call.MostRelated < 0 || call.MostRelated > store.MaxRelated {
		return catalog.Entities{}, fault.Invalid.Errorf("children may be full, brief or empty, and mostRelated from 0 to %d",
			store.MaxRelated)
	}
	return read(ctx, c, func(s *store.Session) (catalog.Entities, error) { return view.Get(s, call) })
}

func (c *service) Related(ctx context.Context, call catalog.Related) (catalog.RelatedPage, error) {
	limit, err := view.CheckPage(call.Offset, call.Limit)
	if err != nil {
		return catalog.RelatedPage{}, err
	}
	return read(ctx, c, func(s *store.Session) (catalog.RelatedPage, error) { return view.Related(s, call, limit) })
}

func (c *service) Delete(ctx context.Context, call catalog.Delete) (catalog.Mutations, error) {
	ctx, err := c.admit(ctx, removal)
	if err != nil {
		return catalog.Mutations{}, err
	}
	s, err := c.write(ctx, func(tx transaction) error {
		entities, err := tx.Resolve(true, call.Refs...)
		tx.Delete(entities, typesys.OwningEnd)
		return err
	})
	if err != nil {
		return catalog.Mutations{}, err
	}
	return view.Mutations(s), nil
}

func (c *service) Purge(ctx context.Context, call catalog.Purge) (all catalog.Mutations, err error) {
	if ctx, err = c.admit(ctx, removal); err != nil {
		return all, err
	}
	guids, err := read(ctx, c, func(s *store.Session) ([]string, error) { return s.Purgeable(call.GUIDs) })
	if err != nil {
		return all, err
	}
	const perCommit = 1000 // to keep within the graph's limit: a purge locks every list of an entity
	for guids := range slices.Chunk(guids, perCommit) {
		s, err := c.write(ctx, func(tx transaction) error {
			entities := tx.DeletedAmong(guids)
			tx.Purge(entities)
			tx.propagator.KeepDownstream(entities)
			ingest.ForgetFacets(tx.Session, entities)
			return nil
		})
		if err != nil {
			return all, err
		}
		all.Purged = append(all.Purged, view.Mutations(s).Purged...)
	}
	return all, nil
}

func (c *service) Label(ctx context.Context, call catalog.Label) error {
	_, err := c.write(ctx, func(tx transaction) error { return mutate.Label(tx.Session, call) })
	return err
}

func (c *service) Classify(ctx context.Context, call catalog.Classify) error {
	if n := len(call.Add) + len(call.Update) + len(call.Put) + len(call.Remove); n > mutate.MaxAnnotations {
		return fault.TooLarge.Errorf("the call names %d classifications, past the limit of %d", n, mutate.MaxAnnotations)
	}
	_, err := c.write(ctx, func(tx transaction) error { return mutate.Classify(tx.Session, call) })
	return err
}

func (c *service) Audit(ctx context.Context, call catalog.Audit) (catalog.AuditTrail, error) {
	limit, err := view.CheckPage(call.Offset, call.Limit)
	if err != nil {
		return catalog.AuditTrail{}, err
	}
	return read(ctx, c, func(s *store.Session) (catalog.AuditTrail, error) { return view.Audit(s, call, limit) })
}

func (c *service) Relate(ctx context.Context, call catalog.Relate) (reply catalog.Relationships, err error) {
	if err := store.CheckCount("relationships", len(call.Relationships)); err != nil {
		return reply, err
	}
	_, err = c.write(ctx, func(tx transaction) error {
		links, err := mutate.Relate(tx.Session, call)
		reply.Relationships = slice.Map(links, func(l *store.Link) catalog.Relationship { return view.Relationship(tx.Session, l) })
		return err
	})
	if err != nil {
		return catalog.Relationships{}, err
	}
	return reply, nil
}

func (c *service) GetRelationship(ctx context.Context, call catalog.GetRelationship) (catalog.Relationship, error) {
	return read(ctx, c, func(s *store.Session) (catalog.Relationship, error) {
		l, err := s.LinkByGUID(call.GUID)
		if err != nil {
			return catalog.Relationship{}, err
		}
		return view.Relationship(s, l), nil
	})
}

func (c *service) Unrelate(ctx context.Context, call catalog.Unrelate) error {
	if err := store.CheckCount("relationships", len(call.GUIDs)); err != nil {
		return err
	}
	_, err := c.write(ctx, func(tx transaction) error { return mutate.Unrelate(tx.Session, call) })
	return err
}

func (c *service) Lineage(ctx context.Context, call catalog.Lineage) (catalog.LineageGraph, error) {
	call, err := lineage.Validate(call)
	if err != nil {
		return catalog.LineageGraph{}, err
	}
	return read(ctx, c, func(s *store.Session) (catalog.LineageGraph, error) { return lineage.Walk(s, call) })
}

func (c *service) Search(ctx context.Context, call catalog.Search) (catalog.Matches, error) {
	call, err := search.Validate(call)
	if err != nil {
		return catalog.Matches{}, err
	}
	return read(ctx, c, func(s *store.Session) (catalog.Matches, error) { return search.Run(s, call) })
}

func (c *service) Ingest(ctx context.Context, call catalog.Ingest) (catalog.Ingested, error) {
	if err := valid.Batch(len(call.Events)); err != nil {
		return catalog.Ingested{}, err
	}
	ctx, err := c.admit(ctx, growth) // once, for all its commits
	if err != nil {
		return catalog.Ingested{}, err
	}
	write := func(ctx context.Context, fn func(*store.Session) error) error {
		_, err := c.write(ctx, func(tx transaction) error { return fn(tx.Session) })
		return err
	}
	return ingest.Run(ctx, call.Events, write, 2*c.stepSize, c.log)
}

func (c *service) Check(ctx context.Context) (graph.Report, error) {
	ctx, err := c.admit(ctx, inspection)
	if err != nil {
		return graph.Report{}, err
	}
	return read(ctx, c, func(s *store.Session) (graph.Report, error) { return check.Run(ctx, s) })
}
