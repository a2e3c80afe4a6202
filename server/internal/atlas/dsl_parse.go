package atlas

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/internal/fault"
)

// The part of Atlas's DSL that is served:
//
//	query = ["from"] NAME [["where"] or] ["where" or] ["limit" N ["offset" N]]
//	or    = and {"or" and}
//	and   = test {"and" test}
//	test  = "(" or ")" | [NAME] ("isa" | "is" | "has") NAME | NAME OPERATOR (VALUE | "[" VALUE {"," VALUE} "]")

const (
	maxQueryBytes = 4096
	// isa is the operator of a parsed filter whose value is a classification.
	isa = "isa"
)

var (
	// A token is a quoted text or name, a word or a number, an operator, or any other character.
	dslToken  = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]+`" + `|[-+]?[\pL\pN_.]+|[<>!]=|\S`)
	dslWord   = regexp.MustCompile(`^[\pL_][\pL\pN_.]*$`)
	dslNumber = regexp.MustCompile(`^[-+]?\d+(\.\d+)?$`)
	unescape  = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`)

	comparisons = []string{"=", "!=", "<", "<=", ">", ">=", "eq", "neq", "lt", "lte", "gt", "gte", "like"}
	keywords    = []string{
		"from", "where", "limit", "offset", "and", "or", "isa", "is", "has", "select", "groupby", "orderby", "as", "hasterm",
	}
)

type dslQuery struct {
	source        string
	where         *catalog.Filter
	limited       bool
	limit, offset int
}

// dslParser drops the rest of its tokens at the first error, which ends every loop.
type dslParser struct {
	tokens []string
	source string
	err    error
}

func parseDSL(text string) (dslQuery, error) {
	if len(text) > maxQueryBytes {
		return dslQuery{}, badDSL.errorf("the query is past the limit of %d bytes", maxQueryBytes)
	}
	p := &dslParser{tokens: dslToken.FindAllString(text, -1)}
	p.accept("from")
	p.source = p.name("a type")
	d := dslQuery{source: p.source}
	if !slices.Contains([]string{"", "where", "limit"}, p.peek()) {
		d.where = new(p.or(0))
	}
	if p.accept("where") {
		d.where = both(d.where, new(p.or(0)))
	}
	d.limited = p.accept("limit")
	if d.limited {
		d.limit = p.count()
		if p.accept("offset") {
			d.offset = p.count()
		}
	}
	if len(p.tokens) > 0 {
		p.fail("the end")
	}
	return d, p.err
}

func (p *dslParser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return strings.ToLower(p.tokens[0])
}

func (p *dslParser) next() string {
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *dslParser) accept(words ...string) bool {
	return slices.Contains(words, p.peek()) && p.next() != ""
}

func (p *dslParser) expect(word string) {
	if !p.accept(word) {
		p.fail(word)
	}
}

func (p *dslParser) fail(want string) {
	found := "ends"
	if len(p.tokens) > 0 {
		found = "has " + fault.Quote(p.tokens[0])
	}
	p.tokens = nil
	if p.err == nil {
		p.err = badDSL.errorf("the query %s where %s should be: "+
			"the DSL that is served is [from] TYPE [where CONDITION] [limit N [offset N]]", found, want)
	}
}

func (p *dslParser) name(what string) string {
	switch token := p.peek(); {
	case len(token) > 1 && token[0] == '`':
		return strings.Trim(p.next(), "`")
	case dslWord.MatchString(token) && !slices.Contains(keywords, token):
		return p.next()
	}
	p.fail(what)
	return ""
}

func (p *dslParser) count() int {
	n, err := strconv.Atoi(p.peek())
	if err != nil || n < 0 {
		p.fail("a count")
		return 0
	}
	p.next()
	return n
}

func (p *dslParser) value() string {
	switch token := p.peek(); {
	case len(token) > 1 && strings.ContainsAny(token[:1], "\"'`"):
		token = p.next()
		return unescape.Replace(token[1 : len(token)-1])
	case token == "true", token == "false", dslNumber.MatchString(token):
		p.next()
		return token
	}
	p.fail("a number, true, false, or a text in quotes")
	return ""
}

// series parses one part or more, with the separator between them.
func (p *dslParser) series(separator string, part func() catalog.Filter) []catalog.Filter {
	parts := []catalog.Filter{part()}
	for p.accept(separator) {
		parts = append(parts, part())
	}
	return parts
}

func (p *dslParser) or(depth int) catalog.Filter {
	parts := p.series("or", func() catalog.Filter { return p.and(depth) })
	if len(parts) == 1 {
		return parts[0]
	}
	return catalog.Filter{Any: parts}
}

func (p *dslParser) and(depth int) catalog.Filter {
	parts := p.series("and", func() catalog.Filter { return p.test(depth) })
	if len(parts) == 1 {
		return parts[0]
	}
	return catalog.Filter{All: parts}
}

func (p *dslParser) test(depth int) catalog.Filter {
	if p.accept("(") {
		if depth == maxNesting {
			p.tokens = nil
			p.err = badDSL.errorf("the parentheses are nested past the limit of %d levels", maxNesting)
			return catalog.Filter{}
		}
		defer p.expect(")")
		return p.or(depth + 1)
	}
	subject := p.source
	if !slices.Contains([]string{"isa", "is", "has"}, p.peek()) {
		subject = p.name("an attribute")
	}
	switch {
	case subject == p.source && p.accept("isa", "is"):
		return catalog.Filter{Operator: isa, Value: p.name("a classification")}
	case subject == p.source && p.accept("has"):
		return catalog.Filter{Attribute: p.name("an attribute"), Operator: "notNull"}
	}
	return p.comparison(strings.TrimPrefix(subject, p.source+"."))
}

func (p *dslParser) comparison(attribute string) catalog.Filter {
	operator := operators[p.peek()]
	if !p.accept(comparisons...) {
		p.fail("a comparison")
	}
	compare := func() catalog.Filter {
		return catalog.Filter{Attribute: attribute, Operator: operator, Value: p.value()}
	}
	switch {
	case operator == "eq" && p.accept("null"):
		return catalog.Filter{Attribute: attribute, Operator: "isNull"}
	case operator == "neq" && p.accept("null"):
		return catalog.Filter{Attribute: attribute, Operator: "notNull"}
	case operator == "eq" && p.accept("["):
		defer p.expect("]")
		return catalog.Filter{Any: p.series(",", compare)}
	}
	return compare()
}
