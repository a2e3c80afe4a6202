// Package store is the catalogue as it lies in the graph, and the [Session] that reads and changes it.
//
// An entity is a vertex that holds a [Record], and a relationship an edge that holds a [LinkRecord].
// docs/formats.md has the rest. [Session.Changes] derives unique names, search terms and the audit trail from
// what a call has edited, so no caller maintains them.
package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
)

// seeker is a graph or a transaction.
type seeker interface {
	Seek(ctx context.Context, vertexType, index string, spans ...graph.Span) ([][]graph.Entry, error)
}

// Session is the part of the catalogue that one call has read, with its changes.
//
// Each accessor reads what it lacks, so a load beforehand only saves round trips. A failed read
// gives an empty answer and sets Err, which overrides whatever the call makes of that.
type Session struct {
	ctx    context.Context
	Graph  *graph.Graph
	reader graph.Reader
	index  seeker
	Err    error

	User       string
	Now        time.Time
	Registry   *typesys.Registry
	Root       root // as it is to be
	StoredRoot root // with no Format if nothing is stored yet

	entities map[string]*Entity
	Edited   []*Entity
	owners   map[string]string  // the stored guid of each unique name, or ""
	claims   map[string]*Entity // the last to take each name in this session

	nameNotes Notes[NameNote]

	lists       map[ListKey]*list
	links       map[LinkKey]*Link
	EditedLinks []*Link

	Ops []graph.Op // on what is neither an entity nor a relationship
}

// NewSession reads the catalogue's root, and the definitions unless they are cached.
func NewSession(ctx context.Context, g *graph.Graph, types *TypeCache, reader graph.Reader, index seeker) (_ *Session, err error) {
	s := &Session{
		ctx: ctx, Graph: g, reader: reader, index: index, User: catalog.User(ctx), Now: time.Now(),
		entities: map[string]*Entity{}, owners: map[string]string{}, claims: map[string]*Entity{},
		lists: map[ListKey]*list{}, links: map[LinkKey]*Link{},
	}
	if s.StoredRoot, err = readRoot(ctx, reader); err != nil {
		return nil, err
	}
	s.Root = s.StoredRoot
	s.Registry, err = types.registry(ctx, g, s.Root.Revision)
	return s, err
}

func readRoot(ctx context.Context, reader graph.Reader) (r root, err error) {
	found, err := reader.Vertices(ctx, rootID)
	if err != nil || found[0].Type == "" {
		return r, err
	}
	if err := Decode(rootID, found[0].Props, &r); err != nil {
		return r, err
	}
	if r.Format > Format {
		return r, fault.Invalid.Errorf("the catalogue is stored in format %d, and this release reads up to %d: use a newer release",
			r.Format, Format)
	}
	return r, nil
}

// Fail sets Err, unless err is nil or an earlier one is set.
func (s *Session) Fail(err error) { s.Err = cmp.Or(s.Err, err) }

// HadInstances reports whether a type had instances before this session.
func (s *Session) HadInstances(name string) bool {
	_, found := slices.BinarySearch(s.StoredRoot.Used, name)
	return found
}

// Use notes that a type has instances.
func (s *Session) Use(name string) {
	if at, found := slices.BinarySearch(s.Root.Used, name); !found {
		s.Root.Used = slices.Insert(slices.Clip(s.Root.Used), at, name)
	}
}

// Seek gives an answer for each span, even if it fails.
func (s *Session) Seek(index string, spans []graph.Span) [][]graph.Entry {
	if len(spans) > 0 && s.Err == nil && s.StoredRoot.Format != 0 {
		entries, err := s.index.Seek(s.ctx, EntityLabel, index, spans...)
		s.Fail(err)
		if err == nil {
			return entries
		}
	}
	return make([][]graph.Entry, len(spans))
}

// Pages gives an answer for each window, even if it fails.
func (s *Session) Pages(windows ...graph.Window) []graph.Page {
	if len(windows) > 0 && s.Err == nil && s.StoredRoot.Format != 0 {
		pages, err := s.reader.Pages(s.ctx, windows...)
		s.Fail(err)
		if err == nil {
			return pages
		}
	}
	return make([]graph.Page, len(windows))
}

// Vertices gives an answer for each id, even if it fails.
func (s *Session) Vertices(ids []string) []graph.Vertex {
	if len(ids) > 0 && s.Err == nil {
		found, err := s.reader.Vertices(s.ctx, ids...)
		s.Fail(err)
		if err == nil {
			return found
		}
	}
	return make([]graph.Vertex, len(ids))
}
