package graphson

import (
	"bytes"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/decoding"
	"github.com/taograph/taograph/gremlin/message"
	"github.com/taograph/taograph/internal/fault"
)

type encoder struct {
	Writer
	b   []byte
	err error
}

func (e *encoder) raw(json string) { e.b = append(e.b, json...) }

// comma goes before the value at an index.
func (e *encoder) comma(i int) {
	if i > 0 {
		e.b = append(e.b, ',')
	}
}

func (e *encoder) text(s string) {
	e.b, _ = jsontext.AppendQuote(e.b, s) // which replaces what is not UTF-8
}

func (e *encoder) field(before string, v gtype.Value) {
	e.raw(before)
	e.value(v)
}

func (e *encoder) textField(before, s string) {
	e.raw(before)
	e.text(s)
}

// open starts a value with a type, and close ends it.
func (e *encoder) open(typeName string) {
	if !e.Untyped {
		e.b = append(append(append(e.b, `{"@type":"`...), typeName...), `","@value":`...)
	}
}

func (e *encoder) close() {
	if !e.Untyped {
		e.b = append(e.b, '}')
	}
}

func (e *encoder) whole(typeName string, n int64) {
	e.open(typeName)
	e.b = strconv.AppendInt(e.b, n, 10)
	e.close()
}

func (e *encoder) typedText(typeName, s string) {
	e.open(typeName)
	e.text(s)
	e.close()
}

func (e *encoder) float(typeName string, f float64, bits int) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		e.typedText(typeName, gtype.Text(gtype.Double(f)))
		return
	}
	e.open(typeName)
	start := len(e.b)
	e.b = strconv.AppendFloat(e.b, f, 'g', -1, bits)
	if !bytes.ContainsAny(e.b[start:], ".e") {
		e.raw(".0")
	}
	e.close()
}

// value has the types that every driver reads.
func (e *encoder) value(v gtype.Value) {
	switch v := v.(type) {
	case gtype.String:
		e.text(string(v))
	case nil:
		e.raw("null")
	case gtype.Bool:
		e.b = strconv.AppendBool(e.b, bool(v))
	case gtype.Int:
		e.whole("g:Int32", int64(v))
	case gtype.Long:
		e.whole("g:Int64", int64(v))
	case gtype.Double:
		e.float("g:Double", float64(v), 64)
	case gtype.Float:
		e.float("g:Float", float64(v), 32)
	case gtype.List:
		e.collection("g:List", v)
	case *gtype.Set:
		e.collection("g:Set", v.Items())
	case *gtype.Map:
		e.entries(v)
	case gtype.Entry:
		e.entries(gtype.NewMap(v))
	case gtype.Traverser:
		e.traverser(v)
	case *gtype.Path:
		e.path(v)
	case *gtype.DetachedVertex:
		e.vertex(v)
	case *gtype.DetachedEdge:
		e.edge(v)
	case *gtype.DetachedVertexProperty:
		e.vertexProperty(v, true)
	case *gtype.DetachedProperty:
		e.open("g:Property")
		e.textField(`{"key":`, v.Key)
		e.field(`,"value":`, v.Value)
		e.end()
	default:
		e.other(v)
	}
}

// end ends an object with a type.
func (e *encoder) end() {
	e.raw("}")
	e.close()
}

func (e *encoder) other(v gtype.Value) {
	if e.Substitute != nil {
		if readable := e.Substitute(v); readable != nil {
			e.value(readable)
			return
		}
	}
	if !e.scalar(v) && !e.language(v) && !e.structure(v) {
		e.err = fault.Invalid.Errorf("GraphSON has no form for this value of type %s", gtype.TypeName(v))
	}
}

func (e *encoder) scalar(v gtype.Value) (done bool) {
	switch n := v.(type) {
	case gtype.Byte:
		e.whole("gx:Byte", int64(n))
	case gtype.Short:
		e.whole("gx:Int16", int64(n))
	case gtype.Date:
		e.whole("g:Date", int64(n))
	case gtype.Timestamp:
		e.whole("g:Timestamp", int64(n))
	case gtype.BigInt, gtype.BigDecimal:
		e.open("gx:" + v.TypeName())
		if d, isDecimal := v.(gtype.BigDecimal); isDecimal && d.Exponent() > 0 {
			e.raw(d.Coefficient().String() + "E+" + strconv.Itoa(int(d.Exponent())))
		} else {
			e.raw(gtype.Text(v))
		}
		e.close()
	case gtype.DateTime:
		e.typedText("gx:OffsetDateTime", gtype.TemporalOf(gtype.OffsetDateTimeKind, n.Time).String())
	case gtype.UUID, gtype.Class, gtype.Enum:
		e.typedText("g:"+v.TypeName(), gtype.Text(v))
	case gtype.Char:
		e.typedText("gx:Char", string(rune(n)))
	case gtype.Binary, gtype.Duration, gtype.Period, gtype.InetAddress, gtype.Temporal:
		e.typedText("gx:"+v.TypeName(), gtype.Text(v))
	default:
		return false
	}
	return true
}

