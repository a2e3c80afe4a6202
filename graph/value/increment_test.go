package value

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/taograph/taograph/internal/fault"
)

func TestIncrementIsExactOrRefused(t *testing.T) {
	for _, c := range [][3]string{
		{`null`, `5`, `5`},
		{`7`, `0`, `7`},
		{`2`, `-5`, `-3`},
		{`9007199254740992`, `1`, `9007199254740993`},
		{`9223372036854775806`, `1`, `9223372036854775807`},
		{`-9223372036854775807`, `-1`, `-9223372036854775808`},
		{`0.1`, `0.2`, `0.3`},
		{`1.5`, `1.50`, `3`},
		{`-0.5`, `0.5`, `0`},
		{`-0`, `-0.0`, `0`},
		{`1E3`, `25e-3`, `1000.025`},
		{`0e999999999999`, `1`, `1`},
		{`9007199254740993`, `1e-38`, `9007199254740993.` + strings.Repeat("0", 37) + `1`},
		{`9223372036854775807`, `1`, `overflow`},
		{`9223372036854775807`, `0.5`, `overflow`},
		{`-9223372036854775808`, `-1`, `overflow`},
		{`18446744073709551615`, `-1`, `overflow`},
		{`1e999999999999`, `1`, `overflow`},
		{`1`, `9223372036854775808`, `overflow`},
		{`1`, `1e-39`, `decimal places`},
		{`1`, `1e-999999999999`, `decimal places`},
		{`"1"`, `1`, `not a number`},
		{`[1]`, `1`, `not a number`},
		{`true`, `1`, `not a number`},
		{`1`, `"1"`, `without quotes`},
		{`1`, `null`, `a number`},
	} {
		var props, sums string
		increment, err := CompactIncrement(`{"\u006e": `+c[1]+`}`, `{"z":2}`)
		if err == nil {
			props, sums, err = Increment(`{"a":1.0,"n":`+c[0]+`,"z":1}`, increment)
		}
		if !isNumber(c[2]) {
			assert.ErrorIs(t, err, fault.Invalid, c)
			assert.ErrorContains(t, err, c[2], c)
			continue
		}
		assert.NoError(t, err, c)
		assert.Equal(t, `{"a":1.0,"n":`+c[2]+`,"z":1}`, Plain(props))
		assert.Equal(t, `{"\u006e":`+c[2]+`}`, sums)
	}
	_, err := CompactIncrement(`{"n":1}`, `{"n":null}`)
	assert.ErrorContains(t, err, "both props and increment")
}
