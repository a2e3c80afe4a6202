package catalog

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/graph"
)

// Props is the text of a JSON object: see [graph.Props].
type Props = graph.Props

// Status is whether an entity has been deleted. A relationship is deleted while either end is.
type Status string

// The statuses.
const (
	Active  Status = "ACTIVE"
	Deleted Status = "DELETED"
)

// Entity is a table, a column, a process or any other instance of an [EntityDef]. Times are
// milliseconds since 1970.
type Entity struct {
	// GUID, in an [Upsert], is empty, a placeholder that starts with "-", or the caller's own: up to
	// 128 bytes without a slash.
	GUID     string `json:"guid,omitzero"`
	TypeName string `json:"typeName"`
	Status   Status `json:"status,omitzero"`
	// Attributes may hold relationship attributes too, as references. RelationshipAttributes wins
	// where both have a value.
	Attributes             Props           `json:"attributes"`
	RelationshipAttributes map[string]Refs `json:"relationshipAttributes,omitzero"`
	// Classifications has, in a reply, the propagated ones too.
	Classifications []Classification `json:"classifications,omitzero"`
	// Labels, CustomAttributes and BusinessAttributes are replaced by an Upsert unless they are nil
	// or "", or the call says otherwise. BusinessAttributes are kept as they come, without a definition.
	Labels             []string          `json:"labels,omitzero"`
	CustomAttributes   map[string]string `json:"customAttributes,omitzero"`
	BusinessAttributes Props             `json:"businessAttributes,omitzero"`

	// The rest is set by the catalogue.

	// Meanings are the glossary terms assigned to it.
	Meanings []Meaning `json:"meanings,omitzero"`
	// Aliases are further qualified names, which OpenLineage symlinks have given it.
	Aliases []string `json:"aliases,omitempty"`
	// Incomplete marks an entity that has only been referred to. Unless it is a column, a search finds it
	// only by more than its type.
	Incomplete bool   `json:"isIncomplete"`
	CreatedBy  string `json:"createdBy,omitzero"`
	UpdatedBy  string `json:"updatedBy,omitzero"`
	CreateTime int64  `json:"createTime,omitzero"`
	UpdateTime int64  `json:"updateTime,omitzero"`
	// Version is 0 at first, and grows with every entry of the audit trail.
	Version int64 `json:"version"`
	// RelatedCounts has the full length of each relationship attribute that [Get.MostRelated] cut.
	RelatedCounts map[string]int64 `json:"relatedCounts,omitzero"`
}

// Header is an entity in brief.
type Header struct {
	GUID        string `json:"guid"`
	TypeName    string `json:"typeName"`
	Status      Status `json:"status"`
	DisplayText string `json:"displayText"`
	// Attributes has the unique ones, and name, description, owner and createTime where they are set.
	Attributes          Props    `json:"attributes"`
	ClassificationNames []string `json:"classificationNames"`
	Labels              []string `json:"labels"`
	Incomplete          bool     `json:"isIncomplete"`
	// Classifications and the meanings are left out of [Mutations].
	Classifications []Classification `json:"classifications,omitzero"`
	MeaningNames    []string         `json:"meaningNames,omitzero"`
	Meanings        []Meaning        `json:"meanings,omitzero"`
}

// Meaning is a glossary term that is assigned to an entity.
type Meaning struct {
	TermGUID     string `json:"termGuid"`
	RelationGUID string `json:"relationGuid"`
	DisplayText  string `json:"displayText"`
}

// Ref names an entity: by GUID, or by TypeName (or a supertype) with a qualified name or another
// unique attribute. Only a GUID can name a deleted one.
type Ref struct {
	GUID             string `json:"guid,omitzero"`
	TypeName         string `json:"typeName,omitzero"`
	QualifiedName    string `json:"qualifiedName,omitzero"`
	UniqueAttributes Props  `json:"uniqueAttributes,omitzero"`

	// The rest is for a Ref in a relationship attribute.

	// RelationshipType chooses among definitions that give an attribute the same name.
	RelationshipType string `json:"relationshipType,omitzero"`
	// RelationshipAttributes are those of the relationship itself.
	RelationshipAttributes *Struct `json:"relationshipAttributes,omitzero"`
	RelationshipGUID       string  `json:"relationshipGuid,omitzero"`
	// An Upsert passes over a Ref whose RelationshipStatus is Deleted, so that an entity can be
	// read, changed and sent back.
	RelationshipStatus Status `json:"relationshipStatus,omitzero"`
	EntityStatus       Status `json:"entityStatus,omitzero"`
	DisplayText        string `json:"displayText,omitzero"`
}

