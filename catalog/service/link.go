package service

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
)

// linkKey names a relationship. Its guids are in the order of the ends or, if those are alike, sorted.
type linkKey struct {
	relation *relation
	guids    [2]string
}

// keyAt names the relationship from an entity's end to another entity.
func keyAt(guid string, e *end, far string) linkKey {
	if (e.relation.symmetric && far < guid) || (!e.relation.symmetric && e.index == 1) {
		guid, far = far, guid
	}
	return linkKey{e.relation, [2]string{guid, far}}
}

func (k linkKey) far(guid string) string {
	if k.guids[0] == guid {
		return k.guids[1]
	}
	return k.guids[0]
}

// linkRecord is a relationship as it is stored, in its edge.
type linkRecord struct {
	Attributes catalog.Props `json:"attributes,omitzero"`
	// Closed stops all classifications, and Blocked some.
	Closed  bool      `json:"closed,omitzero"`
	Blocked []tagName `json:"blocked,omitempty"`
	// Reports has what each facet has said of a derivation between columns.
	Reports map[string]derivationReport `json:"reports,omitempty"`
	// Seen is when an event last named a job's input or output, if that was after the job's cut-off.
	Seen timestamp `json:"seen,omitzero"`
}

// link is a relationship in a session.
type link struct {
	linkKey
	linkRecord
	exists, existed bool
	edge            graph.Edge // as it is stored
	edited          bool
	// requested is set if the call lists it, so that no other end's list takes it away.
	requested bool
}

type listKey struct {
	guid string
	end  *end
}

func listAt(guid string, e *end) listKey {
	if e.relation.symmetric {
		e = e.relation.ends[0]
	}
	return listKey{guid, e}
}

func (k listKey) window(limit int) graph.Window {
	return graph.Window{List: graph.List{From: k.guid, Type: edgeTypeAt(k.end)}, Limit: limit}
}

// list is the links at one end of an entity that the session knows of.
type list struct {
	links  []*link
	loaded bool
	total  int64 // if only some were loaded
}

// maxRelated bounds a list that is read whole.
const maxRelated = 100_000

func (s *session) list(k listKey) *list {
	l := s.lists[k]
	if l == nil {
		n := s.entities[k.guid]
		l = &list{loaded: !s.hadInstances(k.end.relation.name) || (n != nil && n.isNew())}
		s.lists[k] = l
	}
	return l
}

// loadLists reads lists whole.
func (s *session) loadLists(keys []listKey) { s.loadSome(keys, 0) }

// loadSome reads the oldest so many links of each list, or all of them for 0.
func (s *session) loadSome(keys []listKey, atMost int) {
	var wanted []listKey
	for _, k := range keys {
		if !s.hadInstances(k.end.relation.name) {
			continue
		}
		if l := s.list(k); !l.loaded {
			l.loaded, wanted = true, append(wanted, k)
		}
	}
	// What a cache holds comes first, and shows the length of the rest.
	pages := s.pages(Map(wanted, func(k listKey) graph.Window { return k.window(1000) })...)
	for i, k := range wanted {
		p := pages[i]
		switch {
		case atMost > 0 && p.Count > int64(atMost):
			oldest := k.window(atMost)
			oldest.Reverse, s.list(k).total = true, p.Count
			p = s.pages(oldest)[0]
		case p.Count > maxRelated:
			s.fail(fault.TooLarge.Errorf("%s of the entity %s holds %d entities, past the limit of %d to read at once: leave out its relationships, or read them in pages",
				cmp.Or(k.end.name, k.end.relation.name), k.guid, p.Count, maxRelated))
		case p.More:
			rest := k.window(2 * maxRelated)
			rest.After = &p.Edges[len(p.Edges)-1]
			p.Edges = append(p.Edges, s.pages(rest)[0].Edges...)
		}
		for _, e := range p.Edges {
			s.linkOf(k.end, e)
		}
	}
}

