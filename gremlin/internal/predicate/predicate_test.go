package predicate

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

func p(name string, args ...gtype.Value) gtype.P { return gtype.P{Name: name, Args: args} }

func TestPredicates(t *testing.T) {
	one, two, three := gtype.Int(1), gtype.Long(2), gtype.Double(3)
	values := gtype.List{nil, one, two, three, gtype.Double(math.NaN()), gtype.String("ab"), gtype.List{one}}
	for _, c := range []struct {
		p    gtype.P
		want string
	}{
		{p("eq", gtype.Double(1)), "[1]"},
		{p("eq", nil), "[null]"},
		{p("eq", gtype.Double(math.NaN())), "[]"},
		{p("neq", one), "[null, 2, 3.0, NaN, ab, [1]]"},
		{p("lt", two), "[1]"},
		{p("lte", nil), "[null]"},
		{p("gte", two), "[2, 3.0]"},
		{p("gt", gtype.List{}), "[[1]]"},
		{p("between", one, three), "[1, 2]"},
		{p("inside", gtype.List{one, three}), "[2]"},
		{p("outside", two, two), "[1, 3.0]"},
		{p("within"), "[]"},
		{p("within", nil), "[null]"},
		{p("within", gtype.List{gtype.Byte(2), nil}), "[null, 2]"},
		{p("within", gtype.List{one}, two), "[2, [1]]"},
		{p("within", gtype.NewSet(gtype.Float(3), gtype.String("ab"))), "[3.0, ab]"},
		{p("without", one, two, nil), "[3.0, NaN, ab, [1]]"},
		{p("not", p("gt", one)), "[null, 1, NaN, ab, [1]]"},
		{p("or", p("eq", one), p("and", p("gt", one), p("lt", three))), "[1, 2]"},
		{p("startingWith", gtype.String("a")), "[ab]"},
		{p("notEndingWith", gtype.String("a")), "[ab]"},
		{p("notContaining", gtype.String("b")), "[]"},
		{p("regex", gtype.String("b$")), "[ab]"},
		{p("typeOf", gtype.Enum{Type: "GType", Name: "NUMBER"}), "[1, 2, 3.0, NaN]"},
		{p("typeOf", gtype.String("Long")), "[2]"},
	} {
		test, err := Compile(t.Context(), c.p)
		require.NoError(t, err, gtype.Text(c.p))
		var passed gtype.List
		for _, v := range values {
			if test(v) {
				passed = append(passed, v)
			}
		}
		assert.Equal(t, c.want, gtype.Text(passed), gtype.Text(c.p))
	}
}

func TestBadPredicates(t *testing.T) {
	for want, bad := range map[string]gtype.P{
		"takes one value":   p("eq"),
		"takes two values":  p("between", gtype.Int(1)),
		"joins predicates":  p("and", p("eq", nil), nil),
		"given a traversal": p("gt", gtype.Anonymous()),
		"takes a string":    p("containing", gtype.Int(1)),
		"RE2":               p("regex", gtype.String("(?=a)")),
		"is not supported":  p("textContainsFuzzy", gtype.String("a")),
		"takes a GType":     p("typeOf", gtype.String("Thing")),
		"limit of 4 KiB":    p("regex", gtype.String(strings.Repeat("a", maxPattern+1))),
		"use where()":       p("within", gtype.Anonymous()),
	} {
		_, err := Compile(t.Context(), bad)
		require.ErrorContains(t, err, want)
		assert.NotEqual(t, fault.Internal, fault.CodeOf(err))
	}
}

func randomValue(r *rand.Rand) gtype.Value {
	n := []int64{0, 1 << 24, 1 << 53}[r.IntN(3)] + r.Int64N(6)
	return gtype.List{
		gtype.Whole(n), gtype.Long(n), gtype.Float(n), gtype.Double(n), gtype.Double(float64(n) / 10), gtype.Float(float64(n) / 10),
		gtype.BigInt{Int: big.NewInt(n)}, gtype.BigDecimal{Decimal: decimal.New(n, -1)}, gtype.Double(math.NaN()), nil,
		gtype.String(string(rune('a' + n%6))), &gtype.Vertex{ID: "a"}, gtype.List{gtype.Long(n)}, gtype.List{gtype.Double(n)},
		gtype.Date(n), gtype.Timestamp(n), gtype.NewSet(gtype.Long(n), nil), gtype.NewSet(nil, gtype.Float(n)),
	}[r.IntN(18)]
}

func TestMembersAgreeWithEqual(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		var inSet, inList Members
		set, list := new(gtype.Set), gtype.List{}
		for range 40 {
			added := randomValue(r)
			set.Add(added)
			list = append(list, added)
			for range 10 {
				v := randomValue(r)
				want := slices.ContainsFunc(list, func(other gtype.Value) bool { return gtype.Equal(v, other) })
				require.Equal(t, want, inSet.InSet(set, v), "seed %d: %s", seed, gtype.Text(v))
				require.Equal(t, want, inList.InList(list, v), "seed %d: %s", seed, gtype.Text(v))
			}
		}
	}
}
