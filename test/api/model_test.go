package api

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/taograph/taograph/tao"
)

// modelSchema is added to the usual one.
const modelSchema = `
vertices:
  user:
    indexes: [{name: by_a_c, on: [a, c], ordered: true}, {name: by_b, on: [b]}]
  note:
    indexes: [{name: by_c, on: [c], unique: true}]
edges:
  follows:  {filters: [n, m]}
  friend:   {symmetric: true, filters: [n, m]}
  messaged: {inverse: heard_from, multiplicity: multi, filters: [n, m]}
  owns:     {inverse: owned_by, multiplicity: one_to_many}
`

// model is what the API promises, in the plainest form: one map of edges, searched whole.
type model struct {
	edges      map[edgeKey]tao.Assoc
	tombstones map[edgeKey]time.Time
	// changes counts those of each edge, through its deletes too. It stands for the version.
	changes map[edgeKey]uint64
	objects map[string]object
	hidden  map[string]bool
	// databases has those of each edge type that is not in the first alone.
	databases map[string][]int
}

type edgeKey struct{ from, typ, to, key string }

type object struct {
	typ   string
	props map[string]int
}

var inverseOf = map[string]string{"followed_by": "follows", "blocked_by": "blocks", "heard_from": "messaged", "owned_by": "owns"}

func newModel() *model {
	return &model{map[edgeKey]tao.Assoc{}, map[edgeKey]time.Time{}, map[edgeKey]uint64{}, map[string]object{}, map[string]bool{}, nil}
}

func (m *model) clone() *model {
	return &model{maps.Clone(m.edges), maps.Clone(m.tombstones), maps.Clone(m.changes), maps.Clone(m.objects), maps.Clone(m.hidden), m.databases}
}

func keyOf(from, typ, to, key string) edgeKey {
	if forward, ok := inverseOf[typ]; ok {
		return edgeKey{to, forward, from, key}
	}
	if typ == "friend" {
		return edgeKey{min(from, to), typ, max(from, to), key}
	}
	return edgeKey{from, typ, to, key}
}

// site is equal for the edges that one commit can cover. The zero key stands for the objects.
func (m *model) site(k edgeKey) string {
	if numbers := m.databases[k.typ]; len(numbers) > 1 {
		return fmt.Sprint(numbers, k.from)
	}
	return fmt.Sprint(m.databases[k.typ])
}

func (m *model) siteOf(write tao.Call) string {
	switch c := write.(type) {
	case tao.AssocAdd:
		return m.site(keyOf(c.From, c.Type, c.To, ""))
	case tao.AssocUpdate:
		return m.site(keyOf(c.From, c.Type, c.To, ""))
	case tao.AssocDelete:
		return m.site(keyOf(c.From, c.Type, c.To, ""))
	case tao.AssocChangeType:
		return m.site(keyOf(c.From, c.Type, c.To, ""))
	}
	return m.site(edgeKey{})
}

func (m *model) visible(k edgeKey) bool { return !m.hidden[k.from] && !m.hidden[k.to] }

// numbers returns the numeric fields of props. A missing one is nil.
func numbers(props tao.Props) (fields struct{ N, M *float64 }) {
	if err := json.Unmarshal([]byte(props.String()), &fields); err != nil {
		panic(err)
	}
	return fields
}

func compareNumbers(a, b *float64) int {
	const missing = -1e9
	return cmp.Compare(*cmp.Or(a, new(missing)), *cmp.Or(b, new(missing)))
}

// list returns a whole list in order, without update times.
func (m *model) list(from, typ string, where tao.Props) (list []tao.Assoc) {
	var conditions map[string]*float64
	if err := json.Unmarshal([]byte(where.String()), &conditions); err != nil {
		panic(err)
	}
edges:
	for k, a := range m.edges {
		if (k.from != from && k.to != from) || !m.visible(k) {
			continue
		}
		a.To = k.to
		if k.to == from {
			a.To = k.from
		}
		a.From, a.Type, a.Key = from, typ, k.key
		if keyOf(from, typ, a.To, k.key) != k {
			continue
		}
		for field, want := range conditions {
			if has := numbers(a.Props); compareNumbers(map[string]*float64{"n": has.N, "m": has.M}[field], want) != 0 {
				continue edges
			}
		}
		list = append(list, a)
	}
	slices.SortFunc(list, inListOrder)
	return list
}

func inListOrder(a, b tao.Assoc) int {
	return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To), cmp.Compare(a.Key, b.Key))
}

