package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
)

// seeker is a graph or a transaction.
type seeker interface {
	Seek(ctx context.Context, vertexType, index string, spans ...graph.Span) ([][]graph.Entry, error)
}

// session is the part of the catalogue that one call has read, with its changes.
//
// Each accessor reads what it lacks, so a load beforehand only saves round trips. A failed read
// gives an empty answer and sets err, which overrides whatever the call makes of that.
type session struct {
	ctx    context.Context
	graph  *graph.Graph
	reader graph.Reader
	index  seeker
	err    error

	user       string
	now        time.Time
	Registry   *registry
	root       root // as it is to be
	storedRoot root // with no Format if nothing is stored yet

	entities  map[string]*Entity
	edited []*Entity
	owners map[string]string // the stored guid of each unique name, or ""
	claims map[string]*Entity  // the last to take each name in this session

	nameNotes notes[nameNote]

	lists       map[listKey]*list
	links       map[linkKey]*link
	editedLinks []*link

	ops []graph.Op // on what is neither an entity nor a relationship
}

func newSession(ctx context.Context, g *graph.Graph, types *typeCache, reader graph.Reader, index seeker) (_ *session, err error) {
	s := &session{
		ctx: ctx, graph: g, reader: reader, index: index, user: catalog.User(ctx), now: time.Now(),
		entities: map[string]*Entity{}, owners: map[string]string{}, claims: map[string]*Entity{}, lists: map[listKey]*list{}, links: map[linkKey]*link{},
	}
	if s.storedRoot, err = readRoot(ctx, reader); err != nil {
		return nil, err
	}
	s.root = s.storedRoot
	s.Registry, err = types.registry(ctx, g, s.root.Revision)
	return s, err
}

func readRoot(ctx context.Context, reader graph.Reader) (r root, err error) {
	found, err := reader.Vertices(ctx, rootID)
	if err != nil || found[0].Type == "" {
		return r, err
	}
	if err := decode(rootID, found[0].Props, &r); err != nil {
		return r, err
	}
	if r.Format > format {
		return r, fault.Invalid.Errorf("the catalogue is stored in format %d, and this release reads up to %d: use a newer release", r.Format, format)
	}
	return r, nil
}

func (s *session) fail(err error) { s.err = cmp.Or(s.err, err) }

// hadInstances reports whether a type had instances before this session.
func (s *session) hadInstances(name string) bool {
	_, found := slices.BinarySearch(s.storedRoot.Used, name)
	return found
}

func (s *session) use(name string) {
	if at, found := slices.BinarySearch(s.root.Used, name); !found {
		s.root.Used = slices.Insert(slices.Clip(s.root.Used), at, name)
	}
}

// seek gives an answer for each span, even if it fails.
func (s *session) seek(index string, spans []graph.Span) [][]graph.Entry {
	if len(spans) > 0 && s.err == nil && s.storedRoot.Format != 0 {
		entries, err := s.index.Seek(s.ctx, entityLabel, index, spans...)
		if s.fail(err); err == nil {
			return entries
		}
	}
	return make([][]graph.Entry, len(spans))
}

// pages gives an answer for each window, even if it fails.
func (s *session) pages(windows ...graph.Window) []graph.Page {
	if len(windows) > 0 && s.err == nil && s.storedRoot.Format != 0 {
		pages, err := s.reader.Pages(s.ctx, windows...)
		if s.fail(err); err == nil {
			return pages
		}
	}
	return make([]graph.Page, len(windows))
}

// vertices gives an answer for each id, even if it fails.
func (s *session) vertices(ids []string) []graph.Vertex {
	if len(ids) > 0 && s.err == nil {
		found, err := s.reader.Vertices(s.ctx, ids...)
		if s.fail(err); err == nil {
			return found
		}
	}
	return make([]graph.Vertex, len(ids))
}
