package decode

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/kcv"
)

var usualBatches = []string{
	`{"calls":[{"assoc_count":{"from":"a","type":"f"}},{"object_get":{"id":"é😀"}}]}`,
	"{ \"calls\" : [ {\"assoc_range\": {\"from\": \"a\", \"type\": \"f\", \"limit\": 20, \"offset\": 0, \"descending\": true}} ]\r\n}\n",
	`{"calls":[{"assoc_get":{"from":"a","type":"f","to":["b",""],"strong":false}},{"assoc_get":{"to":[]}},{"object_get":{}}],"after":["` +
		kcv.Position{Log: 1, Seq: 2, Commit: 3}.Token().String() + `"]}`,
	`{"atomic":true,"request_id":"r","calls":[{"assoc_add":{"from":"a","type":"f","to":"b","if_absent":true}}]}`,
}

// requireAsTheLibrary reports whether plainJSON took the body.
func requireAsTheLibrary(t *testing.T, body string) bool {
	batch := calls.Named("batch")
	got := plainJSON(batch, []byte(body))
	if got != nil {
		want := batch.NewRequest()
		require.NoError(t, unmarshal(decoding, []byte(body), want), body)
		require.Equal(t, want, got, body)
	}
	return got != nil
}

func TestPlainJSONReadsAsTheLibraryOrGivesUp(t *testing.T) {
	pieces := []string{"", `"`, ",", ":", "{", "}", "[", "]", " ", "0", "-", ".5", "e1", `\n`, "\n", "\xff", "null", "true",
		`"from":"x",`, `"limit":1,`, `"props":"x",`, `"timeout":5,`, "99999999999999999999", `{"batch":{}},`, `{"stats":{}},`}
	r := rand.New(rand.NewPCG(1, 2))
	taken := 0
	for _, body := range usualBatches {
		require.True(t, requireAsTheLibrary(t, body), body)
		for range 5000 {
			at := r.IntN(len(body))
			if requireAsTheLibrary(t, body[:at]+pieces[r.IntN(len(pieces))]+body[min(at+r.IntN(3), len(body)):]) {
				taken++
			}
		}
	}
	require.Greater(t, taken, 500)
	require.False(t, requireAsTheLibrary(t, `{"calls":[`+strings.Repeat(`{"object_get":{}},`, 10_000)+`{"object_get":{}}]}`))
}

func FuzzPlainJSON(f *testing.F) {
	for _, body := range usualBatches {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) { requireAsTheLibrary(t, body) })
}
