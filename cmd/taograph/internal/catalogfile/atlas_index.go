package catalogfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

// An entityIndex knows every entity in the files, by each way in which they refer to it. That lets a
// reference be given its final guid before the entity is sent, in whichever batch.
type entityIndex struct {
	entries []*entry
	byGUID  map[scopedGUID]*entry
	byName  map[entityName]*entry // the active ones
}

type entityName struct{ typeName, qualified string }

// scopedGUID has a file only if the guid is a placeholder.
type scopedGUID struct {
	file int
	guid string
}

func scoped(file int, guid string) scopedGUID {
	if !isPlaceholder(guid) {
		file = 0
	}
	return scopedGUID{file, guid}
}

func isPlaceholder(guid string) bool { return strings.HasPrefix(guid, "-") }

// An entry is one entity, with the best of its records: the newest, or else one that is more than
// referred to, or else the last. Only that one is sent, so that a second import writes nothing.
type entry struct {
	entityName
	guid     string // in the catalogue
	record   int64
	updated  int64
	referred bool
	deleted  bool
}

// add enters a record, and gives its entity a guid if it has none.
func (x *entityIndex) add(r *record, referred bool) error {
	if x.byGUID == nil {
		x.byGUID = map[scopedGUID]*entry{}
	}
	e := &r.Entity
	e.GUID = cmp.Or(e.GUID, fmt.Sprint("-/", r.Number))
	key := scoped(r.File, e.GUID)
	next := entry{
		entityName: entityName{e.TypeName, qualifiedName(e.Attributes)}, guid: e.GUID,
		record: r.Number, updated: e.UpdateTime, referred: referred, deleted: e.Status == catalog.Deleted,
	}
	known := x.byGUID[key]
	if known != nil && isPlaceholder(e.GUID) && known.entityName != next.entityName {
		return fmt.Errorf("the guid %s stands for %s too; give each entity in a file its own",
			textfile.Show(e.GUID), textfile.Show(known.qualified))
	}
	switch {
	case known == nil:
		if isPlaceholder(next.guid) {
			next.guid = newGUID(next.entityName, e.Attributes)
		}
		x.entries, x.byGUID[key] = append(x.entries, &next), &next
	case next.beats(known):
		next.guid = known.guid
		*known = next
	}
	return nil
}

func (e *entry) beats(other *entry) bool {
	if e.updated != other.updated {
		return e.updated > other.updated
	}
	return other.referred || !e.referred
}

// newGUID is the same on every run for an entity that no name would find again.
func newGUID(name entityName, attributes catalog.Props) string {
	if name.qualified != "" {
		return uuid.NewString()
	}
	return uuid.NewSHA1(uuid.Nil, []byte(name.typeName+attributes.String())).String()
}

// mergeDuplicates makes one entity of the active ones that have the same name, once all are known.
func (x *entityIndex) mergeDuplicates() {
	x.byName = map[entityName]*entry{}
	named := func(e *entry) bool { return e.qualified != "" && !e.deleted }
	for _, e := range x.entries {
		if best := x.byName[e.entityName]; named(e) && (best == nil || e.beats(best)) {
			x.byName[e.entityName] = e
		}
	}
	for key, e := range x.byGUID {
		if named(e) {
			x.byGUID[key] = x.byName[e.entityName]
		}
	}
	x.entries = slices.DeleteFunc(x.entries, func(e *entry) bool { return named(e) && x.byName[e.entityName] != e })
}

// find returns the entity that a reference in some file leads to, or nil.
func (x *entityIndex) find(file int, ref catalog.Ref) *entry {
	if e := x.byGUID[scoped(file, ref.GUID)]; e != nil || ref.GUID != "" && !isPlaceholder(ref.GUID) {
		return e
	}
	return x.byName[entityName{ref.TypeName, nameIn(ref)}]
}

func nameIn(ref catalog.Ref) string {
	return cmp.Or(ref.QualifiedName, qualifiedName(ref.UniqueAttributes))
}
