package parser

import (
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/taograph/taograph/gremlin/gtype"
)

// named reads a value that starts with a name. A binding hides a token of the same name, such as from or values.
func (p *parser) named() (gtype.Value, error) {
	first := p.token
	_, isBound := p.bindings[first.text]
	switch next := p.peek(); {
	case first.is("g") && next.is("."):
		p.take()
		return p.traversal(new(gtype.Bytecode), true)
	case next.is("="):
		return nil, p.assignment(first)
	case isBound && !next.is("(") && !next.is(".") && !first.is("null") && !first.is("true") && !first.is("false"):
		return p.variable(p.take())
	case first.is("g"):
		p.take()
		return nil, p.expected(`"." and a step, as in g.V()`)
	}
	isNew := p.accept("new")
	class, err := p.class()
	if err != nil {
		return nil, err
	}
	if p.accept("__") {
		return p.traversal(new(gtype.Bytecode), false)
	}
	name := p.take()
	full := name.text
	if class != "" {
		full = class + "." + name.text
	}
	switch {
	case strings.HasSuffix(name.text, "Strategy"):
		return p.strategy(name)
	case isNew:
		return p.construct(name)
	case p.token.is("("):
		return p.call(first, class, name, full)
	case p.token.is("{"):
		return nil, p.closure(p.token)
	}
	v, ok := constants[full]
	if !ok {
		return nil, p.unknown(first, full)
	}
	return v, nil
}

// class reads up to the last part of a name with dots, and returns the part before that. Java's packages are passed over.
func (p *parser) class() (class string, _ error) {
	first := p.token
	qualified := first.is("org") || first.is("java") || first.is("VertexProperty") || first.is("SackFunctions") ||
		first.is("TraversalOptionParent")
	for p.token.kind == nameToken {
		if !p.peek().is(".") || p.token.is("__") || strings.HasSuffix(p.token.text, "Strategy") {
			return class, nil
		}
		if class != "" && !qualified {
			return "", p.unknown(first, class+"."+p.token.text)
		}
		class = p.take().text
		p.take()
	}
	return "", p.expected("a name")
}

var (
	predicates = []string{
		"eq", "neq", "lt", "lte", "gt", "gte", "inside", "outside", "between", "within", "without", "typeOf",
		"containing", "notContaining", "startingWith", "notStartingWith", "endingWith", "notEndingWith", "regex", "notRegex",
	}
	// predicateClasses has JanusGraph's too, so that its predicates are refused as what they are.
	predicateClasses = []string{"P", "TextP", "Text", "Geo"}
	cardinalities    = []string{"single", "list", "set"}
	functions        = []string{"datetime", "DateTime", "UUID", "UUID.fromString", "UUID.randomUUID", "Vertex"}
)

func isPredicate(class, name string) bool {
	if class != "" {
		return slices.Contains(predicateClasses, class)
	}
	return slices.Contains(predicates, name) || strings.HasPrefix(name, "text") || strings.HasPrefix(name, "geo")
}

// call reads the arguments of a name, which is a function, a predicate or the first step of an anonymous traversal.
func (p *parser) call(first token, class string, name token, full string) (gtype.Value, error) {
	isCardinality := (class == "" || class == "Cardinality") && slices.Contains(cardinalities, name.text)
	if slices.Contains(functions, full) {
		return p.construct(name)
	}
	if class != "" && !isCardinality && !isPredicate(class, name.text) {
		return nil, p.unknown(first, full)
	}
	args, err := p.arguments()
	if err != nil {
		return nil, err
	}
	switch {
	case isCardinality && len(args) != 1:
		return nil, p.errorAt(name, "%s() takes one value", name.text)
	case isCardinality:
		in := gtype.NewInstruction(gtype.CardinalityValue, gtype.String(name.text), args[0])
		return &gtype.Bytecode{Source: []gtype.Instruction{in}}, nil
	case isPredicate(class, name.text), name.is("not") && isOnePredicate(args):
		return p.predicate(gtype.P{Name: name.text, Args: args})
	}
	if err := p.countStep(name); err != nil {
		return nil, err
	}
	return p.traversal(gtype.Anonymous(instruction(name, args)), false)
}

func isOnePredicate(args gtype.List) bool {
	if len(args) != 1 {
		return false
	}
	_, ok := args[0].(gtype.P)
	return ok
}

