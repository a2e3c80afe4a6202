package graphfile

import (
	"cmp"
	"encoding/xml"
	"strings"

	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

// The names of keys that are not properties. TinkerPop would refuse ours if they began with a tilde.
const (
	vertexLabelKey = "labelV"
	edgeLabelKey   = "labelE"
	reservedPrefix = "taograph."
	idKey          = reservedPrefix + "id"
	timeKey        = reservedPrefix + "time"
	undirectedKey  = reservedPrefix + "undirected"
	propsKey       = reservedPrefix + "props"
	typesKey       = reservedPrefix + "types"

	jsonAttr = reservedPrefix + "json" // marks a string key whose values are JSON
)

// Keys stay in memory, so there are limits on their number and on the size of their texts together.
const (
	maxKeys     = 100_000
	maxKeyBytes = 16 << 20
)

// A key is a GraphML declaration of a property.
type key struct {
	name     string
	kind     kind
	fallback string // its <default>
	drawing  bool   // it holds yEd's graphics
}

// A keyID includes the domain because Neo4j gives one id to a node key and an edge key.
type keyID struct {
	edge bool
	id   string
}

// declarations are the keys that a file has declared so far.
type declarations struct {
	byID                       map[keyID]key
	nodeDefaults, edgeDefaults []key
	count, bytes               int
}

func (d *declarations) defaults(edge bool) *[]key {
	if edge {
		return &d.edgeDefaults
	}
	return &d.nodeDefaults
}

func (g *graphML) readKey(start xml.StartElement) (err error) {
	id, domain := attr(start, "id"), cmp.Or(attr(start, "for"), "all")
	if domain != "node" && domain != "edge" && domain != "all" {
		return g.skip(start)
	}
	k := key{name: cmp.Or(attr(start, "attr.name"), id), kind: jsonKind, drawing: attr(start, "yfiles.type") != ""}
	if id == vertexLabelKey || id == edgeLabelKey { // TinkerPop goes by the id
		k.name = id
	}
	if attr(start, "attr.list") == "" && attr(start, jsonAttr) != "true" {
		if k.kind, err = parseKind(attr(start, "attr.type")); err != nil {
			return g.errorf("the key %s: %w", textfile.Show(id), err)
		}
	}
	err = g.children(func(child xml.StartElement) (err error) {
		if child.Name.Local != "default" || k.drawing {
			return g.skip(child)
		}
		k.fallback, err = g.readText(k)
		return err
	})
	if err != nil {
		return err
	}
	return g.declare(id, domain, k)
}

func (g *graphML) declare(id, domain string, k key) error {
	d := &g.keys
	d.count++
	d.bytes += len(id) + len(k.name) + len(k.fallback)
	if d.count > maxKeys || d.bytes > maxKeyBytes {
		return g.errorf("the keys are over the limit of 100,000, or of 16 MiB together; declare fewer")
	}
	hasDefault := strings.TrimSpace(k.fallback) != ""
	if hasDefault && g.begun {
		return g.errorf("the key %s has a default but comes after nodes or edges; move it above the <graph>", textfile.Show(id))
	}
	for _, edge := range []bool{false, true} {
		if domain != "all" && edge != (domain == "edge") {
			continue
		}
		if old, ok := d.byID[keyID{edge, id}]; ok {
			if old != k {
				return g.errorf("the key %s is declared twice, differently; remove one", textfile.Show(id))
			}
			continue
		}
		d.byID[keyID{edge, id}] = k
		if hasDefault {
			*d.defaults(edge) = append(*d.defaults(edge), k)
		}
	}
	return nil
}
