package gtype

// The names are Java's, which TinkerPop's documents use.

// TypeName implements Value.
func (Bool) TypeName() string { return "Boolean" }

// TypeName implements Value.
func (Byte) TypeName() string { return "Byte" }

// TypeName implements Value.
func (Short) TypeName() string { return "Short" }

// TypeName implements Value.
func (Int) TypeName() string { return "Integer" }

// TypeName implements Value.
func (Long) TypeName() string { return "Long" }

// TypeName implements Value.
func (Float) TypeName() string { return "Float" }

// TypeName implements Value.
func (Double) TypeName() string { return "Double" }

// TypeName implements Value.
func (BigInt) TypeName() string { return "BigInteger" }

// TypeName implements Value.
func (BigDecimal) TypeName() string { return "BigDecimal" }

// TypeName implements Value.
func (String) TypeName() string { return "String" }

// TypeName implements Value.
func (Char) TypeName() string { return "Character" }

// TypeName implements Value.
func (UUID) TypeName() string { return "UUID" }

// TypeName implements Value.
func (Binary) TypeName() string { return "ByteBuffer" }

// TypeName implements Value.
func (DateTime) TypeName() string { return "OffsetDateTime" }

// TypeName implements Value.
func (Date) TypeName() string { return "Date" }

// TypeName implements Value.
func (Timestamp) TypeName() string { return "Timestamp" }

// TypeName implements Value.
func (Duration) TypeName() string { return "Duration" }

// TypeName implements Value.
func (List) TypeName() string { return "List" }

// TypeName implements Value.
func (Entry) TypeName() string { return "Entry" }

// TypeName implements Value.
func (*Map) TypeName() string { return "Map" }

// TypeName implements Value.
func (*Set) TypeName() string { return "Set" }

// TypeName implements Value.
func (*BulkSet) TypeName() string { return "BulkSet" }

// TypeName implements Value.
func (*Path) TypeName() string { return "Path" }

// TypeName implements Value.
func (*Tree) TypeName() string { return "Tree" }

// TypeName implements Value.
func (*Graph) TypeName() string { return "Graph" }

// TypeName implements Value.
func (*DetachedVertex) TypeName() string { return "Vertex" }

// TypeName implements Value.
func (*DetachedEdge) TypeName() string { return "Edge" }

// TypeName implements Value.
func (*DetachedVertexProperty) TypeName() string { return "VertexProperty" }

// TypeName implements Value.
func (*DetachedProperty) TypeName() string { return "Property" }

// TypeName implements Value.
func (Traverser) TypeName() string { return "Traverser" }

// TypeName implements Value.
func (*Bytecode) TypeName() string { return "Traversal" }

// TypeName implements Value.
func (P) TypeName() string { return "P" }

// TypeName implements Value.
func (Strategy) TypeName() string { return "TraversalStrategy" }

// TypeName implements Value.
func (Class) TypeName() string { return "Class" }

// TypeName implements Value.
func (Binding) TypeName() string { return "Binding" }

// TypeName implements Value.
func (Lambda) TypeName() string { return "Lambda" }

// TypeName implements Value.
func (*Metrics) TypeName() string { return "Metrics" }

// TypeName implements Value.
func (*TraversalMetrics) TypeName() string { return "TraversalMetrics" }

// TypeName implements Value.
func (e Enum) TypeName() string { return e.Type }

// TypeName implements Value.
func (p *Property) TypeName() string {
	if p.OfVertex() {
		return "VertexProperty"
	}
	return "Property"
}
