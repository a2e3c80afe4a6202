package service

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// record is an entity as it is stored. Its slices and maps are replaced, never changed, so that a
// copy keeps the state from before.
type record struct {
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
	Inherited []inheritedTag           `json:"inherited,omitempty"`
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
	guid string
	record
	Type   *entityType
	was    record // with no Type if it is new
	stored catalog.Props

	fields value.Fields // of parsed
	parsed catalog.Props

	edited, purged bool
	// relinked names the relationship attributes that the call changed from this end.
	relinked []string
	events   []catalog.AuditEvent // beyond those that show in the record
}

func (n *Entity) isNew() bool { return n.was.TypeName == "" }

func (n *Entity) status() catalog.Status {
	if n.Deleted {
		return catalog.Deleted
	}
	return catalog.Active
}

// attribute returns the JSON of an attribute, "null" if it is not set.
func (n *Entity) attribute(name string) string {
	if n.parsed != n.Attributes {
		n.fields, n.parsed = value.Parse(string(n.Attributes)), n.Attributes
	}
	return n.fields.Get(name)
}

// text returns an attribute as text, "" if it is not set.
func (n *Entity) text(name string) string {
	if text := n.attribute(name); text != "null" {
		return value.Unquote(text)
	}
	return ""
}

func (n *Entity) name() string { return cmp.Or(n.text("name"), n.text("qualifiedName")) }

func (n *Entity) displayText() string { return cmp.Or(n.text(n.Type.display), n.name(), n.guid) }

func (n *Entity) String() string {
	return n.TypeName + " " + quote(cmp.Or(n.text("qualifiedName"), n.name(), n.guid))
}

// quote leaves room for a qualified name, whose end tells the most.
func quote(name string) string {
	if len(name) > 500 {
		return fault.Quote(name)
	}
	return fmt.Sprintf("%q", name)
}

const maxGUID = 128

func validGUID(guid string) bool {
	return len(guid) <= maxGUID && valid.ID("guid", guid) == nil && !strings.Contains(guid, "/")
}

func placeholder(guid string) bool { return strings.HasPrefix(guid, "-") }

// load reads the entities that the session lacks.
func (s *session) load(guids []string) {
	var wanted []string
	for _, guid := range guids {
		if _, known := s.entities[guid]; !known && validGUID(guid) && !placeholder(guid) {
			s.entities[guid], wanted = nil, append(wanted, guid)
		}
	}
	for _, v := range s.vertices(wanted) {
		if v.Type == entityLabel {
			n, err := s.decodeEntity(v)
			s.entities[v.ID] = n
			s.fail(err)
		}
	}
}

func (s *session) decodeEntity(v graph.Vertex) (*Entity, error) {
	n := &Entity{guid: v.ID, stored: v.Props}
	if err := decode(v.ID, v.Props, &n.record); err != nil {
		return nil, err
	}
	n.Observed.upgrade(s.now)
	if n.was, n.Type = n.record, s.Registry.entities[n.TypeName]; n.Type == nil {
		return nil, fault.Unavailable.Errorf("the type %s of the entity %s was defined during the call, or is lost: try again", fault.Quote(n.TypeName), n.guid)
	}
	return n, nil
}

// Entity returns nil if there is no such entity.
func (s *session) Entity(guid string) *Entity {
	n, known := s.entities[guid]
	if !known {
		s.load([]string{guid})
		n = s.entities[guid]
	}
	if n != nil && n.purged {
		return nil
	}
	return n
}

// loaded returns an entity that the session has read, even if it has purged it since, or nil.
func (s *session) loaded(guid string) *Entity { return s.entities[guid] }

// evict drops entities that the session has read and has not changed.
func (s *session) evict(guids []string) {
	for _, guid := range guids {
		delete(s.entities, guid)
	}
}

// create adds an entity, with a new guid unless one is given.
func (s *session) create(t *entityType, guid string) *Entity {
	if guid == "" {
		guid = graph.NewID()
	}
	n := &Entity{guid: guid, Type: t, record: record{TypeName: t.name, Created: s.now.UnixMilli(), CreatedBy: s.user}}
	s.entities[guid] = n
	s.use(t.name)
	return s.edit(n)
}

// edit has the commit look at an entity, and write it if it differs from what is stored.
func (s *session) edit(n *Entity) *Entity {
	if !n.edited {
		n.edited, s.edited = true, append(s.edited, n)
	}
	return n
}

// checkText is for text that a Go program passes as it is, and that JSON must hold.
func checkText(what string, texts ...string) error {
	for _, text := range texts {
		if !utf8.ValidString(text) {
			return fault.Invalid.Errorf("%s is not UTF-8: %s", what, fault.Quote(text))
		}
	}
	return nil
}
