package tao

import (
	"cmp"
	"slices"
	"time"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao/op"
)

// Written is the reply to a write.
type Written struct {
	Token   Token
	Created bool   // by AssocAdd: the association did not exist, and now does
	Deleted bool   // by AssocDelete, ObjectDelete or ObjectPurge: it did exist, and now does not
	ID      string // by ObjectAdd
	Key     string // by AssocAdd, in a type with parallel edges
	// Job, if not empty, is still at the rest of an ObjectDelete, Hide, Unhide or Purge.
	Job string
}

// Page is part of a list.
type Page struct {
	Assocs []Assoc
	// NextCursor leads to the next page, and is empty on the last. Whatever is written
	// meanwhile, it never repeats or skips an association that stayed in place.
	NextCursor string
}

// Result is the reply to any call, with the fields set that the call's own method returns.
type Result struct {
	// Err is the failure of one call in a batch.
	Err error
	Written
	Page
	Count  int64
	Object Object
	// Objects is the page of an ObjectFind, with its cursor in NextCursor.
	Objects   []Object
	Traversed *graph.Traversed
	Path      []string

	kind op.Kind
}

// BatchResult is the reply to a Batch.
type BatchResult struct {
	Results []Result `json:"results"` // one for each call
	Token   Token    `json:"token"`   // covers all the writes that succeeded
}

func (r *Result) set(c *op.Call, flat *op.Result) {
	if r.kind, r.Err = c.Kind, flat.Err; r.Err != nil {
		return
	}
	if c.Kind.HasBody() {
		var body bodyReply
		r.Err = decodeBody(flat.Body, &body)
		r.Page, r.Objects, r.Traversed, r.Path = Page{body.Assocs, body.NextCursor}, body.Objects, body.Traversed, body.Path
		return
	}
	switch c.Kind {
	case op.AssocGet, op.AssocRange, op.AssocTimeRange:
		r.Page, r.Err = unpack(c, flat)
	case op.AssocCount:
		r.Count = int64(flat.Count)
	case op.ObjectGet:
		r.Object = Object{ID: c.ID, Type: flat.Type, Props: Props(flat.Props), Version: flat.Version}
	default:
		r.Written = Written{Token: flat.Token, Created: flat.Created, Deleted: flat.Deleted, ID: flat.ID, Key: flat.Key, Job: flat.Job}
	}
}

func unpack(c *op.Call, flat *op.Result) (Page, error) {
	n := cmp.Or(c.Limit, valid.UsualPage) // a page with more behind it is full
	if !flat.More {
		n, _ = flat.Edges.Len()
	}
	var p Page
	if n > 0 {
		p.Assocs = make([]Assoc, n)
	}
	r := enc.NewReader(string(flat.Edges))
	var last layout.Edge
	for i := range p.Assocs {
		e := layout.ReadEdge(&r)
		if setAssoc(&p.Assocs[i], c.ID, c.Type, &e); i == 0 || !c.Oldest {
			last = e
		}
	}
	if !r.Done() {
		return Page{}, fault.Internal.Errorf("the reply is damaged")
	}
	if c.Oldest {
		slices.Reverse(p.Assocs)
	}
	if flat.More {
		p.NextCursor = newCursor(c, last)
	}
	return p, nil
}

func setAssoc(a *Assoc, from, assocType string, e *layout.Edge) {
	a.From, a.Type, a.Props, a.Version = from, assocType, Props(e.Props), e.Version
	a.To, a.Key = layout.SplitPeer(e.Peer)
	a.Time, a.UpdateTime = time.UnixMicro(e.Time).UTC(), time.UnixMicro(e.Updated).UTC()
}
