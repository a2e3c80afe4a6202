package catalogfile

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

// define sends all definitions and patches in one call, by the names of their files as Atlas does.
func (im *atlasImport) define(ctx context.Context, models []model) error {
	if len(models) == 0 {
		return nil
	}
	slices.SortStableFunc(models, func(a, b model) int { return strings.Compare(a.file, b.file) })
	var all catalog.DefineTypes
	for _, m := range models {
		all.Enums = append(all.Enums, m.Enums...)
		all.Structs = append(all.Structs, m.Structs...)
		all.Classifications = append(all.Classifications, m.Classifications...)
		all.Entities = append(all.Entities, m.Entities...)
		all.Relationships = append(all.Relationships, m.Relationships...)
		all.Patches = append(all.Patches, m.patches...)
		for _, def := range m.businessMetadata {
			im.Notify(fmt.Sprintf("%s: the business metadata definition %s is not loaded; entities keep their values without it",
				m.file, textfile.Show(def.Name)))
		}
	}
	im.summary.Types = int64(len(slices.Compact(slices.Sorted(slices.Values(names(all.TypeDefs))))))
	im.summary.Patches = int64(len(all.Patches))
	_, err := call(ctx, im.Target, im.DefineTypes, all)
	if refused(err) {
		return fmt.Errorf("%s: %w (nothing was stored)", blame(models, err), err)
	}
	return err
}

func names(defs catalog.TypeDefs) (names []string) {
	for _, d := range defs.Enums {
		names = append(names, d.Name)
	}
	for _, d := range defs.Structs {
		names = append(names, d.Name)
	}
	for _, d := range defs.Classifications {
		names = append(names, d.Name)
	}
	for _, d := range defs.Entities {
		names = append(names, d.Name)
	}
	for _, d := range defs.Relationships {
		names = append(names, d.Name)
	}
	return names
}

// blame lists the files that define or patch the first type that an error names, or else all.
func blame(models []model, err error) string {
	var all []string
	files := map[string][]string{}
	for _, m := range models {
		types := names(m.TypeDefs)
		for _, patch := range m.patches {
			types = append(types, patch.TypeName)
		}
		for _, name := range types {
			files[name] = append(files[name], m.file)
		}
		all = append(all, m.file)
	}
	for _, word := range strings.Fields(err.Error()) {
		if found := files[strings.Trim(word, `":,;`)]; found != nil {
			all = found
			break
		}
	}
	return strings.Join(slices.Compact(all), ", ")
}

// referenceAttributes returns, for each entity type, the attributes whose values are references.
func referenceAttributes(defs catalog.TypeDefs) map[string]map[string]bool {
	byName := map[string]catalog.EntityDef{}
	for _, def := range defs.Entities {
		byName[def.Name] = def
	}
	found := map[string]map[string]bool{}
	var of func(name string) map[string]bool
	of = func(name string) map[string]bool {
		if found[name] != nil {
			return found[name]
		}
		set, def := map[string]bool{}, byName[name]
		found[name] = set
		for _, super := range def.SuperTypes {
			maps.Copy(set, of(super))
		}
		for _, a := range def.Attributes {
			_, set[a.Name] = byName[strings.TrimSuffix(strings.TrimPrefix(a.TypeName, "array<"), ">")]
		}
		for _, a := range def.RelationshipAttributes {
			if _, plain := set[a.Name]; !plain {
				set[a.Name] = true
			}
		}
		return set
	}
	for name := range byName {
		of(name)
	}
	return found
}
