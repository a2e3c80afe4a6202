package service

import (
	"context"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// Each call checks what needs no read, and then goes through read or write, which hold it to the tenant's
// quotas. One that costs something other than their default calls admit first.

func (c *service) Types(ctx context.Context) (catalog.TypeDefs, error) {
	return read(ctx, c, func(s *Session) (catalog.TypeDefs, error) { return s.Registry.Show(nil), nil })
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
	if err := CheckCount("entities", len(call.Entities)); err != nil {
		return catalog.Mutations{}, err
	}
	if !slices.Contains([]string{"", "add", "replace"}, call.Classifications) {
		return catalog.Mutations{}, fault.Invalid.Errorf("classifications is %s, and may be add, replace or empty", fault.Quote(call.Classifications))
	}
	var guids []string
	var assignments map[string]string
	s, err := c.write(ctx, func(tx transaction) (err error) {
		guids, assignments, err = MutateUpsert(tx.Session, call)
		return err
	})
	if err != nil {
		return catalog.Mutations{}, err
	}
	m := ViewMutations(s)
	m.GUIDs, m.GUIDAssignments = guids, assignments
	return m, nil
}

func (c *service) Get(ctx context.Context, call catalog.Get) (catalog.Entities, error) {
	if !slices.Contains([]string{"", "full", "brief"}, call.Children) || call.MostRelated < 0 || call.MostRelated > MaxRelated {
		return catalog.Entities{}, fault.Invalid.Errorf("children may be full, brief or empty, and mostRelated from 0 to %d", MaxRelated)
	}
	return read(ctx, c, func(s *Session) (catalog.Entities, error) { return ViewGet(s, call) })
}

func (c *service) Related(ctx context.Context, call catalog.Related) (catalog.RelatedPage, error) {
	limit, err := CheckPage(call.Offset, call.Limit)
	if err != nil {
		return catalog.RelatedPage{}, err
	}
	return read(ctx, c, func(s *Session) (catalog.RelatedPage, error) { return ViewRelated(s, call, limit) })
}

func (c *service) Delete(ctx context.Context, call catalog.Delete) (catalog.Mutations, error) {
	ctx, err := c.admit(ctx, removal)
	if err != nil {
		return catalog.Mutations{}, err
	}
	s, err := c.write(ctx, func(tx transaction) error {
		entities, err := tx.Resolve(true, call.Refs...)
		tx.Delete(entities, OwningEnd)
		return err
	})
	if err != nil {
		return catalog.Mutations{}, err
	}
	return ViewMutations(s), nil
}

func (c *service) Purge(ctx context.Context, call catalog.Purge) (all catalog.Mutations, err error) {
	if ctx, err = c.admit(ctx, removal); err != nil {
		return all, err
	}
	guids, err := read(ctx, c, func(s *Session) ([]string, error) { return s.Purgeable(call.GUIDs) })
	if err != nil {
		return all, err
	}
	const perCommit = 1000 // to keep within the graph's limit: a purge locks every list of an entity
	for guids := range slices.Chunk(guids, perCommit) {
		s, err := c.write(ctx, func(tx transaction) error {
			entities := tx.DeletedAmong(guids)
			tx.Purge(entities)
			tx.propagator.KeepDownstream(entities)
			ForgetFacets(tx.Session, entities)
			return nil
		})
		if err != nil {
			return all, err
		}
		all.Purged = append(all.Purged, ViewMutations(s).Purged...)
	}
	return all, nil
}

func (c *service) Label(ctx context.Context, call catalog.Label) error {
	_, err := c.write(ctx, func(tx transaction) error { return MutateLabel(tx.Session, call) })
	return err
}

func (c *service) Classify(ctx context.Context, call catalog.Classify) error {
	if n := len(call.Add) + len(call.Update) + len(call.Put) + len(call.Remove); n > MaxAnnotations {
		return fault.TooLarge.Errorf("the call names %d classifications, past the limit of %d", n, MaxAnnotations)
	}
	_, err := c.write(ctx, func(tx transaction) error { return MutateClassify(tx.Session, call) })
	return err
}

func (c *service) Audit(ctx context.Context, call catalog.Audit) (catalog.AuditTrail, error) {
	limit, err := CheckPage(call.Offset, call.Limit)
	if err != nil {
		return catalog.AuditTrail{}, err
	}
	return read(ctx, c, func(s *Session) (catalog.AuditTrail, error) { return ViewAudit(s, call, limit) })
}

func (c *service) Relate(ctx context.Context, call catalog.Relate) (reply catalog.Relationships, err error) {
	if err := CheckCount("relationships", len(call.Relationships)); err != nil {
		return reply, err
	}
	_, err = c.write(ctx, func(tx transaction) error {
		links, err := MutateRelate(tx.Session, call)
		reply.Relationships = Map(links, func(l *Link) catalog.Relationship { return ViewRelationship(tx.Session, l) })
		return err
	})
	if err != nil {
		return catalog.Relationships{}, err
	}
	return reply, nil
}

func (c *service) GetRelationship(ctx context.Context, call catalog.GetRelationship) (catalog.Relationship, error) {
	return read(ctx, c, func(s *Session) (catalog.Relationship, error) {
		l, err := s.LinkByGUID(call.GUID)
		if err != nil {
			return catalog.Relationship{}, err
		}
		return ViewRelationship(s, l), nil
	})
}

func (c *service) Unrelate(ctx context.Context, call catalog.Unrelate) error {
	if err := CheckCount("relationships", len(call.GUIDs)); err != nil {
		return err
	}
	_, err := c.write(ctx, func(tx transaction) error { return MutateUnrelate(tx.Session, call) })
	return err
}

func (c *service) Lineage(ctx context.Context, call catalog.Lineage) (catalog.LineageGraph, error) {
	call, err := ValidateLineage(call)
	if err != nil {
		return catalog.LineageGraph{}, err
	}
	return read(ctx, c, func(s *Session) (catalog.LineageGraph, error) { return WalkLineage(s, call) })
}

func (c *service) Search(ctx context.Context, call catalog.Search) (catalog.Matches, error) {
	call, err := ValidateSearch(call)
	if err != nil {
		return catalog.Matches{}, err
	}
	return read(ctx, c, func(s *Session) (catalog.Matches, error) { return RunSearch(s, call) })
}

func (c *service) Ingest(ctx context.Context, call catalog.Ingest) (catalog.Ingested, error) {
	if err := valid.Batch(len(call.Events)); err != nil {
		return catalog.Ingested{}, err
	}
	ctx, err := c.admit(ctx, growth) // once, for all its commits
	if err != nil {
		return catalog.Ingested{}, err
	}
	write := func(ctx context.Context, fn func(*Session) error) error {
		_, err := c.write(ctx, func(tx transaction) error { return fn(tx.Session) })
		return err
	}
	return RunIngest(ctx, call.Events, write, 2*c.stepSize, c.log)
}

func (c *service) Check(ctx context.Context) (graph.Report, error) {
	ctx, err := c.admit(ctx, inspection)
	if err != nil {
		return graph.Report{}, err
	}
	return read(ctx, c, func(s *Session) (graph.Report, error) { return RunCheck(ctx, s) })
}
