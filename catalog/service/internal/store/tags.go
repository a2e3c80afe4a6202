package store

import (
	"cmp"
	"slices"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/graph/value"
)

// TagName names a classification by the entity that it was put on.
type TagName struct {
	Type   string `json:"type"`
	Source string `json:"source"`
}

// InheritedTag is a classification that has reached an entity by propagation.
type InheritedTag struct {
	TagName
	Indirect bool `json:"indirect,omitzero"`
	// RemoveOnDelete stops it at deleted entities. Any other passes through them, since what was copied
	// from them still holds their data.
	RemoveOnDelete bool `json:"removeOnDelete,omitzero"`
	Depth          int  `json:"depth"`
}

// Compare leaves out the depth.
func (t InheritedTag) Compare(other InheritedTag) int {
	return cmp.Or(
		cmp.Compare(t.Type, other.Type), cmp.Compare(t.Source, other.Source),
		slice.CompareBools(t.Indirect, other.Indirect), slice.CompareBools(t.RemoveOnDelete, other.RemoveOnDelete),
	)
}

// Takes reports whether a classification may be on, and leave, an entity in its state.
func (r *Record) Takes(t InheritedTag) bool { return !r.Deleted || !t.RemoveOnDelete }

// Offers returns the classifications that leave an entity.
func (r *Record) Offers(guid string) []InheritedTag {
	offers := slices.Clip(r.Inherited)
	for _, t := range r.Tags {
		own := InheritedTag{TagName{t.TypeName, guid}, t.PropagateIndirect, t.RemovePropagationsOnEntityDelete != nil, 0}
		if t.Propagate == nil && r.Takes(own) {
			offers = append(offers, own)
		}
	}
	return offers
}

// Indirect reports whether one column only joins, filters, groups or sorts the other.
func (l *Link) Indirect() bool {
	return l.Relation.Name == typesys.DerivationRelation && value.Parse(string(l.Attributes)).Get("indirect") == "true"
}

// Carried returns the classifications that cross a link from an entity.
func (l *Link) Carried(from *Entity) []InheritedTag {
	offers := from.Offers(from.GUID)
	if len(offers) == 0 || l.Closed {
		return nil
	}
	indirect := l.Indirect()
	return slice.Filter(offers, func(t InheritedTag) bool { return (t.Indirect || !indirect) && !slices.Contains(l.Blocked, t.TagName) })
}

// TagAt returns where Tags has a classification, or would have it.
func (n *Entity) TagAt(typeName string) (at int, has bool) {
	return slices.BinarySearchFunc(n.Tags, typeName, func(t catalog.Classification, name string) int {
		return cmp.Compare(t.TypeName, name)
	})
}

// AddTag gives an entity a stored classification. One that it has already goes at least as far afterwards.
func (n *Entity) AddTag(t catalog.Classification) {
	at, has := n.TagAt(t.TypeName)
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

// ClassificationNames returns the types of its own and its propagated classifications, in order.
func (n *Entity) ClassificationNames() []string {
	return slice.Distinct(slice.Map(n.Tags, func(t catalog.Classification) string { return t.TypeName }),
		slice.Map(n.Inherited, func(t InheritedTag) string { return t.Type }))
}

// LoadSources reads the entities that these have classifications from.
func (s *Session) LoadSources(entities []*Entity) {
	var guids []string
	for _, n := range entities {
		guids = append(guids, slice.Map(n.Inherited, func(t InheritedTag) string { return t.Source })...)
	}
	s.Load(guids)
}
