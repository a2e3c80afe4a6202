package traverse

import (
	"strings"

	"github.com/taograph/taograph/graph/types"
)

// Edge is an edge as a hop met it, with its properties.
type Edge struct {
	From, To, Key string
	Type          *types.Edge
	// Inverse is set if it was named by its type's inverse, and so From and To are the other way round from the stored ones.
	Inverse bool
	// Inward is set if the hop came to it at To.
	Inward        bool
	Time, Updated int64
	Version       uint64
	Props         string
}

// TypeName implements Value.
func (*Edge) TypeName() string { return "Edge" }

// Size is about the bytes that e takes.
func (e *Edge) Size() int { return 112 + len(e.From) + len(e.To) + len(e.Key) + len(e.Props) }

// Label returns the name by which e was reached.
func (e *Edge) Label() string {
	if e.Inverse {
		return e.Type.Inverse
	}
	return e.Type.Name
}

var (
	escapeID   = strings.NewReplacer("%", "%25", "/", "%2F")
	unescapeID = strings.NewReplacer("%25", "%", "%2F", "/")
)

// ID returns from/type/to, or from/type/to/key. It is the same from whichever end, and by whichever name, e was reached.
func (e *Edge) ID() string {
	from, to := e.From, e.To
	if e.Inverse || e.Type.Symmetric && to < from {
		from, to = to, from
	}
	id := escapeID.Replace(from) + "/" + escapeID.Replace(e.Type.Name) + "/" + escapeID.Replace(to)
	if e.Key != "" {
		id += "/" + escapeID.Replace(e.Key)
	}
	return id
}

// approach tells apart the ways to meet one edge. Later steps can see those, so their traversers must not merge.
func (e *Edge) approach() string {
	text := []byte("\x00---")
	for i, set := range [...]bool{e.Inverse, e.Inward, e.To < e.From} {
		if set {
			text[1+i] = '+'
		}
	}
	return string(text)
}

// ParseEdgeID undoes [Edge.ID].
func ParseEdgeID(id string) (from, edgeType, to, key string, ok bool) {
	parts := strings.SplitN(id, "/", 5)
	if len(parts) < 3 || len(parts) > 4 {
		return "", "", "", "", false
	}
	for i := range parts {
		parts[i] = unescapeID.Replace(parts[i])
	}
	parts = append(parts, "")
	return parts[0], parts[1], parts[2], parts[3], true
}
