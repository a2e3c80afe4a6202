package parser

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

// describeValue writes a value with the type of each of its parts.
func describeValue(v gtype.Value) string {
	switch v := v.(type) {
	case gtype.List:
		parts := make([]string, len(v))
		for i, item := range v {
			parts[i] = describeValue(item)
		}
		return "[" + strings.Join(parts, " ") + "]"
	case *gtype.Set:
		return "set" + describeValue(v.Items())
	case *gtype.Map:
		return "map" + describeValue(v.Keys()) + describeValue(v.Values())
	case gtype.P:
		return "P." + v.Name + describeValue(gtype.List(v.Args))
	case gtype.Strategy:
		if v.Config == nil {
			return v.Name
		}
		return v.Name + " " + describeValue(v.Config)
	case *gtype.Bytecode:
		var text string
		for _, in := range v.Source {
			text += "@" + in.Name + describeValue(gtype.List(in.Args))
		}
		for _, in := range v.Steps {
			text += "." + in.Name + describeValue(gtype.List(in.Args))
		}
		return "<" + text + ">"
	case gtype.String:
		return fmt.Sprintf("%q", v)
	case gtype.Int, gtype.Bool, nil:
		return gtype.Text(v)
	}
	return v.TypeName() + ":" + gtype.Text(v)
}

var testBindings = map[string]gtype.Value{"x": gtype.Long(7), "from": gtype.String("ann"), "nothing": nil, "out": gtype.Int(1)}

