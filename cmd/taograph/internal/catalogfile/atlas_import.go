package catalogfile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/catalog"
)

// A document stays in one call unless it passes these, which leave room for what references add.
const (
	maxEntities  = 25_000
	maxCallBytes = 40 << 20
)

// AtlasSummary says what an import read and did.
type AtlasSummary struct {
	Types    int64 `json:"types"`
	Patches  int64 `json:"patches"`
	Entities int64 `json:"entities"`
	Changes
	// Missing has the entities that the files refer to, and that neither they nor the catalogue hold.
	Missing []Missing `json:"missing"`
}

// Missing is an entity that is stored as incomplete.
type Missing struct {
	GUID          string `json:"guid"`
	TypeName      string `json:"typeName"`
	QualifiedName string `json:"qualifiedName,omitzero"`
	// Place is where it is first referred to.
	Place string `json:"place"`
}

type atlasImport struct {
	Target
	index      *entityIndex
	references map[string]map[string]bool // see referenceAttributes
	outside    map[catalog.Ref]string     // references that lead out of the files, with their first places
	summary    AtlasSummary
}

// Import stores what has been read: the types, and then the entities. It stops at the first
// document that is refused.
func (a *Atlas) Import(ctx context.Context, t Target) (AtlasSummary, error) {
	a.index.mergeDuplicates()
	im := &atlasImport{Target: t, index: &a.index, outside: map[catalog.Ref]string{}}
	err := im.define(ctx, a.models)
	if err == nil {
		err = im.prepare(ctx)
	}
	if err == nil {
		err = im.load(ctx, &a.spool, cmp.Or(a.callSize, maxEntities))
	}
	if err == nil {
		err = im.keepPropagated(ctx, &a.spool)
	}
	if err == nil {
		err = im.findMissing(ctx)
	}
	return im.summary, err
}

// prepare deletes what the files have as deleted, which frees its names, and gives each other
// entity the guid that the catalogue has for its name.
func (im *atlasImport) prepare(ctx context.Context) error {
	defs, err := call(ctx, im.Target, func(ctx context.Context, _ struct{}) (catalog.TypeDefs, error) { return im.Types(ctx) }, struct{}{})
	if err != nil {
		return err
	}
	im.references = referenceAttributes(defs)
	var gone, named []catalog.Ref
	for _, e := range im.index.entries {
		if e.deleted {
			gone = append(gone, catalog.Ref{GUID: e.guid})
		} else if e.qualified != "" && im.references[e.typeName] != nil { // an unknown type is refused later, with its place
			named = append(named, catalog.Ref{TypeName: e.typeName, QualifiedName: e.qualified})
		}
	}
	for refs := range slices.Chunk(gone, batchItems) {
		done, err := call(ctx, im.Target, im.Delete, catalog.Delete{Refs: refs})
		im.summary.add(done)
		if err != nil {
			return err
		}
	}
	return im.headers(ctx, named, func(h catalog.Header) {
		e := im.index.byName[entityName{h.TypeName, qualifiedName(h.Attributes)}]
		// One that the files know by its guid is there under another name, so it is being renamed.
		if known := im.index.byGUID[scopedGUID{guid: h.GUID}]; e != nil && (known == nil || known == e) {
			e.guid = h.GUID
		}
	})
}

// headers visits the entities that exist among some.
func (im *atlasImport) headers(ctx context.Context, all []catalog.Ref, visit func(catalog.Header)) error {
	for refs := range slices.Chunk(all, batchItems) {
		found, err := call(ctx, im.Target, im.Get, catalog.Get{Refs: refs, SkipMissing: true, Headers: true})
		if err != nil {
			return err
		}
		for _, h := range found.Headers {
			visit(h)
		}
	}
	return nil
}

// latest reports whether a record is the one of its entity that is stored.
func (im *atlasImport) latest(r record) bool {
	return im.index.byGUID[scoped(r.File, r.Entity.GUID)].record == r.Number
}

// load sends the records in batches of whole documents.
func (im *atlasImport) load(ctx context.Context, records *spool, callSize int) error {
	var batch [][]record
	entities, bytes, first := 0, 0, false
	err := records.each(func(r record, size int) error {
		first = first || r.First
		if !im.latest(r) {
			return nil
		}
		if first && (entities >= batchItems || bytes >= batchBytes) || entities == callSize || bytes+size > maxCallBytes {
			if err := im.send(ctx, batch); err != nil {
				return err
			}
			batch, entities, bytes = nil, 0, 0
		}
		if first || len(batch) == 0 {
			batch = append(batch, nil)
		}
		batch[len(batch)-1] = append(batch[len(batch)-1], r)
		entities, bytes, first = entities+1, bytes+size, false
		return nil
	})
	if err != nil {
		return err
	}
	return im.send(ctx, batch)
}

