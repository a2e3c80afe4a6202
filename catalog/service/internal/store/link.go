package store

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
)

// LinkKey names a relationship. Its GUIDs are in the order of the ends or, if those are alike, sorted.
type LinkKey struct {
	Relation *typesys.Relation
	GUIDs    [2]string
}

// KeyAt names the relationship from an entity's end to another entity.
func KeyAt(guid string, e *typesys.End, far string) LinkKey {
	if (e.Relation.Symmetric && far < guid) || (!e.Relation.Symmetric && e.Index == 1) {
		guid, far = far, guid
	}
	return LinkKey{e.Relation, [2]string{guid, far}}
}

// Far returns the guid at the other end from this one.
func (k LinkKey) Far(guid string) string {
	if k.GUIDs[0] == guid {
		return k.GUIDs[1]
	}
	return k.GUIDs[0]
}

// LinkRecord is a relationship as it is stored, in its edge.
type LinkRecord struct {
	Attributes catalog.Props `json:"attributes,omitzero"`
	// Closed stops all classifications, and Blocked some.
	Closed  bool      `json:"closed,omitzero"`
	Blocked []TagName `json:"blocked,omitempty"`
	// Reports has what each facet has said of a derivation between columns.
	Reports map[string]DerivationReport `json:"reports,omitempty"`
	// Seen is when an event last named a job's input or output, if that was after the job's cut-off.
	Seen Timestamp `json:"seen,omitzero"`
}

// Link is a relationship in a session.
type Link struct {
	LinkKey
	LinkRecord
	Exists, Existed bool
	Edge            graph.Edge // as it is stored
	edited          bool
	// Requested is set if the call lists it, so that no other end's list takes it away.
	Requested bool
}

// ListKey names the relationships at one end of an entity.
type ListKey struct {
	guid string
	end  *typesys.End
}

// ListAt returns the key of a list. Both ends of a symmetric relation are one.
func ListAt(guid string, e *typesys.End) ListKey {
	if e.Relation.Symmetric {
		e = e.Relation.Ends[0]
	}
	return ListKey{guid, e}
}

// Window asks the graph for the newest edges of the list.
func (k ListKey) Window(limit int) graph.Window {
	return graph.Window{List: graph.List{From: k.guid, Type: edgeTypeAt(k.end)}, Limit: limit}
}

// list is the links at one end of an entity that the session knows of.
type list struct {
	links  []*Link
	loaded bool
	total  int64 // if only some were loaded
}

// MaxRelated bounds a list that is read whole.
const MaxRelated = 100_000

func (s *Session) list(k ListKey) *list {
	l := s.lists[k]
	if l == nil {
		n := s.entities[k.guid]
		l = &list{loaded: !s.HadInstances(k.end.Relation.Name) || (n != nil && n.IsNew())}
		s.lists[k] = l
	}
	return l
}

// LoadLists reads lists whole.
func (s *Session) LoadLists(keys []ListKey) { s.LoadSome(keys, 0) }

// LoadSome reads the oldest so many links of each list, or all of them for 0.
func (s *Session) LoadSome(keys []ListKey, limit int) {
	var wanted []ListKey
	for _, k := range keys {
		if !s.HadInstances(k.end.Relation.Name) {
			continue
		}
		if l := s.list(k); !l.loaded {
			l.loaded = true
			wanted = append(wanted, k)
		}
	}
	// What a cache holds comes first, and shows the length of the rest.
	pages := s.Pages(slice.Map(wanted, func(k ListKey) graph.Window { return k.Window(1000) })...)
	for i, k := range wanted {
		p := pages[i]
		switch {
		case limit > 0 && p.Count > int64(limit):
			oldest := k.Window(limit)
			oldest.Reverse = true
			s.list(k).total = p.Count
			p = s.Pages(oldest)[0]
		case p.Count > MaxRelated:
			s.Fail(fault.TooLarge.Errorf("%s of the entity %s holds %d entities, past the limit of %d to read at once: "+
				"leave out its relationships, or read them in pages",
				cmp.Or(k.end.Name, k.end.Relation.Name), k.guid, p.Count, MaxRelated))
		case p.More:
			rest := k.Window(2 * MaxRelated)
			rest.After = &p.Edges[len(p.Edges)-1]
			p.Edges = append(p.Edges, s.Pages(rest)[0].Edges...)
		}
		for _, e := range p.Edges {
			s.LinkOf(k.end, e)
		}
	}
}