func (m *model) put(k edgeKey, when time.Time, props tao.Props) error {
	old, exists := m.edges[k]
	for other := range m.edges {
		if !exists && k.typ == "owns" && other.typ == "owns" && other.to == k.to {
			return tao.ErrConflict
		}
	}
	if !exists || !old.Time.Equal(when) || old.Props != props {
		m.changes[k]++
		m.edges[k] = tao.Assoc{Time: when, Props: props, Version: m.changes[k]}
		delete(m.tombstones, k)
	}
	return nil
}

func (m *model) remove(k edgeKey, when time.Time, ifNewer bool) {
	if k.typ == "follows" || ifNewer {
		m.tombstones[k] = slices.MaxFunc([]time.Time{when, m.edges[k].Time, m.tombstones[k]}, time.Time.Compare)
	}
	delete(m.edges, k)
}

// do returns what a call should, but for tokens, cursors, update times and objects' versions.
// It has no clock, so a new edge must come with a time, and all times must be in the past.
func (m *model) do(call tao.Call) (r tao.Result) {
	switch c := call.(type) {
	case tao.AssocAdd:
		k := keyOf(c.From, c.Type, c.To, c.Key)
		old, exists := m.edges[k]
		older := exists && (c.Time.Before(old.Time) || (c.Time.Equal(old.Time) && c.Props < old.Props))
		if !m.visible(k) {
			r.Err = tao.ErrConflict
		} else if skipped := (c.IfAbsent && exists) || (c.IfNewer && (older || !c.Time.After(m.tombstones[k]))); !skipped {
			r.Err = m.put(k, cmp.Or(c.Time, old.Time), c.Props)
			r.Created = !exists && r.Err == nil
		}
		if r.Err == nil {
			r.Key = c.Key
		}
	case tao.AssocUpdate: // with no props, which TestAssocUpdate covers
		k := keyOf(c.From, c.Type, c.To, c.Key)
		if old, exists := m.edges[k]; exists && m.visible(k) {
			r.Err = m.put(k, cmp.Or(c.Time, old.Time), old.Props)
		} else {
			r.Err = tao.ErrNotFound
		}
	case tao.AssocDelete:
		k := keyOf(c.From, c.Type, c.To, c.Key)
		if old, exists := m.edges[k]; !c.IfNewer || !old.Time.After(c.Time) {
			m.remove(k, cmp.Or(c.Time, time.Now()), c.IfNewer)
			r.Deleted = exists
		}
	case tao.AssocChangeType:
		source, target := keyOf(c.From, c.Type, c.To, c.Key), keyOf(c.From, c.NewType, c.To, "")
		if old, exists := m.edges[source]; m.site(source) != m.site(target) {
			r.Err = tao.ErrInvalid
		} else if !exists || !m.visible(source) {
			r.Err = tao.ErrNotFound
		} else if source != target {
			m.remove(source, time.Now(), false)
			r.Err = m.put(target, old.Time, old.Props)
		}
	case tao.AssocCount:
		r.Count = int64(len(m.list(c.From, c.Type, c.Where)))
	case tao.AssocGet:
		list := m.list(c.From, c.Type, "")
		slices.SortFunc(list, func(a, b tao.Assoc) int { return cmp.Compare(a.Key, b.Key) })
		for _, to := range c.To {
			for _, a := range list {
				if a.To == to && a.Key == cmp.Or(c.Key, a.Key) && between(a, c.Low, c.High) {
					r.Assocs = append(r.Assocs, a)
				}
			}
		}
	case tao.AssocRange:
		list := m.whole(c)
		r.Page = firstPage(list[min(c.Offset, len(list)):], c.Limit)
	case tao.AssocTimeRange:
		r.Page = firstPage(slices.DeleteFunc(m.list(c.From, c.Type, c.Where), func(a tao.Assoc) bool { return !between(a, c.Low, c.High) }), c.Limit)
	default:
		return m.doObject(call)
	}
	return r
}