var arguments = [][2]string{
	{`0, -1, +2, 2147483647, 2147483648, -2147483648`, `0 -1 2 2147483647 Long:2147483648 -2147483648`},
	{`9223372036854775808, -9223372036854775808`, `BigInteger:9223372036854775808 Long:-9223372036854775808`},
	{`-128b, 1B, 2s, 3i, 4L, 5l, 6n`, `Byte:-128 Byte:1 Short:2 3 Long:4 Long:5 BigInteger:6`},
	{`0x1F, 0Xffl, -0x1b, 0x1e, 017, 1_000_000, 0b`, `31 Long:255 -27 30 15 1000000 Byte:0`},
	{
		`1.5, .5, 1e3, 1.5E-2, 1f, 2.5F, 3d, 010.5`,
		`Double:1.5 Double:0.5 Double:1000.0 Double:0.015 Float:1.0 Float:2.5 Double:3.0 Double:10.5`,
	},
	{`1.50m, 2M, -0.0`, `BigDecimal:1.50 BigDecimal:2 Double:-0.0`},
	{`NaN, Infinity, +Infinity, -Infinity, Float.NaN`, `Double:NaN Double:Infinity Double:Infinity Double:-Infinity Float:NaN`},
	{`(int) 1, (long) -2, (float)1.5, (short) 3s, (4), [1] as Set`, `1 Long:-2 Float:1.5 Short:3 4 set[1]`},
	{`new BigInteger('-010'), new BigDecimal('0.50'), new Timestamp(0L)`, `BigInteger:-10 BigDecimal:0.50 Timestamp:1970-01-01T00:00:00Z`},
	{`true, false, null`, `true false null`},
	{`'', "", 'a"b', "a'b", 'é😀', '// /*'`, `"" "" "a\"b" "a'b" "é😀" "// /*"`},
	{`'\b\t\n\f\r\"\'\\', '\101\0\477', '\u00e9\uD83D\uDE00', "\$a ${b}"`, `"\b\t\n\f\r\"'\\" "A\x00'7" "é😀" "$a ${b}"`},
	{"'''a'b\nc''', \"\"\"d\"e\"\"\"", `"a'b\nc" "d\"e"`},
	{`[], [1, [2], 'a',], [null], {}, {1, 1, 1L}`, `[] [1 [2] "a"] [null] set[] set[1 Long:1]`},
	{`1..3, 1..-1, 2L..2, 'a1'..'a3'`, `[1 2 3] [1 0 -1] [Long:2] ["a1" "a2" "a3"]`},
	{`[:], [a: 1, 'b c': null, label: 2, new: 3, x: x]`, `map[][] map["a" "b c" "label" "new" "x"][1 null 2 3 Long:7]`},
	{`[(label): 1, T.id: 2, (Direction.from): 3, (x): 4]`, `map[T:label T:id Direction:OUT Long:7][1 2 3 4]`},
	{`[1: 2, -1.5: 3, [4]: 5, {6}: 7, ([a: 8]): 9]`, `map[1 Double:-1.5 [4] set[6] map["a"][8]][2 3 5 7 9]`},
	{
		`datetime('2024-05'), DateTime('2024-05-17T09:30+0100')`,
		`OffsetDateTime:2024-05-01T00:00:00Z OffsetDateTime:2024-05-17T09:30:00+01:00`,
	},
	{`datetime("2024-05-17T09:30:01.25"), new Date(1000)`, `OffsetDateTime:2024-05-17T09:30:01.25Z Date:1970-01-01T00:00:01Z`},
	{`UUID('00000000-0000-0000-0000-0000000000AB')`, `UUID:00000000-0000-0000-0000-0000000000ab`},
	{`java.util.UUID.fromString('00000000-0000-0000-0000-000000000001')`, `UUID:00000000-0000-0000-0000-000000000001`},
	{`new Vertex(1), new ReferenceVertex('b', 'a')`, `Vertex:v[1] Vertex:v[b]`},
	{
		`id, T.value, to, Direction.BOTH, local, values, desc`,
		`T:id T:value Direction:IN Direction:BOTH Scope:local Column:values Order:desc`,
	},
	{
		`all, sum, none, onMatch, list, day, normSack`,
		`Pop:all Operator:sum Pick:none Merge:onMatch Cardinality:list DT:day Barrier:normSack`,
	},
	{`GType.INT, GType.bigDecimal, GType.list, STRING, UUID`, `GType:INT GType:BIGDECIMAL GType:LIST GType:STRING GType:UUID`},
	{`VertexProperty.Cardinality.set, org.apache.tinkerpop.gremlin.structure.T.id`, `Cardinality:set T:id`},
	{`WithOptions.tokens, WithOptions.all, labels, WithOptions.map`, `"~tinkerpop.valueMap.tokens" 15 2 1`},
	{`x, from, Direction.from, nothing, out, out()`, `Long:7 "ann" Direction:OUT null 1 <.out[]>`},
	{`eq(1), P.within(1, 2), within([1]), TextP.regex('a')`, `P.eq[1] P.within[1 2] P.within[[1]] P.regex["a"]`},
	{`gt(1).and(lt(5)).and(neq(3)).or(eq(0))`, `P.or[P.and[P.gt[1] P.lt[5] P.neq[3]] P.eq[0]]`},
	{`gt(1).negate(), not(gt(1)), P.not(gt(1)), not(out())`, `P.not[P.gt[1]] P.not[P.gt[1]] P.not[P.gt[1]] <.not[<.out[]>]>`},
	{`textContains('a'), Text.textFuzzy('b')`, `P.textContains["a"] P.textFuzzy["b"]`},
	{`set(1), Cardinality.single('a')`, `<@CardinalityValueTraversal["set" 1]> <@CardinalityValueTraversal["single" "a"]>`},
	{`__.in().values(), label(), values('a').sum(), __.start()`, `<.in[].values[]> <.label[]> <.values["a"].sum[]> <>`},
	{`g.V(1).next()`, `<.V[1].next[]>`},
	{`ReadOnlyStrategy, new ReadOnlyStrategy(), ReadOnlyStrategy.instance()`, `ReadOnlyStrategy ReadOnlyStrategy ReadOnlyStrategy`},
	{`new SeedStrategy(seed: 1), SubgraphStrategy(edges: out())`, `SeedStrategy map["seed"][1] SubgraphStrategy map["edges"][<.out[]>]`},
	{`new SeedStrategy(2L)`, `SeedStrategy map["seed"][Long:2]`},
	{
		`PartitionStrategy.build().partitionKey('p').readPartitions('a').create()`,
		`PartitionStrategy map["partitionKey" "readPartitions"]["p" ["a"]]`,
	},
}

func TestArguments(t *testing.T) {
	for _, c := range arguments {
		script, err := Parse("g.inject("+c[0]+")", testBindings, gtype.V38)
		require.NoError(t, err, c[0])
		assert.Equal(t, "<.inject["+c[1]+"]>", describeValue(script[0]), c[0])
	}
}

var statements = [][2]string{
	{`''`, `""`},
	{`1; [2];;`, `1 [2]`},
	{"g.V() g.E()\ng.V().\n out()\n .in();", `<.V[]> <.E[]> <.V[].out[].in[]>`},
	{"\uFEFF// a\ng /* b\n */ . V( /**/ ) // c", `<.V[]>`},
	{`g.with('a').withSack(1).V().with('b').toList()`, `<@with["a"]@withSack[1].V[].with["b"].toList[]>`},
	{`g.tx().begin(); g.tx().commit(); g.tx().rollback()`, `<@tx["begin"]> <@tx["commit"]> <@tx["rollback"]>`},
}

