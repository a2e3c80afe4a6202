package gtype

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/fault"
)

func bigInt(text string) BigInt {
	n, _ := new(big.Int).SetString(text, 10)
	return BigInt{n}
}

func bigDecimal(text string) BigDecimal { return BigDecimal{decimal.RequireFromString(text)} }

// numbers has those at which one type rounds, overflows or meets another.
var numbers = List{
	Byte(0), Byte(1), Byte(-1), Byte(127), Byte(-128), Short(1), Short(32767), Short(-32768),
	Int(0), Int(1), Int(2), Int(1 << 24), Int(1<<24 + 1), Int(math.MaxInt32), Int(math.MinInt32),
	Long(1), Long(-1), Long(1<<24 + 1), Long(1 << 53), Long(1<<53 + 1), Long(1 << 60), Long(1<<60 + 1),
	Long(math.MaxInt64), Long(math.MinInt64),
	Float(1), Float(0.1), Float(1 << 24), Float(1 << 60), Float(math.MaxFloat32), Float(math.Inf(1)), Float(math.NaN()),
	Double(0), Double(math.Copysign(0, -1)), Double(1), Double(0.1), Double(1 << 53), Double(1 << 60), Double(math.MaxFloat64),
	Double(math.Inf(1)), Double(math.Inf(-1)), Double(math.NaN()),
	bigInt("1"), bigInt("-7"), bigInt("9007199254740993"), bigInt("1152921504606846990"), bigInt("1" + strings.Repeat("0", 400)),
	bigDecimal("1"), bigDecimal("1.00"), bigDecimal("0.1"), bigDecimal("1e400"), bigDecimal("-1e400"),
}

var scalars = slices.Concat(numbers, List{
	nil, Bool(false), Bool(true), String(""), String("a"), String("1"), String(strings.Repeat("a", 5000)), Char('a'), Binary("a"),
	UUID{1}, UUID{2}, Date(0), Timestamp(0), Date(1), DateTime{time.Unix(0, 0).UTC()}, DateTime{time.Unix(0, 0).In(time.FixedZone("", 3600))},
	Duration{Seconds: 1}, Duration{Seconds: -1, Nanos: 5}, ID, Label, &Vertex{ID: "a"}, &Vertex{ID: "b"},
	&Property{Owner: &Vertex{ID: "a"}, Key: "k", Value: Int(1)}, &Property{Owner: &Edge{}, Key: "k", Value: Int(1)},
})

func randomValue(r *rand.Rand, from List, depth int) Value {
	if depth == 0 || r.IntN(3) == 0 {
		return from[r.IntN(len(from))]
	}
	parts := make(List, r.IntN(3))
	for i := range parts {
		parts[i] = randomValue(r, from, depth-1)
	}
	switch r.IntN(4) {
	case 0:
		return NewSet(parts...)
	case 1:
		m := new(Map)
		for _, key := range parts {
			m.Put(key, randomValue(r, from, depth-1))
		}
		return m
	case 2:
		return &Path{Objects: parts}
	}
	return parts
}

func sampleValues(seed uint64) List {
	r, values := rand.New(rand.NewPCG(seed, 0)), slices.Clone(scalars)
	alike := List{Int(1), Long(1), Double(1), Int(2), Double(math.NaN()), nil, String("a")}
	for range 100 {
		values = append(values, randomValue(r, alike, 2))
	}
	return values
}

// An order is total if sorting by it leaves every pair in order, and equal values side by side.
func TestOrderIsTotal(t *testing.T) {
	for seed := range uint64(3) {
		values := sampleValues(seed)
		slices.SortFunc(values, Order)
		for i, a := range values {
			want := 0
			for j := i; j < len(values); j++ {
				if j > i && Order(values[j-1], values[j]) != 0 {
					want = -1
				}
				if Order(a, values[j]) != want || Order(values[j], a) != -want {
					t.Fatalf("seed %d: %s %s and %s %s are out of order", seed, TypeName(a), Text(a), TypeName(values[j]), Text(values[j]))
				}
			}
		}
	}
}

func TestKindsSortInTinkerPopsOrder(t *testing.T) {
	values := List{
		nil, Bool(true), Double(math.Inf(-1)), bigDecimal("-1e400"), Byte(3), bigDecimal("1e400"), Float(math.Inf(1)), Double(math.NaN()),
		Date(0), String(""), UUID{}, &Vertex{ID: "a"}, &Path{}, NewSet(), List{}, NewMap(), Entry{}, Char('a'),
	}
	for i := range values[1:] {
		assert.Equal(t, -1, Order(values[i], values[i+1]), Text(values[i]))
	}
}

