package typesys

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
)

// defineText takes the members of a DefineTypes as JSON, with ' for ".
func defineText(t testing.TB, r *Registry, members string) (*Registry, error) {
	t.Helper()
	var call catalog.DefineTypes
	require.NoError(t, json.Unmarshal([]byte("{"+strings.ReplaceAll(members, "'", `"`)+"}"), &call))
	return r.Define(call, "ada", 7)
}

func mustDefineText(t testing.TB, r *Registry, members string) *Registry {
	t.Helper()
	r, err := defineText(t, r, members)
	require.NoError(t, err)
	return r
}

func defsText(t testing.TB, defs catalog.TypeDefs) string {
	text, err := json.Marshal(defs, json.Deterministic(true))
	require.NoError(t, err)
	return string(text)
}

// requireSurvivesStorage checks that the registry is the same when it is read back, and that what
// it shows can be sent back without changing it.
func requireSurvivesStorage(t *testing.T, r *Registry) {
	t.Helper()
	var stored catalog.TypeDefs
	require.NoError(t, json.Unmarshal([]byte(defsText(t, r.Defs)), &stored))
	read, err := NewRegistry(stored)
	require.NoError(t, err)
	require.Equal(t, r.byName, read.byName)
	for _, mode := range []string{"", "create", "update"} {
		next, err := read.Define(catalog.DefineTypes{TypeDefs: r.Show(nil), Mode: mode}, "bob", 9)
		require.NoError(t, err)
		require.True(t, next == read, "mode %q changed something", mode)
	}
}

func describeEnds(t *EntityType, name string) string {
	var all []string
	for _, e := range t.Ends[name] {
		text := fmt.Sprintf("%s/%d", e.Relation.Name, e.Index)
		names := []string{"single", "owns", "passes", "legacy", "required", "symmetric"}
		for i, set := range []bool{e.Single, e.Owns, e.Passes, t.Legacy(e), t.Requires(e), e.Relation.Symmetric} {
			if set {
				text += " " + names[i]
			}
		}
		all = append(all, text)
	}
	return strings.Join(all, "; ")
}

func TestReferenceAttributesBecomeEnds(t *testing.T) {
	r := mustDefineText(t, Builtin(), `'entityDefs':[
		{'name':'shelf','superTypes':['DataSet'],'attributeDefs':[
			{'name':'columns','typeName':'array<book>','isOptional':true,'constraints':[
				{'type':'ownedRef'},{'type':'inverseRef','params':{'attribute':'shelf'}}]},
			{'name':'db','typeName':'hive_db'},
			{'name':'byTitle','typeName':'map<string, book>','isOptional':true}]},
		{'name':'book','attributeDefs':[
			{'name':'shelf','typeName':'shelf','constraints':[{'type':'inverseRef','params':{'attribute':'columns'}}]},
			{'name':'twin','typeName':'book','isOptional':true,'constraints':[{'type':'inverseRef','params':{'attribute':'twin'}}]},
			{'name':'cites','typeName':'array<book>','isOptional':true}]},
		{'name':'novel','superTypes':['book'],'attributeDefs':[{'name':'cites','typeName':'array<book>'}]},
		{'name':'copy','superTypes':['Process'],'attributeDefs':[{'name':'inputs','typeName':'array<DataSet>'}]}],
		'relationshipDefs':[{'name':'citation','propagateTags':'both',
			'endDef1':{'type':'book','name':'citedBy','cardinality':'list'},'endDef2':{'type':'book','name':'cites','cardinality':'Set'}}]`)
	for _, c := range []struct{ typeName, name, want string }{
		{"shelf", "columns", "shelf.columns/0 owns legacy"},
		{"novel", "shelf", "shelf.columns/1 single legacy required"},
		{"shelf", "db", "shelf.db/0 single legacy required"},
		{"book", "twin", "book.twin/0 single legacy symmetric"},
		{"book", "cites", "citation/1 passes legacy"},
		{"novel", "cites", "citation/1 passes legacy required"},
		{"book", "citedBy", "citation/0 passes"},
		{"copy", "inputs", "dataset_process_inputs/0 legacy required"},
		{"Process", "inputs", "dataset_process_inputs/0 legacy"},
	} {
		assert.Equal(t, c.want, describeEnds(r.Entities[c.typeName], c.name), "%s.%s", c.typeName, c.name)
		assert.NotContains(t, r.Entities[c.typeName].Attributes, c.name)
	}
	assert.Empty(t, r.Relations["shelf.db"].Ends[1].Name)
	assert.True(t, r.Entities["shelf"].Requires(r.Relations["shelf.db"].Ends[0]))
	assert.Same(t, r.Relations["citation"].Ends[1], r.Entities["novel"].Ends["cites"][0])
	assert.Contains(t, r.Entities["shelf"].Attributes, "byTitle")
	requireSurvivesStorage(t, r)

	r = mustDefineText(t, r, `'entityDefs':[{'name':'hive_db','attributeDefs':[
		{'name':'shelves','typeName':'array<shelf>','constraints':[{'type':'inverseRef','params':{'attribute':'db'}}]}]}]`)
	assert.Equal(t, "shelf.db/1 legacy", describeEnds(r.Entities["hive_db"], "shelves"), "a late inverse finds the stored edges")
}

