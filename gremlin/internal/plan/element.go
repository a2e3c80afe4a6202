package plan

import (
	"slices"
	"strconv"
	"time"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/props"
	"github.com/taograph/taograph/internal/fault"
)

const (
	// DefaultLabel is that of an id with no object, and of addV().
	DefaultLabel = "vertex"
	// TimeKey is the property that is an edge's time. Like TinkerPop's own hidden keys, it shows only when it is named.
	TimeKey = "~time"
)

// IDText returns the id that a value names: an element's, a string, or a number's decimal text.
func IDText(v gtype.Value) (_ string, ok bool) {
	switch v := v.(type) {
	case gtype.String, gtype.UUID, gtype.BigInt:
		return gtype.Text(v), true
	case *gtype.Vertex:
		return v.ID, true
	case *gtype.Edge:
		return v.ID(), true
	case *gtype.DetachedEdge:
		return IDText(v.ID)
	}
	if f := gtype.Float64(v); gtype.IsNumber(v) {
		n, whole := gtype.Int64(v)
		if !whole {
			n = int64(f)
		}
		return strconv.FormatInt(n, 10), whole || float64(n) == f
	}
	return "", false
}

func notAnElement(what string, v gtype.Value) error {
	return fault.Invalid.Errorf("a value of type %s has no %s", gtype.TypeName(v), what)
}

// IDOf returns the id of an element.
func IDOf(v gtype.Value) (gtype.Value, error) {
	switch v := v.(type) {
	case *gtype.Vertex:
		return gtype.String(v.ID), nil
	case *gtype.Edge:
		return gtype.String(v.ID()), nil
	case *gtype.Property:
		if v.OfVertex() {
			return gtype.String(v.ID()), nil
		}
	}
	return nil, notAnElement("id", v)
}

// LabelOf returns the label of an element.
func (c *Compiler) LabelOf(v gtype.Value) (string, error) {
	switch v := v.(type) {
	case *gtype.Vertex:
		o, err := c.Object(v)
		if err != nil || o.Label == nil {
			return DefaultLabel, err
		}
		return o.Label.Name, nil
	case *gtype.Edge:
		return v.Label(), nil
	case *gtype.Property:
		if v.OfVertex() {
			return v.Key, nil
		}
	}
	return "", notAnElement("label", v)
}

// Fields returns the properties of an element: all of them, or those with some keys. A vertex's property has none.
func (c *Compiler) Fields(v gtype.Value, keys ...string) (fields []props.Field, _ error) {
	if _, isVertex := v.(*gtype.Vertex); !isVertex || c.Shows == nil {
		return c.storedFields(v, keys)
	}
	shown, err := c.Properties(v, keys...)
	for _, p := range shown {
		if last := len(fields) - 1; last >= 0 && fields[last].Key == p.Key {
			fields[last].Values, fields[last].Multi = append(fields[last].Values, p.Value), true
		} else {
			fields = append(fields, props.Field{Key: p.Key, Values: gtype.List{p.Value}})
		}
	}
	return fields, err
}

func (c *Compiler) storedFields(v gtype.Value, keys []string) ([]props.Field, error) {
	switch v := v.(type) {
	case *gtype.Vertex:
		o, err := c.Object(v)
		if err != nil {
			return nil, err
		}
		fields := props.Decode(o.Props, true, keys...)
		if o.Label != nil {
			props.AsDeclared(fields, o.Label.Properties)
		}
		return fields, nil
	case *gtype.Edge:
		v = c.CurrentEdge(v)
		fields := props.Decode(v.Props, false, keys...)
		props.AsDeclared(fields, v.Type.Properties)
		if slices.Contains(keys, TimeKey) {
			fields = slices.DeleteFunc(fields, func(f props.Field) bool { return f.Key == TimeKey })
			fields = append(fields, props.Field{Key: TimeKey, Values: gtype.List{c.Version.NewDate(time.UnixMicro(v.Time).UTC())}})
		}
		return fields, nil
	case *gtype.Property:
		if v.OfVertex() {
			return nil, nil
		}
	}
	return nil, notAnElement("properties", v)
}

// Properties is Fields with a Property for each value.
func (c *Compiler) Properties(v gtype.Value, keys ...string) (properties []*gtype.Property, _ error) {
	fields, err := c.storedFields(v, keys)
	for _, f := range fields {
		for i, value := range f.Values {
			p, shown := &gtype.Property{Owner: v, Key: f.Key, Value: value, Index: i}, true
			if c.Shows != nil && p.OfVertex() {
				if shown, err = c.Shows(p); err != nil {
					return nil, err
				}
			}
			if shown {
				properties = append(properties, p)
			}
		}
	}
	return properties, err
}

// CurrentEdge returns an edge with the properties and the time that the run's own writes have left it.
func (c *Compiler) CurrentEdge(e *gtype.Edge) *gtype.Edge {
	if len(c.changedEdges) == 0 {
		return e
	}
	changed := c.changedEdges[e.ID()]
	if changed == nil {
		return e
	}
	current := *e
	current.Props, current.Time, current.Updated, current.Version = changed.Props, changed.Time, changed.Updated, changed.Version
	return &current
}

// ChangedEdge notes what the run has written to an edge, for the copies that were read before.
func (c *Compiler) ChangedEdge(e *gtype.Edge) {
	if c.changedEdges == nil {
		c.changedEdges = map[string]*gtype.Edge{}
	}
	c.changedEdges[e.ID()] = e
}
