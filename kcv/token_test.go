package kcv

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/taograph/taograph/internal/enc"
)

func TestMergeKeepsTheLatestOfEachLog(t *testing.T) {
	number := rapid.SampledFrom([]uint64{1, 2, 255, 256, 1 << 63})
	position := rapid.Custom(func(t *rapid.T) Position {
		return Position{Log: number.Draw(t, "log"), Seq: number.Draw(t, "seq"), Commit: number.Draw(t, "commit")}
	})
	rapid.Check(t, func(t *rapid.T) {
		latest := map[uint64]uint64{}
		var halves [2]Token
		for i, p := range rapid.SliceOf(position).Draw(t, "positions") {
			latest[p.Log] = max(latest[p.Log], p.Seq)
			halves[i%2] = halves[i%2].Merge(p.Token())
		}
		merged := halves[0].Merge(halves[1])
		if merged != halves[1].Merge(halves[0]) || merged != merged.Merge(halves[0]) {
			t.Fatal("the order or number of merges matters")
		}
		var logs []uint64
		for p := range merged.Positions() {
			logs = append(logs, p.Log)
			if p.Seq != latest[p.Log] {
				t.Fatalf("log %d is at %d, want %d", p.Log, p.Seq, latest[p.Log])
			}
		}
		if want := slices.Sorted(maps.Keys(latest)); !slices.Equal(logs, want) {
			t.Fatalf("got the logs %v, want %v", logs, want)
		}
		var back Token
		text, err := json.Marshal(merged)
		if err := errors.Join(err, json.Unmarshal(text, &back)); err != nil || back != merged {
			t.Fatalf("%s came back as %v (%v)", text, back, err)
		}
	})
}

var sampleToken = Position{1, 2, 3}.Token().Merge(Position{4, 5, 6}.Token())

func TestDamagedTokenIsRefused(t *testing.T) {
	good, packed := sampleToken.String(), sampleToken.packed
	damaged := []string{
		good + "A", " " + good, strings.Repeat(good, 1000),
		enc.Seal([]byte("\x01"+packed), "cursor"),
		enc.Seal([]byte("\x02"+packed), tokenScope),
		enc.Seal([]byte("\x01"+packed[1:]), tokenScope),
		enc.Seal([]byte("\x01"+packed[positionSize:]+packed[:positionSize]), tokenScope),
	}
	for i := 1; i < len(good); i++ {
		damaged = append(damaged, good[:i], good[:i-1]+string(good[i-1]^1)+good[i:])
	}
	for _, text := range damaged {
		if _, err := ParseToken(text); !errors.Is(err, ErrInvalid) {
			t.Errorf("ParseToken(%.80q): got the error %v, want ErrInvalid", text, err)
		}
	}
}

func FuzzToken(f *testing.F) {
	f.Add("")
	f.Add(sampleToken.String())
	f.Add("\x01" + sampleToken.packed)
	f.Fuzz(func(t *testing.T, input string) {
		// Sealing the input takes the fuzzer past the checksum.
		for _, text := range []string{input, enc.Seal([]byte(input), tokenScope)} {
			token, err := ParseToken(text)
			if err != nil {
				if !errors.Is(err, ErrInvalid) {
					t.Fatal(err)
				}
				continue
			}
			if back, err := ParseToken(token.String()); err != nil || back != token || token.Merge(token) != token {
				t.Fatalf("%q does not survive printing and merging (%v)", text, err)
			}
			if n := len(slices.Collect(token.Merge(sampleToken).Positions())); n < 2 {
				t.Fatalf("merging with %q left %d positions", text, n)
			}
		}
	})
}
