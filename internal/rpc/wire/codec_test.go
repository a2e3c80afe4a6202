package wire

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/mem"

	"github.com/taograph/taograph/internal/rpc/pb"
)

func TestFrameIsTheDeclaredMessage(t *testing.T) {
	for _, size := range []int{0, 1, 127, 128, 1018, 1019, 40 << 10, 2 << 20} {
		want := bytes.Repeat([]byte{'x'}, size)
		sent := frame(bytes.Clone(want))
		data, err := codec{}.Marshal(&sent)
		require.NoError(t, err)
		clear(sent) // as a sender may, once Send returns
		var declared pb.Frame
		require.NoError(t, standard.Unmarshal(data, &declared))
		assert.True(t, bytes.Equal(want, declared.Packed), size)

		data, err = standard.Marshal(&declared)
		require.NoError(t, err)
		var got frame
		require.NoError(t, codec{}.Unmarshal(data, &got))
		assert.True(t, bytes.Equal(want, got), size)
	}
}

func TestDamagedFrame(t *testing.T) {
	for _, text := range []string{"\x0a", "\x0a\x02x", "\x0a\x01xy", "\x12\x01x"} {
		assert.ErrorIs(t, codec{}.Unmarshal(mem.BufferSlice{mem.SliceBuffer(text)}, new(frame)), errNotFrame, "%q", text)
	}
}
