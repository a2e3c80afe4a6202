package parser

import (
	"math"
	"strings"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/predicate"
)

// constants has each token under its name with its class, such as T.id, and under its name alone.
var constants = newConstants()

func newConstants() map[string]gtype.Value {
	all := map[string]gtype.Value{
		"true": gtype.Bool(true), "false": gtype.Bool(false), "null": nil,
		"NaN": gtype.Double(math.NaN()), "Infinity": gtype.Double(math.Inf(1)),
	}
	// Where two classes have a name, the first keeps it.
	add := func(class, name string, v gtype.Value) {
		all[class+"."+name] = v
		if _, taken := all[name]; !taken {
			all[name] = v
		}
	}
	for _, enum := range [][2]string{
		{"T", "id label key value"},
		{"Direction", "OUT IN BOTH"},
		{"Scope", "local global"},
		{"Column", "keys values"},
		{"Order", "asc desc shuffle"},
		{"Pop", "first last all mixed"},
		{"Operator", "addAll and assign div max min minus mult or sum sumLong"},
		{"Pick", "any none unproductive"},
		{"Merge", "onCreate onMatch outV inV"},
		{"Cardinality", "single list set"},
		{"DT", "second minute hour day"},
		{"Barrier", "normSack"},
	} {
		for name := range strings.FieldsSeq(enum[1]) {
			add(enum[0], name, gtype.Enum{Type: enum[0], Name: name})
		}
	}
	add("Direction", "from", gtype.Out)
	add("Direction", "to", gtype.In)

	add("WithOptions", "tokens", gtype.String("~tinkerpop.valueMap.tokens"))
	add("WithOptions", "indexer", gtype.String("~tinkerpop.index.indexer"))
	for name, n := range map[string]gtype.Int{"none": 0, "ids": 1, "labels": 2, "keys": 4, "values": 8, "all": 15, "list": 0, "map": 1} {
		add("WithOptions", name, n)
	}

	for _, name := range predicate.GTypes() {
		add("GType", name, gtype.Enum{Type: "GType", Name: name})
		all["GType."+strings.ToLower(name)] = all["GType."+name]
	}
	for _, name := range []string{"bigDecimal", "bigInt", "dateTime"} {
		all["GType."+name] = all["GType."+strings.ToUpper(name)]
	}

	// The options of steps that are refused are read, so that the error names the step.
	for _, options := range [][3]string{
		{"IO", "~tinkerpop.io.", "reader writer registry"},
		{"IO", "", "graphml graphson gryo"},
		{"ConnectedComponent", "~tinkerpop.connectedComponent.", "component edges propertyName"},
		{"PageRank", "~tinkerpop.pageRank.", "edges times propertyName"},
		{"PeerPressure", "~tinkerpop.peerPressure.", "edges times propertyName"},
		{"ShortestPath", "~tinkerpop.shortestPath.", "target edges distance maxDistance includeEdges"},
	} {
		for name := range strings.FieldsSeq(options[2]) {
			all[options[0]+"."+name] = gtype.String(options[1] + name)
		}
	}

	all["Tokens.ARGS_EVAL_TIMEOUT"] = gtype.String("evaluationTimeout")

	// Drivers that translate a traversal to text write these.
	for name, f := range map[string]float64{"NaN": math.NaN(), "POSITIVE_INFINITY": math.Inf(1), "NEGATIVE_INFINITY": math.Inf(-1)} {
		all["Double."+name], all["Float."+name] = gtype.Double(f), gtype.Float(f)
	}
	return all
}
