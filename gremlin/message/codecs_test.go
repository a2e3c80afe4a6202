package message_test

import (
	"bytes"
	"context"
	"math"
	"math/big"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/gremlin/graphbinary"
	"github.com/taograph/taograph/gremlin/graphson"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/message"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
)

// These tests hold both formats to the same rules.

type codec struct {
	name    string
	encode  func([]byte, gtype.Value) ([]byte, error)
	decode  func(context.Context, []byte) (gtype.Value, error)
	request func(context.Context, []byte) (message.Request, error)
}

var (
	binary = codec{"GraphBinary", graphbinary.Append, graphbinary.Decode, graphbinary.DecodeRequest}
	json   = codec{"GraphSON", graphson.Writer{}.Append, graphson.Decode, graphson.DecodeRequest}
	codecs = []codec{binary, json}
)

func (c codec) encoded(t testing.TB, v gtype.Value) []byte {
	b, err := c.encode(nil, v)
	require.NoError(t, err)
	return b
}

func scalar(r *rand.Rand) gtype.Value {
	n := r.Int64() >> r.IntN(64) * int64(1-2*r.IntN(2))
	huge := new(big.Int).Lsh(big.NewInt(n), uint(r.IntN(200)))
	at := time.Unix(n%(1<<40), r.Int64N(3)*123_456).In(time.FixedZone("", (r.IntN(9)-4)*5417))
	day := gtype.Temporal{Kind: gtype.LocalDateKind, Year: int(n % 20_000), Month: 1 + r.IntN(12), Day: 1 + r.IntN(28)}
	all := gtype.List{
		nil, gtype.Bool(n > 0), gtype.Byte(n), gtype.Short(n), gtype.Int(n), gtype.Long(n), gtype.Long(math.MinInt64),
		gtype.Float(n) / 3, gtype.Double(n) / 7, gtype.Double(math.Inf(-1)), gtype.Double(math.NaN()), gtype.Double(math.Copysign(0, -1)),
		gtype.BigInt{Int: huge}, gtype.BigDecimal{Decimal: decimal.NewFromBigInt(huge, int32(r.IntN(60)-30))},
		gtype.String("\"é\\\x00😀" + strconv.Itoa(int(n))), gtype.String(""), gtype.Char('€'), gtype.Binary("\xff\x00"), gtype.UUID{1, byte(n)},
		gtype.Date(n), gtype.Timestamp(n), gtype.DateTime{Time: at}, gtype.TemporalOf(gtype.InstantKind, at.UTC()), day,
		gtype.Duration{Seconds: n, Nanos: r.Int32N(2) * r.Int32N(1e9)}, gtype.Period{Years: int32(n), Days: -1}, gtype.InetAddress("::1"),
		gtype.Label, gtype.Enum{Type: "GType", Name: "INT"}, gtype.Class("a.B"), gtype.Lambda{Language: "x", Script: "y", Arguments: -1},
	}
	return all[r.IntN(len(all))]
}

func value(r *rand.Rand, depth int) gtype.Value {
	if depth == 0 {
		return scalar(r)
	}
	a, b := value(r, depth-1), value(r, r.IntN(depth))
	id := scalar(r)
	bulks, tree := new(gtype.BulkSet), new(gtype.Tree)
	_, _ = bulks.Add(a, 3)
	tree.Children.Put(a, new(gtype.Tree))
	vertex := &gtype.DetachedVertex{ID: id, Label: "v", Properties: []*gtype.DetachedVertexProperty{{ID: id, Label: "k", Value: a}}}
	end := gtype.DetachedVertex{ID: id, Label: "v"}
	edge := &gtype.DetachedEdge{ID: id, Label: "e", In: end, Out: end, Properties: []*gtype.DetachedProperty{{Key: "k", Value: a}}}
	all := gtype.List{
		gtype.List{a, b}, gtype.List{}, gtype.NewSet(a, b), gtype.NewMap(gtype.Entry{Key: a, Value: b}), bulks, tree, vertex, edge,
		&gtype.Graph{Vertices: gtype.List{vertex}, Edges: gtype.List{edge}}, gtype.Traverser{Value: a, Bulk: 2},
		&gtype.Path{Objects: gtype.List{a, b}, Labels: [][]string{{"x", "y"}, nil}}, gtype.Binding{Name: "x", Value: a},
		gtype.P{Name: "between", Args: gtype.List{a, b}}, gtype.P{Name: "within", Args: gtype.List{gtype.List{a}}},
		gtype.Strategy{Name: "SomeStrategy", Config: gtype.NewMap(gtype.Entry{Key: gtype.String("k"), Value: a})},
		&gtype.Bytecode{Source: []gtype.Instruction{gtype.NewInstruction("with", a)}, Steps: []gtype.Instruction{gtype.NewInstruction("V", b)}},
		&gtype.TraversalMetrics{Nanos: 1500, Steps: []*gtype.Metrics{{ID: "1", Name: "V", Nanos: 7}}},
	}
	return all[r.IntN(len(all))]
}

