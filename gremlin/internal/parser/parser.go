// Package parser turns the text of a query into bytecode, the same as a driver would send.
//
// It knows the language's literals, tokens and predicates. It takes any other call for a step, which the compiler looks up.
package parser

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

const (
	// MaxBytes bounds the text of a query.
	MaxBytes = 10 << 20
	// MaxValues bounds the values in it, with those of its ranges.
	MaxValues = 1_000_000
	// MaxRepeatedBytes bounds the bindings, counted at each use after their first.
	MaxRepeatedBytes = 64 << 20
	maxKeyBytes      = 64 << 20
)

var (
	errTooManyValues = fault.TooLarge.Errorf("the query is past the limit of %d values, with those of its ranges", MaxValues)
	errLargeKeys     = fault.TooLarge.Errorf("the query's sets and map keys are past the limit of %d MiB, counted at each level",
		maxKeyBytes>>20)
	errTooRepeated = fault.TooLarge.Errorf("bindings that are used more than once add up to more than the limit of %d MiB: "+
		"give a large one to withSideEffect(), and select() it", MaxRepeatedBytes>>20)
)

type parser struct {
	lexer
	// token is the next to be read.
	token, previous token
	version         gtype.Version
	bindings        map[string]gtype.Value
	// sizes has those of the bindings that have been used.
	sizes map[string]int
	// mergeDepth is the depth of the arguments of the mergeV or mergeE that is being read.
	mergeDepth int

	depth, steps, values, repeatedBytes, keyBytes int
}

// Parse reads a query, in which each of some bindings is a variable.
func Parse(query string, bindings map[string]gtype.Value, version gtype.Version) (gtype.Script, error) {
	if len(query) > MaxBytes {
		return nil, fault.TooLarge.Errorf("the query is past the limit of %d MiB: send it in parts, or use bindings", MaxBytes>>20)
	}
	if !utf8.ValidString(query) {
		return nil, fault.Invalid.Errorf("the query is not valid UTF-8")
	}
	p := &parser{version: version, bindings: bindings, sizes: map[string]int{}}
	p.lexer = lexer{query: query, place: gtype.Place{Line: 1, Column: 1}}
	p.take()
	return p.script()
}

// take returns the next token, and moves past it.
func (p *parser) take() token {
	p.previous, p.token = p.token, p.next()
	return p.previous
}

// peek returns the token after the next.
func (p *parser) peek() token {
	ahead := p.lexer
	return ahead.next()
}

// accept takes the next token if it is a given one.
func (p *parser) accept(text string) bool {
	if !p.token.is(text) {
		return false
	}
	p.take()
	return true
}

func (p *parser) expect(text string) error {
	if !p.accept(text) {
		return p.expected(fault.Quote(text))
	}
	return nil
}

func (p *parser) script() (script gtype.Script, _ error) {
	for p.token.kind != endToken {
		if p.accept(";") {
			continue
		}
		statement, err := p.statement()
		if err != nil {
			return nil, err
		}
		script = append(script, statement)
		if t := p.token; t.kind != endToken && !t.is(";") && !t.is("g") && (!t.startsLine || t.kind == symbolToken && !t.is("[")) {
			return nil, p.expected(`"." or the end of the statement`)
		}
	}
	if len(script) == 0 {
		return nil, fault.Invalid.Errorf("the query is empty")
	}
	return script, nil
}

var groovyKeywords = []string{
	"def", "var", "import", "if", "for", "while", "try", "return", "class", "switch", "throw", "assert", "println",
}

func (p *parser) statement() (gtype.Value, error) {
	first := p.token
	if slices.Contains(groovyKeywords, first.text) {
		return nil, p.groovy(first, first.text, "a query is traversals that start with g")
	}
	v, err := p.value()
	if err != nil {
		return nil, err
	}
	if _, isTraversal := v.(*gtype.Bytecode); !isTraversal {
		return v, p.countStep(first)
	}
	if _, isBound := p.bindings[first.text]; !first.is("g") && !isBound {
		return nil, p.errorAt(first, "a traversal starts with g, as in g.V()")
	}
	return v, nil
}

