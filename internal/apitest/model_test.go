package apitest

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/taograph/taograph/tao"
)

// model is what the API promises, in the plainest form: one map of edges, searched whole.
type model struct {
	edges   map[edgeKey]tao.Assoc
	graves  map[edgeKey]time.Time
	objects map[string]object
}

type edgeKey struct{ from, typ, to string }

type object struct {
	typ   string
	props map[string]int
}

var inverseOf = map[string]string{"followed_by": "follows", "blocked_by": "blocks"}

func newModel() *model {
	return &model{map[edgeKey]tao.Assoc{}, map[edgeKey]time.Time{}, map[string]object{}}
}

func (m *model) clone() *model {
	return &model{maps.Clone(m.edges), maps.Clone(m.graves), maps.Clone(m.objects)}
}

func keyOf(from, typ, to string) edgeKey {
	if forward, ok := inverseOf[typ]; ok {
		return edgeKey{to, forward, from}
	}
	if typ == "friend" {
		return edgeKey{min(from, to), typ, max(from, to)}
	}
	return edgeKey{from, typ, to}
}

// list returns a whole list in order, without update times.
func (m *model) list(from, typ string) (list []tao.Assoc) {
	for k, a := range m.edges {
		if k.from != from && k.to != from {
			continue
		}
		if a.To = k.to; k.to == from {
			a.To = k.from
		}
		if a.From, a.Type = from, typ; keyOf(from, typ, a.To) == k {
			list = append(list, a)
		}
	}
	slices.SortFunc(list, func(a, b tao.Assoc) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.To, b.To)) })
	return list
}

func (m *model) put(k edgeKey, when time.Time, props tao.Props) {
	if old := m.edges[k]; old.Version == 0 || !old.Time.Equal(when) || old.Props != props {
		m.edges[k] = tao.Assoc{Time: when, Props: props, Version: old.Version + 1}
		delete(m.graves, k)
	}
}

func (m *model) remove(k edgeKey, when time.Time) {
	if k.typ == "follows" {
		m.graves[k] = slices.MaxFunc([]time.Time{when, m.edges[k].Time, m.graves[k]}, time.Time.Compare)
	}
	delete(m.edges, k)
}

// do returns what a call should, but for tokens, cursors, update times and objects' versions.
// It has no clock, so a new edge must come with a time, and all times must be in the past.
func (m *model) do(call tao.Call) (r tao.Result) {
	switch c := call.(type) {
	case tao.AssocAdd:
		k := keyOf(c.From, c.Type, c.To)
		old, exists := m.edges[k]
		older := exists && (c.Time.Before(old.Time) || (c.Time.Equal(old.Time) && c.Props < old.Props))
		if (c.IfAbsent && exists) || (c.IfNewer && (older || !c.Time.After(m.graves[k]))) {
			break
		}
		m.put(k, cmp.Or(c.Time, old.Time), c.Props)
		r.Created = !exists
	case tao.AssocDelete:
		k := keyOf(c.From, c.Type, c.To)
		if old, exists := m.edges[k]; !c.IfNewer || !old.Time.After(c.Time) {
			m.remove(k, cmp.Or(c.Time, time.Now()))
			r.Deleted = exists
		}
	case tao.AssocChangeType:
		source, target := keyOf(c.From, c.Type, c.To), keyOf(c.From, c.NewType, c.To)
		if old, exists := m.edges[source]; !exists {
			r.Err = tao.ErrNotFound
		} else if source != target {
			m.remove(source, time.Now())
			m.put(target, old.Time, old.Props)
		}
	case tao.AssocCount:
		r.Count = int64(len(m.list(c.From, c.Type)))
	case tao.AssocGet:
		for _, to := range c.To {
			if a, exists := m.edges[keyOf(c.From, c.Type, to)]; exists && between(a, c.Low, c.High) {
				a.From, a.Type, a.To = c.From, c.Type, to
				r.Assocs = append(r.Assocs, a)
			}
		}
	case tao.AssocRange:
		list := m.list(c.From, c.Type)
		if c.OldestFirst {
			slices.Reverse(list)
		}
		r.Page = firstPage(list[min(c.Offset, len(list)):], c.Limit)
	case tao.AssocTimeRange:
		r.Page = firstPage(slices.DeleteFunc(m.list(c.From, c.Type), func(a tao.Assoc) bool { return !between(a, c.Low, c.High) }), c.Limit)
	default:
		return m.doObject(call)
	}
	return r
}

func between(a tao.Assoc, low, high time.Time) bool {
	return !a.Time.Before(low) && (high.IsZero() || !a.Time.After(high))
}

func firstPage(list []tao.Assoc, limit int) tao.Page {
	if limit = cmp.Or(limit, 100); len(list) > limit {
		return tao.Page{Assocs: list[:limit], NextCursor: "more"}
	}
	return tao.Page{Assocs: list}
}

func (m *model) doObject(call tao.Call) (r tao.Result) {
	switch c := call.(type) {
	case tao.ObjectAdd:
		if _, exists := m.objects[c.ID]; exists {
			r.Err = tao.ErrConflict
			break
		}
		m.objects[c.ID], r.ID = object{c.Type, patched(nil, c.Props)}, c.ID
	case tao.ObjectUpdate:
		o, exists := m.objects[c.ID]
		if !exists {
			r.Err = tao.ErrNotFound
			break
		}
		m.objects[c.ID] = object{o.typ, patched(o.props, c.Props)}
	case tao.ObjectDelete:
		_, r.Deleted = m.objects[c.ID]
		maps.DeleteFunc(m.edges, func(k edgeKey, _ tao.Assoc) bool { return k.from == c.ID || (k.to == c.ID && k.typ != "viewed") })
		delete(m.objects, c.ID)
	case tao.ObjectGet:
		o, exists := m.objects[c.ID]
		if !exists {
			r.Err = tao.ErrNotFound
			break
		}
		r.Object = tao.Object{ID: c.ID, Type: o.typ, Props: sortedProps(o.props)}
	}
	return r
}

func patched(props map[string]int, patch tao.Props) map[string]int {
	var changes map[string]*int
	if err := json.Unmarshal([]byte(patch.String()), &changes); err != nil {
		panic(err)
	}
	next := map[string]int{}
	maps.Copy(next, props)
	for name, value := range changes {
		if delete(next, name); value != nil {
			next[name] = *value
		}
	}
	return next
}

func sortedProps(props map[string]int) tao.Props {
	text, _ := json.Marshal(props)
	return tao.Props(text)
}
