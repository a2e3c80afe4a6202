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

// A roster knows every entity in the files, by each way in which they refer to it. That lets a
// reference be given its final guid before the entity is sent, in whichever batch.
type roster struct {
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
func (ro *roster) add(r *record, referred bool) error {
	if ro.byGUID == nil {
		ro.byGUID = map[scopedGUID]*entry{}
	}
	e := &r.Entity
	e.GUID = cmp.Or(e.GUID, fmt.Sprint("-/", r.Number))
	key := scoped(r.File, e.GUID)
	next := entry{
		entityName: entityName{e.TypeName, qualifiedName(e.Attributes)}, guid: e.GUID,
		record: r.Number, updated: e.UpdateTime, referred: referred, deleted: e.Status == catalog.Deleted,
	}
	known := ro.byGUID[key]
	if known != nil && isPlaceholder(e.GUID) && known.entityName != next.entityName {
		return fmt.Errorf("the guid %s stands for %s too; give each entity in a file its own", textfile.Show(e.GUID), textfile.Show(known.qualified))
	}
	switch {
	case known == nil:
		if isPlaceholder(next.guid) {
			next.guid = newGUID(next.entityName, e.Attributes)
		}
		ro.entries, ro.byGUID[key] = append(ro.entries, &next), &next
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

// settle makes one entity of the active ones that have the same name, once all are known.
func (ro *roster) settle() {
	ro.byName = map[entityName]*entry{}
	named := func(e *entry) bool { return e.qualified != "" && !e.deleted }
	for _, e := range ro.entries {
		if best := ro.byName[e.entityName]; named(e) && (best == nil || e.beats(best)) {
			ro.byName[e.entityName] = e
		}
	}
	for key, e := range ro.byGUID {
		if named(e) {
			ro.byGUID[key] = ro.byName[e.entityName]
		}
	}
	ro.entries = slices.DeleteFunc(ro.entries, func(e *entry) bool { return named(e) && ro.byName[e.entityName] != e })
}

// find returns the entity that a reference in some file leads to, or nil.
func (ro *roster) find(file int, ref catalog.Ref) *entry {
	if e := ro.byGUID[scoped(file, ref.GUID)]; e != nil || ref.GUID != "" && !isPlaceholder(ref.GUID) {
		return e
	}
	return ro.byName[entityName{ref.TypeName, nameIn(ref)}]
}

func nameIn(ref catalog.Ref) string {
	return cmp.Or(ref.QualifiedName, qualifiedName(ref.UniqueAttributes))
}