// LinkOf returns the link of an edge that was read from an end.
func (s *Session) LinkOf(e *typesys.End, edge graph.Edge) *Link {
	key := KeyAt(edge.From, e, edge.To)
	l := s.links[key]
	if l == nil {
		l = s.addLink(key)
		l.Exists, l.Existed, l.Edge = true, true, edge
		if edge.Props != "" {
			s.Fail(Decode(edge.From, edge.Props, &l.LinkRecord))
		}
	}
	return l
}

// addLink adds a link that does not exist to the session, and to the lists of its ends.
func (s *Session) addLink(key LinkKey) *Link {
	l := &Link{LinkKey: key}
	s.links[key] = l
	for i, guid := range key.GUIDs {
		if i == 0 || !key.Relation.Symmetric || guid != key.GUIDs[0] {
			at := s.list(ListAt(guid, key.Relation.Ends[i]))
			at.links = append(at.links, l)
		}
	}
	return l
}

// Link returns a relationship, whether or not it exists.
func (s *Session) Link(key LinkKey) *Link {
	if l := s.links[key]; l != nil {
		return l
	}
	first := key.Relation.Ends[0]
	if !s.list(ListAt(key.GUIDs[0], first)).loaded && !s.list(ListAt(key.GUIDs[1], first.Other())).loaded && s.Err == nil {
		edges, err := s.reader.Between(s.ctx, key.GUIDs[0], edgeTypeAt(first), key.GUIDs[1])
		s.Fail(err)
		if len(edges) > 0 {
			return s.LinkOf(first, edges[0])
		}
	}
	return s.addLink(key)
}

// KnownLink returns a relationship that the session has come across, or nil.
func (s *Session) KnownLink(key LinkKey) *Link { return s.links[key] }

// CutLength returns the full length of a list of which LoadSome read only a part, or else 0.
func (s *Session) CutLength(k ListKey) int64 {
	if l := s.lists[k]; l != nil {
		return l.total
	}
	return 0
}

// LinksAt returns the relationships at an end of an entity.
func (s *Session) LinksAt(guid string, e *typesys.End) []*Link {
	s.LoadLists([]ListKey{ListAt(guid, e)})
	return s.knownAt(guid, e)
}

// knownAt returns those that the session has come across, without reading any.
func (s *Session) knownAt(guid string, e *typesys.End) []*Link {
	if l := s.lists[ListAt(guid, e)]; l != nil {
		return slice.Filter(l.links, func(l *Link) bool { return l.Exists })
	}
	return nil
}

// EditLink has the commit look at a relationship, and write it if it differs from what is stored.
func (s *Session) EditLink(l *Link) *Link {
	if !l.edited {
		l.edited = true
		s.EditedLinks = append(s.EditedLinks, l)
	}
	return l
}

// Connect reports whether the relationship is new.
func (s *Session) Connect(l *Link) bool {
	l.Requested = true
	if l.Exists {
		return false
	}
	s.Use(l.Relation.Name)
	s.EditLink(l).Exists = true
	return true
}

// Disconnect removes a relationship.
func (s *Session) Disconnect(l *Link) {
	s.EditLink(l).Exists = false
	l.Requested = false
	l.LinkRecord = LinkRecord{}
}

func (l *Link) props() catalog.Props {
	if l.Attributes == "" && !l.Closed && len(l.Blocked) == 0 && len(l.Reports) == 0 && l.Seen == "" {
		return ""
	}
	return Encode(l.LinkRecord)
}

// Changed reports whether a relationship differs from what is stored.
func (l *Link) Changed() bool {
	return l.Exists != l.Existed || (l.Exists && l.props() != l.Edge.Props)
}

// GUID spells out the type and the ends, which spares each relationship a row of an index.
func (k LinkKey) GUID() string {
	return "r" + base64.RawURLEncoding.EncodeToString([]byte(k.Relation.Name+"/"+k.GUIDs[0]+"/"+k.GUIDs[1]))
}

// LinkByGUID returns a relationship that exists, with its ends loaded.
func (s *Session) LinkByGUID(guid string) (*Link, error) {
	text, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(guid, "r"))
	if parts := strings.Split(string(text), "/"); err == nil && len(parts) == 3 && s.Registry.Relations[parts[0]] != nil {
		s.Load(parts[1:])
		if s.Entity(parts[1]) != nil && s.Entity(parts[2]) != nil {
			if l := s.Link(KeyAt(parts[1], s.Registry.Relations[parts[0]].Ends[0], parts[2])); l.Exists {
				return l, nil
			}
		}
	}
	return nil, reason.NoRelationship.Errorf("there is no relationship with the guid %s", fault.Quote(guid))
}
