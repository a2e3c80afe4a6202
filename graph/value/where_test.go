package value

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/fault"
)

func TestNeAndIn(t *testing.T) {
	values := strings.Fields(`missing null 1 1.0 2 "1" true [] [1,2] [2,3] [null,2] {"a":1} [{"a":1}]`)
	for condition, want := range map[string]string{
		`1`:                    `1 1.0 [1,2]`,
		`null`:                 `missing null [] [null,2]`,
		`{"ne":1}`:             `missing null 2 "1" true [] [2,3] [null,2] {"a":1} [{"a":1}]`,
		`{"ne":null}`:          `1 1.0 2 "1" true [1,2] [2,3] {"a":1} [{"a":1}]`,
		`{"ne":1,"gte":1}`:     `2 [2,3] [null,2]`,
		`{"in":[]}`:            ``,
		`{"in":[1,10e-1]}`:     `1 1.0 [1,2]`,
		`{"in":[3,"1",true]}`:  `"1" true [2,3]`,
		`{"in":[null,3]}`:      `missing null [] [2,3] [null,2]`,
		`{"in":[1,3],"gt":1}`:  `[2,3]`,
		`{"in":[1,2],"ne":1}`:  `2 [2,3] [null,2]`,
		`{"in":[1,2],"lt":-1}`: ``,
	} {
		where, err := ParseWhere(`{"f":` + condition + `}`)
		require.NoError(t, err)
		var matched []string
		for _, v := range values {
			if where.Match(strings.Replace(`{"f":`+v+`}`, `"f":missing`, `"g":1`, 1)) {
				matched = append(matched, v)
			}
		}
		assert.Equal(t, want, strings.Join(matched, " "), condition)
	}
}

func TestMalformedConditions(t *testing.T) {
	tooMany := `{"in":[` + strings.Repeat("1,", maxIn) + `1]}`
	for _, condition := range []string{`{"ne":[1]}`, `{"ne":{}}`, `{"in":1}`, `{"in":null}`, `{"in":[[1]]}`, `{"nin":[1]}`, tooMany} {
		_, err := ParseWhere(`{"f":` + condition + `}`)
		assert.ErrorIs(t, err, fault.Invalid, condition)
		assert.ErrorContains(t, err, `"f"`)
	}
}