func TestDefinitionsThatCannotBeLinked(t *testing.T) {
	const ends = `'endDef1':{'type':'Asset','name':'a'},'endDef2':{'type':'Asset','name':'b'}`
	attribute := func(typeName, more string) string {
		return `'entityDefs':[{'name':'a','superTypes':['Asset'],'attributeDefs':[{'name':'x','typeName':'` + typeName + `'` + more + `}]}]`
	}
	for members, want := range map[string]string{
		`'entityDefs':[{'name':'a','superTypes':['b']},{'name':'b','superTypes':['a']}]`: "inherits from itself",
		`'entityDefs':[{'name':'a','superTypes':['hive_order']}]`:                        `"hive_order" is no entity type`,
		`'entityDefs':[{}]`:                                                                     "needs a name",
		`'entityDefs':[{'name':'a/b'}]`:                                                         "slash",
		`'entityDefs':[{'name':'a\n'}]`:                                                         "printable",
		`'entityDefs':[{'name':'int'}]`:                                                         "primitive",
		`'entityDefs':[{'name':'array<a>'}]`:                                                    "angle bracket",
		`'entityDefs':[{'name':'` + strings.Repeat("x", 201) + `'}]`:                            "limit of 200",
		`'enumDefs':[{'name':'e'}]`:                                                             "at least one",
		`'mode':'replace'`:                                                                      `mode is "replace"`,
		attribute("array<strng>", ""):                                                           `type "a": attribute "x": "strng" is no primitive`,
		attribute("map<string>", ""):                                                            "map<K,V>",
		attribute("map<Asset,int>", ""):                                                         "map<K,V>",
		attribute("int", `,'defaultValue':'many'`):                                              `defaultValue: "many" is no int`,
		attribute("int", `,'cardinality':'BAG'`):                                                "SINGLE, LIST, SET",
		attribute("int", `},{'name':'x','typeName':'int'`):                                      "declared twice",
		attribute("int", `},{'name':'owner','typeName':'int'`):                                  "inherited as string",
		attribute("int", `},{'name':'meanings','typeName':'int'`):                               "name of an end",
		attribute(strings.Repeat("array<", 9)+"int>>>>>>>>>", ""):                               "8 levels",
		attribute("Asset", `,'constraints':[{'type':'inverseRef','params':{'attribute':'y'}}]`): `names "y"`,
		`'classificationDefs':[{'name':'c','entityTypes':['tabel']}]`:                           `"tabel"`,
		`'relationshipDefs':[{'name':'r','relationshipCategory':'composition',` + ends + `}]`:   "exactly one end",
		`'relationshipDefs':[{'name':'r','propagateTags':'up',` + ends + `}]`:                   "ONE_TO_TWO",
		`'relationshipDefs':[{'name':'r',` + strings.Replace(ends, "Asset", "no", 1) + `}]`:     `endDef1 has the type "no"`,
	} {
		_, err := defineText(t, Builtin(), members)
		require.ErrorIs(t, err, reason.BadDefinition, members)
		assert.ErrorContains(t, err, want)
	}
}

