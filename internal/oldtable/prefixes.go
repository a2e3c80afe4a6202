package oldtable

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
)

// Prefixes say which of a type's edges may be a table's. CutOver stores a hash of their JSON, so the
// fields must keep their JSON names and their order, and a new one must be left out when it is zero.
type Prefixes struct {
	FromPrefix string `json:"from_prefix,omitzero"`
	ToPrefix   string `json:"to_prefix,omitzero"`
}

// Prefixes returns the table's.
func (m *mapping) Prefixes() Prefixes { return Prefixes{m.FromPrefix, m.ToPrefix} }

// Reversed returns those of the same edges, read from their other end.
func (p Prefixes) Reversed() Prefixes { return Prefixes{p.ToPrefix, p.FromPrefix} }

// Overlaps reports whether a pair can have both.
func (p Prefixes) Overlaps(other Prefixes) bool {
	nested := func(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }
	return nested(p.FromPrefix, other.FromPrefix) && nested(p.ToPrefix, other.ToPrefix)
}

// CutOver returns the call which records that such edges are now written to taograph alone. The edge that it
// adds keeps the time of the first such call, and has p as its properties.
func (p Prefixes) CutOver(edgeType string) tao.AssocAdd {
	props, _ := graph.MarshalProps(p) // no id could have a prefix that is not UTF-8
	from := valid.CutOverPrefix + edgeType
	to := fmt.Sprintf("%s/%.8x", from, sha256.Sum256([]byte(props)))
	return tao.AssocAdd{From: from, Type: valid.CutOverType, To: to, Props: props, IfAbsent: true}
}