func (p *parser) countStep(t token) error {
	p.steps++
	if p.steps > gtype.MaxSteps {
		return pastLimit(t, gtype.ErrTooManySteps)
	}
	return nil
}

// method reads the name and the arguments that follow a dot.
func (p *parser) method() (name token, args gtype.List, err error) {
	if p.token.kind != nameToken {
		return name, nil, p.expected("the name of a step")
	}
	name = p.take()
	args, err = p.arguments()
	return name, args, err
}

func (p *parser) arguments() (gtype.List, error) {
	if p.token.is("{") {
		return nil, p.closure(p.token)
	}
	name := p.previous
	if err := p.expect("("); err != nil {
		return nil, err
	}
	ofMerge := p.token.is("Merge") || p.token.is("onCreate") || p.token.is("onMatch")
	if name.is("mergeV") || name.is("mergeE") || name.is("option") && ofMerge {
		defer func(was int) { p.mergeDepth = was }(p.mergeDepth)
		p.mergeDepth = p.depth + 1
	}
	return p.valuesUntil(")", nil)
}

// items calls read for each of some items with commas between them, and takes the symbol that ends them.
func (p *parser) items(end string, read func() error) error {
	for more := !p.token.is(end); more; more = p.accept(",") && (end == ")" || !p.token.is(end)) {
		if err := read(); err != nil {
			return err
		}
	}
	if !p.accept(end) {
		return p.expected(`"," or ` + fault.Quote(end))
	}
	return nil
}

func (p *parser) valuesUntil(end string, values gtype.List) (gtype.List, error) {
	err := p.items(end, func() error {
		v, err := p.value()
		values = append(values, v)
		return err
	})
	return values, err
}

var settings = []string{"with", "withBulk", "withComputer", "withPath", "withSack", "withSideEffect", "withStrategies", "withoutStrategies"}

// traversal reads the methods that follow g, __ or the first step of an anonymous traversal.
func (p *parser) traversal(b *gtype.Bytecode, fromSource bool) (gtype.Value, error) {
	for p.accept(".") {
		if n := len(b.Steps); n > 0 && gtype.IsTerminal(b.Steps[n-1].Name) {
			return nil, p.groovy(p.token, "a call on the result of "+b.Steps[n-1].Name+"()", "do it with a step before that")
		}
		name, args, err := p.method()
		if err != nil {
			return nil, err
		}
		if err := p.countStep(name); err != nil {
			return nil, err
		}
		in, atStart := instruction(name, args), len(b.Steps) == 0
		switch {
		case fromSource && atStart && name.is("tx") && len(args) == 0:
			return p.transaction(in)
		case fromSource && atStart && slices.Contains(settings, in.Name):
			b.Source = append(b.Source, in)
		case !fromSource && gtype.IsTerminal(in.Name):
			return nil, p.errorAt(name, "%s() ends a traversal that starts with g, and this one is anonymous", in.Name)
		case !fromSource && atStart && name.is("start") && len(args) == 0:
		default:
			b.Steps = append(b.Steps, in)
		}
	}
	return b, nil
}

func instruction(name token, args gtype.List) gtype.Instruction {
	return gtype.Instruction{Name: strings.Clone(name.text), Args: args, Place: name.place}
}

// transaction reads what follows g.tx().
func (p *parser) transaction(tx gtype.Instruction) (gtype.Value, error) {
	if !p.accept(".") || !p.token.is("begin") && !p.token.is("commit") && !p.token.is("rollback") {
		return nil, p.expected("begin(), commit() or rollback() after g.tx()")
	}
	name, args, err := p.method()
	if err != nil {
		return nil, err
	}
	if len(args) > 0 || p.depth > 1 {
		return nil, p.errorAt(name, "g.tx().%s() is a statement of its own, with no arguments", name.text)
	}
	tx.Args = gtype.List{gtype.String(name.text)}
	return &gtype.Bytecode{Source: []gtype.Instruction{tx}}, nil
}
