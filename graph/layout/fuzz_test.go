package layout

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/internal/fuzzseed"
	"github.com/taograph/taograph/internal/fault"
)

func FuzzVertex(f *testing.F) {
	fuzzseed.AddPrefixes(f, Vertex{1, false, 1 << 50, `{"a":1}`}.Encode(), Vertex{math.MaxUint32, true, 0, ""}.Encode(),
		"\x02\x01", "\x00\x80\x80\x80\x80\x10")
	f.Fuzz(func(t *testing.T, data string) {
		v, err := DecodeVertex(data, data)
		if err != nil {
			require.ErrorIs(t, err, fault.Corrupt)
			return
		}
		require.Equal(t, data == "", v.Label == 0)
		again, err := DecodeVertex("id", v.Encode())
		require.NoError(t, err)
		require.Equal(t, v, again)
	})
}

func FuzzKey(f *testing.F) {
	fuzzseed.AddPrefixes(f, Row("id", In(1000).Park()).Key, Row("id", VertexRow).Key, "id\x00\x80\x80\x80\x80\x10")
	f.Fuzz(func(t *testing.T, key string) {
		if id, list, ok := SplitKey(key); ok {
			require.NotEmpty(t, id)
			id2, list2, ok := SplitKey(Row(id, list).Key)
			require.Equal(t, []any{id, list, true}, []any{id2, list2, ok})
		}
	})
}
