package predicate

import (
	"maps"
	"slices"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

// gTypes has the names of the types that each GType stands for. The first is its own.
var gTypes = map[string][]string{
	"BIGDECIMAL": {"BigDecimal"},
	"BIGINT":     {"BigInteger"},
	"BINARY":     {"ByteBuffer"},
	"BOOLEAN":    {"Boolean"},
	"BYTE":       {"Byte"},
	"CHAR":       {"Character"},
	"DATETIME":   {"OffsetDateTime", "Date", "Timestamp"},
	"DOUBLE":     {"Double"},
	"DURATION":   {"Duration"},
	"EDGE":       {"Edge"},
	"FLOAT":      {"Float"},
	"GRAPH":      {"Graph"},
	"INT":        {"Integer"},
	"LIST":       {"List"},
	"LONG":       {"Long"},
	"MAP":        {"Map", "Tree"},
	"NULL":       {"null"},
	"NUMBER":     {"Number", "Byte", "Short", "Integer", "Long", "Float", "Double", "BigInteger", "BigDecimal"},
	"PATH":       {"Path"},
	"PROPERTY":   {"Property", "VertexProperty"},
	"SET":        {"Set", "BulkSet"},
	"SHORT":      {"Short"},
	"STRING":     {"String"},
	"TREE":       {"Tree"},
	"UUID":       {"UUID"},
	"VERTEX":     {"Vertex"},
	"VPROPERTY":  {"VertexProperty"},
}

// GTypes returns the names of the GType tokens.
func GTypes() []string { return slices.Collect(maps.Keys(gTypes)) }

// typeOf takes a GType, or the name of a type.
func typeOf(arg gtype.Value) (Test, error) {
	var names []string
	switch arg := arg.(type) {
	case nil:
		names = gTypes["NULL"]
	case gtype.Enum:
		names = gTypes[arg.Name]
	case gtype.String:
		for _, covered := range gTypes {
			if covered[0] == string(arg) {
				names = covered
			}
		}
	}
	if names == nil {
		return nil, fault.Invalid.Errorf("typeOf() takes a GType, such as GType.STRING, and %s is none", fault.Quote(gtype.Text(arg)))
	}
	return func(v gtype.Value) bool { return slices.Contains(names, gtype.TypeName(v)) }, nil
}
