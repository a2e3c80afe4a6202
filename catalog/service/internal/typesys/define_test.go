package typesys

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
)

const shopModel = `
	'enumDefs':[{'name':'size','elementDefs':[{'value':'S'},{'value':'L','ordinal':1}]}],
	'structDefs':[{'name':'box','attributeDefs':[{'name':'width','typeName':'int','isOptional':true}]}],
	'classificationDefs':[{'name':'sale','entityTypes':['item','shop']},{'name':'new'}],
	'entityDefs':[
		{'name':'keyed','attributeDefs':[{'name':'code','typeName':'string','isOptional':true,'isUnique':true}]},
		{'name':'shop','superTypes':['Asset']},
		{'name':'item','superTypes':['Referenceable'],'attributeDefs':[
			{'name':'code','typeName':'string','isOptional':true},
			{'name':'boxes','typeName':'map<size,array<box>>','isOptional':true},
			{'name':'maker','typeName':'shop','isOptional':true}]}],
	'relationshipDefs':[{'name':'stock','propagateTags':'NONE','endDef1':{'type':'shop','name':'items','cardinality':'SET'},'endDef2':{'type':'item','name':'shop'}}]`

func TestUpdateKeepsWhatIsStoredValid(t *testing.T) {
	r := mustDefineText(t, Builtin(), shopModel)
	before := defsText(t, r.Defs)
	const code = `{'name':'code','typeName':'string','isOptional':true},`
	for _, c := range []struct{ old, edit, refusal string }{
		{code, code + `{'name':'more','typeName':'int','isOptional':true,'isUnique':true},`, ""},
		{code, `{'name':'code','typeName':'string','isOptional':true,'isIndexable':true,'description':'d'},`, ""},
		{`'entityTypes':['item','shop']`, `'entityTypes':[]`, ""},
		{`{'value':'S'}`, `{'value':'S'},{'value':'M'}`, ""},
		{code, ``, `"code" cannot be dropped`},
		{code, `{'name':'code','typeName':'int','isOptional':true},`, "cannot become"},
		{code, `{'name':'code','typeName':'string'},`, "cannot become required"},
		{code, code + `{'name':'more','typeName':'int'},`, "cannot become required"},
		{code, `{'name':'code','typeName':'string','isOptional':true,'isUnique':true},`, "isUnique"},
		{`'int','isOptional':true`, `'int'`, `"width" cannot become required`},
		{`'shop','isOptional':true`, `'shop'`, `"maker" cannot become required`},
		{`'shop','isOptional':true`, `'shop','isOptional':true,'constraints':[{'type':'ownedRef'}]`, "item.maker"},
		{`['Referenceable']`, `[]`, `supertype "Referenceable"`},
		{`['Referenceable']`, `['Asset']`, `"name" cannot become required`},
		{`['Referenceable']`, `['Referenceable','keyed']`, "would inherit another isUnique"},
		{`{'value':'S'},`, ``, `element "S"`},
		{`['item','shop']`, `['item']`, "cannot narrow"},
		{`{'name':'new'}`, `{'name':'new','superTypes':['sale']}`, "cannot narrow"},
		{`'NONE'`, `'BOTH'`, "cannot change"},
		{`'name':'items'`, `'name':'goods'`, "cannot change"},
	} {
		require.Contains(t, shopModel, c.old)
		next, err := defineText(t, r, `'mode':'update',`+strings.Replace(shopModel, c.old, c.edit, 1))
		if c.refusal != "" {
			require.ErrorIs(t, err, reason.BadDefinition, c.edit)
			assert.ErrorContains(t, err, c.refusal)
			continue
		}
		require.NoError(t, err, c.edit)
		assert.NotEqual(t, before, defsText(t, next.Defs), c.edit)
		assert.Empty(t, next.Entities["item"].Indexed)
	}
	assert.Equal(t, before, defsText(t, r.Defs))
}

func TestModesMeetAnExistingType(t *testing.T) {
	r := mustDefineText(t, Builtin(), shopModel)
	const more = `'entityDefs':[{'name':'shop','description':'d','attributeDefs':[{'name':'town','typeName':'string','isIndexable':true}]}]`
	for members, want := range map[string]error{
		`'mode':'create',` + shopModel:                  nil,
		`'mode':'create',` + more:                       reason.TypeExists,
		`'structDefs':[{'name':'shop'}]`:                reason.TypeExists,
		`'mode':'update','entityDefs':[{'name':'nil'}]`: reason.NoType,
		`'mode':'create','entityDefs':[{'name':'Asset','attributeDefs':[{'name':'description','typeName':'string','isIndexable':true}]}]`:  nil,
		`'entityDefs':[{'name':'item','attributeDefs':[{'name':'code','typeName':'int'}]}]`:                                                reason.BadDefinition,
		`'relationshipDefs':[{'name':'stock','propagateTags':'BOTH','endDef1':{'type':'a','name':'a'},'endDef2':{'type':'b','name':'b'}}]`: nil,
		`'relationshipDefs':[{'name':'made','endDef1':{'type':'item','name':'maker'},'endDef2':{'type':'shop','name':'made'}}]`:            reason.BadDefinition,
	} {
		next, err := defineText(t, r, members)
		require.ErrorIs(t, err, want, members)
		assert.True(t, err != nil || next == r, "%s changed something", members)
	}

	call := catalog.DefineTypes{TypeDefs: r.Show([]string{"shop"})}
	call.Entities[0].Attributes = []catalog.AttributeDef{{Name: "town", TypeName: "string", Cardinality: "single", Indexable: true}}
	sent := defsText(t, call.TypeDefs)
	next, err := r.Define(call, "bob", 9)
	require.NoError(t, err)
	assert.Equal(t, sent, defsText(t, call.TypeDefs), "the caller's definitions")
	assert.True(t, next.Entities["shop"].Attributes["town"].Optional)
	assert.Equal(t, []string{"owner", "town"}, next.Entities["shop"].Indexed)
	assert.Equal(t, catalog.Def{
		Name: "shop", TypeVersion: "1.0", Category: "ENTITY", GUID: r.byName["shop"].GUID, Version: 2,
		CreatedBy: "ada", CreateTime: 7, UpdatedBy: "bob", UpdateTime: 9,
	}, next.byName["shop"].Def)
	assert.Equal(t, r.byName["item"], next.byName["item"])

	next = mustDefineText(t, r,
		`'entityDefs':[{'name':'Referenceable','attributeDefs':[{'name':'comment','typeName':'string','isIndexable':true}]}]`)
	assert.Equal(t, []string{"owner"}, next.Entities["hive_column"].Indexed, "its comments are stored without an index")
}

