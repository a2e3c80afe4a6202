package query

import (
	"context"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

// maxPageObjects is the bytes of included objects at which a page ends. A page of the usual 100 never has so many.
const maxPageObjects = 128 << 20

// origin is the type of list that some items are from.
type origin struct {
	query lookup.Query
	name  string // as the caller gave it
}

// item is an association that may go on a page.
type item struct {
	list.Edge
	from   string
	origin *origin
	// In a set operation, the scan met it at this place in the list of this number. Its Edge may be another list's.
	met    list.Place
	driver int
}

func (it *item) to() string {
	id, _ := list.SplitPeer(it.Peer)
	return id
}

func idsOf(items []item) []string {
	ids := make([]string, len(items))
	for i := range items {
		ids[i] = items[i].to()
	}
	return ids
}

// batch is a stretch of a scan.
type batch struct {
	items []item
	// examined counts the associations that were looked at to find them, and last is the last of those.
	examined int
	last     item
	more     bool
}

// scanner goes through the associations of a call, in the order of its pages.
type scanner interface {
	// next looks at up to n more. Its items are good until the next call.
	next(ctx context.Context, n int) (batch, error)
	// cursor returns that of what follows an item.
	cursor(last *item) string
}

// pager fills one page.
type pager struct {
	*reader
	*plan
	limit, offset int

	out         op.PageWriter
	last        item // of those on the page
	objectBytes int
	cut         bool // whether their objects have kept some items off the page
}

// fill returns the next page of a scan, past an offset. It looks for one more than the page holds, so that the last page has no cursor.
func fill(ctx context.Context, r *reader, from scanner, how *plan, limit, offset int) (*op.Body, error) {
	p := pager{reader: r, plan: how, limit: limit, offset: offset, out: op.NewPageWriter(how.include)}
	for examined, passed := 0, 0; ; {
		n := batchSize(p.offset+limit+1-p.out.Len(), examined, passed)
		b, err := from.next(ctx, min(n, p.budget-examined))
		if err == nil {
			b.items, err = p.apply(ctx, r, b.items)
		}
		if err != nil {
			return nil, err
		}
		examined += b.examined
		passed += len(b.items)
		skipped := min(p.offset, len(b.items))
		p.offset -= skipped
		leftOver, err := p.add(ctx, b.items[skipped:])
		switch {
		case err != nil:
			return nil, err
		case leftOver:
			return p.out.End(from.cursor(&p.last)), nil
		case !b.more:
			return p.out.End(""), nil
		case examined < p.budget:
		case p.offset > 0: // which a cursor cannot carry
			return nil, fault.TooLarge.Errorf("the offset lies past the budget of %d associations: page with a cursor, or raise budget", p.budget)
		default:
			return p.out.End(from.cursor(&b.last)), nil
		}
	}
}

// batchSize returns how many associations to look at next. It goes by the share that has passed so far, with some to spare.
func batchSize(wanted, examined, passed int) int {
	const spare, growth = 8, 4
	wanted = min(wanted, valid.MaxPage)
	if examined == 0 {
		return wanted
	}
	likely := growth * examined
	if passed > 0 {
		likely = min(likely, int(1.25*float64(wanted)*float64(examined)/float64(passed)))
	}
	return min(max(wanted, likely)+spare, valid.MaxPage)
}

func (p *pager) full() bool { return p.out.Len() == p.limit || p.objectBytes >= maxPageObjects }

// add puts items on the page, and reports whether that had no room for some.
func (p *pager) add(ctx context.Context, items []item) (leftOver bool, _ error) {
	for chunk := firstChunk; len(items) > 0 && !p.full(); {
		n := min(chunk, len(items), p.limit-p.out.Len())
		whole, err := p.withProps(ctx, items[:n])
		if err != nil {
			return false, err
		}
		answers, err := p.pack(ctx, whole)
		if err != nil {
			return false, err
		}
		items, chunk = items[n:], nextChunk(chunk, answers)
	}
	return len(items) > 0 || p.cut, nil
}

// pack reads what some items include, and adds them to the page. It returns the answers that it read.
func (p *pager) pack(ctx context.Context, items []item) ([]lookup.Answer, error) {
	if len(items) == 0 {
		return nil, nil
	}
	ids := idsOf(items)
	answers, err := p.readIncluded(ctx, ids)
	if err != nil {
		return nil, err
	}
	links, counted := len(p.linked), len(p.counts)
	lengths, objects := answers[links:], answers[links+counted*len(ids):]
	linked := make([]bool, links*len(ids))
	for l := range links {
		eachFound(ids, answers[l].Edges, func(i int, _ *list.Edge) { linked[i*links+l] = true })
	}
	for i := range objects {
		p.objectBytes += len(objects[i].Vertex.Props)
		if p.objectBytes >= maxPageObjects && i+1 < len(items) {
			items, objects, p.cut = items[:i+1], objects[:i+1], true
			break
		}
	}
	if err := p.grow(ctx, items, objects); err != nil {
		return nil, err
	}
	var counts [maxLists]uint64
	for i := range items {
		it := &items[i]
		var object tao.Object
		if len(objects) > 0 {
			if !p.where.Match(objects[i].Vertex.Props) { // it has changed since the filter read it
				continue
			}
			if object, err = p.objectOf(ctx, &objects[i]); err != nil {
				return nil, err
			}
		}
		for t := range counted {
			counts[t] = lengths[i*counted+t].Count
		}
		p.out.Add(it.from, it.origin.name, &it.Edge, &object, counts[:counted], linked[i*links:][:links])
	}
	p.last = items[len(items)-1]
	return answers, nil
}

// readIncluded returns the answer of each list in linked, then the counts of each id, and then any objects.
func (p *pager) readIncluded(ctx context.Context, ids []string) ([]lookup.Answer, error) {
	if p.include == nil {
		return nil, nil
	}
	queries := p.start(len(p.linked) + (len(p.counts)+1)*len(ids))[:0]
	for _, l := range p.linked {
		queries = append(queries, firstEdges(l, ids))
	}
	for _, id := range ids {
		for i := range p.counts {
			queries = append(queries, p.counts[i])
			queries[len(queries)-1].ID = id
		}
	}
	if p.include.Object {
		for _, id := range ids {
			queries = append(queries, lookup.Query{Kind: lookup.Vertex, ID: id})
		}
	}
	return p.read(ctx, queries)
}

// grow makes room on the page for some items and their objects, within the memory of the call.
func (p *pager) grow(ctx context.Context, items []item, objects []lookup.Answer) error {
	const fixed = 48 // for numbers, lengths, the name of an object's type, and a share of the cursor
	bytes := 0
	for i := range items {
		it := &items[i]
		bytes += fixed + it.Size() + len(it.from) + len(it.origin.name)
	}
	for i := range objects {
		bytes += len(objects[i].Vertex.Props)
	}
	if err := p.held.Add(ctx, 2*bytes); err != nil { // a page that grows is copied
		return err
	}
	p.out.Grow(bytes)
	return nil
}

func (r *reader) objectOf(ctx context.Context, a *lookup.Answer) (object tao.Object, err error) {
	if a.Vertex.Label == 0 {
		return object, nil
	}
	err = r.schema.Use(ctx, func(set *types.Set) error {
		label, err := set.LabelOf(a.Vertex)
		if err == nil {
			object = tao.Object{Type: label.Name, Props: tao.Props(value.Plain(a.Vertex.Props)), Version: a.Version}
		}
		return err
	})
	return object, err
}
