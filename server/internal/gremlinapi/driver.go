package gremlinapi

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/message"
)

// driver is what is known of a client. One of which nothing is known is taken to speak 3.8, and to read every type.
type driver struct {
	language language
	// minor is 7 for release 3.7, and 0 if it is unknown.
	minor int
}

type language string

const (
	java       language = "java"
	javaScript language = "javascript"
	python     language = "python"
	dotNet     language = "dotnet"
	golang     language = "go"
)

var driverName = regexp.MustCompile(`(?i)\bgremlin[-.](java|javascript|python|dotnet|net|go)\.(?:3\.(\d{1,2})\b)?`)

// driverOf reads a User-Agent such as "shop Gremlin-Python.3.7.3 3.12.1 Linux.6.8 x86_64".
func driverOf(userAgent string) driver {
	m := driverName.FindStringSubmatch(userAgent)
	if m == nil {
		return driver{}
	}
	d := driver{language: language(strings.ToLower(m[1]))}
	d.minor, _ = strconv.Atoi(m[2]) // 0 if it has none
	if d.language == "net" {
		d.language = dotNet
	}
	return d
}

// driverOfSocket is driverOf for a WebSocket. From Node.js 21 on, the JavaScript driver gives only the name of Node.js.
func driverOfSocket(userAgent string) driver {
	if userAgent == "node" || strings.HasPrefix(userAgent, "Node.js/") {
		return driver{language: javaScript}
	}
	return driverOf(userAgent)
}

// judgedBy adds what a request shows of its driver. b is nil for a script.
func (d driver) judgedBy(r message.Request, f format, b *gtype.Bytecode) driver {
	userAgent, _ := r.Arg("userAgent").(gtype.String)
	if named := driverOf(string(userAgent)); named.language != "" {
		d = named
	}
	has := func(name string) bool {
		return b != nil && slices.ContainsFunc(b.Steps, func(in gtype.Instruction) bool {
			return in.Name == name && (name != "none" || len(in.Args) == 0)
		})
	}
	switch {
	case d.before(8):
	case has("none"), d.minor == 0 && has("store"): // which 3.8 cannot send
		d.minor = 7
	case d.minor == 0 && d.language == javaScript && !f.isBinary() && !has("discard"): // its default up to 3.7
		d.minor = 7
	}
	return d
}

func (d driver) before(minor int) bool { return d.minor != 0 && d.minor < minor }

func (d driver) version() gtype.Version {
	if d.before(8) {
		return gtype.V37
	}
	return gtype.V38
}

// substituteDate is for the drivers that had no OffsetDateTime before 3.8.
func (d driver) substituteDate(v gtype.Value) gtype.Value {
	if t, ok := v.(gtype.DateTime); ok && d.before(8) && d.language != java {
		return gtype.Date(t.UnixMilli())
	}
	return nil
}

// substituteInBinary gives a map, a string or a double for a type that the driver lacks. In GraphSON it passes such a
// value on unread, but in GraphBinary it would lose the whole response.
func (d driver) substituteInBinary(v gtype.Value) gtype.Value {
	var lacking []language
	switch v.(type) {
	case *gtype.Tree, *gtype.Graph, gtype.Temporal, gtype.Period, gtype.InetAddress:
		lacking = []language{javaScript, python, dotNet, golang}
	case *gtype.Metrics, *gtype.TraversalMetrics:
		lacking = []language{javaScript, dotNet}
	case gtype.Char:
		lacking = []language{javaScript, golang}
	case gtype.Duration, gtype.BigDecimal:
		lacking = []language{javaScript}
	}
	if !slices.Contains(lacking, d.language) {
		return d.substituteDate(v)
	}
	if m := message.AsMap(v); m != nil {
		return m
	}
	if gtype.IsNumber(v) {
		return gtype.Double(gtype.Float64(v))
	}
	return gtype.String(gtype.Text(v))
}