// Struct is attributes with the name of their type.
type Struct struct {
	TypeName   string `json:"typeName,omitzero"`
	Attributes Props  `json:"attributes,omitzero"`
}

// Refs is the value of a relationship attribute. In JSON it is an array or, if Single, one
// reference or null.
type Refs struct {
	Items  []Ref
	Single bool
}

// To returns the Refs that holds these.
func To(refs ...Ref) Refs { return Refs{Items: refs} }

// MarshalJSON implements json.Marshaler.
func (r Refs) MarshalJSON() ([]byte, error) {
	switch {
	case !r.Single:
		return json.Marshal(r.Items)
	case len(r.Items) == 0:
		return []byte("null"), nil
	}
	return json.Marshal(r.Items[0])
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Refs) UnmarshalJSON(b []byte) error {
	*r = (Refs{Single: true})
	switch jsontext.Value(b).Kind() {
	case 'n':
		return nil
	case '[':
		r.Single = false
		return json.Unmarshal(b, &r.Items, refDecoding)
	}
	r.Items = make([]Ref, 1)
	return json.Unmarshal(b, &r.Items[0], refDecoding)
}

// refDecoding matches names in any letter case, as encoding/json does for the fields around a Refs.
var refDecoding = json.JoinOptions(numbersAsText, json.MatchCaseInsensitiveNames(true))

// numbersAsText is for the clients that write a placeholder guid as a number.
var numbersAsText = json.WithUnmarshalers(json.UnmarshalFromFunc(func(d *jsontext.Decoder, s *string) error {
	if d.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	number, err := d.ReadValue()
	*s = string(number)
	return err
}))

// Classification is a tag on an entity, of a type that a [ClassificationDef] declares.
type Classification struct {
	TypeName   string `json:"typeName"`
	Attributes Props  `json:"attributes,omitzero"`
	// Propagate, unless it is false, passes the classification down the lineage, and from a term to
	// the entities that it is assigned to.
	Propagate *bool `json:"propagate,omitzero"`
	// PropagateIndirect also passes it to columns that depend on this one only by a join, a filter,
	// a grouping or a sort.
	PropagateIndirect bool `json:"propagateIndirect,omitzero"`
	// RemovePropagationsOnEntityDelete, if true, withdraws it from what is downstream of a deleted entity.
	// Otherwise it stays there, since those copies still hold the data.
	RemovePropagationsOnEntityDelete *bool `json:"removePropagationsOnEntityDelete,omitzero"`
	// ValidityPeriods are kept, and have no effect.
	ValidityPeriods []Period `json:"validityPeriods,omitempty"`
	// EntityGUID, in a reply, is the entity that it was put on. That is another one if it was propagated.
	EntityGUID   string `json:"entityGuid,omitzero"`
	EntityStatus Status `json:"entityStatus,omitzero"`
}

// Period is a span of time, as its author wrote it.
type Period struct {
	StartTime string `json:"startTime,omitzero"`
	EndTime   string `json:"endTime,omitzero"`
	TimeZone  string `json:"timeZone,omitzero"`
}

// Relationship joins two entities, as a [RelationshipDef] declares. There is at most one of a type
// between the same ends.
type Relationship struct {
	// GUID is made by the catalogue from the type and the ends.
	GUID       string `json:"guid,omitzero"`
	TypeName   string `json:"typeName"`
	End1       Ref    `json:"end1"`
	End2       Ref    `json:"end2"`
	Attributes Props  `json:"attributes,omitzero"`
	// PropagateTags is the definition's, or "NONE" to stop classifications here.
	PropagateTags string `json:"propagateTags,omitzero"`
	// Blocked names, by TypeName and EntityGUID, classifications that stop here.
	Blocked []Classification `json:"blockedPropagatedClassifications"`

	// The rest is set by the catalogue.

	Propagated []Classification `json:"propagatedClassifications"`
	Label      string           `json:"label,omitzero"`
	Status     Status           `json:"status,omitzero"`
	CreateTime int64            `json:"createTime,omitzero"`
	UpdateTime int64            `json:"updateTime,omitzero"`
	Version    int64            `json:"version"`
}
