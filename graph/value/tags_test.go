package value

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/fault"
)

func TestOnlyTagsThatFitAreStored(t *testing.T) {
	for text, want := range map[string]string{
		`{ "a": 1, "b": "}#l" }#l`:        `{"a":1,"b":"}#l"}#l`,
		`{"a":"}#l"}`:                     `{"a":"}#l"}`,
		`{"a":[1,{"2":0.5}]}#S(.O(if))`:   `{"a":[1,{"2":0.5}]}#S(.O(if))`,
		`{"a":"x","b":"NaN"}#t-3600:1:2f`: `{"a":"x","b":"NaN"}#t-3600:1:2f`,
		`{"a":1}` + "\n":                  `{"a":1}`,
	} {
		got, err := CompactTyped("props", text, 1<<10)
		assert.NoError(t, err, text)
		assert.Equal(t, want, got)
		assert.True(t, Valid(got), got)
	}
	for _, text := range strings.Fields(`{"a":1}# {"a":1}l {"a":1}#ll {"a":1}#? {"a":1}#l5 {"a":1}#l() {"a":1}#u {"a":1}#l} {}#l #l
		{"a":128}#b {"a":1.0}#l {"a":1e2}#n {"a":0.123456789}#f {"a":1e39}#f {"a":"1"}#l {"a":"1"}#d {"a":null}#l {"a":true}#c {"a":"x"}#t(l)
		{"a":[1]}#l {"a":[1]}#O {"a":{}}#A {"a":[1]}#A(l {"a":[1]}#A(l)) {"a":[1]}#A(ll) {"a":[1]}#A1(l) {"a":[1]}#A(l)(l) {"a":[1]}#P
		{"a":[1]}#A( {"a":{"x":1}}#O(i) {"a":{"1":"1"}}#O(.i) {"a":{"1x":1}}#O(d) {"a":[1]}#A(l. {"a":[[1]]}#A(L(l)`) {
		_, err := CompactTyped("props", text, 1<<10)
		assert.ErrorIs(t, err, fault.Invalid, text)
		assert.False(t, Valid(text), text)
	}
	_, err := CompactTyped("props", `{"a":1}#l`, len(`{"a":1}#`))
	assert.ErrorIs(t, err, fault.TooLarge)
	_, err = ParseWhere(`{"a":1}#l`)
	assert.ErrorIs(t, err, fault.Invalid)
}

func TestAnUpdateKeepsTheTypesOfWhatItLeavesAlone(t *testing.T) {
	const props = `{"a":1,"b":2,"c":[3]}#lbS(s)`
	for patch, want := range map[string]string{
		`{"a":5}`:                      `{"a":5,"b":2,"c":[3]}#.bS(s)`,
		`{"a":null,"d":4}#.n`:          `{"b":2,"c":[3],"d":4}#bS(s)n`,
		`{"c":[3],"b":2}`:              `{"a":1,"b":2,"c":[3]}#l`,
		`{"a":1,"b":null,"c":null}`:    `{"a":1}`,
		`{"a":null,"b":null,"c":null}`: ``,
	} {
		assert.Equal(t, want, Merge(props, patch))
	}
}

func TestAnIncrementKeepsATypeWhileTheSumFitsIt(t *testing.T) {
	for _, c := range [][3]string{
		{`{"n":1}#l`, "1", `{"n":2}#l`},
		{`{"n":1}#l`, "0.5", `{"n":1.5}`},
		{`{"n":126}#b`, "1", `{"n":127}#b`},
		{`{"n":127}#b`, "1", `{"n":128}`},
		{`{"n":2147483647}`, "1", `{"n":2147483648}`},
		{`{"n":2147483648}`, "-1", `{"n":2147483647}#l`},
		{`{"n":1.5}`, "0.5", `{"n":2}#d`},
		{`{"n":2}#d`, "0.5", `{"n":2.5}`},
		{`{"n":0.1}#f`, "0.2", `{"n":0.3}#f`},
		{`{"n":0.1}#f`, "1e-12", `{"n":0.100000000001}`},
		{`{"n":19.90}#m`, "0.1", `{"n":20.00}#m`},
		{`{"a":1}#s`, "1", `{"a":1,"n":1}#s`},
	} {
		props, sums, err := Increment(c[0], `{"n":`+c[1]+`}`)
		require.NoError(t, err)
		assert.Equal(t, c[2], props)
		assert.Equal(t, `{"n":`+Parse(props).Get("n")+`}`, sums)
	}
}
