package cache

import (
	"context"
	"slices"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
)

// A list is first cached with stubs for its large properties, which is all that a count or a hop needs. A
// page that needs them has the list read again, with the properties as far as that page's end.

func needsProps(q *lookup.Query) bool { return !q.Brief || q.Full > 0 }

// hasStub reports whether some edges have a stub where the query needs properties.
func hasStub(q *lookup.Query, edges list.Edges) bool { return needsProps(q) && edges.HasStub() }

// lacksProps is hasStub for edges from the entry of a list. For most lists it need not read them.
func lacksProps(q *lookup.Query, entry list.Prefix, edges list.Edges) bool {
	return entry.MayHaveStubs() && hasStub(q, edges)
}

func (c *Cache) drop(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.delete(key)
}

// inReadingOrder returns the edges of an entry, or of a page, from the end at which the entry starts.
func inReadingOrder(q *lookup.Query, packed list.Edges) []list.Edge {
	edges := slices.Collect(packed.All())
	if q.Ordered() && q.Oldest {
		slices.Reverse(edges)
	}
	return edges
}

// fillProps replaces the entries of those open queries that lack only properties, if there is room for them.
func (c *Cache) fillProps(ctx context.Context, queries []lookup.Query, entries []string, open []int) error {
	var wants []want
	for _, i := range open {
		q := &queries[i]
		if q.Kind != lookup.Range || entries[i] == "" || !list.Prefix(entries[i]).MayHaveStubs() {
			continue
		}
		w := want{string(appendKey(nil, q)), c.fillQuery(q), &entries[i]}
		w.query.Full = c.edgesToRead(q, entries[i])
		if w.query.Full == 0 {
			continue
		}
		c.drop(w.key)
		wants = append(wants, w)
	}
	return c.fill(ctx, wants)
}

// edgesToRead returns how many of an entry's edges must have their properties for it to answer a Range. That
// is 0 if it does so already, or never would.
func (c *Cache) edgesToRead(q *lookup.Query, entry string) int {
	brief := *q
	brief.Detail = list.Detail{Brief: true}
	brief.Counted = false
	var a lookup.Answer
	if !c.answer(&brief, entry, nil, &a) || !lacksProps(q, list.Prefix(entry), a.Edges) {
		return 0
	}
	page := inReadingOrder(q, a.Edges)
	bytes := 0
	for i, e := range inReadingOrder(q, list.Prefix(entry).Edges()) {
		bytes += e.Size()
		if bytes > listBytes/2 {
			break
		}
		if e.Place == page[len(page)-1].Place {
			return i + 1
		}
	}
	return 0
}
