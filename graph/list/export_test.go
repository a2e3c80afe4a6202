package list

// The tests that go through the packages above make rows, sound and damaged, with these.

const MaxInlineEdges = maxInlineEdges

var TimeEntry, PeerEntry = timeEntry, peerEntry

func InlineHeader(edges ...Edge) string {
	return Header{count: uint64(len(edges)), inline: Pack(edges)}.encode()
}

func SpilledHeader(count int) string { return Header{count: uint64(count), spilled: true}.encode() }
