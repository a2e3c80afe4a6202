package props

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/tagged"
	"github.com/taograph/taograph/internal/valid"
)

var noon = time.Date(2024, 2, 29, 12, 0, 0, 0, time.UTC)

func bigDecimal(text string) gtype.Value {
	return gtype.BigDecimal{Decimal: decimal.RequireFromString(text)}
}

// numbers are close to each other, and to the places where types round.
func numbers() (all gtype.List) {
	for _, n := range []int64{0, 1, -1, 127, 1<<24 - 1, 1 << 24, 1<<24 + 1, 123456789, 123456790, 123456792, 1 << 31, 1 << 53, 1<<53 + 1,
		1_700_000_000_123, math.MaxInt64, math.MinInt64} {
		all = append(all, gtype.Byte(n), gtype.Short(n), gtype.Int(n), gtype.Long(n), gtype.BigInt{Int: big.NewInt(n)},
			gtype.Float(n), gtype.Double(n), gtype.BigDecimal{Decimal: decimal.NewFromInt(n)})
	}
	for _, f := range []float64{0.1, -0.1, 0.5, 0.7, 1e-7, 1e21, 1e300, 5e-324, math.MaxFloat32, math.MaxFloat64, math.Copysign(0, -1),
		math.NaN(), math.Inf(1), math.Inf(-1)} {
		all = append(all, gtype.Float(f), gtype.Double(f), gtype.Double(float32(f)), gtype.Double(math.Nextafter(f, 0)))
	}
	longest, _ := new(big.Int).SetString("-"+strings.Repeat("9", gtype.MaxDigits), 10)
	return append(all, bigDecimal("0.1"), bigDecimal("0.10"), bigDecimal("0.10000000149011612"), bigDecimal("12e3"), bigDecimal("0e2"),
		bigDecimal("0.1000000000000000000001"), bigDecimal("1e-1000"), bigDecimal("1e1000"), gtype.BigInt{Int: longest})
}

