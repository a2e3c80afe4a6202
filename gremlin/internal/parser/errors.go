package parser

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/taograph/taograph/internal/fault"
)

// errorAt returns a syntax error, which shows its place in the query.
func (p *parser) errorAt(t token, format string, args ...any) error {
	return fault.Invalid.Errorf("syntax error at %s: %s\n%s", t.place, fmt.Sprintf(format, args...), p.excerpt(t))
}

// badLiteral is errorAt for a token that could not be read, or that is past a limit.
func (p *parser) badLiteral(t token, err error) error {
	if errors.Is(err, fault.TooLarge) {
		return pastLimit(t, err)
	}
	return p.errorAt(t, "cannot read %s: %v", describe(t), err)
}

func pastLimit(t token, err error) error { return fmt.Errorf("at %s: %w", t.place, err) }

// groovy refuses a feature of that language by name.
func (p *parser) groovy(t token, what, advice string) error {
	return fault.Invalid.Errorf("at %s: %s is Groovy, which is not supported: %s\n%s", t.place, what, advice, p.excerpt(t))
}

func (p *parser) closure(t token) error {
	return p.groovy(t, "a closure (lambda)", "write it as a traversal")
}

// expected is the error for a next token that does not fit.
func (p *parser) expected(what string) error {
	t := p.token
	switch {
	case t.kind == unclosedToken && strings.HasPrefix(t.text, "/*"):
		return p.errorAt(t, "the comment has no end")
	case t.kind == unclosedToken:
		return p.errorAt(t, "the string has no closing quotation mark")
	case t.is("->"), t.is("{") && p.previous.is(")"):
		return p.closure(t)
	case t.is("="):
		return p.assignment(t)
	case t.kind == symbolToken && strings.Contains("+-*/%<>!&|^?", t.text):
		return p.groovy(t, "arithmetic, or an operator such as "+t.text+",", "use math(), concat(), a predicate or a binding")
	case t.is("[") && p.previous.is(")"):
		return p.groovy(t, "a subscript", "use range() or limit()")
	}
	return p.errorAt(t, "expected %s, and found %s", what, describe(t))
}

func (p *parser) assignment(t token) error {
	return p.groovy(t, "an assignment", "use as() and select(), or pass the value as a binding")
}

// unknown is the error for a name that stands for nothing. t is its first part.
func (p *parser) unknown(t token, name string) error {
	switch t.text {
	case "graph", "mgmt", "management", "JanusGraphFactory", "ConfiguredGraphFactory":
		return p.groovy(t, "a call on "+t.text, "start with g, and change the schema with taograph schema apply")
	case "it":
		return p.closure(t)
	}
	switch {
	case p.token.is("->"):
		return p.closure(t)
	case p.token.is("="), p.token.kind == nameToken && p.peek().is("="):
		return p.assignment(t)
	case name == t.text:
		return p.errorAt(t, "%s is not a token of Gremlin, and has no binding", fault.Quote(name))
	case p.depth == 1 && p.token.is("("):
		return p.errorAt(t, "%s is not known: a traversal starts with g, and Groovy is not supported", fault.Quote(name))
	}
	return p.errorAt(t, "%s is not a name in Gremlin, and Groovy is not supported", fault.Quote(name))
}

func describe(t token) string {
	if t.kind == endToken {
		return "the end of the query"
	}
	if t.kind == stringToken {
		return "a string"
	}
	return fault.Quote(t.text)
}

// excerpt returns the part of its line that is around a token, and a line that points at it.
func (p *parser) excerpt(t token) string {
	const around = 40
	before, after := p.query[:t.offset], p.query[t.offset:]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ = strings.Cut(after, "\n")
	if extra := utf8.RuneCountInString(before) - around; extra > 0 {
		before = "..." + before[len(firstCharacters(before, extra)):]
	}
	if start := firstCharacters(after, around); start != after {
		after = start + "..."
	}
	line := strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, before+after)
	return "  " + line + "\n  " + strings.Repeat(" ", utf8.RuneCountInString(before)) + "^"
}

func firstCharacters(s string, n int) string {
	for at := range s {
		if n == 0 {
			return s[:at]
		}
		n--
	}
	return s
}
