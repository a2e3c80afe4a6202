package gtype

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Text returns a value as asString and format write it, which is as Java does.
func Text(v Value) string {
	if s, ok := v.(String); ok {
		return string(s)
	}
	var b strings.Builder
	writeText(&b, v)
	return b.String()
}

func writeText(b *strings.Builder, v Value) {
	switch v := v.(type) {
	case List, *Set, *BulkSet:
		elements, _ := Elements(v)
		writeAll(b, "[", elements, "]")
	case *Path:
		writeAll(b, "path[", v.Objects, "]")
	case *Map:
		entries := make(List, v.Len())
		for i, e := range v.entries {
			entries[i] = e
		}
		writeAll(b, "{", entries, "}")
	case *Tree:
		writeText(b, &v.Children)
	case Entry:
		writeText(b, v.Key)
		b.WriteByte('=')
		writeText(b, v.Value)
	case P:
		writeAll(b, v.Name+"(", v.Args, ")")
	case *Bytecode:
		b.WriteString("__")
		for _, step := range v.Steps {
			writeAll(b, "."+step.Name+"(", step.Args, ")")
		}
	default:
		b.WriteString(scalarText(v))
	}
}

func writeAll(b *strings.Builder, open string, values List, end string) {
	b.WriteString(open)
	for i, v := range values {
		if i > 0 {
			b.WriteString(", ")
		}
		writeText(b, v)
	}
	b.WriteString(end)
}

func scalarText(v Value) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case String:
		return string(v)
	case Char:
		return string(rune(v))
	case Float:
		return floatText(float64(v), 32)
	case Double:
		return floatText(float64(v), 64)
	case BigDecimal:
		return v.StringFixed(max(0, -v.Exponent()))
	case UUID:
		return uuid.UUID(v).String()
	case Binary:
		return base64.StdEncoding.EncodeToString([]byte(v))
	case DateTime, Date, Timestamp:
		t, _ := TimeOf(v)
		return t.Format(time.RFC3339Nano)
	case Enum:
		return v.Name
	case Strategy:
		return v.Name
	case *Vertex:
		return "v[" + v.ID + "]"
	case *Edge:
		return "e[" + v.ID() + "][" + v.From + "-" + v.Label() + "->" + v.To + "]"
	case *Property:
		if v.OfVertex() {
			return "vp[" + v.Key + "->" + Text(v.Value) + "]"
		}
		return "p[" + v.Key + "->" + Text(v.Value) + "]"
	case *DetachedVertex:
		return "v[" + Text(v.ID) + "]"
	case *DetachedEdge:
		return "e[" + Text(v.ID) + "][" + Text(v.Out.ID) + "-" + v.Label + "->" + Text(v.In.ID) + "]"
	case *DetachedVertexProperty:
		return "vp[" + v.Label + "->" + Text(v.Value) + "]"
	case *DetachedProperty:
		return "p[" + v.Key + "->" + Text(v.Value) + "]"
	case *Graph:
		return fmt.Sprintf("graph[vertices:%d edges:%d]", len(v.Vertices), len(v.Edges))
	}
	return fmt.Sprint(v)
}

func floatText(f float64, bits int) string {
	size := math.Abs(f)
	switch {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case size == 0 || size >= 1e-3 && size < 1e7:
		return withFraction(strconv.FormatFloat(f, 'f', -1, bits))
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, bits), "e")
	power, _ := strconv.Atoi(exponent)
	return withFraction(mantissa) + "E" + strconv.Itoa(power)
}

func withFraction(number string) string {
	if strings.Contains(number, ".") {
		return number
	}
	return number + ".0"
}

// String returns d in ISO 8601, as in PT1H30M.
func (d Duration) String() string {
	sign, seconds, nanos := "", uint64(d.Seconds), d.Nanos
	if d.Seconds < 0 {
		sign, seconds = "-", -seconds
		if nanos > 0 {
			seconds, nanos = seconds-1, 1e9-nanos
		}
	}
	text := "PT"
	if hours := seconds / 3600; hours > 0 {
		text += fmt.Sprintf("%s%dH", sign, hours)
	}
	if minutes := seconds / 60 % 60; minutes > 0 {
		text += fmt.Sprintf("%s%dM", sign, minutes)
	}
	if seconds%60 > 0 || nanos > 0 || text == "PT" {
		fraction := strings.TrimRight(fmt.Sprintf(".%09d", nanos), ".0")
		text += fmt.Sprintf("%s%d%sS", sign, seconds%60, fraction)
	}
	return text
}
