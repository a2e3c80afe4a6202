package graphbinary

import (
	"encoding/binary"
	"math"
	"math/big"
	"net/netip"
	"unicode/utf8"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/decoding"
	"github.com/taograph/taograph/gremlin/message"
	"github.com/taograph/taograph/internal/fault"
)

type encoder struct {
	b          []byte
	substitute message.Substitute
	err        error
}

func (e *encoder) head(c code)   { e.b = append(e.b, byte(c), flagPresent) }
func (e *encoder) null()         { e.b = append(e.b, byte(codeNull), flagNull) }
func (e *encoder) int32(n int32) { e.b = binary.BigEndian.AppendUint32(e.b, uint32(n)) }
func (e *encoder) int64(n int64) { e.b = binary.BigEndian.AppendUint64(e.b, uint64(n)) }
func (e *encoder) count(n int)   { e.int32(int32(n)) }

func (e *encoder) text(s string) {
	e.b = append(binary.BigEndian.AppendUint32(e.b, uint32(len(s))), s...)
}

func (e *encoder) refuse(v gtype.Value) {
	e.err = fault.Invalid.Errorf("GraphBinary has no form for this value of type %s", gtype.TypeName(v))
}

// value has the types that every driver reads.
func (e *encoder) value(v gtype.Value) {
	switch v := v.(type) {
	case gtype.String:
		e.head(codeString)
		e.text(string(v))
	case nil:
		e.null()
	case gtype.Int:
		e.head(codeInt)
		e.int32(int32(v))
	case gtype.Long:
		e.head(codeLong)
		e.int64(int64(v))
	case gtype.Double:
		e.head(codeDouble)
		e.int64(int64(math.Float64bits(float64(v))))
	case gtype.Float:
		e.head(codeFloat)
		e.int32(int32(math.Float32bits(float32(v))))
	case gtype.Bool:
		e.b = append(e.b, byte(codeBoolean), flagPresent, 0)
		if v {
			e.b[len(e.b)-1] = 1
		}
	case gtype.List:
		e.head(codeList)
		list(e, v)
	case *gtype.Set:
		e.head(codeSet)
		list(e, v.Items())
	case *gtype.Map:
		e.head(codeMap)
		e.entries(v)
	case gtype.Entry:
		e.head(codeMap)
		e.count(1)
		e.value(v.Key)
		e.value(v.Value)
	case gtype.Traverser:
		e.traverser(v)
	case *gtype.Path:
		e.path(v)
	case *gtype.DetachedVertex:
		e.head(codeVertex)
		e.reference(v.ID, v.Label)
		listOrNull(e, v.Properties)
	case *gtype.DetachedEdge:
		e.head(codeEdge)
		e.reference(v.ID, v.Label)
		e.reference(v.In.ID, v.In.Label)
		e.reference(v.Out.ID, v.Out.Label)
		e.null()
		listOrNull(e, v.Properties)
	case *gtype.DetachedVertexProperty:
		e.head(codeVertexProperty)
		e.vertexProperty(v)
		listOrNull(e, v.Properties)
	case *gtype.DetachedProperty:
		e.head(codeProperty)
		e.text(v.Key)
		e.value(v.Value)
		e.null()
	default:
		e.other(v)
	}
}

func (e *encoder) other(v gtype.Value) {
	if e.substitute != nil {
		if readable := e.substitute(v); readable != nil {
			e.value(readable)
			return
		}
	}
	if !e.scalar(v) && !e.language(v) && !e.structure(v) {
		e.refuse(v)
	}
}

func (e *encoder) scalar(v gtype.Value) (done bool) {
	switch v := v.(type) {
	case gtype.Byte:
		e.b = append(e.b, byte(codeByte), flagPresent, byte(v))
	case gtype.Short:
		e.b = append(e.b, byte(codeShort), flagPresent, byte(v>>8), byte(v))
	case gtype.BigInt:
		e.head(codeBigInteger)
		e.bigInt(v.Int)
	case gtype.BigDecimal:
		e.head(codeBigDecimal)
		e.int32(-v.Exponent())
		e.bigInt(v.Coefficient())
	case gtype.Char:
		e.head(codeChar)
		e.b = utf8.AppendRune(e.b, rune(v))
	case gtype.UUID:
		e.head(codeUUID)
		e.b = append(e.b, v[:]...)
	case gtype.Binary:
		e.head(codeByteBuffer)
		e.text(string(v))
	case gtype.Date:
		e.head(codeDate)
		e.int64(int64(v))
	case gtype.Timestamp:
		e.head(codeTimestamp)
		e.int64(int64(v))
	case gtype.DateTime:
		e.temporal(gtype.TemporalOf(gtype.OffsetDateTimeKind, v.Time))
	case gtype.Temporal:
		e.temporal(v)
	case gtype.Duration:
		e.head(codeDuration)
		e.int64(v.Seconds)
		e.int32(v.Nanos)
	case gtype.Period:
		e.head(codePeriod)
		e.int32(v.Years)
		e.int32(v.Months)
		e.int32(v.Days)
	case gtype.InetAddress:
		address, err := netip.ParseAddr(string(v))
		if err != nil {
			return false
		}
		e.head(codeInetAddress)
		e.text(string(address.AsSlice()))
	default:
		return false
	}
	return true
}

// bigInt writes two's complement, in as few bytes as hold the sign.
func (e *encoder) bigInt(n *big.Int) {
	magnitude, flip := n, byte(0)
	if n.Sign() < 0 {
		magnitude, flip = new(big.Int).Not(n), 0xff
	}
	digits := magnitude.FillBytes(make([]byte, magnitude.BitLen()/8+1))
	e.count(len(digits))
	for _, digit := range digits {
		e.b = append(e.b, digit^flip)
	}
}