// linkOf returns the link of an edge that was read from an end.
func (s *session) linkOf(e *end, edge graph.Edge) *link {
	key := keyAt(edge.From, e, edge.To)
	l := s.links[key]
	if l == nil {
		l = s.addLink(key)
		if l.exists, l.existed, l.edge = true, true, edge; edge.Props != "" {
			s.fail(decode(edge.From, edge.Props, &l.linkRecord))
		}
	}
	return l
}

// addLink adds a link that does not exist to the session, and to the lists of its ends.
func (s *session) addLink(key linkKey) *link {
	l := &link{linkKey: key}
	s.links[key] = l
	for i, guid := range key.guids {
		if i == 0 || !key.relation.symmetric || guid != key.guids[0] {
			at := s.list(listAt(guid, key.relation.ends[i]))
			at.links = append(at.links, l)
		}
	}
	return l
}

// link returns a relationship, whether or not it exists.
func (s *session) link(key linkKey) *link {
	if l := s.links[key]; l != nil {
		return l
	}
	first := key.relation.ends[0]
	if !s.list(listAt(key.guids[0], first)).loaded && !s.list(listAt(key.guids[1], first.other())).loaded && s.err == nil {
		edges, err := s.reader.Between(s.ctx, key.guids[0], edgeTypeAt(first), key.guids[1])
		if s.fail(err); len(edges) > 0 {
			return s.linkOf(first, edges[0])
		}
	}
	return s.addLink(key)
}

// knownLink returns a relationship that the session has come across, or nil.
func (s *session) knownLink(key linkKey) *link { return s.links[key] }

// cutLength returns the full length of a list of which loadSome read only a part, or else 0.
func (s *session) cutLength(k listKey) int64 {
	if l := s.lists[k]; l != nil {
		return l.total
	}
	return 0
}

// linksAt returns the relationships at an end of an entity.
func (s *session) linksAt(guid string, e *end) []*link {
	s.loadLists([]listKey{listAt(guid, e)})
	return s.knownAt(guid, e)
}

// knownAt returns those that the session has come across, without reading any.
func (s *session) knownAt(guid string, e *end) []*link {
	if l := s.lists[listAt(guid, e)]; l != nil {
		return Filter(l.links, func(l *link) bool { return l.exists })
	}
	return nil
}

// editLink has the commit look at a relationship, and write it if it differs from what is stored.
func (s *session) editLink(l *link) *link {
	if !l.edited {
		l.edited, s.editedLinks = true, append(s.editedLinks, l)
	}
	return l
}

// connect reports whether the relationship is new.
func (s *session) connect(l *link) bool {
	if l.requested = true; l.exists {
		return false
	}
	s.use(l.relation.name)
	s.editLink(l).exists = true
	return true
}

func (s *session) disconnect(l *link) {
	s.editLink(l).exists, l.requested, l.linkRecord = false, false, linkRecord{}
}

func (l *link) props() catalog.Props {
	if l.Attributes == "" && !l.Closed && len(l.Blocked) == 0 && len(l.Reports) == 0 && l.Seen == "" {
		return ""
	}
	return encode(l.linkRecord)
}

func (l *link) changed() bool {
	return l.exists != l.existed || (l.exists && l.props() != l.edge.Props)
}

// guid spells out the type and the ends, which spares each relationship a row of an index.
func (k linkKey) guid() string {
	return "r" + base64.RawURLEncoding.EncodeToString([]byte(k.relation.name+"/"+k.guids[0]+"/"+k.guids[1]))
}

// linkByGUID returns a relationship that exists, with its ends loaded.
func (s *session) linkByGUID(guid string) (*link, error) {
	text, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(guid, "r"))
	if parts := strings.Split(string(text), "/"); err == nil && len(parts) == 3 && s.Registry.relations[parts[0]] != nil {
		if s.load(parts[1:]); s.Entity(parts[1]) != nil && s.Entity(parts[2]) != nil {
			if l := s.link(keyAt(parts[1], s.Registry.relations[parts[0]].ends[0], parts[2])); l.exists {
				return l, nil
			}
		}
	}
	return nil, reason.NoRelationship.Errorf("there is no relationship with the guid %s", fault.Quote(guid))
}
