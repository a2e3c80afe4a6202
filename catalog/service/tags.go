package service

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph/value"
)

// tagName names a classification by the entity that it was put on.
type tagName struct {
	Type   string `json:"type"`
	Source string `json:"source"`
}

type inheritedTag struct {
	tagName
	Indirect bool `json:"indirect,omitzero"`
	// RemoveOnDelete stops it at deleted entities. Any other passes through them, since what was copied
	// from them still holds their data.
	RemoveOnDelete bool `json:"removeOnDelete,omitzero"`
	Depth          int  `json:"depth"`
}

// compare leaves out the depth.
func (t inheritedTag) compare(other inheritedTag) int {
	return cmp.Or(
		cmp.Compare(t.Type, other.Type), cmp.Compare(t.Source, other.Source),
		compareBools(t.Indirect, other.Indirect), compareBools(t.RemoveOnDelete, other.RemoveOnDelete),
	)
}

// takes reports whether a classification may be on, and leave, an entity in its state.
func (r *record) takes(t inheritedTag) bool { return !r.Deleted || !t.RemoveOnDelete }

// offers returns the classifications that leave an entity.
func (r *record) offers(guid string) []inheritedTag {
	offers := slices.Clip(r.Inherited)
	for _, t := range r.Tags {
		own := inheritedTag{tagName{t.TypeName, guid}, t.PropagateIndirect, t.RemovePropagationsOnEntityDelete != nil, 0}
		if t.Propagate == nil && r.takes(own) {
			offers = append(offers, own)
		}
	}
	return offers
}

func (l *link) indirect() bool {
	return l.relation.name == derivationRelation && value.Parse(string(l.Attributes)).Get("indirect") == "true"
}

// carried returns the classifications that cross a link from an entity.
func (l *link) carried(from *Entity) []inheritedTag {
	offers := from.offers(from.guid)
	if len(offers) == 0 || l.Closed {
		return nil
	}
	indirect := l.indirect()
	return Filter(offers, func(t inheritedTag) bool { return (t.Indirect || !indirect) && !slices.Contains(l.Blocked, t.tagName) })
}

func (n *Entity) tagAt(typeName string) (at int, has bool) {
	return slices.BinarySearchFunc(n.Tags, typeName, func(t catalog.Classification, name string) int { return cmp.Compare(t.TypeName, name) })
}

// addTag gives an entity a stored classification. One that it has already goes at least as far afterwards.
func (n *Entity) addTag(t catalog.Classification) {
	at, has := n.tagAt(t.TypeName)
	n.Tags = slices.Clone(n.Tags)
	if !has {
		n.Tags = slices.Insert(n.Tags, at, t)
		return
	}
	if own := &n.Tags[at]; t.Propagate == nil {
		own.Propagate = nil
		own.PropagateIndirect = own.PropagateIndirect || t.PropagateIndirect
		own.RemovePropagationsOnEntityDelete = bothSet(own.RemovePropagationsOnEntityDelete, t.RemovePropagationsOnEntityDelete)
	}
}

func bothSet(a, b *bool) *bool {
	if b == nil {
		return nil
	}
	return a
}

func (n *Entity) classificationNames() []string {
	return Distinct(Map(n.Tags, func(t catalog.Classification) string { return t.TypeName }), Map(n.Inherited, func(t inheritedTag) string { return t.Type }))
}

func (s *session) loadSources(entities []*Entity) {
	var guids []string
	for _, n := range entities {
		guids = append(guids, Map(n.Inherited, func(t inheritedTag) string { return t.Source })...)
	}
	s.load(guids)
}