// language has the parts of a traversal.
func (e *encoder) language(v gtype.Value) (done bool) {
	switch v := v.(type) {
	case *gtype.Bytecode:
		e.open("g:Bytecode")
		e.raw("{")
		e.instructions(`"source":`, v.Source)
		if len(v.Source) > 0 {
			e.comma(len(v.Steps))
		}
		e.instructions(`"step":`, v.Steps)
	case gtype.P:
		e.predicate(v)
	case gtype.Strategy:
		e.open("g:TraversalStrategy")
		e.textField(`{"fqcn":`, v.Name)
		e.raw(`,"conf":`)
		e.entries(v.Config)
	case gtype.Binding:
		e.open("g:Binding")
		e.textField(`{"key":`, v.Name)
		e.field(`,"value":`, v.Value)
	case gtype.Lambda:
		e.open("g:Lambda")
		e.textField(`{"script":`, v.Script)
		e.textField(`,"language":`, v.Language)
		e.raw(`,"arguments":` + strconv.Itoa(int(v.Arguments)))
	default:
		return false
	}
	e.end()
	return true
}

func (e *encoder) instructions(name string, all []gtype.Instruction) {
	if len(all) == 0 {
		return
	}
	e.raw(name + "[")
	for i, in := range all {
		e.comma(i)
		e.textField("[", in.Name)
		for _, arg := range in.Args {
			e.field(",", arg)
		}
		e.raw("]")
	}
	e.raw("]")
}

// predicate leaves its object open.
func (e *encoder) predicate(p gtype.P) {
	if decoding.IsTextP(p) {
		e.open("g:TextP")
	} else {
		e.open("g:P")
	}
	e.textField(`{"predicate":`, p.Name)
	e.raw(`,"value":`)
	switch {
	case takesTwo(p.Name):
		e.array(p.Args)
	case len(p.Args) == 1 && (p.Name != "within" && p.Name != "without" || isCollection(p.Args[0])):
		e.value(p.Args[0])
	default:
		e.collection("g:List", p.Args)
	}
}

func isCollection(v gtype.Value) bool {
	switch v.(type) {
	case gtype.List, *gtype.Set, *gtype.BulkSet:
		return true
	}
	return false
}

func (e *encoder) structure(v gtype.Value) (done bool) {
	switch value := v.(type) {
	case *gtype.BulkSet:
		e.bulkSet(value)
	case *gtype.Tree:
		e.open("g:Tree")
		e.raw("[")
		for i, branch := range value.Children.Entries() {
			e.comma(i)
			e.field(`{"key":`, branch.Key)
			e.field(`,"value":`, branch.Value)
			e.raw("}")
		}
		e.raw("]")
		e.close()
	case *gtype.Graph:
		e.open("tinker:graph")
		e.raw(`{"vertices":`)
		e.array(value.Vertices)
		e.raw(`,"edges":`)
		e.array(value.Edges)
		e.end()
	case *gtype.Metrics, *gtype.TraversalMetrics:
		e.open("g:" + v.TypeName())
		e.entries(message.AsMap(v))
		e.close()
	default:
		return false
	}
	return true
}

func (e *encoder) array(values []gtype.Value) {
	e.raw("[")
	for i, v := range values {
		e.comma(i)
		e.value(v)
	}
	e.raw("]")
}

func (e *encoder) collection(typeName string, values gtype.List) {
	e.open(typeName)
	e.array(values)
	e.close()
}

func (e *encoder) bulkSet(set *gtype.BulkSet) {
	if e.Untyped {
		if err := gtype.Check(set); err != nil {
			e.err = err
			return
		}
		values, _ := gtype.Elements(set)
		e.array(values)
		return
	}
	pairs := make(gtype.List, 0, 2*len(set.Items()))
	for i, v := range set.Items() {
		pairs = append(pairs, v, gtype.Long(set.Bulks()[i]))
	}
	e.collection("g:BulkSet", pairs)
}

func (e *encoder) entries(m *gtype.Map) {
	var entries []gtype.Entry
	if m != nil {
		entries = m.Entries()
	}
	if e.Untyped {
		e.raw("{")
		for i, entry := range entries {
			e.comma(i)
			e.text(gtype.Text(entry.Key))
			e.field(":", entry.Value)
		}
		e.raw("}")
		return
	}
	e.open("g:Map")
	e.raw("[")
	for i, entry := range entries {
		e.comma(i)
		e.value(entry.Key)
		e.field(",", entry.Value)
	}
	e.raw("]}")
}

func (e *encoder) traverser(t gtype.Traverser) {
	e.open("g:Traverser")
	e.raw(`{"bulk":`)
	e.whole("g:Int64", t.Bulk)
	e.field(`,"value":`, t.Value)
	e.end()
}