// whole returns all the pages of a paged call as one.
func (m *model) whole(call tao.Call) (all []tao.Assoc) {
	switch c := call.(type) {
	case tao.AssocRange:
		all = m.list(c.From, c.Type, c.Where)
		if c.OrderBy != "" {
			slices.SortStableFunc(all, func(a, b tao.Assoc) int { return compareNumbers(numbers(a.Props).N, numbers(b.Props).N) })
		}
		if c.OldestFirst {
			slices.Reverse(all)
		}
	case tao.AssocFeed:
		for id := range m.firsts(tao.List{From: c.From, Type: c.Via}) {
			all = append(all, slices.DeleteFunc(m.list(id, c.Type, c.Where), func(a tao.Assoc) bool { return !between(a, c.Low, c.High) })...)
		}
		slices.SortFunc(all, inListOrder)
	case tao.AssocUnion:
		for i, l := range c.Lists {
			all = append(all, m.filterBy(l, c.Lists[:i], false)...)
		}
	case tao.AssocDifference:
		all = m.filterBy(c.Lists[0], c.Lists[1:], false)
	case tao.AssocIntersect:
		shortest := slices.MinFunc(c.Lists, func(a, b tao.List) int { return len(m.list(a.From, a.Type, "")) - len(m.list(b.From, b.Type, "")) })
		shown := m.firsts(c.Lists[0])
		for _, a := range m.filterBy(shortest, c.Lists, true) {
			all = append(all, shown[a.To])
		}
	}
	return all
}

// firsts returns the edge with the least key to each id in a list.
func (m *model) firsts(l tao.List) map[string]tao.Assoc {
	firsts := map[string]tao.Assoc{}
	for _, a := range m.list(l.From, l.Type, "") {
		if first, seen := firsts[a.To]; !seen || a.Key < first.Key {
			firsts[a.To] = a
		}
	}
	return firsts
}

// filterBy returns those firsts of a list whose ids are in all of the others, or in none.
func (m *model) filterBy(l tao.List, others []tao.List, in bool) []tao.Assoc {
	list := slices.SortedFunc(maps.Values(m.firsts(l)), inListOrder)
	for _, other := range others {
		ids := m.firsts(other)
		list = slices.DeleteFunc(list, func(a tao.Assoc) bool { return (ids[a.To].To != "") != in })
	}
	return list
}

func between(a tao.Assoc, low, high time.Time) bool {
	return !a.Time.Before(low) && (high.IsZero() || !a.Time.After(high))
}

func firstPage(list []tao.Assoc, limit int) tao.Page {
	limit = cmp.Or(limit, 100)
	if len(list) > limit {
		return tao.Page{Assocs: list[:limit], NextCursor: "more"}
	}
	return tao.Page{Assocs: list}
}

func (m *model) setObject(id string, o object) error {
	for otherID, other := range m.objects {
		if c, has := o.props["c"]; has && o.typ == "note" && other.typ == "note" && otherID != id && other.props["c"] == c {
			return tao.ErrConflict
		}
	}
	m.objects[id] = o
	return nil
}

func (m *model) doObject(call tao.Call) (r tao.Result) {
	switch c := call.(type) {
	case tao.ObjectAdd:
		if _, exists := m.objects[c.ID]; exists || m.hidden[c.ID] {
			r.Err = tao.ErrConflict
		} else if r.Err = m.setObject(c.ID, object{c.Type, patched(nil, c.Props)}); r.Err == nil {
			r.ID = c.ID
		}
	case tao.ObjectUpdate:
		switch o, exists := m.objects[c.ID]; {
		case m.hidden[c.ID]:
			r.Err = tao.ErrConflict
		case !exists:
			r.Err = tao.ErrNotFound
		default:
			r.Err = m.setObject(c.ID, object{o.typ, patched(o.props, c.Props)})
		}
	case tao.ObjectDelete:
		maps.DeleteFunc(m.edges, func(k edgeKey, _ tao.Assoc) bool {
			return k.from == c.ID || (k.to == c.ID && (k.typ != "viewed" || !m.visible(k)))
		})
		_, r.Deleted = m.objects[c.ID]
		delete(m.objects, c.ID)
		delete(m.hidden, c.ID)
	case tao.ObjectPurge:
		maps.DeleteFunc(m.edges, func(k edgeKey, _ tao.Assoc) bool { return k.from == c.ID || k.to == c.ID })
		maps.DeleteFunc(m.tombstones, func(k edgeKey, _ time.Time) bool { return k.from == c.ID || k.to == c.ID })
		return m.doObject(tao.ObjectDelete{ID: c.ID})
	case tao.ObjectHide:
		m.hidden[c.ID] = true
	case tao.ObjectUnhide:
		delete(m.hidden, c.ID)
	case tao.ObjectGet:
		o, exists := m.objects[c.ID]
		if !exists || m.hidden[c.ID] {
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
		delete(next, name)
		if value != nil {
			next[name] = *value
		}
	}
	return next
}

func sortedProps(props map[string]int) tao.Props {
	text, _ := json.Marshal(props)
	return tao.Props(text)
}
