package value

import (
	"encoding/json"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func mustKey(t *rapid.T, text string) string {
	key, ok := Key(text)
	if !ok {
		t.Fatalf("%s has no key", text)
	}
	return key
}

// sameOrder also checks that what follows a key cannot change the order.
func sameOrder(t *rapid.T, a, b string, want int) {
	x, y := mustKey(t, a), mustKey(t, b)
	if got := strings.Compare(x, y); got != want || (want < 0 && x+Past >= y) {
		t.Fatalf("the keys of %s and %s compare as %d, want %d", a, b, got, want)
	}
}

func TestNumberKeysSortExactly(t *testing.T) {
	numbers := rapid.StringMatching(`-?(0|[1-9][0-9]{0,21})(\.[0-9]{1,4})?([eE][-+]?[0-9]{1,2})?`)
	rapid.Check(t, func(t *rapid.T) {
		a, b := numbers.Draw(t, "a"), numbers.Draw(t, "b")
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		sameOrder(t, a, b, x.Cmp(y))
		sameOrder(t, a, x.FloatString(110), 0)
	})
}

func TestStringKeysSortByBytes(t *testing.T) {
	texts := rapid.StringOfN(rapid.SampledFrom([]rune("\x00\x01a<é\U0001F600")), 0, 4, -1)
	rapid.Check(t, func(t *rapid.T) {
		a, b := texts.Draw(t, "a"), texts.Draw(t, "b")
		x, _ := json.Marshal(a)
		y, _ := json.Marshal(b)
		sameOrder(t, string(x), string(y), strings.Compare(a, b))
		where, err := ParseWhere(`{"f":{"prefix":` + string(x) + `}}`)
		if got := where.Match(`{"f":` + string(y) + `}`); err != nil || got != strings.HasPrefix(b, a) {
			t.Fatalf("the prefix %s on %s gave %t, %v", x, y, got, err)
		}
	})
}

func FuzzProps(f *testing.F) {
	f.Add(`{"a":[1,{"b":null}],"\u0062":-1.5e3}`, `{"b":null,"c":{"gt":1}}`)
	f.Add(`{"\\":"\",:]","":[[],{}],"z":"\\"}`, `{}`)
	f.Fuzz(func(t *testing.T, a, b string) {
		props, propsErr := Compact("props", a, 1<<10)
		patch, patchErr := Compact("props", b, 1<<10)
		if propsErr != nil || patchErr != nil {
			return
		}
		var members map[string]json.RawMessage
		_ = json.Unmarshal([]byte(props), &members)
		if len(Parse(props)) != len(members) {
			t.Fatalf("%s was split into %q", props, Parse(props))
		}
		for _, f := range Parse(props) {
			if string(members[f.Name]) != f.Text {
				t.Fatalf("%s was split into %q", props, Parse(props))
			}
		}
		merged := Merge(props, patch)
		if again, err := Compact("props", merged, 1<<12); err != nil || again != merged {
			t.Fatalf("%s and %s merged to %s: %v", props, patch, merged, err)
		}
		if where, err := ParseWhere(patch); err == nil && !strings.Contains(patch[min(1, len(patch)):], "{") && !where.Match(merged) {
			t.Fatalf("%s does not match the patch %s that made it", merged, patch)
		}
	})
}
