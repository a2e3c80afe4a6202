package typesys

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/graph/value"
)

// everyValue returns a shape with an attribute of each type, named after the type.
func everyValue(t testing.TB) *StructType {
	attributes := `{'name':'set','typeName':'array<int>','cardinality':'SET','isOptional':true}`
	for name := range strings.FieldsSeq(`string boolean byte short int long float double biginteger bigdecimal date
		hive_principal_type hive_order odd array<date> array<hive_order> map<int,boolean> map<string,Asset>`) {
		attributes += `,{'name':'` + name + `','typeName':'` + name + `','isOptional':true}`
	}
	r := mustDefineText(t, Builtin(), `'entityDefs':[{'name':'all','attributeDefs':[`+attributes+`]}],
		'structDefs':[{'name':'odd','attributeDefs':[
			{'name':'typeName','typeName':'string','isOptional':true},{'name':'attributes','typeName':'odd','isOptional':true}]}]`)
	return &r.Entities["all"].StructType
}

// valueCases has, for each attribute, what is given and what is stored: "" if it is refused.
var valueCases = map[string][][2]string{
	"string": {
		{`"\u0041\/\u00e9<\u000a"`, `"A/é<\n"`}, {`1.50`, `"1.50"`}, {`true`, `"true"`},
		{`"null"`, `"null"`}, {`""`, `""`}, {`{}`, ``}, {`["a"]`, ``},
	},
	"boolean": {{`"True"`, `true`}, {`false`, `false`}, {`1`, ``}, {`"yes"`, ``}},
	"byte":    {{`-128`, `-128`}, {`128`, ``}},
	"short":   {{`32767`, `32767`}, {`"32768"`, ``}},
	"int": {
		{`"5"`, `5`}, {`"+05"`, `5`}, {`5.0`, `5`}, {`1e3`, `1000`}, {`-0`, `0`}, {`5.5`, ``},
		{`2147483648`, ``}, {`""`, ``}, {`"0x10"`, ``}, {`true`, ``},
	},
	"long": {
		{`9223372036854775807`, `9223372036854775807`}, {`9007199254740993.0`, `9007199254740993`},
		{`9223372036854775808`, ``}, {`1e999999999`, ``},
	},
	"biginteger": {
		{`"123456789012345678901234567890"`, `123456789012345678901234567890`},
		{`1e21`, `1000000000000000000000`}, {`1e999999999`, ``}, {`0.1`, ``},
	},
	"bigdecimal": {
		{`0.12345678901234567890123450`, `0.1234567890123456789012345`}, {`"-.5e-2"`, `-0.005`}, {`12.5e1`, `125`},
		{`10e999999998`, `1e999999999`}, {`-0.0`, `0`}, {`"."`, ``}, {`1e99999999999`, ``},
	},
	"float":  {{`0.10`, `0.1`}, {`1e39`, ``}},
	"double": {{`"1e2"`, `100`}, {`1e39`, `1e+39`}, {`-0.0`, `0`}, {`"NaN"`, ``}, {`"0x1p2"`, ``}, {`1e999`, ``}},
	"date": {
		{`1500`, `1500`}, {`"-1500"`, `-1500`}, {`1500.7`, `1500`}, {`"1970-01-02"`, `86400000`}, {`"1970-01-01T01:00:01.5+01:00"`, `1500`},
		{`"1970-01-01T01:00:01+0100"`, `1000`}, {`"1970-01-01 00:00:01"`, `1000`}, {`"1970-02-30"`, ``}, {`"today"`, ``},
	},
	"hive_principal_type": {{`"Role"`, `"ROLE"`}, {`3`, `"GROUP"`}, {`"1"`, `"USER"`}, {`0`, ``}, {`"nobody"`, ``}},
	"hive_order": {
		{`{"order":"1","col":"a"}`, `{"typeName":"hive_order","attributes":{"col":"a","order":1}}`},
		{`{"attributes":{"order":1,"col":"a","x":null}}`, `{"typeName":"hive_order","attributes":{"col":"a","order":1}}`},
		{`{"typeName":"hive_order","order":1,"col":"a"}`, `{"typeName":"hive_order","attributes":{"col":"a","order":1}}`},
		{`{"typeName":"hive_serde","attributes":{"order":1,"col":"a"}}`, ``}, {`{"order":1}`, ``}, {`"a"`, ``},
	},
	"odd": {
		{`{"typeName":"x","attributes":{}}`, `{"typeName":"odd","attributes":{"attributes":{"typeName":"odd","attributes":{}},"typeName":"x"}}`},
	},
	"set":              {{`[2,"1",2.0,1]`, `[2,1]`}, {`[]`, `[]`}, {`7`, `[7]`}, {`[[1]]`, ``}},
	"array<date>":      {{`[1,"1",null]`, `[1,1,null]`}},
	"map<int,boolean>": {{`{"2":"TRUE","01":null}`, `{"1":null,"2":true}`}, {`{"1":true,"01":true}`, ``}, {`{"a":true}`, ``}, {`[]`, ``}},
	"map<string,Asset>": {
		{`{"a":{"typeName":"\u0041sset","guid":"g","n":9007199254740993}}`, `{"a":{"guid":"g","n":9007199254740993,"typeName":"Asset"}}`}, {`{"a":1}`, ``},
	},
}