func scalars(t testing.TB) gtype.List {
	all := append(numbers(), gtype.Bool(true), gtype.Bool(false), gtype.Char('é'), gtype.Char('"'), gtype.UUID{1, 2, 15: 3},
		gtype.Binary(""), gtype.Binary("\x00\xff}"), gtype.InetAddress("127.0.0.1"), gtype.Period{Years: 1, Days: -3}, gtype.Period{},
		gtype.Duration{}, gtype.Duration{Seconds: -90, Nanos: 5}, gtype.Duration{Seconds: math.MinInt64},
		gtype.Date(math.MaxInt64), gtype.Date(math.MinInt64), gtype.Timestamp(-1), gtype.DateTime{Time: noon.AddDate(999_990_000, 0, 0)})
	for _, d := range []time.Duration{0, time.Nanosecond, 120 * time.Millisecond, 123 * time.Millisecond, time.Second, -time.Hour} {
		at := noon.Add(d)
		all = append(all, gtype.DateTime{Time: at}, gtype.DateTime{Time: at.In(time.FixedZone("", -5400))}, gtype.Date(at.UnixMilli()),
			gtype.TemporalOf(gtype.InstantKind, at))
	}
	for kind, text := range map[gtype.TemporalKind]string{
		gtype.LocalDateKind: "2024-02-29", gtype.LocalDateTimeKind: "-0044-03-15T12:00", gtype.LocalTimeKind: "23:59:59.5",
		gtype.MonthDayKind: "--02-29", gtype.OffsetTimeKind: "10:15+01:00", gtype.YearKind: "2024", gtype.YearMonthKind: "2024-02",
		gtype.ZonedDateTimeKind: "2024-02-29T13:00:00+01:00[Europe/Oslo]", gtype.ZoneOffsetKind: "Z",
	} {
		v, err := gtype.ParseTemporal(kind, text)
		require.NoError(t, err)
		all = append(all, v)
	}
	for _, v := range all { // the strings that look like the others
		if text := mustJSON(v); text[0] == '"' {
			all = append(all, gtype.String(value.Unquote(text)))
		}
	}
	all = append(all, gtype.String("1"), gtype.String(`}#l"\`), gtype.String("a\x00b"), gtype.String("open"))
	slices.SortStableFunc(all, func(a, b gtype.Value) int { return strings.Compare(gtype.KeyOf(a).Text, gtype.KeyOf(b).Text) })
	return all
}

func randomValue(r *rand.Rand, from gtype.List, depth int) gtype.Value {
	if depth == 0 || r.IntN(2) == 0 {
		return from[r.IntN(len(from))]
	}
	parts := make(gtype.List, r.IntN(5))
	for i := range parts {
		if r.IntN(10) > 0 {
			parts[i] = randomValue(r, from, depth-1)
		}
	}
	switch r.IntN(3) {
	case 0:
		return parts
	case 1:
		return gtype.NewSet(parts...)
	}
	m := new(gtype.Map)
	for _, v := range parts {
		m.Put(randomValue(r, from, r.IntN(2)), v)
	}
	return m
}

func store(t testing.TB, ofVertex bool, fields ...Field) string {
	patch, err := Encode(fields, ofVertex)
	require.NoError(t, err)
	stored, err := value.CompactTyped("props", string(patch), valid.MaxVertexProps)
	require.NoError(t, err, patch)
	require.EqualValues(t, patch, stored)
	require.True(t, jsontext.Value(value.Plain(stored)).IsValid(), stored)
	return stored
}

func single(key string, v gtype.Value) Field { return Field{Key: key, Values: gtype.List{v}} }

func TestValuesComeBackAsTheyWereWritten(t *testing.T) {
	r, from := rand.New(rand.NewPCG(1, 2)), scalars(t)
	for _, v := range from {
		got := Decode(store(t, true, single("k", v)), true)[0].Values[0]
		require.Equal(t, gtype.KeyOf(v), gtype.KeyOf(got))
		require.Equal(t, mustJSON(v), mustJSON(got))
	}
	for round := range 300 {
		ofVertex := round%2 == 0
		var stored string
		model := map[string]Field{}
		for range 8 {
			f := Field{Key: string(rune('a'+r.IntN(5))) + `"}`, Multi: ofVertex && r.IntN(3) == 0}
			for n := r.IntN(4); n > 0 && (f.Multi || f.Values == nil); n-- {
				f.Values = append(f.Values, randomValue(r, from, 3))
			}
			stored = Updated(stored, graph.Props(store(t, ofVertex, f)))
			if model[f.Key] = f; f.Values == nil {
				delete(model, f.Key)
			}
			require.True(t, value.Valid(stored), stored)
			require.Len(t, Decode(stored, ofVertex), len(model))
			for key, want := range model {
				got := Decode(stored, ofVertex, key)[0]
				require.Equal(t, want.Multi, got.Multi, stored)
				require.Equal(t, gtype.KeyOf(want.Values), gtype.KeyOf(got.Values), stored)
			}
		}
	}
}

// These bytes are in users' stores.
func TestTheStoredForm(t *testing.T) {
	for want, v := range map[string]gtype.Value{
		`{"k":1}`:          gtype.Int(1),
		`{"k":1}#l`:        gtype.Long(1),
		`{"k":4294967296}`: gtype.Long(1 << 32),
		`{"k":1.0}`:        gtype.Double(1),
		`{"k":0.1}#f`:      gtype.Float(0.1),
		`{"k":"NaN"}#d`:    gtype.Double(math.NaN()),
		`{"k":1.50}#m`:     bigDecimal("1.50"),
		`{"k":"AP8="}#y`:   gtype.Binary("\x00\xff"),

		`{"k":"2024-02-29T12:00:00.000000000Z"}#t3600`:                         gtype.DateTime{Time: noon.In(time.FixedZone("", 3600))},
		`{"k":"9999-12-31T23:59:59.999999999Z"}#e0:9223372036854775:807000000`: gtype.Date(math.MaxInt64),

		`{"k":"PT1M"}#r60`:       gtype.Duration{Seconds: 60},
		`{"k":"2024"}#x5`:        gtype.Temporal{Kind: gtype.YearKind, Year: 2024},
		`{"k":[]}#L`:             gtype.List{},
		`{"k":[1,2,3]}#S(.b)`:    gtype.NewSet(gtype.Int(1), gtype.Byte(2), gtype.Int(3)),
		`{"k":{"7":"a"}}#O(i)`:   gtype.NewMap(gtype.Entry{Key: gtype.Int(7), Value: gtype.String("a")}),
		`{"k":[true,1]}#P(.s)`:   gtype.NewMap(gtype.Entry{Key: gtype.Bool(true), Value: gtype.Short(1)}),
		`{"k":{"a":["b",null]}}`: gtype.NewMap(gtype.Entry{Key: gtype.String("a"), Value: gtype.List{gtype.String("b"), nil}}),
	} {
		assert.Equal(t, want, store(t, true, single("k", v)))
	}
}

