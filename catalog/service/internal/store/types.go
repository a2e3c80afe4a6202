package store

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync/atomic"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/catalog/service/internal/slice"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
)

// A tenant stores the definitions that differ from the built-in ones, each in a vertex.

// storedDef holds one definition.
type storedDef struct {
	Enum           *catalog.EnumDef           `json:"enum,omitzero"`
	Struct         *catalog.StructDef         `json:"struct,omitzero"`
	Classification *catalog.ClassificationDef `json:"classification,omitzero"`
	Entity         *catalog.EntityDef         `json:"entity,omitzero"`
	Relationship   *catalog.RelationshipDef   `json:"relationship,omitzero"`
}

// splitDefs returns each definition by its name.
func splitDefs(t catalog.TypeDefs) map[string]storedDef {
	defs := map[string]storedDef{}
	for _, d := range t.Enums {
		defs[d.Name] = storedDef{Enum: &d}
	}
	for _, d := range t.Structs {
		defs[d.Name] = storedDef{Struct: &d}
	}
	for _, d := range t.Classifications {
		defs[d.Name] = storedDef{Classification: &d}
	}
	for _, d := range t.Entities {
		defs[d.Name] = storedDef{Entity: &d}
	}
	for _, d := range t.Relationships {
		defs[d.Name] = storedDef{Relationship: &d}
	}
	return defs
}

func joinDefs(defs map[string]storedDef) (t catalog.TypeDefs) {
	for _, name := range slices.Sorted(maps.Keys(defs)) {
		switch d := defs[name]; {
		case d.Enum != nil:
			t.Enums = append(t.Enums, *d.Enum)
		case d.Struct != nil:
			t.Structs = append(t.Structs, *d.Struct)
		case d.Classification != nil:
			t.Classifications = append(t.Classifications, *d.Classification)
		case d.Entity != nil:
			t.Entities = append(t.Entities, *d.Entity)
		case d.Relationship != nil:
			t.Relationships = append(t.Relationships, *d.Relationship)
		}
	}
	return t
}

// revision is the definitions at one time.
type revision struct {
	id    string
	types *typesys.Registry
}

// TypeCache keeps a tenant's linked definitions between calls. Its zero value is ready for use.
type TypeCache struct{ latest atomic.Pointer[revision] }

// registry returns the definitions of a revision, or later ones.
func (c *TypeCache) registry(ctx context.Context, g *graph.Graph, id string) (*typesys.Registry, error) {
	if id == "" {
		return typesys.Builtin(), nil
	}
	if r := c.latest.Load(); r != nil && r.id == id {
		return r.types, nil
	}
	var defs map[string]storedDef
	err := g.Update(ctx, func(tx *graph.Tx) error {
		root, err := readRoot(ctx, tx.Reader)
		id = root.Revision
		if err == nil {
			defs, err = readDefs(ctx, tx.Reader)
		}
		return err
	}).Err
	if err != nil {
		return nil, err
	}
	types, err := typesys.NewRegistry(joinDefs(defs))
	if err != nil {
		return nil, fault.Corrupt.Errorf("the stored types of the catalogue do not fit together: %w", err)
	}
	c.latest.Store(&revision{id, types})
	return types, nil
}

func readDefs(ctx context.Context, reader graph.Reader) (map[string]storedDef, error) {
	pages, err := reader.Pages(ctx, graph.Window{List: graph.List{From: rootID, Type: definesEdge}, Limit: math.MaxInt})
	if err != nil {
		return nil, err
	}
	vertices, err := reader.Vertices(ctx, slice.Map(pages[0].Edges, func(e graph.Edge) string { return e.To })...)
	defs := splitDefs(typesys.Builtin().Defs)
	for _, v := range vertices {
		var d storedDef
		if err == nil && v.Type != "" {
			err = Decode(v.ID, v.Props, &d)
			defs[v.ID[len(typePrefix):]] = d
		}
	}
	return defs, err
}

// setTypes stores the definitions that differ.
func (s *Session) setTypes(next *typesys.Registry) {
	had, has := splitDefs(s.Registry.Defs), splitDefs(next.Defs)
	for _, name := range slice.Distinct(slices.Collect(maps.Keys(had)), slices.Collect(maps.Keys(has))) {
		id := typePrefix + name
		switch props := Encode(has[name]); {
		case props == Encode(had[name]):
			continue
		case has[name] == storedDef{}:
			s.Ops = append(s.Ops, graph.DeleteEdge{From: rootID, Type: definesEdge, To: id}, graph.DeleteVertex{ID: id})
		default:
			s.Ops = append(s.Ops, graph.AddVertex{ID: id, Type: noteLabel, Props: props, Replace: true},
				graph.PutEdge{From: rootID, Type: definesEdge, To: id})
		}
		s.Root.Revision = graph.NewID()
	}
	s.Registry = next
}

// DefineTypes adds definitions or changes them.
func (s *Session) DefineTypes(call catalog.DefineTypes) error {
	next, err := s.Registry.Define(call, s.User, s.Now.UnixMilli())
	if err != nil {
		return err
	}
	s.setTypes(next)
	return nil
}

// DropTypes removes definitions, unless they have instances.
func (s *Session) DropTypes(call catalog.DropTypes) error {
	next, err := s.Registry.Without(call.Names)
	if err != nil {
		return err
	}
	for _, name := range slice.Distinct(call.Names, s.Root.Used) {
		kept := next.Entities[name] != nil || next.Relations[name] != nil
		if !kept && s.hasInstances(name) {
			return reason.TypeInUse.Errorf("the type %s has instances: remove them first, and purge the entities among them", name)
		} else if !kept {
			s.Root.Used = slice.Without(s.Root.Used, []string{name})
		}
	}
	s.setTypes(next)
	return nil
}

func (s *Session) hasInstances(name string) bool {
	if r := s.Registry.Relations[name]; r != nil && s.HadInstances(r.Name) {
		for _, err := range s.Graph.Edges(s.ctx, edgeTypeAt(r.Ends[0])) {
			s.Fail(err)
			return true
		}
	}
	var spans []graph.Span
	for _, used := range s.Root.Used {
		for _, partition := range []string{used, used + DeletedSuffix, used + IncompleteSuffix} {
			if used == name {
				spans = append(spans, graph.Span{Values: []string{partition}, Limit: 1})
			} else if s.Registry.Classifications[name] != nil && s.Registry.Entities[used] != nil {
				spans = append(spans, graph.Span{Values: []string{partition, TagTerm + name}, Limit: 1})
			}
		}
	}
	return len(slices.Concat(s.Seek(TermIndex, spans)...)) > 0
}