func (e *encoder) temporal(t gtype.Temporal) {
	e.head(temporalCodes[t.Kind])
	if t.Kind == gtype.InstantKind {
		e.int64(t.Time().Unix())
		e.count(t.Time().Nanosecond())
		return
	}
	has := t.Kind.Parts()
	if has.Year {
		e.count(t.Year)
	}
	if has.Month {
		e.b = append(e.b, byte(t.Month))
	}
	if has.Day {
		e.b = append(e.b, byte(t.Day))
	}
	if has.Clock {
		e.int64(int64(t.Clock))
	}
	if has.Offset {
		e.count(t.Offset)
	}
}

// language has the parts of a traversal.
func (e *encoder) language(v gtype.Value) (done bool) {
	switch v := v.(type) {
	case gtype.Enum:
		c, known := enumCodes[v.Type]
		if !known {
			return false
		}
		e.head(c)
		e.head(codeString)
		e.text(v.Name)
	case *gtype.Bytecode:
		e.head(codeBytecode)
		e.instructions(v.Steps)
		e.instructions(v.Source)
	case gtype.P:
		if decoding.IsTextP(v) {
			e.head(codeTextP)
		} else {
			e.head(codeP)
		}
		e.text(v.Name)
		list(e, v.Args)
	case gtype.Strategy:
		e.head(codeStrategy)
		e.text(v.Name)
		e.entries(v.Config)
	case gtype.Class:
		e.head(codeClass)
		e.text(string(v))
	case gtype.Binding:
		e.head(codeBinding)
		e.text(v.Name)
		e.value(v.Value)
	case gtype.Lambda:
		e.head(codeLambda)
		e.text(v.Language)
		e.text(v.Script)
		e.int32(v.Arguments)
	default:
		return false
	}
	return true
}

func (e *encoder) instructions(all []gtype.Instruction) {
	e.count(len(all))
	for _, in := range all {
		e.text(in.Name)
		list(e, in.Args)
	}
}

func (e *encoder) structure(v gtype.Value) (done bool) {
	switch v := v.(type) {
	case *gtype.BulkSet:
		e.head(codeBulkSet)
		e.count(len(v.Items()))
		for i, item := range v.Items() {
			e.value(item)
			e.int64(v.Bulks()[i])
		}
	case *gtype.Tree:
		e.head(codeTree)
		e.tree(v)
	case *gtype.Graph:
		return e.graph(v)
	case *gtype.Metrics:
		e.head(codeMetrics)
		e.text(v.ID)
		e.text(v.Name)
		e.int64(v.Nanos)
		e.entries(v.Counts)
		e.entries(v.Annotations)
		list(e, v.Nested)
	case *gtype.TraversalMetrics:
		e.head(codeTraversalMetrics)
		e.int64(v.Nanos)
		list(e, v.Steps)
	default:
		return false
	}
	return true
}

func list[T gtype.Value](e *encoder, values []T) {
	e.count(len(values))
	for _, v := range values {
		e.value(v)
	}
}

func listOrNull[T gtype.Value](e *encoder, values []T) {
	if values == nil {
		e.null()
		return
	}
	e.head(codeList)
	list(e, values)
}

func (e *encoder) entries(m *gtype.Map) {
	if m == nil {
		e.count(0)
		return
	}
	e.count(m.Len())
	for _, entry := range m.Entries() {
		e.value(entry.Key)
		e.value(entry.Value)
	}
}

func (e *encoder) traverser(t gtype.Traverser) {
	e.head(codeTraverser)
	e.int64(t.Bulk)
	e.value(t.Value)
}

func (e *encoder) reference(id gtype.Value, label string) {
	e.value(id)
	e.text(label)
}

// vertexProperty stops before the meta-properties.
func (e *encoder) vertexProperty(p *gtype.DetachedVertexProperty) {
	e.reference(p.ID, p.Label)
	e.value(p.Value)
	e.null()
}

func (e *encoder) path(p *gtype.Path) {
	e.head(codePath)
	e.head(codeList)
	e.count(len(p.Objects))
	for i := range p.Objects {
		var labels []string
		if i < len(p.Labels) {
			labels = p.Labels[i]
		}
		e.head(codeSet)
		e.count(len(labels))
		for _, label := range labels {
			e.head(codeString)
			e.text(label)
		}
	}
	e.value(p.Objects)
}

func (e *encoder) tree(t *gtype.Tree) {
	e.count(t.Children.Len())
	for key, child := range t.Children.All() {
		e.value(key)
		if subtree, ok := child.(*gtype.Tree); ok {
			e.tree(subtree)
		} else {
			e.refuse(t)
		}
	}
}

func (e *encoder) graph(g *gtype.Graph) (done bool) {
	e.head(codeGraph)
	e.count(len(g.Vertices))
	for _, item := range g.Vertices {
		v, ok := item.(*gtype.DetachedVertex)
		if !ok {
			return false
		}
		e.reference(v.ID, v.Label)
		e.count(len(v.Properties))
		for _, p := range v.Properties {
			e.vertexProperty(p)
			list(e, p.Properties)
		}
	}
	e.count(len(g.Edges))
	for _, item := range g.Edges {
		edge, ok := item.(*gtype.DetachedEdge)
		if !ok {
			return false
		}
		e.reference(edge.ID, edge.Label)
		e.value(edge.In.ID)
		e.null()
		e.value(edge.Out.ID)
		e.null()
		e.null()
		list(e, edge.Properties)
	}
	return true
}