func TestWhatJSONCallsWrote(t *testing.T) {
	stored := `{"i":1,"l":2147483648,"n":9223372036854775808,"d":1e2,"huge":` + strings.Repeat("9", 5000) + `,"none":null,"empty":[],"a":[1,null]}`
	var names []string
	for _, f := range Decode(stored, true) {
		require.Len(t, f.Values, 1)
		names = append(names, f.Values[0].TypeName())
	}
	assert.Equal(t, []string{"Integer", "Long", "BigInteger", "Double", "Double", "Integer"}, names)
	assert.Equal(t, []Field{single("a", gtype.List{gtype.Int(1), nil})}, Decode(stored, false, "a"))

	fields := Decode(`{"a":1,"b":[2,2.5,9007199254740993],"c":3}`, true)
	AsDeclared(fields, []types.Property{{Name: "b", Type: "float"}, {Name: "a", Type: "float"}, {Name: "c", Type: "int"}})
	assert.Equal(t, []Field{
		single("a", gtype.Double(1)), {"b", gtype.List{gtype.Double(2), gtype.Double(2.5), gtype.Long(1<<53 + 1)}, true}, single("c", gtype.Int(3)),
	}, fields)
}

func TestWhatCannotBeStored(t *testing.T) {
	var deep, wide gtype.Value = gtype.Int(1), gtype.String("ab")
	for i := range 100 {
		if deep = (gtype.List{deep}); i < 50 {
			wide = gtype.List{wide, wide}
		}
	}
	many := new(gtype.BulkSet)
	_, err := many.Add(gtype.Int(1), math.MaxInt64)
	require.NoError(t, err)
	for _, c := range []struct {
		v    gtype.Value
		want string
	}{
		{&gtype.Vertex{ID: "a"}, "type Vertex cannot be stored"},
		{gtype.List{&gtype.Path{}}, "type Path cannot be stored"},
		{gtype.NewMap(gtype.Entry{Key: gtype.Enum{Type: "T", Name: "id"}}), "type T cannot be stored"},
		{gtype.Anonymous(), "type Traversal cannot be stored"},
		{gtype.String("\xff"), "not UTF-8"},
		{gtype.Char(0xd800), "no whole character"},
		{deep, "nested past the limit"},
		{wide, "past the limit of 1024 KiB"},
		{many, "past the limit of 1024 KiB"},
	} {
		_, err := Encode([]Field{single("k", c.v)}, true)
		assert.ErrorContains(t, err, c.want)
		assert.ErrorContains(t, err, `"k"`)
	}
}

func TestFindingOneKeyAllocatesNothingForTheOthers(t *testing.T) {
	const stored = `{"a":"text","b":[1,2,3],"c":{"x":1.5},"d":7}#.A(ll)O(.f)l`
	assert.Zero(t, testing.AllocsPerRun(10, func() { Decode(stored, true, "missing") }))
	assert.Equal(t, testing.AllocsPerRun(10, func() { Decode(`{"d":7}#l`, true, "d") }),
		testing.AllocsPerRun(10, func() { Decode(stored, true, "d") }))
}

// entry is a stored value as an index has it.
type entry struct {
	v        gtype.Value
	key, tag string
}

