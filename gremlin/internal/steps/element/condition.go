package element

import (
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/predicate"
)

// Condition is one test of has() or of a step like it. The planner reads these too.
type Condition struct {
	// Token is the part that is tested, such as T.id. If it is zero, that is the property Key.
	Token gtype.Enum
	Key   string
	// P, or else Child, is what one of the values must pass. With neither, there must be a value, or none if Absent is set.
	P      gtype.P
	Child  *gtype.Bytecode
	Absent bool
}

// OnProperty reports whether c tests the values of a property with a predicate.
func (c Condition) OnProperty() bool { return c.Token == gtype.Enum{} && c.P.Name != "" }

var tokenOfStep = map[string]gtype.Enum{"hasId": gtype.ID, "hasLabel": gtype.Label, "hasKey": gtype.Key, "hasValue": gtype.ValueToken}

// tokenOfKey has the hidden keys by which TinkerPop also knows its tokens.
var tokenOfKey = map[gtype.String]gtype.Enum{"~id": gtype.ID, "~label": gtype.Label, "~key": gtype.Key, "~value": gtype.ValueToken}

// IsHas reports whether a node has Conditions.
func IsHas(n *plan.Node) bool {
	_, ofToken := tokenOfStep[n.Name]
	return ofToken || n.Name == "has" || n.Name == "hasNot"
}

// Conditions returns the tests of such a node, all of which an element must pass.
func Conditions(n *plan.Node) ([]Condition, error) {
	if token, ok := tokenOfStep[n.Name]; ok {
		c, err := condition(n, token, anyOf(n.Args, token != gtype.ValueToken))
		return []Condition{c}, err
	}
	switch len(n.Args) {
	case 1:
		if n.Args[0] == nil && n.Name == "hasNot" {
			return nil, nil
		}
		if n.Args[0] == nil {
			return []Condition{never}, nil
		}
		key, err := n.Text(n.Args[0])
		return []Condition{{Key: key, Absent: n.Name == "hasNot"}}, err
	case 2:
		c, err := condition(n, n.Args[0], n.Args[1])
		return []Condition{c}, err
	}
	c, err := condition(n, n.Args[1], n.Args[2])
	return []Condition{{Token: gtype.Label, P: predicate.Of(n.Args[0])}, c}, err
}

// never is the condition on a null key, which no element has.
var never = Condition{P: gtype.P{Name: "within"}}

// anyOf returns the argument that stands for several. With flatten, a collection stands for its values.
func anyOf(args gtype.List, flatten bool) gtype.Value {
	if flatten {
		args = Flatten(args)
	}
	if len(args) == 1 {
		return args[0]
	}
	either := gtype.P{Name: "or"}
	var plain gtype.List
	for _, arg := range args {
		if p, ok := arg.(gtype.P); ok {
			either.Args = append(either.Args, p)
		} else {
			plain = append(plain, arg)
		}
	}
	within := gtype.P{Name: "within", Args: gtype.List{plain}}
	if len(either.Args) == 0 {
		return within
	}
	either.Args = append(either.Args, within)
	return either
}

// Flatten returns some arguments with the values of each collection in its place.
func Flatten(args gtype.List) (flat gtype.List) {
	for _, arg := range args {
		if values, ok := gtype.Elements(arg); ok {
			flat = append(flat, values...)
		} else {
			flat = append(flat, arg)
		}
	}
	return flat
}

func condition(n *plan.Node, subject, test gtype.Value) (c Condition, err error) {
	token, isToken := subject.(gtype.Enum)
	key, isKey := subject.(gtype.String)
	switch {
	case subject == nil:
		return never, nil
	case isToken && token.Type == gtype.ID.Type:
		c.Token = token
	case isKey && tokenOfKey[key] != gtype.Enum{}:
		c.Token = tokenOfKey[key]
	case isKey:
		c.Key = string(key)
	default:
		return c, n.Needs("a key, or a token such as T.label", subject)
	}
	if child, ok := test.(*gtype.Bytecode); ok {
		c.Child = child
		return c, nil
	}
	c.P = predicate.Of(test)
	if c.Token == gtype.ID {
		c.P, err = predicate.Rewrite(c.P, asID)
	}
	return c, err
}

// asID returns the id that a value names, so that 1 and an element find what '1' does.
func asID(v gtype.Value) (gtype.Value, error) {
	if id, ok := plan.IDText(v); ok {
		return gtype.String(id), nil
	}
	return v, nil
}
