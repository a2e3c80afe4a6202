package catalogfile

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/catalog"
)

// A zip may unpack to zipAllowance, and zipRatio times its own size on top of that.
const (
	zipAllowance = 64 << 20
	zipRatio     = 200
)

// Atlas gathers Atlas's files, so that they can be imported together whatever their order.
// Entities wait in a temporary file until Close.
type Atlas struct {
	models  []model
	index   entityIndex
	spool   spool
	files   int
	records int64
	// callSize, unless zero, stands in for maxEntities.
	callSize int
}

// model is what one file says of types.
type model struct {
	file string
	catalog.TypeDefs
	patches          []catalog.TypePatch
	businessMetadata []catalog.Def
}

// Len returns the number of entities that have been read.
func (a *Atlas) Len() int64 { return int64(len(a.index.entries)) }

// Close removes the temporary file.
func (a *Atlas) Close() { a.spool.close() }

// Read takes type definitions, patches, entities or an export zip.
func (a *Atlas) Read(name string, r io.Reader) error {
	if err := a.read(name, r, true); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (a *Atlas) read(name string, r io.Reader, mayZip bool) error {
	// An export's order is not needed, since an entity may refer to one that is still to come.
	if base := path.Base(name); base == "atlas-export-info.json" || base == "atlas-export-order.json" {
		return nil
	}
	s, err := open(r, atlas)
	switch {
	case err != nil:
		return err
	case s.zip && mayZip:
		return a.readZip(name, s.in)
	}
	a.files++
	f := atlasFile{Atlas: a, source: s, model: model{file: name}}
	for err == nil && s.more() {
		if s.dec.PeekKind() == '[' {
			err = s.elements(f.document)
		} else {
			err = f.document()
		}
	}
	if f.defines {
		a.models = append(a.models, f.model)
	}
	return err
}

func (a *Atlas) readZip(name string, r io.Reader) error {
	file, err := tempFile() // a zip's directory is at its end
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := io.Copy(file, r)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return fmt.Errorf("the zip is cut short or damaged (%w); fetch it again", err)
	}
	var members []*zip.File
	room := uint64(zipAllowance + zipRatio*size)
	for _, member := range archive.File {
		if !EventNames.match(path.Base(member.Name)) {
			continue
		}
		if member.UncompressedSize64 > room { // reading fails past the size that a member declares
			return fmt.Errorf("the zip unpacks to over %d times its size; if you trust it, unzip it and import the folder", zipRatio)
		}
		members, room = append(members, member), room-member.UncompressedSize64
	}
	if len(members) == 0 {
		return errors.New("the zip has no .json files; give one that Atlas exported")
	}
	for _, member := range members {
		content, err := member.Open()
		if err == nil {
			err = cmp.Or(a.read(name+"/"+member.Name, content, false), content.Close())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", member.Name, err)
		}
	}
	return nil
}

// atlasFile is one JSON file that is being read.
type atlasFile struct {
	*Atlas
	*source
	model
	defines bool
	start   int  // the line on which the current document starts
	started bool // whether it has had an entity
}

// document reads one object: a model, patches, an entity or several with those they refer to, or a bare entity.
func (f *atlasFile) document() error {
	f.start, f.started = f.line(), false
	known, rest, restBytes := false, map[string]jsontext.Value{}, 0
	err := f.members(func(name string) error {
		if read := f.reader(name); read != nil {
			known = true
			return read()
		}
		value, err := f.value()
		rest[name], restBytes = value.Clone(), restBytes+len(name)+len(value)
		if restBytes > maxValueBytes {
			return fmt.Errorf("line %d: %w", f.start, errTooLong)
		}
		return err
	})
	switch {
	case err != nil, known, len(rest) == 0: // a migration's array ends with {}
		return err
	case rest["typeName"] == nil:
		return fmt.Errorf(`line %d: expected Atlas's "entity", "entities", "typeName", "patches" or definitions such as "entityDefs"`,
			f.start)
	}
	var e catalog.Entity
	bare, err := json.Marshal(rest, lenient)
	if err == nil {
		err = decodeAt(f.start, bare, &e)
	}
	if err != nil {
		return err
	}
	return f.add(e, f.start, false)
}

// reader returns what reads a member of a document, or nil.
func (f *atlasFile) reader(name string) func() error {
	switch name {
	case "entity":
		return func() error { return f.entity("") }
	case "entities":
		return func() error { return f.elements(func() error { return f.entity("") }) }
	case "referredEntities":
		return func() error { return f.members(f.entity) }
	case "enumDefs":
		return appendTo(f, &f.Enums)
	case "structDefs":
		return appendTo(f, &f.Structs)
	case "classificationDefs":
		return appendTo(f, &f.Classifications)
	case "entityDefs":
		return appendTo(f, &f.Entities)
	case "relationshipDefs":
		return appendTo(f, &f.Relationships)
	case "businessMetadataDefs":
		return appendTo(f, &f.businessMetadata)
	case "patches":
		return appendTo(f, &f.patches)
	}
	return nil
}

func appendTo[T any](f *atlasFile, list *[]T) func() error {
	return func() error {
		return f.elements(func() error {
			var item *T
			err := f.decode(&item)
			if item != nil {
				*list, f.defines = append(*list, *item), true
			}
			return err
		})
	}
}

// entity reads one entity. A referred one has its guid as its key.
func (f *atlasFile) entity(key string) error {
	var e *catalog.Entity
	line := f.line()
	if err := f.decode(&e); err != nil || e == nil {
		return err
	}
	if e.GUID == "" {
		e.GUID = key
	}
	return f.add(*e, line, key != "")
}

func (f *atlasFile) add(e catalog.Entity, line int, referred bool) error {
	if e.TypeName == "" {
		return fmt.Errorf(`line %d: the entity has no "typeName"; add one`, line)
	}
	f.records++
	r := record{Number: f.records, File: f.files, Place: fmt.Sprintf("%s: line %d", f.file, f.start), First: !f.started, Entity: e}
	f.started = true
	if err := f.index.add(&r, referred); err != nil {
		return fmt.Errorf("line %d: %w", line, err)
	}
	return f.spool.add(r)
}