// predicate reads the methods that follow one. A chain of and(), or of or(), is one predicate, and so may be long.
func (p *parser) predicate(so gtype.P) (gtype.Value, error) {
	for nested := 0; p.accept("."); {
		name, args, err := p.method()
		joins := (name.is("and") || name.is("or")) && isOnePredicate(args)
		switch {
		case err != nil:
			return nil, err
		case joins && name.is(so.Name):
			so.Args = append(so.Args, args[0])
			continue
		case joins:
			so = gtype.P{Name: name.text, Args: gtype.List{so, args[0]}}
		case name.is("negate") && len(args) == 0:
			so = gtype.P{Name: "not", Args: gtype.List{so}}
		default:
			return nil, p.errorAt(name, "only and(predicate), or(predicate) and negate() can follow a predicate")
		}
		nested++
		if p.depth+nested > gtype.MaxDepth {
			return nil, pastLimit(name, gtype.ErrNestedTooDeep)
		}
	}
	return so, nil
}

// construct reads the arguments of a date, a big number, a UUID or a vertex.
func (p *parser) construct(name token) (gtype.Value, error) {
	args, err := p.arguments()
	if err != nil {
		return nil, err
	}
	var only gtype.Value
	if len(args) == 1 {
		only = args[0]
	}
	text, isText := only.(gtype.String)
	switch name.text {
	case "datetime", "DateTime", "Date":
		if len(args) == 0 {
			return p.version.NewDate(time.Now().UTC().Truncate(time.Microsecond)), nil
		}
		if millis, ok := gtype.Int64(only); ok && name.is("Date") {
			return gtype.Date(millis), nil
		}
		if t, ok := gtype.ParseTime(string(text)); ok {
			return p.version.NewDate(t), nil
		}
		return nil, p.errorAt(name, "%s() takes a string in ISO 8601, such as '2024-05-17T09:30:00Z', or nothing for now", name.text)
	case "Timestamp":
		if millis, ok := gtype.Int64(only); ok {
			return gtype.Timestamp(millis), nil
		}
	case "BigInteger":
		return p.bigNumber(name, string(text), "n")
	case "BigDecimal":
		return p.bigNumber(name, string(text), "m")
	case "UUID", "fromString", "randomUUID":
		if len(args) == 0 {
			return gtype.UUID(uuid.New()), nil
		}
		if id, err := uuid.Parse(string(text)); err == nil && isText {
			return gtype.UUID(id), nil
		}
		return nil, p.errorAt(name, "a UUID is a string of 32 hexadecimal digits with hyphens, or nothing for a random one")
	case "Vertex", "ReferenceVertex":
		if len(args) == 1 {
			return &gtype.DetachedVertex{ID: only}, nil
		}
		if len(args) == 2 {
			if label, ok := args[1].(gtype.String); ok {
				return &gtype.DetachedVertex{ID: args[0], Label: string(label)}, nil
			}
		}
		return nil, p.errorAt(name, "%s() takes an id, and perhaps a label", name.text)
	}
	return nil, p.groovy(name, "new "+firstCharacters(name.text, 40), "pass the value as a binding")
}

func (p *parser) bigNumber(name token, text, suffix string) (gtype.Value, error) {
	digits := strings.TrimPrefix(text, "-")
	sign := text[:len(text)-len(digits)]
	for len(digits) > 1 && digits[0] == '0' { // which would make it octal
		digits = digits[1:]
	}
	v, err := parseNumber(sign, digits+suffix)
	if err != nil {
		return nil, p.badLiteral(name, err)
	}
	return v, nil
}

// strategy reads what follows the name of one: nothing, named arguments, or the calls of Java's builder.
func (p *parser) strategy(name token) (gtype.Value, error) {
	config := new(gtype.Map)
	var err error
	if p.accept("(") {
		err = p.items(")", func() error {
			key, err := p.key()
			if err != nil {
				return err
			}
			if name.is("SeedStrategy") && gtype.IsNumber(key) { // as in Java's constructor
				config.Put(gtype.String("seed"), key)
				return nil
			}
			return p.entry(config, key)
		})
	}
	for err == nil && p.accept(".") {
		if !p.accept("class") {
			err = p.builderCall(config)
		}
	}
	if config.Len() == 0 {
		config = nil
	}
	return gtype.Strategy{Name: name.text, Config: config}, err
}

func (p *parser) builderCall(config *gtype.Map) error {
	name, args, err := p.method()
	switch {
	case err != nil:
		return err
	case len(args) == 0 && (name.is("instance") || name.is("build") || name.is("create")):
	case len(args) == 1:
		if _, isCollection := gtype.Elements(args[0]); !isCollection && (name.is("readPartitions") || name.is("productiveKeys")) {
			args = gtype.List{args}
		}
		config.Put(gtype.String(name.text), args[0])
	case name.is("readPartitions"), name.is("productiveKeys"):
		config.Put(gtype.String(name.text), args)
	default:
		return p.errorAt(name, "a strategy takes named arguments, as in SeedStrategy(seed: 1)")
	}
	return nil
}