func TestStatements(t *testing.T) {
	for _, c := range statements {
		script, err := Parse(c[0], nil, gtype.V38)
		require.NoError(t, err, c[0])
		assert.Equal(t, "["+c[1]+"]", describeValue(gtype.List(script)), c[0])
	}
}

func TestInstructionsHaveTheirPlaces(t *testing.T) {
	script, err := Parse("g.V('é\n😀').\r\n\twhere(out())", nil, gtype.V38)
	require.NoError(t, err)
	steps := script[0].(*gtype.Bytecode).Steps
	assert.Equal(t, gtype.Place{Line: 1, Column: 3}, steps[0].Place)
	assert.Equal(t, gtype.Place{Line: 3, Column: 2}, steps[1].Place)
	assert.Equal(t, gtype.Place{Line: 3, Column: 8}, steps[1].Args[0].(*gtype.Bytecode).Steps[0].Place)
}

func TestBareKeysOfAMergeAreTokensIn37(t *testing.T) {
	const query = "g.mergeE([label: [id: 1], key: 2]).option(onCreate, [from: 3]).constant([to: 4])"
	for version, want := range map[gtype.Version]string{
		gtype.V37: `<.mergeE[map[T:label "key"][map["id"][1] 2]].option[Merge:onCreate map[Direction:OUT][3]].constant[map["to"][4]]>`,
		gtype.V38: `<.mergeE[map["label" "key"][map["id"][1] 2]].option[Merge:onCreate map["from"][3]].constant[map["to"][4]]>`,
	} {
		script, err := Parse(query, nil, version)
		require.NoError(t, err)
		assert.Equal(t, want, describeValue(script[0]))
	}
}

func TestNowAndRandomValues(t *testing.T) {
	before := time.Now().Truncate(time.Millisecond)
	script, err := Parse("datetime(); UUID(); UUID()", nil, gtype.V37)
	require.NoError(t, err)
	assert.WithinRange(t, time.UnixMilli(int64(script[0].(gtype.Date))), before, time.Now())
	assert.NotEqual(t, script[1], script[2])
}