func TestLinkingIsBounded(t *testing.T) {
	// In layers of two, each type inherits from both of the layer above: 2^n paths.
	diamonds := func(layers int) (call catalog.DefineTypes) {
		for i := range 2 * layers {
			var d catalog.EntityDef
			d.Name, d.Attributes = fmt.Sprint("t", i), []catalog.AttributeDef{{Name: fmt.Sprint("a", i), TypeName: "int"}}
			if i >= 2 {
				d.SuperTypes = []string{fmt.Sprint("t", i&^1-2), fmt.Sprint("t", i&^1-1)}
			}
			call.Entities = append(call.Entities, d)
		}
		return call
	}
	r, err := Builtin().Define(diamonds(50), "ada", 1)
	require.NoError(t, err)
	assert.Len(t, r.Entities["t99"].Attributes, 99)
	assert.Len(t, r.Entities["t0"].Subs, 99)

	_, err = Builtin().Define(diamonds(300), "ada", 1)
	assert.ErrorContains(t, err, "limit of 100 ancestors")
	_, err = Builtin().Define(diamonds(maxDefinitions/2), "ada", 1)
	assert.ErrorContains(t, err, "holds at most 10000")
	_, err = Builtin().Define(diamonds(maxDefinitions), "ada", 1)
	assert.ErrorContains(t, err, "takes at most 10000")
	_, err = Builtin().Define(catalog.DefineTypes{Patches: make([]catalog.TypePatch, 101)}, "ada", 1)
	assert.ErrorContains(t, err, "more than 100 times")
}

func TestClassificationsAdmit(t *testing.T) {
	r := mustDefineText(t, Builtin(), `'classificationDefs':[{'name':'any','entityTypes':null},
		{'name':'个人 信息','superTypes':['any'],'entityTypes':['DataSet','Process']},
		{'name':'narrow','superTypes':['个人 信息'],'entityTypes':['hive_table','hive_db']}]`)
	for name, want := range map[string][]bool{"any": {true, true, true}, "个人 信息": {true, true, false}, "narrow": {true, false, false}} {
		c, err := r.Classification(name)
		require.NoError(t, err)
		assert.Equal(t, want, []bool{c.Admits(r.Entities["hive_table"]), c.Admits(r.Entities["Process"]), c.Admits(r.Entities["hive_db"])},
			name)
	}
	assert.Equal(t, []string{"any", "narrow", "个人 信息"}, r.Classifications["any"].Subs)

	_, err := r.Classification("PII")
	require.ErrorIs(t, err, reason.NoType)
	assert.ErrorContains(t, err, "one of any, narrow")
}

func TestUnknownTypeNamesTheClosest(t *testing.T) {
	for name, want := range map[string]string{"hive_tabel": "hive_table", "dataset": "use DataSet", "zzz": ": define it first", "": ": define it first"} {
		_, err := Builtin().Entity(name)
		require.ErrorIs(t, err, reason.WrongType)
		assert.ErrorContains(t, err, want)
	}
	_, err := Builtin().Relation("hive_table")
	assert.ErrorIs(t, err, reason.WrongType)
}

func TestShowDerivesAndCopies(t *testing.T) {
	r := Builtin()
	before := defsText(t, r.Defs)
	shown := r.Show([]string{"hive_table", "ddl", "absent"})
	require.Len(t, shown.Entities, 2)
	assert.Equal(t, []string{"hive_db_ddl", "hive_table_ddl"}, shown.Entities[0].SubTypes)
	table := shown.Entities[1]
	columns := table.RelationshipAttributes[0]
	assert.Equal(t, []any{"columns", "array<hive_column>", "SET", "hive_table_columns", true},
		[]any{columns.Name, columns.TypeName, columns.Cardinality, columns.RelationshipTypeName, columns.Legacy})

	table.Options["x"], table.SuperTypes[0], table.Attributes[0].Name = "x", "x", "x"
	assert.Equal(t, before, defsText(t, r.Defs))
	assert.Empty(t, r.Show([]string{}).Entities)
}
