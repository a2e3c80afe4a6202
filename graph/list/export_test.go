package list

import (
	"testing"

	"github.com/taograph/taograph/graph/list/internal/btree"
)

// The kinds of column, for the tests that go through the packages above.
const ByTime, ByPeer, ByValue, LargeProps = "\x06", "\x07", "\x08", "\x09"

const MaxInlineEdges = maxInlineEdges

func InlineHeader(edges ...Edge) string {
	return Header{count: uint64(len(edges)), inline: Pack(edges)}.encode()
}

// WithCount returns a header that claims more edges in blocks.
func WithCount(data string, more uint64) string {
	h, _ := DecodeHeader("", data)
	h.count += more
	h.inBlocks += more
	return h.encode()
}

var MapValues = btree.MapValues

// SmallBlocks makes a few dozen edges a tree of several levels.
func SmallBlocks(t *testing.T) {
	edges, peers := edgeShape, peerShape
	t.Cleanup(func() { edgeShape, peerShape = edges, peers })
	edgeShape = btree.Shape{Bytes: 4096, Entries: 8, Children: 5}
	peerShape = btree.Shape{Bytes: 4096, Entries: 8, Children: 5, BufferBytes: 60}
}