// send stores some documents. If they are refused, it halves them until it finds the one at fault.
func (im *atlasImport) send(ctx context.Context, documents [][]record) error {
	if len(documents) == 0 {
		return nil
	}
	records := slices.Concat(documents...)
	entities := make([]catalog.Entity, len(records))
	for i, r := range records {
		entities[i] = im.resolve(r)
	}
	done, err := call(ctx, im.Target, im.Upsert, catalog.Upsert{Entities: entities, Import: true, Classifications: "add"})
	if half := len(documents) / 2; refused(err) && half > 0 {
		if err := im.send(ctx, documents[:half]); err != nil {
			return err
		}
		return im.send(ctx, documents[half:])
	}
	if err != nil {
		return fmt.Errorf("%s: %w (entities stored before it: %d; the import is safe to run again)",
			records[0].Place, err, im.summary.Entities)
	}
	for i, guid := range done.GUIDs { // one may have been found by another unique attribute
		im.index.byGUID[scoped(records[i].File, records[i].Entity.GUID)].guid = guid
	}
	im.summary.add(done)
	im.summary.Entities += int64(len(entities))
	im.Progress(im.summary.Entities)
	return nil
}

// resolve returns a record's entity with the catalogue's guids in place of the file's.
func (im *atlasImport) resolve(r record) catalog.Entity {
	e := r.Entity
	self := im.index.byGUID[scoped(r.File, e.GUID)]
	e.GUID, e.Classifications = self.guid, slices.Clone(e.Classifications)
	for i, c := range e.Classifications {
		if im.index.byGUID[scoped(r.File, c.EntityGUID)] == self {
			e.Classifications[i].EntityGUID = e.GUID
		}
	}
	e.RelationshipAttributes = maps.Clone(e.RelationshipAttributes)
	for name, refs := range e.RelationshipAttributes {
		e.RelationshipAttributes[name] = im.follow(r, refs)
	}
	// What does not decode is sent as it is, for the catalogue to say what is wrong.
	var attributes map[string]jsontext.Value
	if unmarshal([]byte(e.Attributes.String()), &attributes) != nil {
		return e
	}
	for name, value := range attributes {
		var refs catalog.Refs
		if im.references[e.TypeName][name] && unmarshal(value, &refs) == nil {
			attributes[name], _ = json.Marshal(im.follow(r, refs), lenient) // it has just been decoded
		}
	}
	if text, err := json.Marshal(attributes, lenient, json.Deterministic(true)); err == nil {
		e.Attributes = catalog.Props(text)
	}
	return e
}

func (im *atlasImport) follow(r record, refs catalog.Refs) catalog.Refs {
	refs.Items = slices.Clone(refs.Items)
	for i, ref := range refs.Items {
		if e := im.index.find(r.File, ref); e != nil {
			refs.Items[i].GUID, refs.Items[i].TypeName = e.guid, e.typeName
			continue
		}
		key := catalog.Ref{GUID: ref.GUID}
		if ref.GUID == "" || isPlaceholder(ref.GUID) {
			key = catalog.Ref{TypeName: ref.TypeName, QualifiedName: nameIn(ref)}
		}
		if cmp.Or(key.GUID, key.QualifiedName) != "" && im.outside[key] == "" {
			im.outside[key] = r.Place
		}
	}
	return refs
}

func (im *atlasImport) findMissing(ctx context.Context) error {
	err := im.headers(ctx, slices.Collect(maps.Keys(im.outside)), func(h catalog.Header) {
		if h.Incomplete {
			name := qualifiedName(h.Attributes)
			place := cmp.Or(im.outside[catalog.Ref{GUID: h.GUID}], im.outside[catalog.Ref{TypeName: h.TypeName, QualifiedName: name}])
			im.summary.Missing = append(im.summary.Missing, Missing{h.GUID, h.TypeName, name, place})
		}
	})
	slices.SortFunc(im.summary.Missing, func(a, b Missing) int {
		return cmp.Or(cmp.Compare(a.Place, b.Place), cmp.Compare(a.GUID, b.GUID))
	})
	im.summary.Missing = slices.Compact(im.summary.Missing)
	return err
}
