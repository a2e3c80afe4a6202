package graphson

import "github.com/taograph/taograph/gremlin/gtype"

func (e *encoder) path(p *gtype.Path) {
	sets := make(gtype.List, len(p.Objects))
	for i := range sets {
		set := new(gtype.Set)
		for j := 0; i < len(p.Labels) && j < len(p.Labels[i]); j++ {
			set.Add(gtype.String(p.Labels[i][j]))
		}
		sets[i] = set
	}
	e.open("g:Path")
	e.field(`{"labels":`, sets)
	e.field(`,"objects":`, p.Objects)
	e.end()
}

// element leaves its object open. Without types, kind tells a vertex from an edge.
func (e *encoder) element(typeName, kind string, id gtype.Value, label string) {
	e.open(typeName)
	e.field(`{"id":`, id)
	e.textField(`,"label":`, label)
	if e.Untyped {
		e.textField(`,"type":`, kind)
	}
}

// vertex relies on the values of one property being side by side.
func (e *encoder) vertex(v *gtype.DetachedVertex) {
	e.element("g:Vertex", "vertex", v.ID, v.Label)
	for i, p := range v.Properties {
		switch {
		case i == 0:
			e.textField(`,"properties":{`, p.Label)
			e.raw(":[")
		case p.Label != v.Properties[i-1].Label:
			e.textField("],", p.Label)
			e.raw(":[")
		default:
			e.raw(",")
		}
		e.vertexProperty(p, !e.Untyped)
	}
	if len(v.Properties) > 0 {
		e.raw("]}")
	}
	e.end()
}

func (e *encoder) vertexProperty(p *gtype.DetachedVertexProperty, withLabel bool) {
	e.open("g:VertexProperty")
	e.field(`{"id":`, p.ID)
	e.field(`,"value":`, p.Value)
	if withLabel {
		e.textField(`,"label":`, p.Label)
	}
	e.properties(p.Properties, true)
	e.end()
}

func (e *encoder) edge(edge *gtype.DetachedEdge) {
	e.element("g:Edge", "edge", edge.ID, edge.Label)
	e.textField(`,"inVLabel":`, edge.In.Label)
	e.textField(`,"outVLabel":`, edge.Out.Label)
	e.field(`,"inV":`, edge.In.ID)
	e.field(`,"outV":`, edge.Out.ID)
	e.properties(edge.Properties, e.Untyped)
	e.end()
}

func (e *encoder) properties(all []*gtype.DetachedProperty, valuesOnly bool) {
	if len(all) == 0 {
		return
	}
	e.raw(`,"properties":{`)
	for i, p := range all {
		e.comma(i)
		e.text(p.Key)
		if valuesOnly {
			e.field(":", p.Value)
		} else {
			e.field(":", p)
		}
	}
	e.raw("}")
}
