package typesys

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/internal/fault"
)

// patched returns d after one of Atlas's patches. A patch to a version that d has reached only adds
// what is missing, so patches can come again and in any order.
func (d definition) patched(p catalog.TypePatch) (definition, error) {
	order := compareTypeVersions(p.UpdateToVersion, d.TypeVersion)
	overwrite := order > 0 || p.UpdateToVersion == ""
	d = d.clone()
	if order > 0 {
		d.TypeVersion = p.UpdateToVersion
	}
	var more definition
	fits := true
	switch action := strings.ToUpper(p.Action); action {
	case "ADD_ATTRIBUTE", "ADD_MANDATORY_ATTRIBUTE", "UPDATE_ATTRIBUTE":
		given, err := definition{Def: catalog.Def{Name: d.Name, Category: categoryClassification}, attributes: p.Attributes}.normal()
		if err != nil {
			return d, err
		}
		more.attributes = given.attributes
		fits = d.Category != categoryEnum
		if overwrite && action == "UPDATE_ATTRIBUTE" {
			d.updateAttributes(given.attributes)
		}
	case "UPDATE_TYPEDEF_OPTIONS":
		more.Options = p.Options
		if overwrite {
			d.Options = overlayOptions(d.Options, p.Options)
		}
	case "SET_SERVICE_TYPE":
		more.ServiceType = p.ServiceType
		if overwrite {
			d.ServiceType = cmp.Or(p.ServiceType, d.ServiceType)
		}
	case "UPDATE_ENUMDEF":
		more.elements = p.Elements
		fits = d.Category == categoryEnum
	case "ADD_SUPER_TYPES":
		more.supers = p.SuperTypes
		fits = d.Category == categoryEntity || d.Category == categoryClassification
	case "REMOVE_LEGACY_REF_ATTRIBUTES": // such an attribute is its relationship's end already
	case "UPDATE_ATTRIBUTE_METADATA": // it tunes Atlas's own search indexes
	default:
		return d, badDefinition(d.Name, "the patch action %s is not supported: leave that patch out", fault.Quote(p.Action))
	}
	if !fits {
		return d, badDefinition(d.Name, "%s does not apply to the category %s", p.Action, d.Category)
	}
	return d.extendedBy(more)
}

// updateAttributes replaces attributes, but for what their stored values rest on.
func (d *definition) updateAttributes(attributes []catalog.AttributeDef) {
	declared := d.declared()
	for _, a := range attributes {
		if had := declared[a.Name]; had != nil {
			a.TypeName = had.TypeName
			a.Unique = had.Unique
			a.Indexable = had.Indexable
			a.Constraints = had.Constraints
			a.Optional = a.Optional || had.Optional
			*had = a
		}
	}
}

// compareTypeVersions orders versions such as 1.9 and 1.10.
func compareTypeVersions(a, b string) int {
	return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), func(a, b string) int {
		m, _ := strconv.Atoi(a) // what is no number counts as 0
		n, _ := strconv.Atoi(b)
		return cmp.Compare(m, n)
	})
}