func TestAValueSurvivesEitherFormat(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 800 {
		v := value(r, i%4)
		for _, c := range codecs {
			got, err := c.decode(t.Context(), c.encoded(t, v))
			require.NoError(t, err, "%s", json.encoded(t, v))
			require.Equal(t, string(json.encoded(t, v)), string(json.encoded(t, got)), c.name)
			require.Equal(t, binary.encoded(t, v), binary.encoded(t, got), "%s: %s", c.name, json.encoded(t, v))
		}
		untyped, err := graphson.Writer{Untyped: true}.Append(nil, v)
		require.NoError(t, err)
		require.True(t, jsontext.Value(untyped).IsValid(jsontext.AllowDuplicateNames(true)), "%s", untyped)
	}
}

func TestGraphSONAsDriversWriteIt(t *testing.T) {
	typed := func(name, value string) string { return `{"@type":"` + name + `","@value":` + value + `}` }
	seeded := gtype.Strategy{Name: "SeedStrategy", Config: gtype.NewMap(gtype.Entry{Key: gtype.String("seed"), Value: gtype.Int(1)})}
	for text, want := range map[string]gtype.Value{
		`[1, 2147483648, 1.0, 1e2]`:           gtype.List{gtype.Int(1), gtype.Long(1 << 31), gtype.Double(1), gtype.Double(100)},
		`9223372036854775808`:                 gtype.BigInt{Int: new(big.Int).Lsh(big.NewInt(1), 63)},
		`{"@value": 5, "@type": "g:Int64"}`:   gtype.Long(5),
		`{"@type": 1}`:                        gtype.NewMap(gtype.Entry{Key: gtype.String("@type"), Value: gtype.Int(1)}),
		typed("g:Int64", `"5"`):               gtype.Long(5),
		typed("g:Date", `1500.0`):             gtype.Date(1500),
		typed("gx:Byte", `255`):               gtype.Byte(-1),
		typed("g:Direction", `"from"`):        gtype.Out,
		typed("gx:Duration", `"-P1DT0.5S"`):   gtype.Duration{Seconds: -86401, Nanos: 5e8},
		typed("g:ReadOnlyStrategy", `{}`):     gtype.Strategy{Name: "ReadOnlyStrategy"},
		typed("g:SeedStrategy", `{"seed":1}`): seeded,

		typed("g:SeedStrategy", `{"fqcn":"a.b.SeedStrategy","conf":{"seed":1}}`): seeded,
		typed("gx:OffsetDateTime", `"1970-01-01T00:00:01.500Z"`):                 gtype.DateTime{Time: time.UnixMilli(1500).UTC()},
	} {
		got, err := graphson.Decode(t.Context(), []byte(text))
		require.NoError(t, err, text)
		assert.Equal(t, string(json.encoded(t, want)), string(json.encoded(t, got)), text)
	}
	for text, want := range map[string]string{
		``: "ends too soon", `1 2`: "more follows", "\"\xff\"": "UTF-8", `1e999`: "no floating-point number",
		typed("g:Int32", "2147483648"): "32 bits", typed("g:Map", "[1]"): "even number", typed("g:List", "{}"): "must be an array",
		typed("g:Bytecode", `{"step":[[]]}`): "no name", typed("gx:LocalDate", `"2023-02-29"`): "out of range",
		typed("gx:Instant", `"2023-02-28"`): "no Instant", typed("janusgraph:Geoshape", "1"): "JanusGraph's type",
		typed("gx:BigDecimal", "1e100000"): "digits", strings.Repeat("9", 1<<20): "digits",
	} {
		_, err := graphson.Decode(t.Context(), []byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestBadGraphBinaryIsRefused(t *testing.T) {
	for data, want := range map[string]string{
		"\x77\x00": "no type with the code 0x77", "\x01\x02": "flag", "\xfe\x01\x00": "1 bytes follow",
		"\x03\x00\xff\xff\xff\xff": "size of -1", "\x09\x00\x7f\xff\xff\xff": "size of 2147483647", "\x03\x00\x00\x00\x00\x01\xff": "UTF-8",
		"\x22\x00\x80\x00\x00\x00\x00\x00\x00\x01\x01": "digits", "\x23\x00\x00\x00\x10\x00" + strings.Repeat("\x01", 4096): "digits",
		"\x84\x00\x00\x00\x07\xe0\x0d\x01": "out of range", "\x00\x00\x00\x00\x1djanusgraph.RelationIdentifier": "id of an edge is a string",
		"\x2a\x00\x00\x00\x00\x01\xfe\x01\x7f\xff\xff\xff\xff\xff\xff\xff": "when it is decoded",
		"\x2a\x00\x00\x00\x00\x01\xfe\x01\xff\xff\xff\xff\xff\xff\xff\xff": "less than 1",
	} {
		_, err := graphbinary.Decode(t.Context(), []byte(data))
		assert.ErrorContains(t, err, want)
	}
}

func TestNestingHasALimit(t *testing.T) {
	var v gtype.Value
	for range message.MaxDepth {
		v = gtype.List{v}
	}
	for _, c := range codecs {
		_, err := c.decode(t.Context(), c.encoded(t, v))
		require.NoError(t, err)
		_, err = c.decode(t.Context(), c.encoded(t, gtype.List{v}))
		require.ErrorIs(t, err, fault.TooLarge)
	}
	_, err := graphbinary.Decode(t.Context(), append([]byte("\x2b\x00"), bytes.Repeat([]byte("\x00\x00\x00\x01\xfe\x01"), 1<<20)...))
	require.ErrorContains(t, err, "nested past")

	lease := memory.NewBudget(memory.DefaultLimit).Lease("")
	_, err = graphbinary.Decode(memory.With(t.Context(), lease), bytes.Repeat([]byte("\x09\x00\x00\x04\x00\x00"), 1<<17))
	require.ErrorContains(t, err, "nested past")
	require.Less(t, lease.Taken(), 2<<20, "for lists that only declare their sizes")
}

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestADecoderTakesTheMemoryThatItUses(t *testing.T) {
	const n, unreserved = 3000, 64 << 10
	many := func(item func(int) gtype.Value) (list gtype.List) {
		for i := range n {
			list = append(list, item(i))
		}
		return list
	}
	r := rand.New(rand.NewPCG(3, 4))
	var nested gtype.Value = gtype.String(strings.Repeat("x", 10*n))
	for range 100 {
		nested = gtype.NewSet(nested)
	}
	for name, v := range map[string]gtype.Value{
		"scalars":    many(func(int) gtype.Value { return scalar(r) }),
		"structures": many(func(int) gtype.Value { return value(r, 1) })[:n/4],
		"small sets": many(func(i int) gtype.Value { return gtype.NewSet(gtype.Int(i)) }),
		"small maps": many(func(i int) gtype.Value { return gtype.NewMap(gtype.Entry{Key: gtype.Int(i)}) }),
		"empty sets": many(func(int) gtype.Value { return new(gtype.BulkSet) }),
		"a set":      gtype.NewSet(many(func(i int) gtype.Value { return gtype.Int(i) })...),
		"nested":     nested,
	} {
		for _, c := range codecs {
			data, lease := c.encoded(t, v), memory.NewBudget(memory.DefaultLimit).Lease("")
			before := liveBytes()
			got, err := c.decode(memory.With(t.Context(), lease), data)
			require.NoError(t, err)
			assert.Greater(t, lease.Taken()*5/4+unreserved, liveBytes()-before, "%s in %s", name, c.name)
			runtime.KeepAlive([]any{got, data})
		}
	}
}

func fuzz(f *testing.F, c codec) {
	r := rand.New(rand.NewPCG(5, 6))
	for i := range 100 {
		f.Add(c.encoded(f, value(r, i%3)))
	}
	request := message.Request{Op: "eval", Args: gtype.NewMap(gtype.Entry{Key: gtype.String("gremlin"), Value: value(r, 2)})}
	for _, encode := range []func([]byte, message.Request) ([]byte, error){graphbinary.AppendRequest, graphson.Writer{}.AppendRequest} {
		data, err := encode(nil, request)
		require.NoError(f, err)
		f.Add(data)
	}
	budget := memory.NewBudget(memory.MinLimit)
	f.Fuzz(func(t *testing.T, data []byte) {
		lease := budget.Lease("")
		defer lease.Close()
		if _, err := c.request(memory.With(t.Context(), lease), data); err != nil {
			require.Contains(t, []fault.Code{fault.Invalid, fault.TooLarge}, fault.CodeOf(err), err)
		}
		v, err := c.decode(memory.With(t.Context(), lease), data)
		if err != nil {
			require.Contains(t, []fault.Code{fault.Invalid, fault.TooLarge}, fault.CodeOf(err), err)
			return
		}
		gtype.Order(v, v)
		_, _ = binary.encode(nil, v) // which has no form for the name of a host
		for _, w := range []graphson.Writer{{}, {Untyped: true}} {
			text, err := w.Append(nil, v)
			require.NoError(t, err)
			require.True(t, jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)), "%s", text)
		}
		if _, err = c.decode(t.Context(), c.encoded(t, v)); err != nil {
			require.ErrorIs(t, err, fault.TooLarge, "only the types that it gains can make it too deep")
		}
	})
}

func FuzzGraphBinary(f *testing.F) { fuzz(f, binary) }
func FuzzGraphSON(f *testing.F)    { fuzz(f, json) }

func BenchmarkTenThousandIDs(b *testing.B) {
	ids := make([]gtype.Traverser, 10_000)
	for i := range ids {
		ids[i] = gtype.Traverser{Value: gtype.String("user:" + strconv.Itoa(i)), Bulk: 1}
	}
	for name, add := range map[string]func(*message.Batch, gtype.Traverser, bool) error{
		binary.name: graphbinary.Writer{}.AddResult, json.name: graphson.Writer{}.AddResult,
	} {
		b.Run(name, func(b *testing.B) {
			var batch message.Batch
			for b.Loop() {
				batch = message.Batch{Bytes: batch.Bytes[:0]}
				for _, id := range ids {
					if err := add(&batch, id, true); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