func TestPatchesApplyOnce(t *testing.T) {
	const patches = `'patches':[
		{'action':'ADD_MANDATORY_ATTRIBUTE','typeName':'item','updateToVersion':'1.1','attributeDefs':[{'name':'price','typeName':'int'}]},
		{'action':'UPDATE_ATTRIBUTE','typeName':'item','updateToVersion':'1.2','attributeDefs':[{'name':'code','typeName':'string','description':'d','isUnique':true}]},
		{'action':'UPDATE_TYPEDEF_OPTIONS','typeName':'item','updateToVersion':'1.9','typeDefOptions':{'displayTextAttribute':'price'}},
		{'action':'UPDATE_TYPEDEF_OPTIONS','typeName':'item','updateToVersion':'1.10','typeDefOptions':{'displayTextAttribute':'code'}},
		{'action':'UPDATE_TYPEDEF_OPTIONS','typeName':'item','updateToVersion':'1.3','typeDefOptions':{'displayTextAttribute':'x','late':'y'}},
		{'action':'SET_SERVICE_TYPE','typeName':'item','serviceType':'retail'},
		{'action':'UPDATE_ATTRIBUTE_METADATA','typeName':'item','attributeName':'code','params':{'searchWeight':9}},
		{'action':'REMOVE_LEGACY_REF_ATTRIBUTES','typeName':'stock','params':null},
		{'action':'UPDATE_ENUMDEF','typeName':'size','elementDefs':[{'value':'XL','ordinal':2}]},
		{'action':'ADD_SUPER_TYPES','typeName':'shop','superTypes':['keyed']}]`
	r := mustDefineText(t, Builtin(), shopModel+","+patches)
	item := r.byName["item"]
	assert.Equal(t, []string{"1.10", "retail", "y"}, []string{item.TypeVersion, item.ServiceType, item.Options["late"]})
	assert.Equal(t, "code", r.Entities["item"].Display)
	assert.Equal(t, catalog.AttributeDef{Name: "code", TypeName: "string", Optional: true, Cardinality: "SINGLE", ValuesMaxCount: 1, Description: "d"}, item.attributes[0])
	assert.True(t, item.declared()["price"].Optional)
	assert.True(t, r.byName["size"].elementValues()["XL"])
	assert.Equal(t, []string{"qualifiedName", "code"}, r.Entities["shop"].Unique)
	assert.True(t, r == mustDefineText(t, r, shopModel+","+patches))

	for patch, want := range map[string]string{
		`'action':'RENAME','typeName':'item'`:                                                              `"RENAME" is not supported`,
		`'action':'UPDATE_ENUMDEF','typeName':'item'`:                                                      "does not apply",
		`'action':'ADD_ATTRIBUTE','typeName':'absent'`:                                                     `no type "absent"`,
		`'action':'UPDATE_ATTRIBUTE','typeName':'item','attributeDefs':[{'name':'code','typeName':'int'}]`: "cannot become",
	} {
		_, err := defineText(t, r, `'patches':[{`+patch+`}]`)
		assert.ErrorContains(t, err, want)
	}
}

func TestDroppingTypes(t *testing.T) {
	r := mustDefineText(t, Builtin(), shopModel)
	for names, want := range map[string]error{
		"absent": reason.NoType, "hive_db_ddl": reason.TypeInUse, "box": reason.TypeInUse, "size": reason.TypeInUse,
		"item stock": reason.TypeInUse, "item sale": reason.TypeInUse, "shop sale stock": reason.TypeInUse,
		"new new": nil, "stock": nil,
	} {
		_, err := r.Without(strings.Fields(names))
		assert.ErrorIs(t, err, want, names)
	}
	bare, err := r.Without(strings.Fields("size box sale new keyed shop item stock"))
	require.NoError(t, err)
	assert.Equal(t, Builtin().Defs, bare.Defs)
	assert.Contains(t, r.byName, "item")
}
