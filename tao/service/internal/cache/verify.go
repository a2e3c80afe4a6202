package cache

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
)

// Keys yields the keys of the entries, from a random one on. It may miss or repeat those that move meanwhile.
func (c *Cache) Keys() iter.Seq[string] { return c.entries.keys() }

// Reference is what an entry is compared with.
type Reference struct {
	Storage lookup.Source
	// Lagging says that entries may come from a replica that is ahead of Storage.
	Lagging bool
	// CatchUp applies all that has been committed.
	CatchUp func(context.Context) error
	// Field names the field of a list's filter, or reports false for a filter that is out of use.
	Field func(list layout.List, filter uint32) (string, bool)
	// Gone, unless nil, tells the number of a dropped type. No read reaches its entries, which wait to be evicted.
	Gone func(number uint32) bool
}

// Mismatch is an entry that disagreed with the database.
type Mismatch struct {
	ID   string
	List layout.List
	What string
}

// Verify compares the entries of keys with the database, and drops those that are wrong. It passes over
// a row that changes meanwhile: the database is read before the cache catches up and after the entry
// is taken, and only if both agree must the entry.
func (c *Cache) Verify(ctx context.Context, ref Reference, keys []string) (compared int, wrong []Mismatch, err error) {
	var queries []lookup.Query
	var asked []string
	for _, key := range keys {
		if q, ok := c.queryOf(key, ref); ok && (ref.Gone == nil || !ref.Gone(q.List.Type())) {
			queries = append(queries, q)
			asked = append(asked, key)
		}
	}
	before := make([]lookup.Answer, len(queries))
	after := make([]lookup.Answer, len(queries))
	entries := make([]string, len(queries))
	if err = ref.Storage.Read(ctx, queries, before); err == nil {
		err = ref.CatchUp(ctx)
	}
	for i, key := range asked {
		entries[i], _ = c.entries.peek(key)
	}
	if err == nil {
		err = ref.Storage.Read(ctx, queries, after)
	}
	for i := 0; i < len(queries) && err == nil; i++ {
		if entries[i] == "" || before[i] != after[i] || (ref.Lagging && versionOf(entries[i]) > after[i].Version) {
			continue
		}
		compared++
		if what := differs(&queries[i], entries[i], after[i]); what != "" {
			wrong = append(wrong, Mismatch{strings.Clone(queries[i].ID), queries[i].List, what})
			c.drop(asked[i])
		}
	}
	return compared, wrong, err
}

// queryOf is the inverse of appendKey and fillQuery.
func (c *Cache) queryOf(key string, ref Reference) (q lookup.Query, ok bool) {
	id, rest, _ := strings.Cut(key, "\x00")
	r := enc.NewReader(rest)
	q = lookup.Query{Kind: lookup.Range, ID: id, List: layout.List(r.Uvarint())}
	rest = r.Rest()
	switch {
	case q.List == layout.VertexRow:
		q.Kind = lookup.Vertex
	case rest == "":
	case rest == recentMark:
		entry, held := c.entries.peek(key)
		if !held {
			return q, false
		}
		return recentQuery(id, q.List, recent(entry).low()), true
	case rest[0] != 0:
		q = lookup.Query{Kind: lookup.Get, ID: id, List: q.List, Window: list.Newest(1), Peers: []string{rest}}
		q.Brief = true
		return q, true
	default:
		r = enc.NewReader(rest[len(viewMark):])
		f := list.Filter{ID: uint32(r.Uvarint()), Key: r.Rest()}
		if f.Field, ok = ref.Field(q.List, f.ID); !ok {
			return q, false
		}
		if strings.HasPrefix(rest, viewMark) {
			q.Where = []list.Filter{f}
		} else {
			q.Order = f
			q.Oldest = strings.HasPrefix(rest, descendingMark)
		}
	}
	return c.fillQuery(&q), true
}

func differs(q *lookup.Query, entry string, stored lookup.Answer) string {
	switch {
	case q.Counted:
		if held := recent(entry); held.low() == q.Low && !held.agrees(recentOf(q, stored)) { // or it has been read again since
			return fmt.Sprintf("has %d recent edges cached, and %d in the database", held.count(), stored.Count)
		}
	case q.Kind == lookup.Vertex:
		if vertexOf(entry) != stored.Vertex {
			return fmt.Sprintf("is cached as of version %d, and differs in the database at version %d", versionOf(entry), stored.Version)
		}
	case q.Kind == lookup.Get:
		if edgeOf(entry).Stubbed(list.MaxBlockProps) != stored.Edges.Stubbed(list.MaxBlockProps) {
			return "has a cached edge to " + fault.Quote(q.Peers[0]) + " that differs in the database"
		}
	default:
		held := list.Prefix(entry)
		if held.Count() != stored.Count || !sameStart(q, held.Edges(), stored) {
			return fmt.Sprintf("is cached with %d edges as of version %d, and differs in the database, with %d at version %d",
				held.Count(), held.Version(), stored.Count, stored.Version)
		}
	}
	return ""
}

// sameStart compares the edges that both have. Deletes may have worn the entry shorter, and large
// properties may have made either so.
func sameStart(q *lookup.Query, edges list.Edges, stored lookup.Answer) bool {
	held, read := inReadingOrder(q, edges), inReadingOrder(q, stored.Edges)
	if stored.More {
		held = held[:min(len(held), len(read))]
	}
	return slices.EqualFunc(held, read[:min(len(held), len(read))], func(a, b list.Edge) bool {
		return a.Stubbed(list.MaxBlockProps) == b.Stubbed(list.MaxBlockProps)
	})
}
