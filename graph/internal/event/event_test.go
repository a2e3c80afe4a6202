package event

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/internal/fuzzseed"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/kcv"
)

func recordOf(events []Event) kcv.Record {
	var b []byte
	for _, e := range events {
		b = e.Append(b)
	}
	return kcv.Record{Note: string(b)}
}

func FuzzEvents(f *testing.F) {
	edge := list.Edge{Place: list.Place{Time: 7, Peer: list.JoinPeer("b", "key")}, Updated: 9, Version: 300, Props: `{"n":1}`}
	events := []Event{{EdgePut, Capped, "a", 2, edge}, {VertexPut, Direct, "b", 1, list.Edge{Version: 1}}, {Kind: Restored}}
	fuzzseed.AddPrefixes(f, recordOf(events).Note)
	f.Fuzz(func(t *testing.T, note string) {
		if events, err := Decode(kcv.Record{Note: note}); err == nil {
			again, err := Decode(recordOf(events))
			require.NoError(t, err)
			require.Equal(t, events, again)
		}
	})
}

func TestEventOfATypePast32BitsIsDamaged(t *testing.T) {
	_, err := Decode(kcv.Record{Note: "\x04\x01a\x81\x80\x80\x80\x10"})
	require.ErrorIs(t, err, kcv.ErrCorrupt)
}
