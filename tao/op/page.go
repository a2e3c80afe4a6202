package op

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/tao"
)

// The page of a query is packed, since its JSON would cost more than finding it does:
//
//	pageMark, the number of associations (4), flags, the types counted, the number of lists in linked
//	for each: from, type, the edge, [the object's type, version and properties], each count, a byte for each of linked
//	the cursor
//
// No JSON starts with pageMark. An id without an object has an empty type.
const pageMark = "\x01"

// The flags of a packed page.
const (
	pageIncludes = 1 << iota
	pageHasObjects
)

// includedBytes is about what an Included with a map takes, once it is unpacked.
const includedBytes = 400

// PageWriter packs a page.
type PageWriter struct {
	b        []byte
	n        int
	objects  bool
	unpacked int // the bytes that each association gains in JSON or in Go
}

// NewPageWriter starts a page whose associations answer include, unless that is nil.
func NewPageWriter(include *tao.Include) PageWriter {
	w := PageWriter{b: append(make([]byte, 0, 64), pageMark+"\x00\x00\x00\x00"...)}
	if include == nil {
		w.b = append(w.b, 0, 0, 0)
		return w
	}
	flags := byte(pageIncludes)
	if include.Object {
		flags |= pageHasObjects
	}
	w.b = binary.AppendUvarint(append(w.b, flags), uint64(len(include.Counts)))
	w.objects, w.unpacked = include.Object, includedBytes
	for _, name := range include.Counts {
		w.b = enc.AppendString(w.b, name)
		w.unpacked += len(name)
	}
	w.b = binary.AppendUvarint(w.b, uint64(len(include.Linked)))
	return w
}

// Len returns the number of associations so far.
func (w *PageWriter) Len() int { return w.n }

// Grow makes room for so many more bytes.
func (w *PageWriter) Grow(bytes int) { w.b = slices.Grow(w.b, bytes) }

// Add adds an association. counts and linked have an item for each that the include names. object is zero for none.
func (w *PageWriter) Add(from, assocType string, e *list.Edge, object *tao.Object, counts []uint64, linked []bool) {
	plain := *e
	plain.Props = value.Plain(e.Props)
	b := plain.Append(enc.AppendString(enc.AppendString(w.b, from), assocType))
	if w.objects {
		b = binary.AppendUvarint(enc.AppendString(b, object.Type), object.Version)
		b = enc.AppendString(b, string(object.Props))
	}
	for _, count := range counts {
		b = binary.AppendUvarint(b, count)
	}
	for _, holds := range linked {
		b = append(b, 0)
		if holds {
			b[len(b)-1] = 1
		}
	}
	w.b = b
	w.n++
}

// End returns the page as the body of a reply.
func (w *PageWriter) End(cursor string) *Body {
	binary.BigEndian.PutUint32(w.b[len(pageMark):], uint32(w.n))
	text := enc.Freeze(enc.AppendString(w.b, cursor))
	return &Body{text: text, size: len(text) + w.n*w.unpacked}
}

func (b *Body) holdsPage() bool { return b != nil && strings.HasPrefix(b.text, pageMark) }

// ReplyUnpacked is Reply for a page, to a request that an older client may have sent. That takes only JSON.
func (b *Body) ReplyUnpacked(page *Body) (*Body, error) {
	if b.value != nil {
		return page, nil
	}
	unpacked, err := unpackPage(page.text)
	if err != nil {
		return nil, err
	}
	return b.Reply(tao.Result{Page: unpacked})
}

func unpackPage(text string) (p tao.Page, _ error) {
	const head = len(pageMark) + 4
	if len(text) < head {
		return p, errDamagedReply
	}
	n := int(enc.Uint32(text[len(pageMark):]))
	r := enc.NewReader(text[head:])
	flags := r.Byte()
	counted := make([]string, r.Count())
	for i := range counted {
		counted[i] = r.Text()
	}
	links := int(r.Uvarint())
	if n > 0 && (links < 0 || links > len(text) || 1+len(counted)+links > len(text)/n) { // which would take memory for nothing
		return p, errDamagedReply
	}
	var included []tao.Included
	var objects []tao.Object
	if n > 0 {
		p.Assocs = make([]tao.Assoc, n)
	}
	if flags&pageIncludes != 0 {
		included = make([]tao.Included, n)
	}
	if flags&pageHasObjects != 0 {
		objects = make([]tao.Object, n)
	}
	linked := make([]bool, n*links)
	for i := range p.Assocs {
		a := &p.Assocs[i]
		from, assocType, e := r.Text(), r.Text(), list.ReadEdge(&r)
		SetAssoc(a, from, assocType, &e)
		if included == nil {
			continue
		}
		a.Included = &included[i]
		if objects != nil {
			objects[i] = tao.Object{ID: a.To, Type: r.Text(), Version: r.Uvarint(), Props: tao.Props(r.Text())}
			if objects[i].Type != "" {
				a.Object = &objects[i]
			}
		}
		if len(counted) > 0 {
			a.Counts = make(map[string]int64, len(counted))
		}
		for _, name := range counted {
			a.Counts[name] = int64(r.Uvarint())
		}
		if links > 0 {
			a.Linked, linked = linked[:links:links], linked[links:]
		}
		for j := range a.Linked {
			a.Linked[j] = r.Byte() != 0
		}
	}
	p.NextCursor = r.Text()
	if !r.Done() {
		return tao.Page{}, errDamagedReply
	}
	return p, nil
}
