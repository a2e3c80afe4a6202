package catalogfile

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/catalog"
)

// attributes leaves out what is nil, so that it stays as it is stored.
type attributes struct {
	QualifiedName string  `json:"qualifiedName"`
	Name          string  `json:"name"`
	Description   *text   `json:"description,omitzero"`
	Owner         *text   `json:"owner,omitzero"`
	Package       string  `json:"package,omitzero"`
	Relation      *text   `json:"relation,omitzero"`
	Materialized  *text   `json:"materialized,omitzero"`
	Path          string  `json:"path,omitzero"`
	Type          *text   `json:"type,omitzero"`
	Position      *number `json:"position,omitzero"`
}

// text is null if it is empty, and number if it is negative. That removes a stored value.
type (
	text   string
	number int
)

func (t text) MarshalJSON() ([]byte, error) {
	if t == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(t))
}

func (n number) MarshalJSON() ([]byte, error) {
	if n < 0 {
		return []byte("null"), nil
	}
	return json.Marshal(int(n))
}

func firstOf(choices ...string) *text { return new(text(cmp.Or(choices...))) }

// keep leaves out the values that are empty only for want of a catalog.
func (a *attributes) keep() {
	for _, value := range []**text{&a.Description, &a.Owner} {
		if **value == "" {
			*value = nil
		}
	}
}

func (a attributes) entity(typeName string, labels []string) catalog.Entity {
	props, _ := json.Marshal(a) // its texts came from valid JSON
	return catalog.Entity{TypeName: typeName, Attributes: catalog.Props(props), Labels: labels}
}

func dbtName(id string) string { return id + "@dbt" }

func dbtRef(id string) catalog.Ref {
	return catalog.Ref{TypeName: dbtTypeOf(id), QualifiedName: dbtName(id)}
}

var validLabel = regexp.MustCompile(`^[\pL\pM\pN_-]{1,50}$`)

// labels is never nil, so that a tag that has gone takes its label along.
func (im *dbtImport) labels(tags ...[]string) []string {
	labels := []string{}
	for _, tag := range slices.Concat(tags...) {
		if validLabel.MatchString(tag) {
			labels = append(labels, tag)
		} else {
			im.badTags[tag] = true
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// isExternal reports whether a node only stands for a model of another project, which describes it.
func (im *dbtImport) isExternal(node dbtNode) bool {
	return node.Path == "" && node.Package != im.manifest.metadata.Project
}

// resource returns a node's entity, and then its columns. If the catalog lacks the node, stored
// holds the columns that it had before, since a manifest has only the documented ones.
func (im *dbtImport) resource(id string, stored storedColumns) []catalog.Entity {
	node := im.manifest.nodes[id]
	a := attributes{QualifiedName: dbtName(id), Name: node.Name, Package: node.Package}
	if im.isExternal(node) {
		return []catalog.Entity{a.entity(dbtTypeOf(id), nil)}
	}
	built, remembered := im.built[id], len(stored.built) > 0
	if remembered {
		built.Columns = stored.built
	}
	a.Path, a.Materialized, a.Relation = node.Path, firstOf(node.Config.Materialized), firstOf(node.relation())
	a.Description = firstOf(node.Description, built.Table.Comment)
	a.Owner = firstOf(person(node.Meta.Owner), person(node.Config.Meta.Owner),
		person(node.SourceMeta.Owner), im.manifest.owners[node.Group], built.Table.Owner)
	if remembered {
		a.keep()
	}
	entities := []catalog.Entity{a.entity(dbtTypeOf(id), im.labels(node.Tags, node.Config.Tags))}

	var refs []catalog.Ref
	for i, c := range joinColumns(built.Columns, node.Columns) {
		a := attributes{
			QualifiedName: dbtName(id + "." + c.key), Name: c.name, Position: new(number(-1)),
			Type:        firstOf(c.built.Type, c.documented.DataType),
			Description: firstOf(c.documented.Description, c.built.Comment),
			Owner:       firstOf(person(c.documented.Meta.Owner), person(c.documented.Config.Meta.Owner)),
		}
		if i < len(built.Columns) {
			*a.Position = number(i)
			if remembered {
				a.keep()
			}
		}
		entities = append(entities, a.entity(columnType, im.labels(c.documented.Tags, c.documented.Config.Tags)))
		refs = append(refs, catalog.Ref{TypeName: columnType, QualifiedName: a.QualifiedName})
	}
	if !remembered { // a column that is no longer documented may well be there still
		refs = append(refs, stored.all...)
	}
	entities[0].RelationshipAttributes = map[string]catalog.Refs{"columns": catalog.To(refs...)}
	return entities
}

func (n dbtNode) relation() string {
	if n.Config.Materialized == "ephemeral" {
		return ""
	}
	parts := []string{n.Database, n.Schema, cmp.Or(n.Alias, n.Identifier, n.Name)}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ".")
}

// A column is what the catalog and the manifest say of one. Its key is its name in lower case,
// unless the warehouse has two that differ only in case.
type column struct {
	key, name         string
	built, documented dbtColumn
}

// joinColumns returns the catalog's columns in order, and then those that only the manifest has.
func joinColumns(built, documented map[string]dbtColumn) []*column {
	var columns []*column
	exact, folded := map[string]*column{}, map[string]*column{}
	add := func(name string, built dbtColumn) *column {
		c := &column{key: strings.ToLower(name), name: name, built: built}
		if twin := folded[c.key]; twin != nil {
			twin.key, c.key = twin.name, c.name
		} else {
			folded[c.key] = c
		}
		exact[name], columns = c, append(columns, c)
		return c
	}
	names := slices.Sorted(maps.Keys(built))
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(built[a].Index, built[b].Index) })
	for _, name := range names {
		add(name, built[name])
	}
	for _, written := range slices.Sorted(maps.Keys(documented)) {
		name := strings.Trim(written, "\"`")
		c := cmp.Or(exact[name], folded[strings.ToLower(name)])
		if c == nil {
			c = add(name, dbtColumn{})
		}
		c.documented = documented[written]
	}
	return columns
}

// build returns the process that makes a model or a snapshot, or nothing.
func (im *dbtImport) build(id string) []catalog.Entity {
	node := im.manifest.nodes[id]
	if t := dbtTypeOf(id); t != dbtModel && t != dbtSnapshot || im.isExternal(node) {
		return nil
	}
	var inputs []catalog.Ref
	for _, parent := range slices.Compact(slices.Sorted(slices.Values(node.DependsOn.Nodes))) {
		if _, ok := im.manifest.nodes[parent]; ok {
			inputs = append(inputs, dbtRef(parent))
		}
	}
	e := attributes{QualifiedName: dbtName("build." + id), Name: "build " + node.Name, Package: node.Package}.entity(dbtBuild, nil)
	e.RelationshipAttributes = map[string]catalog.Refs{"inputs": catalog.To(inputs...), "outputs": catalog.To(dbtRef(id))}
	return []catalog.Entity{e}
}
