package mutate

import (
	"slices"
	"strings"
	"time"

	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/props"
	"github.com/taograph/taograph/internal/fault"
)

// change is one value for a property.
type change struct {
	key   string
	value gtype.Value
	// cardinality is zero unless it was asked for.
	cardinality gtype.Enum
}

func checkKey(key string, ofVertex bool) error {
	switch {
	case key == "":
		return fault.Invalid.Errorf("the key of a property cannot be empty")
	case key == plan.TimeKey && ofVertex:
		return fault.Invalid.Errorf("only an edge has the property %s", key)
	case key != plan.TimeKey && strings.HasPrefix(key, "~"):
		return fault.Invalid.Errorf("the key %s is reserved, as are all that start with ~", fault.Quote(key))
	}
	return nil
}

// patch gathers the fields that some changes leave different.
type patch struct {
	fields []props.Field
	places map[string]int
	// sets has the values of the fields that have been added to as sets.
	sets map[string]*gtype.Set
}

// field returns that of a key, which starts as it is stored.
func (p *patch) field(key string, stored func() []props.Field) *props.Field {
	at, found := p.places[key]
	if !found {
		if p.places == nil {
			p.places, p.sets = map[string]int{}, map[string]*gtype.Set{}
		}
		at = len(p.fields)
		p.places[key] = at
		p.fields = append(p.fields, props.Field{Key: key})
		for _, f := range stored() {
			p.fields[at].Values = slices.Clip(f.Values)
		}
	}
	return &p.fields[at]
}

// vertexFields returns the fields of a vertex that some changes leave different. In a new vertex, a key that is given
// twice keeps both values, unless it is declared to have one.
func vertexFields(label *types.Label, stored string, changes []change, isNew bool) ([]props.Field, error) {
	var p patch
	for _, ch := range changes {
		if err := checkKey(ch.key, true); err != nil {
			return nil, err
		}
		declared, isDeclared := declaredCardinality(label, ch.key)
		cardinality := ch.cardinality
		_, repeated := p.places[ch.key]
		switch {
		case cardinality != gtype.Enum{}:
		case isDeclared:
			cardinality = declared
		case isNew && repeated:
			cardinality = gtype.ListCardinality
		default:
			cardinality = gtype.SingleCardinality
		}
		if declared == gtype.SetCardinality && cardinality == gtype.ListCardinality {
			cardinality = declared
		}
		f := p.field(ch.key, func() []props.Field {
			if cardinality == gtype.SingleCardinality {
				return nil
			}
			return props.Decode(stored, true, ch.key)
		})
		p.apply(f, ch, cardinality)
		f.Multi = len(f.Values) > 1 || cardinality != gtype.SingleCardinality
		if isDeclared {
			f.Multi = len(f.Values) > 1 || declared != gtype.SingleCardinality
		}
	}
	return p.fields, nil
}

func (p *patch) apply(f *props.Field, ch change, cardinality gtype.Enum) {
	asked := ch.cardinality != gtype.Enum{}
	switch {
	case ch.value == nil && asked && cardinality != gtype.SingleCardinality: // which adds nothing to the others
	case ch.value == nil:
		f.Values = nil
		delete(p.sets, f.Key)
	case cardinality == gtype.SingleCardinality:
		f.Values = gtype.List{ch.value}
		delete(p.sets, f.Key)
	case cardinality == gtype.ListCardinality:
		f.Values = append(f.Values, ch.value)
		delete(p.sets, f.Key)
	default:
		if p.sets[f.Key] == nil {
			p.sets[f.Key] = gtype.NewSet(f.Values...)
		}
		if p.sets[f.Key].Add(ch.value) {
			f.Values = append(f.Values, ch.value)
		}
	}
}

func declaredCardinality(label *types.Label, key string) (_ gtype.Enum, declared bool) {
	at := slices.IndexFunc(label.Properties, func(p types.Property) bool { return p.Name == key })
	switch {
	case at < 0:
		return gtype.Enum{}, false
	case label.Properties[at].Cardinality == "list":
		return gtype.ListCardinality, true
	case label.Properties[at].Cardinality == "set":
		return gtype.SetCardinality, true
	}
	return gtype.SingleCardinality, true
}

// edgeFields is vertexFields for an edge. Its time is zero unless that changes.
func edgeFields(changes []change) (_ []props.Field, at time.Time, err error) {
	var p patch
	for _, ch := range changes {
		if err := checkKey(ch.key, false); err != nil {
			return nil, at, err
		}
		if ch.cardinality != (gtype.Enum{}) && ch.cardinality != gtype.SingleCardinality {
			return nil, at, fault.Invalid.Errorf("a property of an edge has one value, and so cannot have the cardinality %s",
				ch.cardinality.Name)
		}
		if ch.key != plan.TimeKey {
			p.apply(p.field(ch.key, func() []props.Field { return nil }), ch, gtype.SingleCardinality)
		} else if at, err = timeOf(ch.value); err != nil {
			return nil, at, err
		}
	}
	return p.fields, at, nil
}

func timeOf(v gtype.Value) (time.Time, error) {
	at, ok := gtype.TimeOf(v)
	if !ok || at.IsZero() {
		return at, fault.Invalid.Errorf("every edge has a date as its %s, which cannot become %s", plan.TimeKey, fault.Quote(gtype.Text(v)))
	}
	return at, nil
}
