package parser

import (
	"math"
	"unicode/utf8"

	"github.com/taograph/taograph/gremlin/gtype"
)

// value reads anything that can be an argument.
func (p *parser) value() (gtype.Value, error) {
	p.depth++
	defer func() { p.depth-- }()
	first := p.token
	if p.depth > gtype.MaxDepth {
		return nil, pastLimit(first, gtype.ErrNestedTooDeep)
	}
	if err := p.countValues(first, 1); err != nil {
		return nil, err
	}
	v, err := p.primary()
	if err != nil || !p.accept("..") {
		return v, err
	}
	last, err := p.primary()
	if err != nil {
		return nil, err
	}
	return p.rangeOf(first, v, last)
}

func (p *parser) countValues(t token, n uint64) error {
	if n > uint64(MaxValues-p.values) {
		return pastLimit(t, errTooManyValues)
	}
	p.values += int(n)
	return nil
}

func (p *parser) primary() (gtype.Value, error) {
	switch t := p.token; {
	case t.kind == nameToken:
		return p.named()
	case t.kind == stringToken:
		s, err := parseString(p.take().text)
		if err != nil {
			return nil, p.badLiteral(t, err)
		}
		return s, nil
	case t.kind == numberToken, t.is("+"), t.is("-"):
		return p.number("")
	case p.accept("["):
		v, err := p.listOrMap()
		if list, ok := v.(gtype.List); ok && err == nil && p.token.is("as") && p.peek().is("Set") {
			p.take()
			return p.set(p.take(), list)
		}
		return v, err
	case p.accept("{"):
		values, err := p.valuesUntil("}", nil)
		if err != nil {
			return nil, err
		}
		return p.set(t, values)
	case p.accept("("):
		if _, isBound := p.bindings[p.token.text]; casts[p.token.text] != "" && !isBound && p.peek().is(")") {
			suffix := casts[p.take().text]
			p.take()
			return p.number(suffix)
		}
		v, err := p.value()
		if err != nil {
			return nil, err
		}
		return v, p.expect(")")
	}
	return nil, p.expected("a value")
}

// casts has the suffix that each stands for. Java's translator writes them before numbers, and "as Set" after a list.
var casts = map[string]string{"byte": "b", "short": "s", "int": "i", "long": "l", "float": "f", "double": "d"}

// number reads one with its sign. It is given the suffix unless it has its own.
func (p *parser) number(suffix string) (gtype.Value, error) {
	sign := ""
	if !p.accept("+") && p.accept("-") {
		sign = "-"
	}
	t := p.token
	switch {
	case sign == "" && p.accept("Infinity"):
		return gtype.Double(math.Inf(1)), nil
	case p.accept("Infinity"):
		return gtype.Double(math.Inf(-1)), nil
	case t.kind != numberToken:
		return nil, p.expected("a number")
	}
	if !isDigit(rune(t.text[len(t.text)-1])) || isHex(t.text) {
		suffix = ""
	}
	v, err := parseNumber(sign, p.take().text+suffix)
	if err != nil {
		return nil, p.badLiteral(t, err)
	}
	return v, nil
}

func (p *parser) set(t token, values gtype.List) (gtype.Value, error) {
	if err := p.countKeys(t, values...); err != nil {
		return nil, err
	}
	return gtype.NewSet(values...), nil
}

// countKeys bounds the work on members of sets and keys of maps. One inside another is worked through again at each level.
func (p *parser) countKeys(t token, keys ...gtype.Value) error {
	for _, key := range keys {
		p.keyBytes += gtype.Size(key)
		if p.keyBytes > maxKeyBytes {
			return pastLimit(t, errLargeKeys)
		}
	}
	return nil
}

// listOrMap reads what follows a "[". Only the colon after a first key tells the two apart.
func (p *parser) listOrMap() (gtype.Value, error) {
	if p.accept("]") {
		return gtype.List{}, nil
	}
	if p.accept(":") {
		return new(gtype.Map), p.expect("]")
	}
	var list gtype.List
	var m *gtype.Map
	err := p.items("]", func() error {
		key, err := p.key()
		if err != nil {
			return err
		}
		if m == nil && (list != nil || !p.token.is(":")) {
			list = append(list, key)
			return nil
		}
		if m == nil {
			m = new(gtype.Map)
		}
		return p.entry(m, key)
	})
	if m != nil {
		return m, err
	}
	return list, err
}

// key is value, but takes a name before a colon for a string. A token or a variable goes in parentheses there.
//
// In 3.7, gremlin-lang takes id, label, from and to for tokens, and Groovy for strings. Here they are tokens in the maps
// of mergeV and mergeE, and strings in other maps, which are data.
func (p *parser) key() (gtype.Value, error) {
	if p.token.kind != nameToken || !p.peek().is(":") {
		return p.value()
	}
	name := p.take().text
	if token, ok := constants[name].(gtype.Enum); ok && p.version == gtype.V37 && p.depth == p.mergeDepth {
		if token == gtype.ID || token == gtype.Label || token == gtype.Out || token == gtype.In {
			return token, nil
		}
	}
	return gtype.String(name), nil
}

// entry reads the colon and the value that follow a key.
func (p *parser) entry(m *gtype.Map, key gtype.Value) error {
	if err := p.expect(":"); err != nil {
		return err
	}
	if err := p.countKeys(p.previous, key); err != nil {
		return err
	}
	v, err := p.value()
	m.Put(key, v)
	return err
}

// rangeOf returns the values from one to another, with both. Strings differ only in their last character.
func (p *parser) rangeOf(t token, first, last gtype.Value) (gtype.Value, error) {
	from, fromOK := gtype.Int64(first)
	to, toOK := gtype.Int64(last)
	_, fromLong := first.(gtype.Long)
	_, toLong := last.(gtype.Long)
	valueOf, cost := gtype.Whole, uint64(1)
	if fromLong || toLong {
		valueOf = func(n int64) gtype.Value { return gtype.Long(n) }
	}
	if !fromOK || !toOK {
		stem, start, startOK := cutLast(first)
		other, end, endOK := cutLast(last)
		if !startOK || !endOK || stem != other {
			return nil, p.errorAt(t, "a range is of whole numbers, or of strings that differ only in their last character")
		}
		from, to, cost = int64(start), int64(end), uint64(1+len(stem)/gtype.ItemBytes)
		valueOf = func(n int64) gtype.Value { return gtype.String(stem + string(rune(n))) }
	}
	length, step := min(uint64(max(from, to))-uint64(min(from, to)), MaxValues)+1, int64(1)
	if err := p.countValues(t, length*cost); err != nil {
		return nil, err
	}
	if to < from {
		step = -1
	}
	values := make(gtype.List, length)
	for i := range values {
		values[i] = valueOf(from + int64(i)*step)
	}
	return values, nil
}

func cutLast(v gtype.Value) (stem string, last rune, ok bool) {
	s, _ := v.(gtype.String)
	last, size := utf8.DecodeLastRuneInString(string(s))
	return string(s[:len(s)-size]), last, size > 0
}

// variable returns the value of a binding.
func (p *parser) variable(t token) (gtype.Value, error) {
	v := p.bindings[t.text]
	size, used := p.sizes[t.text]
	if !used {
		p.sizes[t.text] = gtype.Size(v)
	}
	p.repeatedBytes += size
	if p.repeatedBytes > MaxRepeatedBytes {
		return nil, pastLimit(t, errTooRepeated)
	}
	return v, nil
}
