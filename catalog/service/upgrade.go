package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/service/internal/openlineage"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tenant"
)

// In format 1 no classification passed a deleted entity, and none was found by its name. The first call
// that can write goes through the deleted entities to mend both. Stamps are upgraded as they are read.

// upgradeProgress is the place in the search index from which an upgrade goes on.
type upgradeProgress struct {
	Shelf string `json:"shelf,omitzero"`
	After string `json:"after,omitzero"`
}

// upgrade is for a read, which should not miss classifications. It reports whether it wrote.
func (c *service) upgrade(ctx context.Context, s *session) bool {
	const every = 60 // seconds, for a process that cannot write
	tried := s.memory.upgradeTried.Load()
	if s.was.Format != 1 || s.now.Unix() < tried+every || !s.memory.upgradeTried.CompareAndSwap(tried, s.now.Unix()) {
		return false
	}
	if err := c.drain(ctx, s.memory); err != nil {
		c.log.Warn("the catalogue is not upgraded yet, so classifications from deleted entities may be missing", "tenant", tenant.From(ctx), "error", err)
	}
	return true
}

var errUpgrading = errors.New("the catalogue is still to be upgraded")

// transactUpgraded finishes an upgrade first, or fn would miss what was deleted before.
func (c *service) transactUpgraded(ctx context.Context, fn func(*session) error) (*session, error) {
	guarded := func(s *session) error {
		if s.root.Upgrade != nil {
			return errUpgrading
		}
		return fn(s)
	}
	s, err := c.transact(ctx, guarded)
	if !errors.Is(err, errUpgrading) {
		return s, err
	}
	failed := c.drain(ctx, s.memory) // perhaps only at classifications, which need not hold up the write
	s, err = c.transact(ctx, guarded)
	if errors.Is(err, errUpgrading) {
		err = cmp.Or(failed, err)
	}
	return s, err
}

func (s *session) beginUpgrade() {
	if s.was.Format == 1 {
		s.root.Upgraded, s.root.Upgrade = s.now.UnixMilli(), &upgradeProgress{}
		s.root.Pending = true
	}
}

func (s *session) goOnUpgrading(budget int) {
	var shelves []string
	for _, name := range s.root.Used {
		if s.types.entities[name] != nil {
			shelves = append(shelves, name+deletedShelf, name+incompleteShelf)
		}
	}
	at := *s.root.Upgrade
	for _, shelf := range where(distinct(shelves), func(shelf string) bool { return shelf >= at.Shelf }) {
		span := stage{term: nameTerm, prefix: true}.span(shelf, max(1, budget/4))
		if shelf == at.Shelf {
			span.After = at.After
		}
		// Outside the transaction, which would conflict with every write. What is deleted meanwhile needs no upgrade.
		found, err := s.graph.Seek(s.ctx, entityLabel, termIndex, span)
		if s.fail(err); err != nil {
			return
		}
		if entries := found[0]; len(entries) > 0 {
			s.upgradeDeleted(each(entries, func(e graph.Entry) string { return e.ID }))
			s.root.Upgrade = &upgradeProgress{shelf, entries[len(entries)-1].Place}
			return
		}
	}
	s.root.Upgrade = nil
}

func (s *session) upgradeDeleted(guids []string) {
	s.load(guids)
	nodes := where(each(guids, s.node), func(n *node) bool { return n != nil && n.Deleted })
	s.noteDeleted(nodes)
	s.work.holdBack = true // checks may be pending
	for _, n := range nodes {
		s.work.add(pull, n)
		s.work.add(push, n)
	}
}

// upgradeEdits tells a tool's texts and labels from people's, which format 1 did not. Those that an entity
// has had since a tool made it are the tool's. The audit trail does not say whose the others are, so they stay.
func (s *session) upgradeEdits(nodes []*node, attributes []string) {
	nodes = where(nodes, func(n *node) bool {
		untold := len(n.Observed.Given)+len(n.Observed.Labels) == 0
		return untold && n.Created <= s.root.Upgraded && (len(n.Labels) > 0 || slices.ContainsFunc(attributes, n.byPerson))
	})
	for i, trail := range s.pages(each(nodes, func(n *node) graph.Window { return auditWindow(n.guid, 0, 1000) })...) {
		if trail.More {
			continue
		}
		changed := map[string][]string{} // by action
		for _, edge := range trail.Edges {
			var e catalog.AuditEvent
			s.fail(decode(edge.From, edge.Props, &e))
			changed[e.Action] = distinct(changed[e.Action], e.Names)
		}
		n := s.edit(nodes[i])
		for _, attribute := range without(attributes, changed["ENTITY_UPDATE"]) {
			n.offer(attribute, n.text(attribute))
		}
		n.Observed.Labels = without(n.Labels, changed["LABEL_ADD"])
	}
}

// upgradeColumns is for a dataset to which only format 1 has given a schema.
func (s *session) upgradeColumns(n *node, columns []neighbour) {
	if n.was.Observed.Schema != "" && n.was.Observed.Listing == (listing{}) {
		listed := where(columns, func(x neighbour) bool { return !x.Incomplete })
		s.upgradeEdits(each(listed, func(x neighbour) *node { return x.node }), []string{"description"})
	}
}

// upgradeReports takes over the stamp of a job's column lineage, which format 1 kept by the dataset's name.
func (in *intake) upgradeReports(r reports, n *node, job string) {
	facets := each(n.Observed.Aliases, func(a alias) string { return digest(job, a.Qualified(), "columns") })
	for i, v := range in.vertices(each(facets, func(facet string) string { return markPrefix + facet })) {
		var note struct {
			Derived stamp `json:"derived"`
		}
		in.fail(decode(v.ID, v.Props, &note))
		if at, _ := note.Derived.upgraded(in.now); at != "" {
			r.add(facets[i], at)
			r.cutOff(at)
		}
	}
}

// upgraded returns a stamp that format 1 may have stored, and the digest that ended it there. That
// format also took times that were far ahead.
func (s stamp) upgraded(now time.Time) (_ stamp, tie string) {
	if at := len(s) - 2*digestBytes; at >= len(stampLayout) {
		s, tie = s[:at], string(s[at:])
	}
	if tie != "" && s > stampOf(now.Add(openlineage.MostAhead)) {
		return beforeAll, tie
	}
	return s, tie
}

// upgrade brings the stamps of a stored entity to this format.
func (o *observed) upgrade(now time.Time) {
	var description string
	if o.Described, description = o.Described.upgraded(now); description != "" {
		o.Given = map[string]string{"description": description}
	}
	o.Schema, _ = o.Schema.upgraded(now)
	o.Inputs, _ = o.Inputs.upgraded(now)
	o.Outputs, _ = o.Outputs.upgraded(now)
}