func TestEqualCompareAndKeysAgree(t *testing.T) {
	values := sampleValues(7)
	for _, a := range values {
		for _, b := range values {
			c, ok := Compare(a, b)
			back, okBack := Compare(b, a)
			sameKey, hasNaN := KeyOf(a) == KeyOf(b), strings.Contains(Text(a), "NaN")
			if ok != okBack || ok && c != -back || Equal(a, b) != (ok && c == 0) ||
				ok && c != 0 && Order(a, b) != c || sameKey && (Order(a, b) != 0 || Equal(a, b) == hasNaN) {
				t.Fatalf("%s %s and %s %s", TypeName(a), Text(a), TypeName(b), Text(b))
			}
		}
	}
}

func TestKeysTellValuesApart(t *testing.T) {
	long := strings.Repeat("a", 9000)
	distinct := slices.Concat(scalars, List{
		List{}, List{nil}, List{List{}}, List{String("a"), String("b")}, List{String("ab")}, List{String("b"), String("a")}, NewSet(), NewMap(),
		NewSet(Int(1)), NewSet(Long(1)), NewMap(Entry{Int(1), Int(2)}), NewMap(Entry{Int(2), Int(1)}),
		Entry{Int(1), Int(2)}, List{Int(1), Int(2)},
		List{String(long)}, List{String(long + "b")}, List{String("b" + long)}, List{String(long), nil}, List{List{String(long)}},
	})
	assert.Len(t, NewSet(distinct...).Items(), len(distinct))
	assert.Equal(t, KeyOf(NewSet(Int(1), String(long))), KeyOf(NewSet(String(long), Int(1))))
	assert.Equal(t, KeyOf(NewMap(Entry{ID, nil}, Entry{nil, ID})), KeyOf(NewMap(Entry{nil, ID}, Entry{ID, nil})))
	assert.Equal(t, KeyOf(Double(math.NaN())), KeyOf(Double(-math.NaN())))
	assert.Less(t, len(KeyOf(slices.Repeat(List{String(long)}, 100)).Text), longKey)
}

func TestDeepSetsCompareQuickly(t *testing.T) {
	var a, b Value = Int(1), Int(2)
	for range 12 { // to sort each level whenever it is reached would take 4^12 steps
		a, b = NewSet(a, b), NewSet(b, List{a})
	}
	assert.True(t, Equal(a, a))
	assert.False(t, Equal(a, b))
}

func TestArithmeticAgreesWithBigNumbers(t *testing.T) {
	exactly := map[Operation]func(z, a, b *big.Rat) *big.Rat{
		Add: (*big.Rat).Add, Subtract: (*big.Rat).Sub, Multiply: (*big.Rat).Mul, Divide: (*big.Rat).Quo,
	}
	for op, exact := range exactly {
		for _, a := range numbers {
			for _, b := range numbers {
				if finite(a) && finite(b) && (op != Divide || !Decimal(b).IsZero()) {
					checkArithmetic(t, op, a, b, exact(new(big.Rat), Decimal(a).Rat(), Decimal(b).Rat()))
				}
			}
		}
	}
}

func checkArithmetic(t *testing.T, op Operation, a, b Value, want *big.Rat) {
	got, err := op.Apply(a, b)
	name := TypeName(a) + " " + Text(a) + " " + string(op) + " " + TypeName(b) + " " + Text(b)
	common := commonClass(a, b)
	whole := new(big.Int).Quo(want.Num(), want.Denom())
	if !common.fraction && common.bits < bigBits && !whole.IsInt64() {
		require.ErrorContains(t, err, "overflows a Long", name)
		return
	}
	require.NoError(t, err, name)
	require.Equal(t, common.fraction, classOf(got).fraction, name)
	require.GreaterOrEqual(t, classOf(got).bits, common.bits, name)
	switch nearest, _ := want.Float64(); {
	case !common.fraction:
		require.Equal(t, whole.String(), Text(got), name)
	case common.bits == bigBits && op != Divide:
		require.Zero(t, want.Cmp(Decimal(got).Rat()), name)
	case math.IsInf(nearest, 0):
		require.Equal(t, nearest, Float64(got), name)
	default:
		rounding := math.Abs(nearest)
		if op == Add || op == Subtract {
			rounding = max(math.Abs(Float64(a)), math.Abs(Float64(b)))
		}
		require.InDelta(t, nearest, Float64(got), rounding*1e-6+math.SmallestNonzeroFloat32, name)
	}
}

