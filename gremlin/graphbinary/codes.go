package graphbinary

import "github.com/taograph/taograph/gremlin/gtype"

// A value is the code of its type, a flag, and unless that is flagNull, its bytes.
const (
	flagPresent = 0
	flagNull    = 1
)

type code byte

const (
	codeCustom           code = 0x00
	codeInt              code = 0x01
	codeLong             code = 0x02
	codeString           code = 0x03
	codeDate             code = 0x04
	codeTimestamp        code = 0x05
	codeClass            code = 0x06
	codeDouble           code = 0x07
	codeFloat            code = 0x08
	codeList             code = 0x09
	codeMap              code = 0x0a
	codeSet              code = 0x0b
	codeUUID             code = 0x0c
	codeEdge             code = 0x0d
	codePath             code = 0x0e
	codeProperty         code = 0x0f
	codeGraph            code = 0x10
	codeVertex           code = 0x11
	codeVertexProperty   code = 0x12
	codeBinding          code = 0x14
	codeBytecode         code = 0x15
	codeLambda           code = 0x1d
	codeP                code = 0x1e
	codeTraverser        code = 0x21
	codeBigDecimal       code = 0x22
	codeBigInteger       code = 0x23
	codeByte             code = 0x24
	codeByteBuffer       code = 0x25
	codeShort            code = 0x26
	codeBoolean          code = 0x27
	codeTextP            code = 0x28
	codeStrategy         code = 0x29
	codeBulkSet          code = 0x2a
	codeTree             code = 0x2b
	codeMetrics          code = 0x2c
	codeTraversalMetrics code = 0x2d
	codeChar             code = 0x80
	codeDuration         code = 0x81
	codeInetAddress      code = 0x82
	codePeriod           code = 0x8a
	codeNull             code = 0xfe
)

var enumTypes = map[code]string{
	0x13: "Barrier", 0x16: "Cardinality", 0x17: "Column", 0x18: "Direction", 0x19: "Operator", 0x1a: "Order", 0x1b: "Pick",
	0x1c: "Pop", 0x1f: "Scope", 0x20: "T", 0x2e: "Merge", 0x2f: "DT", 0x30: "GType",
}

var temporalKinds = map[code]gtype.TemporalKind{
	0x83: gtype.InstantKind, 0x84: gtype.LocalDateKind, 0x85: gtype.LocalDateTimeKind, 0x86: gtype.LocalTimeKind,
	0x87: gtype.MonthDayKind, 0x88: gtype.OffsetDateTimeKind, 0x89: gtype.OffsetTimeKind, 0x8b: gtype.YearKind,
	0x8c: gtype.YearMonthKind, 0x8d: gtype.ZonedDateTimeKind, 0x8e: gtype.ZoneOffsetKind,
}

var enumCodes, temporalCodes = inverse(enumTypes), inverse(temporalKinds)

func inverse[T comparable](names map[code]T) map[T]code {
	codes := make(map[T]code, len(names))
	for c, name := range names {
		codes[name] = c
	}
	return codes
}
