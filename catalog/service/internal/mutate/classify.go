package mutate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// Classify changes the classifications of entities.
func Classify(s *store.Session, call catalog.Classify) error {
	entities, err := s.Resolve(false, call.Refs...)
	done := map[*store.Entity]bool{}
	for _, n := range entities {
		// What a deleted entity has still reaches others, so that can be changed and removed.
		if n.Deleted && len(call.Add)+len(call.Put) > 0 {
			return store.DeletedError(n)
		}
		if !done[n] {
			if err := classifyOne(s, s.Edit(n), call); err != nil {
				return fmt.Errorf("the %s: %w", n, err)
			}
		}
		done[n] = true
	}
	return err
}

func classifyOne(s *store.Session, n *store.Entity, call catalog.Classify) error {
	for _, name := range call.Remove {
		if err := requireTag(s, n, name); err != nil {
			return err
		}
		n.Tags = slice.Filter(n.Tags, func(t catalog.Classification) bool { return t.TypeName != name })
	}
	for _, c := range call.Add {
		if _, has := n.TagAt(c.TypeName); has {
			return reason.Classified.Errorf("it has the classification %s already", c.TypeName)
		}
		if err := putTag(s, n, c, false); err != nil {
			return err
		}
	}
	for _, c := range call.Update {
		if err := cmp.Or(requireTag(s, n, c.TypeName), putTag(s, n, c, true)); err != nil {
			return err
		}
	}
	for _, c := range call.Put {
		if err := putTag(s, n, c, false); err != nil {
			return err
		}
	}
	return nil
}

func requireTag(s *store.Session, n *store.Entity, typeName string) error {
	if _, has := n.TagAt(typeName); has {
		return nil
	}
	if _, err := s.Registry.Classification(typeName); err != nil {
		return err
	}
	for _, t := range n.Inherited {
		if source := s.Entity(t.Source); t.Type == typeName && source != nil {
			return reason.Inherited.Errorf("it has %s from the %s: change it there", typeName, source)
		}
	}
	return reason.NotClassified.Errorf("it does not have the classification %s", typeName)
}

// putTag puts a classification on an entity. With merge, what c leaves out stays as it is.
func putTag(s *store.Session, n *store.Entity, c catalog.Classification, merge bool) error {
	t, err := s.Registry.Classification(c.TypeName)
	if err != nil {
		return err
	}
	if !t.Admits(n.Type) {
		return reason.NotFor.Errorf("the classification %s is not for entities of type %s", t.Name, n.TypeName)
	}
	at, has := n.TagAt(t.Name)
	var old catalog.Classification
	if has && merge {
		old = n.Tags[at]
	}
	stored := catalog.Classification{
		TypeName: t.Name, PropagateIndirect: c.PropagateIndirect || old.PropagateIndirect, ValidityPeriods: old.ValidityPeriods,
	}
	if propagate := cmp.Or(c.Propagate, old.Propagate); propagate != nil && !*propagate {
		stored.Propagate = new(false)
	}
	if remove := cmp.Or(c.RemovePropagationsOnEntityDelete, old.RemovePropagationsOnEntityDelete); remove != nil && *remove {
		stored.RemovePropagationsOnEntityDelete = new(true)
	}
	if c.ValidityPeriods != nil {
		stored.ValidityPeriods = slices.Clone(c.ValidityPeriods)
	}
	fields, err := store.ParseObject("attributes", c.Attributes, valid.MaxEdgeProps)
	for _, p := range c.ValidityPeriods {
		err = cmp.Or(err, store.CheckText("a validity period", p.StartTime, p.EndTime, p.TimeZone))
	}
	if err == nil {
		stored.Attributes, err = t.Merge(old.Attributes, fields, !merge)
	}
	switch tags := slices.Clone(n.Tags); {
	case err != nil:
		return fmt.Errorf("the classification %s: %w", t.Name, err)
	case has:
		tags[at] = stored
		n.Tags = tags
	case len(tags) == MaxAnnotations:
		return fault.TooLarge.Errorf("it has %d classifications, which is the limit", MaxAnnotations)
	default:
		n.Tags = slices.Insert(tags, at, stored)
	}
	return nil
}

// MaxAnnotations bounds the labels of an entity, and the classifications that are put on it.
const MaxAnnotations = 1000

// Label changes the labels of an entity.
func Label(s *store.Session, call catalog.Label) error {
	entities, err := s.ResolveActive(call.Ref)
	if err != nil {
		return err
	}
	n := entities[0]
	if call.Clear {
		n.Labels = nil
	}
	return setLabels(n, append(slice.Without(n.Labels, slice.Distinct(call.Remove)), call.Add...))
}

var validLabel = regexp.MustCompile(`^[\pL\pM\pN_-]{1,50}$`)

func setLabels(n *store.Entity, labels []string) error {
	labels = slice.Distinct(labels)
	if len(labels) > MaxAnnotations {
		return fault.TooLarge.Errorf("%d labels are past the limit of %d", len(labels), MaxAnnotations)
	}
	for _, label := range labels {
		if !validLabel.MatchString(label) {
			return reason.BadLabel.Errorf("the label %s is not 1 to 50 letters, digits, hyphens and underscores", fault.Quote(label))
		}
	}
	n.Labels = labels
	return nil
}