func TestArithmeticAtItsEdges(t *testing.T) {
	for _, c := range []struct {
		a    Value
		op   Operation
		b    Value
		want string
	}{
		{Byte(1), Add, Byte(2), "Byte 3"},
		{Byte(127), Add, Byte(1), "Short 128"},
		{Int(math.MinInt32), Divide, Int(-1), "Long 2147483648"},
		{Int(-7), Divide, Int(2), "Integer -3"},
		{Float(math.MaxFloat32), Multiply, Byte(2), "Double 6.805646932770577E38"},
		{Float(1), Add, Long(1), "Double 2.0"},
		{Double(1), Divide, Int(0), "Double Infinity"},
		{bigInt("1"), Add, Double(math.Inf(-1)), "Double -Infinity"},
		{bigDecimal("1.50"), Add, Int(1), "BigDecimal 2.50"},
		{bigDecimal("1"), Divide, Int(8), "BigDecimal 0.125"},
		{bigDecimal("1"), Divide, Int(3), "BigDecimal 0." + strings.Repeat("3", 34)},
		{nil, Add, Int(1), "null null"},
		{Int(1), Add, nil, "Integer 1"},
	} {
		got, err := c.op.Apply(c.a, c.b)
		require.NoError(t, err, c.want)
		assert.Equal(t, c.want, TypeName(got)+" "+Text(got))
	}
	for _, divisor := range (List{Int(0), bigInt("0"), bigDecimal("0.0")}) {
		_, err := Divide.Apply(Int(1), divisor)
		assert.ErrorContains(t, err, "divided by zero")
	}
	_, err := Add.Apply(String("1"), Int(1))
	assert.ErrorIs(t, err, fault.Invalid)
}

func TestBigNumbersStopGrowing(t *testing.T) {
	for _, n := range (List{bigInt("3"), bigDecimal("1.1"), bigDecimal("1e5"), bigDecimal("1e-5")}) {
		var err error
		for squarings := 0; squarings < 20 && err == nil; squarings++ {
			n, err = Multiply.Apply(n, n)
		}
		assert.ErrorIs(t, err, ErrTooManyDigits)
	}
}

func TestLimitsOnAValue(t *testing.T) {
	var deep, wide Value
	for range MaxDepth {
		deep, wide = List{deep}, List{wide, wide}
	}
	assert.NoError(t, Check(deep))
	assert.ErrorIs(t, Check(NewMap(Entry{nil, deep})), errTooDeep)
	assert.ErrorIs(t, Check(wide), ErrTooLarge)

	counted := new(BulkSet)
	_, err := counted.Add(nil, math.MaxInt64)
	require.NoError(t, err)
	assert.ErrorIs(t, Check(counted), ErrTooLarge)
	_, err = counted.Add(nil, 1)
	assert.ErrorIs(t, err, fault.TooLarge)
}

func TestSnapshotsNeverChange(t *testing.T) {
	r, counted := rand.New(rand.NewPCG(1, 0)), new(BulkSet)
	var added List
	var snapshots []*BulkSet
	for range 200 {
		snapshots = append(snapshots, counted.Snapshot())
		added = append(added, Int(r.IntN(40)))
		_, err := counted.Add(added[len(added)-1], 1)
		require.NoError(t, err)
	}
	for i, snapshot := range snapshots {
		elements, _ := Elements(snapshot)
		require.ElementsMatch(t, added[:i], elements)
		require.Equal(t, slices.Contains(added[:i], added[i]), snapshot.Has(added[i]))
	}
}

func TestMapAgreesWithAModel(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 0))
	for round := range 50 {
		m, model := new(Map), map[Value]Value{}
		var order List
		for i := range 30 {
			var key Value = String(string(rune('a' + r.IntN(14))))
			if r.IntN(30) < round%3 {
				key = Int(r.IntN(3))
			}
			want, known := model[key]
			got, found := m.Get(key)
			require.Equal(t, known, found)
			require.Equal(t, want, got)
			require.Equal(t, !known, m.Put(key, Int(i)))
			if model[key] = Int(i); !known {
				order = append(order, key)
			}
		}
		require.Equal(t, order, m.Keys())
	}
}
