package store

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// Record is an entity as it is stored. Its slices and maps are replaced, never changed, so that a
// copy keeps the state from before.
type Record struct {
	TypeName   string        `json:"type"`
	Attributes catalog.Props `json:"attributes,omitzero"`
	Deleted    bool          `json:"deleted,omitzero"`
	// WithOwner says that it was deleted along with its owner, and comes back with that.
	WithOwner  bool `json:"withOwner,omitzero"`
	Incomplete bool `json:"incomplete,omitzero"`

	Labels    []string                 `json:"labels,omitempty"`
	Custom    map[string]string        `json:"custom,omitempty"`
	Business  catalog.Props            `json:"business,omitzero"`
	Tags      []catalog.Classification `json:"tags,omitempty"` // by type
	Inherited []InheritedTag           `json:"inherited,omitempty"`
	Observed  observed                 `json:"observed,omitzero"`

	Version   int64  `json:"version,omitzero"`
	Created   int64  `json:"created"`
	CreatedBy string `json:"createdBy"`
	Updated   int64  `json:"updated,omitzero"`
	UpdatedBy string `json:"updatedBy,omitzero"`
	// ImportedBy is the user whose import claimed CreatedBy, if that user has a name.
	ImportedBy string `json:"importedBy,omitzero"`

	// The graph indexes these, which follow from the rest.
	Names     []string `json:"names,omitempty"`
	Partition string   `json:"shelf"`
	Terms     []string `json:"terms,omitempty"`
}

// Entity is an entity in a session.
type Entity struct {
	GUID string
	Record
	Type   *typesys.EntityType
	Was    Record // with no TypeName if it is new
	stored catalog.Props

	fields value.Fields // of parsed
	parsed catalog.Props

	edited, Purged bool
	// Relinked names the relationship attributes that the call changed from this end.
	Relinked []string
	events   []catalog.AuditEvent // beyond those that show in the record
}

// IsNew reports whether the session created it.
func (n *Entity) IsNew() bool { return n.Was.TypeName == "" }

// Status returns whether it is active or deleted.
func (n *Entity) Status() catalog.Status {
	if n.Deleted {
		return catalog.Deleted
	}
	return catalog.Active
}

// Attribute returns the JSON of an attribute, "null" if it is not set.
func (n *Entity) Attribute(name string) string {
	if n.parsed != n.Attributes {
		n.fields, n.parsed = value.Parse(string(n.Attributes)), n.Attributes
	}
	return n.fields.Get(name)
}

// Text returns an attribute as text, "" if it is not set.
func (n *Entity) Text(name string) string {
	if text := n.Attribute(name); text != "null" {
		return value.Unquote(text)
	}
	return ""
}

func (n *Entity) name() string { return cmp.Or(n.Text("name"), n.Text("qualifiedName")) }

// DisplayText returns its name for people.
func (n *Entity) DisplayText() string { return cmp.Or(n.Text(n.Type.Display), n.name(), n.GUID) }

func (n *Entity) String() string {
	return n.TypeName + " " + Quote(cmp.Or(n.Text("qualifiedName"), n.name(), n.GUID))
}

// Quote leaves room for a qualified name, whose end tells the most.
func Quote(name string) string {
	if len(name) > 500 {
		return fault.Quote(name)
	}
	return fmt.Sprintf("%q", name)
}

// MaxGUID bounds a guid, in bytes.
const MaxGUID = 128

// ValidGUID reports whether an entity can have this guid.
func ValidGUID(guid string) bool {
	return len(guid) <= MaxGUID && valid.ID("guid", guid) == nil && !strings.Contains(guid, "/")
}

// Placeholder reports whether a guid only stands for an entity within one call.
func Placeholder(guid string) bool { return strings.HasPrefix(guid, "-") }

// Load reads the entities that the session lacks.
func (s *Session) Load(guids []string) {
	var wanted []string
	for _, guid := range guids {
		if _, known := s.entities[guid]; !known && ValidGUID(guid) && !Placeholder(guid) {
			s.entities[guid] = nil
			wanted = append(wanted, guid)
		}
	}
	for _, v := range s.Vertices(wanted) {
		if v.Type == EntityLabel {
			n, err := s.DecodeEntity(v)
			s.entities[v.ID] = n
			s.Fail(err)
		}
	}
}

// DecodeEntity returns the entity of a vertex, without adding it to the session.
func (s *Session) DecodeEntity(v graph.Vertex) (*Entity, error) {
	n := &Entity{GUID: v.ID, stored: v.Props}
	if err := Decode(v.ID, v.Props, &n.Record); err != nil {
		return nil, err
	}
	n.Observed.upgrade(s.Now)
	n.Was = n.Record
	n.Type = s.Registry.Entities[n.TypeName]
	if n.Type == nil {
		return nil, fault.Unavailable.Errorf("the type %s of the entity %s was defined during the call, or is lost: try again",
			fault.Quote(n.TypeName), n.GUID)
	}
	return n, nil
}

// Entity returns nil if there is no such entity.
func (s *Session) Entity(guid string) *Entity {
	n, known := s.entities[guid]
	if !known {
		s.Load([]string{guid})
		n = s.entities[guid]
	}
	if n != nil && n.Purged {
		return nil
	}
	return n
}

// Loaded returns an entity that the session has read, even if it has purged it since, or nil.
func (s *Session) Loaded(guid string) *Entity { return s.entities[guid] }

// Evict drops entities that the session has read and has not changed.
func (s *Session) Evict(guids []string) {
	for _, guid := range guids {
		delete(s.entities, guid)
	}
}

// Create adds an entity, with a new guid unless one is given.
func (s *Session) Create(t *typesys.EntityType, guid string) *Entity {
	if guid == "" {
		guid = graph.NewID()
	}
	n := &Entity{GUID: guid, Type: t, Record: Record{TypeName: t.Name, Created: s.Now.UnixMilli(), CreatedBy: s.User}}
	s.entities[guid] = n
	s.Use(t.Name)
	return s.Edit(n)
}

// Edit has the commit look at an entity, and write it if it differs from what is stored.
func (s *Session) Edit(n *Entity) *Entity {
	if !n.edited {
		n.edited = true
		s.Edited = append(s.Edited, n)
	}
	return n
}

// CheckText is for text that a Go program passes as it is, and that JSON must hold.
func CheckText(what string, texts ...string) error {
	for _, text := range texts {
		if !utf8.ValidString(text) {
			return fault.Invalid.Errorf("%s is not UTF-8: %s", what, fault.Quote(text))
		}
	}
	return nil
}
