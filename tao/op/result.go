package op

import (
	"cmp"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
)

var errDamagedReply = fault.Internal.Errorf("the reply is damaged")

// Unpack puts the result of c into the zero value of the public form.
func (r *Result) Unpack(c *Call, into *tao.Result) {
	var err error
	switch kind := c.Kind; {
	case r.Err != nil:
		err = r.Err
	case kind.Writes() && !kind.IsQuery():
		into.Written = tao.Written{
			Token: r.Token, Created: r.Created, Deleted: r.Deleted, ID: r.ID, Key: r.Key, Job: r.Job, Values: tao.Props(r.Props),
		}
	case kind.IsQuery() && r.Body.holdsPage():
		into.Page, err = unpackPage(r.Body.text)
	case kind.IsQuery():
		*into, err = Decode[tao.Result](r.Body)
		into.Page.Count, into.Token = into.Count, r.Token
	case kind.Lookup == lookup.Count:
		into.Count = int64(r.Count)
	case kind.Lookup == lookup.Vertex:
		into.Object = tao.Object{ID: c.ID, Type: r.Type, Props: tao.Props(r.Props), Version: r.Version}
	default:
		into.Page, err = r.page(c)
	}
	into.Err = err
}

func (r *Result) page(c *Call) (tao.Page, error) {
	n := cmp.Or(c.Limit, valid.DefaultPage) // a page with more behind it is full
	if !r.More {
		n, _ = r.Edges.Len()
	}
	var p tao.Page
	if n > 0 {
		p.Assocs = make([]tao.Assoc, n)
	}
	packed := r.Edges.Decoder()
	var e, last list.Edge
	for i := range p.Assocs {
		packed.Next(&e)
		SetAssoc(&p.Assocs[i], c.ID, c.Type, &e)
		if c.Oldest && i == 0 || !c.Oldest && i == n-1 {
			last = e
		}
	}
	if !packed.Done() {
		return tao.Page{}, errDamagedReply
	}
	if c.Oldest {
		slices.Reverse(p.Assocs)
	}
	if r.More {
		p.NextCursor = c.CursorPast(last)
	}
	return p, nil
}

// SetAssoc makes a, which is zero, the association that e is in a list. It leaves empty strings alone, since
// to store a pointer is dear while the collector runs.
func SetAssoc(a *tao.Assoc, from, assocType string, e *list.Edge) {
	to, key := list.SplitPeer(e.Peer)
	a.From, a.Type, a.To, a.Version = from, assocType, to, e.Version
	a.Time, a.UpdateTime = time.UnixMicro(e.Time).UTC(), time.UnixMicro(e.Updated).UTC()
	if key != "" {
		a.Key = key
	}
	if e.Props != "" {
		a.Props = tao.Props(e.Props)
	}
}