func entries(t *testing.T) (all []entry) {
	add := func(text, tag string) { all = append(all, entry{tagged.Unmarshal(text, tag), keyOf(text), tag}) }
	for _, v := range scalars(t) {
		text, tag, err := tagged.Marshal(v)
		require.NoError(t, err)
		add(text, tag)
		if at, ok := tagged.MomentOf(v); ok {
			add(value.Quote(tagged.ShortMomentText(at)), tag)
		}
	}
	add("0.10000000000000001", "")
	return all
}

func finder(t *testing.T, l Lookup) func(entry) bool {
	var where value.Where
	if l.Range != "" {
		var err error
		where, err = value.ParseWhere(`{"k":` + l.Range + "}")
		require.NoError(t, err)
	}
	var keys []string
	for _, text := range l.Values {
		require.False(t, where != nil && where[0].Admits(keyOf(text)) || slices.Contains(keys, keyOf(text)), "%v finds %s twice", l, text)
		keys = append(keys, keyOf(text))
	}
	return func(e entry) bool { return slices.Contains(keys, e.key) || where != nil && where[0].Admits(e.key) }
}

func TestALookupMissesNoEqualValue(t *testing.T) {
	stored := entries(t)
	for _, v := range scalars(t) {
		l, ok := Equal(v)
		finds := finder(t, l)
		for _, e := range stored {
			if equal := gtype.Equal(e.v, v); ok && equal != finds(e) && (equal || l.Exact && !value.PassesForText(e.tag)) {
				t.Errorf("%v for the %s %v is wrong about the %s %v", l, v.TypeName(), v, e.v.TypeName(), e.v)
			}
		}
	}
	for text, v := range map[string]gtype.Value{"29": gtype.Long(29), "0.5": gtype.Double(0.5), `"open"`: gtype.String("open")} {
		l, ok := Equal(v)
		assert.True(t, ok)
		assert.Equal(t, Lookup{Values: []string{text}, Exact: true}, l)
	}
	for _, v := range (gtype.List{nil, gtype.List{}, gtype.Float(1 << 24), gtype.String("\xff"), &gtype.Vertex{}}) {
		_, ok := Equal(v)
		assert.False(t, ok, v)
	}
}

func TestALookupMissesNoValueInARange(t *testing.T) {
	stored, served := entries(t), 0
	for _, v := range scalars(t) {
		if text := mustJSON(v); len(text) > 100 { // whose comparisons are slow
			continue
		}
		for _, ends := range [][2]Bound{{{v, true}}, {{v, false}}, {1: {v, true}}, {1: {v, false}}, {{v, true}, {v, true}}} {
			l, ok := Between(ends[0], ends[1])
			if !ok {
				continue
			}
			served++
			finds := finder(t, l)
			for _, e := range stored {
				if !finds(e) && (end{ends[0], -1}).admits(e.v) && (end{ends[1], 1}).admits(e.v) {
					t.Errorf("%v for the %s %v misses the %s %v", l, v.TypeName(), ends, e.v.TypeName(), e.v)
				}
			}
		}
	}
	assert.Greater(t, served, 1000)
	l, _ := Between(Bound{Value: gtype.Int(0)}, Bound{Value: gtype.Int(30)})
	assert.Equal(t, Lookup{Range: `{"gt":0,"lt":30}`}, l)
}

func FuzzStoredProperties(f *testing.F) {
	f.Add(`{"a":[1,"x",{"2":0.5}],"b":"2024-02-29T12:00:00Z","c":[1,2]}#S(lcO(nf))t60P(m)`)
	f.Add(`{"a":"PT1M","b":"2024","c":1e9}#r60x5m`)
	f.Fuzz(func(t *testing.T, text string) {
		Decode(text, true) // damage must not panic
		stored, err := value.CompactTyped("props", text, 4<<10)
		if err != nil || stored == "" {
			return
		}
		require.True(t, value.Valid(stored))
		require.True(t, jsontext.Value(value.Plain(stored)).IsValid())
		for _, field := range Decode(stored, true) {
			again := Decode(store(t, true, field), true)[0]
			require.Equal(t, gtype.KeyOf(field.Values), gtype.KeyOf(again.Values))
		}
	})
}