var refusals = [][2]string{
	{" // nothing", "the query is empty"},
	{"g.V('\xff')", "not valid UTF-8"},
	{"g", `column 2: expected "." and a step`},
	{"g.V", `column 4: expected "(", and found the end of the query`},
	{"g.V().", "column 7: expected the name of a step"},
	{"g.V(1,)", `column 7: expected a value, and found ")"`},
	{"g.V(1 2)", `column 7: expected "," or ")", and found "2"`},
	{"g.V())", `column 6: expected "." or the end of the statement`},
	{"g.V() out()", `column 7: expected "." or the end of the statement`},
	{"g.V()\nout()", "line 2, column 1: a traversal starts with g"},
	{"g.V('a)", "column 5: the string has no closing quotation mark"},
	{`g.V('a\`, "column 5: the string has no closing quotation mark"},
	{"g.V() /* a", "column 7: the comment has no end"},
	{`g.V('\d')`, `a backslash cannot go before "d"`},
	{`g.V('\u12')`, "four hexadecimal digits"},
	{`g.V('\uD83Dx')`, "half of a surrogate pair"},
	{"g.V(128b)", "too large for its type"},
	{"g.V(9223372036854775808L)", "too large for its type"},
	{"g.V(1e39f)", "too large for its type"},
	{"g.V(12abc)", "not a number"},
	{"g.V(new BigInteger(1))", "not a number"},
	{"g.V(08)", "not a number"},
	{"g.V(1.5L)", "not a number"},
	{"g.V(1.5..2)", "a range is of whole numbers"},
	{"g.V([1, a: 2])", `expected "," or "]"`},
	{"g.V([a: 1, 2])", `expected ":"`},
	{"g.V(who)", `"who" is not a token of Gremlin, and has no binding`},
	{"g.V(T.name)", `"T.name" is not a name in Gremlin`},
	{"g.V(datetime('2024-02-30'))", "ISO 8601"},
	{"g.V(UUID('a'))", "a UUID is"},
	{"g.V().is(gt(1).and(2))", "can follow a predicate"},
	{"g.V().where(out().next())", "next() ends a traversal that starts with g"},
	{"g.tx().open()", "begin(), commit() or rollback()"},
	{"g.V(g.tx().commit())", "a statement of its own"},
	{"h.V()", "a traversal starts with g"},
	{"g.V().filter{it.get()}", "closure (lambda) is Groovy"},
	{"g.V().map({it.get()})", "closure (lambda) is Groovy"},
	{"g.V().map({v -> v})", "closure (lambda) is Groovy"},
	{"def a = 1", "def is Groovy"},
	{"a = g.V().next()", "an assignment is Groovy"},
	{"Vertex a = g.V().next()", "an assignment is Groovy"},
	{"g.V(1+1)", "arithmetic, or an operator such as +, is Groovy"},
	{"100\n-1", "arithmetic"},
	{"g.V()[0]", "a subscript is Groovy"},
	{"g.V().toList().size()", "a call on the result of toList() is Groovy"},
	{"graph.traversal().V()", "a call on graph is Groovy"},
	{"mgmt.commit()", "a call on mgmt is Groovy"},
	{"new File('a')", "new File is Groovy"},
}

func TestRefusals(t *testing.T) {
	for _, c := range refusals {
		_, err := Parse(c[0], nil, gtype.V38)
		assert.ErrorIs(t, err, fault.Invalid, c[0])
		assert.ErrorContains(t, err, c[1], c[0])
	}
}

func TestAnErrorShowsItsPlace(t *testing.T) {
	_, err := Parse("g.V().\n\thas('é' 1).\n out()", nil, gtype.V38)
	require.EqualError(t, err, `syntax error at line 2, column 10: expected "," or ")", and found "1"
   has('é' 1).
           ^`)

	long := strings.Repeat(".out()", 1000)
	_, err = Parse("g.V()"+long+"#"+long, nil, gtype.V38)
	lines := strings.Split(err.Error(), "\n")
	assert.Less(t, len(lines[1]), 100)
	assert.Equal(t, strings.Index(lines[1], "#"), strings.Index(lines[2], "^"))
}

func TestLimits(t *testing.T) {
	bindings := map[string]gtype.Value{"large": gtype.String(strings.Repeat("a", 1<<20))}
	stem := strings.Repeat("a", 1<<20)
	for _, c := range [][2]string{
		{strings.Repeat(" ", MaxBytes) + "1", "10 MiB"},
		{"g" + strings.Repeat(".V()", gtype.MaxSteps+1), "100000 steps"},
		{strings.Repeat("1;", gtype.MaxSteps+1), "100000 steps"},
		{strings.Repeat("[", 1<<20), "128 levels"},
		{strings.Repeat("(", 1<<20), "128 levels"},
		{"g.V()." + strings.Repeat("not(", 1<<20), "128 levels"},
		{"gt(1)" + strings.Repeat(".negate()", 1000), "128 levels"},
		{fmt.Sprint(math.MinInt64, "..", math.MaxInt64), "1000000 values"},
		{"[1..600000, 1..600000]", "1000000 values"},
		{"'" + stem + "a'..'" + stem + "😀'", "1000000 values"},
		{strings.Repeat("9", 1<<20), "digits"},
		{"1e999999999m", "digits"},
		{"1e99999999999", "digits"},
		{strings.Repeat("{", 100) + "1..900000" + strings.Repeat("}", 100), "sets and map keys"},
		{"[" + strings.Repeat("large,", 66) + "]", "64 MiB"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Parse(c[0], bindings, gtype.V38)
		runtime.ReadMemStats(&after)
		require.ErrorIs(t, err, fault.TooLarge, c[1])
		assert.ErrorContains(t, err, c[1])
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(64<<20), c[1])
	}
}

func TestAChainAtTheLimitIsRead(t *testing.T) {
	script, err := Parse("g"+strings.Repeat(".addV('a').property('b', 1)", gtype.MaxSteps/2), nil, gtype.V38)
	require.NoError(t, err)
	assert.Len(t, script[0].(*gtype.Bytecode).Steps, gtype.MaxSteps)
}

func FuzzParse(f *testing.F) {
	for _, c := range arguments {
		f.Add("g.inject(" + c[0] + ")")
	}
	for _, c := range append(statements, refusals...) {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, query string) {
		script, err := Parse(query, testBindings, gtype.V38)
		if err != nil {
			require.Contains(t, []fault.Code{fault.Invalid, fault.TooLarge}, fault.CodeOf(err), "%v", err)
			require.Less(t, len(err.Error()), 2000)
			return
		}
		require.NotEmpty(t, script)
		padded, err := Parse("/**/\n"+query+"\n;", testBindings, gtype.V37)
		require.NoError(t, err)
		require.Len(t, padded, len(script))
	})
}

// Any text can be written as a string, and comes back the same.
func FuzzString(f *testing.F) {
	f.Add("a'\"\\\n é😀")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "?")
		script, err := Parse("'"+strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text)+"'", nil, gtype.V38)
		require.NoError(t, err)
		require.Equal(t, gtype.Script{gtype.String(text)}, script)
	})
}