func TestValuesGetOneSpelling(t *testing.T) {
	s := everyValue(t)
	for name, cases := range valueCases {
		for _, c := range cases {
			got, err := s.Merge("", value.Fields{{Name: name, Text: c[0]}}, true)
			if c[1] == "" {
				require.ErrorIs(t, err, reason.BadValue, "%s %s", name, c[0])
				assert.True(t, strings.HasPrefix(err.Error(), "attribute "+name+": "), err.Error())
				continue
			}
			require.NoError(t, err)
			assert.Equal(t, catalog.Props(`{"`+name+`":`+c[1]+`}`), got)
		}
	}
}

func TestMergeOntoStoredAttributes(t *testing.T) {
	s := mustDefineText(t, Builtin(), `'classificationDefs':[{'name':'c','attributeDefs':[
		{'name':'id','typeName':'int'},{'name':'level','typeName':'int','defaultValue':'3'},{'name':'note','typeName':'string','isOptional':true}]}]`).Classifications["c"]
	const stored = `{"id":1,"level":5,"note":"n"}`
	for _, c := range []struct {
		stored, given string
		whole         bool
		want          string
	}{
		{``, `{"note":"n","id":1,"other":null}`, true, `{"id":1,"level":3,"note":"n"}`},
		{``, `{"note":null}`, false, ``},
		{stored, `{"id":2}`, true, `{"id":2,"level":5,"note":"n"}`},
		{stored, `{"id":1,"level":null}`, true, `{"id":1,"level":3,"note":"n"}`},
		{stored, `{"note":null}`, false, `{"id":1,"level":5}`},
		{stored, `{"note":"m"}`, true, `attribute id: c requires it, so give it a value`},
		{stored, `{"id":null}`, true, `attribute id: c requires it, so give it a value`},
		{stored, `{"id":null}`, false, `attribute id: it is required, and cannot be removed`},
		{stored, `{"id":"x"}`, false, `attribute id: "x" is no int: give a whole number from -2147483648 to 2147483647`},
		{stored, `{"nite":1}`, false, `attribute nite: c has no such attribute: use one of id, level, note, or add it to the type`},
	} {
		got, err := s.Merge(catalog.Props(c.stored), value.Parse(c.given), c.whole)
		if err != nil {
			got = catalog.Props(err.Error())
		}
		assert.Equal(t, catalog.Props(c.want), got, c.given)
	}
	assert.Equal(t, []string{`"id":null`, `"level":5`, `"note":null`}, s.Filled(`{"level":5}`))
}

func TestParsingAFilterValue(t *testing.T) {
	s := everyValue(t)
	for _, c := range []struct{ name, text, want string }{
		{"string", `a"5`, `"a\"5"`}, {"string", `null`, `"null"`}, {"boolean", "False", `false`},
		{"array<date>", "1970-01-01", `0`}, {"hive_principal_type", "user", `"USER"`},
		{"int", "five", ``}, {"hive_order", "{}", ``},
	} {
		got, err := s.Attributes[c.name].Parse(c.text)
		assert.Equal(t, c.want, got)
		assert.Equal(t, c.want == "", reason.Of(err) == reason.BadValue)
	}
}

func FuzzMergeIsAFixedPoint(f *testing.F) {
	for name, cases := range valueCases {
		for _, c := range cases {
			f.Add(name, c[0])
		}
	}
	s := everyValue(f)
	f.Fuzz(func(t *testing.T, name, text string) {
		given, err := value.Compact("attributes", "{"+value.Quote(name)+":"+text+"}", 4<<10)
		if err != nil {
			return
		}
		once, err := s.Merge("", value.Parse(given), true)
		if err != nil {
			require.ErrorIs(t, err, reason.BadValue)
			return
		}
		require.True(t, jsontext.Value(once.String()).IsValid(), once)
		for _, stored := range []catalog.Props{"", once} {
			twice, err := s.Merge(stored, value.Parse(string(once)), true)
			require.NoError(t, err)
			require.Equal(t, once, twice)
		}
	})
}

func BenchmarkMergeColumn(b *testing.B) {
	column := Builtin().Entities["hive_column"]
	given := value.Parse(`{"qualifiedName":"sales.orders.total@main","name":"total","type":"decimal(9,2)","position":7,"owner":"ada","comment":null}`)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := column.Merge("", given, true); err != nil {
			b.Fatal(err)
		}
	}
}
