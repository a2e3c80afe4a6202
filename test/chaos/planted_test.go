package chaos

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/taograph/taograph/tao"
)

func TestTheJudgeFindsPlantedFaults(t *testing.T) {
	writes := []event{
		{verb: set, key: "r", value: "old", seq: 1},
		{verb: set, key: "r", value: "new", seq: 2},
		{verb: set, key: "r", value: "refused", err: tao.ErrUnavailable},
		{verb: set, key: "r", value: "doubtful", err: tao.ErrOutcomeUnknown},
		{verb: add, key: "l", value: "gone", seq: 3},
		{verb: add, key: "l", value: "kept", seq: 4},
		{verb: remove, key: "l", value: "gone", seq: 5},
		{verb: remove, key: "l", value: "kept", err: tao.ErrOverloaded},
		{verb: add, key: "l", value: "refused", err: tao.ErrUnavailable},
		{verb: add, key: "l", value: "doubtful", err: tao.ErrOutcomeUnknown},
	}
	strong := func(value string) event { return event{verb: get, key: "r", value: value, strong: true} }
	edges := func(seq uint64, edges ...string) event { return event{verb: list, key: "l", seq: seq, edges: edges} }
	for name, c := range map[string]struct {
		then []event
		want string
	}{
		"a cache may lag":             {[]event{{verb: get, key: "r", value: "old", seq: 1}, edges(0), edges(4, "gone", "kept")}, ""},
		"a write in doubt lands late": {[]event{strong("new"), strong("doubtful"), edges(5, "kept"), edges(5, "kept", "doubtful")}, ""},
		"a lost value":                {[]event{strong("old")}, "is missing"},
		"a lost edge":                 {[]event{{verb: list, key: "l", strong: true}}, "is missing"},
		"a stale value":               {[]event{{verb: get, key: "r", value: "old", seq: 2}}, "is missing"},
		"no value":                    {[]event{{verb: get, key: "r", seq: 1}}, "is missing"},
		"a stale list":                {[]event{edges(4, "gone")}, "is missing"},
		"a removed edge":              {[]event{edges(5, "gone", "kept")}, "is missing"},
		"a refused value":             {[]event{{verb: get, key: "r", value: "refused"}}, "was refused"},
		"a refused edge":              {[]event{edges(0, "refused")}, "was refused"},
		"a refused removal":           {[]event{edges(5)}, "is missing"},
		"an edge twice":               {[]event{edges(5, "kept", "kept")}, "there twice"},
		"a low count":                 {[]event{{verb: count, key: "l", seq: 5}}, "the count is 0"},
		"a high count":                {[]event{{verb: count, key: "l", seq: 5, count: 3}}, "the count is 3"},
		"strong reads that go back":   {[]event{strong("doubtful"), strong("new")}, "not linearizable"},
		"a write made twice":          {[]event{{verb: add, key: "l", value: "again", seq: 6, repeated: true}}, "took effect twice"},
		"a true token called lost":    {[]event{{verb: get, key: "r", err: tao.ErrTokenLost}}, "no fault excuses"},
	} {
		var history []*event
		for i, e := range slices.Concat(writes, c.then) {
			e.start, e.end = time.Duration(2*i), time.Duration(2*i+1)
			history = append(history, &e)
		}
		if broken := strings.Join(checkHistory(history), "\n"); c.want == "" {
			assert.Empty(t, broken, name)
		} else {
			assert.Contains(t, broken, c.want, name)
		}
	}
}
