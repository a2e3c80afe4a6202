package search

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/catalog/service/internal/store"
	"github.com/taograph/taograph/catalog/service/internal/typesys"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
)

const maxTests = 200

// systemAttributes are what a filter can test beyond an entity's own attributes.
var systemAttributes = map[string]struct {
	date  bool
	value func(*store.Entity) string
}{
	"__guid":                  {value: func(n *store.Entity) string { return value.Quote(n.GUID) }},
	"__typeName":              {value: func(n *store.Entity) string { return value.Quote(n.TypeName) }},
	"__state":                 {value: func(n *store.Entity) string { return value.Quote(string(n.Status())) }},
	"__createdBy":             {value: func(n *store.Entity) string { return value.Quote(n.CreatedBy) }},
	"__modifiedBy":            {value: func(n *store.Entity) string { return value.Quote(cmp.Or(n.UpdatedBy, n.CreatedBy)) }},
	"__labels":                {value: func(n *store.Entity) string { return string(store.Encode(n.Labels)) }},
	"__classificationNames":   {value: func(n *store.Entity) string { return string(store.Encode(n.ClassificationNames())) }},
	"__timestamp":             {true, func(n *store.Entity) string { return strconv.FormatInt(n.Created, 10) }},
	"__modificationTimestamp": {true, func(n *store.Entity) string { return strconv.FormatInt(cmp.Or(n.Updated, n.Created), 10) }},
}

// property returns the JSON of an attribute or of a system attribute.
func property(n *store.Entity, name string) string {
	if system, ok := systemAttributes[name]; ok {
		return system.value(n)
	}
	return n.Attribute(name)
}

// predicate is a Filter that has been checked. valueOf gives an attribute's JSON.
type predicate func(valueOf func(string) string) bool

// compiler checks filters against the types that they will be put to.
type compiler struct {
	types []*typesys.StructType
	tests int
}

func (c *compiler) compile(f *catalog.Filter) (predicate, error) {
	c.tests++
	if c.tests > maxTests {
		return nil, fault.TooLarge.Errorf("a filter has more than the limit of %d parts", maxTests)
	}
	if f == nil || (f.Attribute == "" && f.Operator == "" && len(f.All)+len(f.Any) == 0) {
		return func(func(string) string) bool { return true }, nil
	}
	if len(f.All)+len(f.Any) == 0 {
		return c.test(f)
	}
	if f.Attribute != "" || (len(f.All) > 0 && len(f.Any) > 0) {
		return nil, fault.Invalid.Errorf("a filter has one of attribute, all and any")
	}
	var parts []predicate
	for _, part := range slices.Concat(f.All, f.Any) {
		p, err := c.compile(&part)
		parts = append(parts, p)
		if err != nil {
			return nil, err
		}
	}
	decisive := len(f.Any) > 0
	return func(valueOf func(string) string) bool {
		return slices.ContainsFunc(parts, func(p predicate) bool { return p(valueOf) == decisive }) == decisive
	}, nil
}

// declared returns an attribute as each of the types declares it.
func (c *compiler) declared(name string) (attributes []*typesys.Attribute, err error) {
	if system, ok := systemAttributes[name]; ok && system.date {
		return []*typesys.Attribute{typesys.DateAttribute}, nil
	} else if ok {
		return []*typesys.Attribute{typesys.TextAttribute}, nil
	}
	for _, s := range c.types {
		if a := s.Attributes[name]; a != nil {
			attributes = append(attributes, a)
		}
	}
	if attributes == nil {
		return nil, reason.NoAttribute.Errorf("none of the types searched has the attribute %s", fault.Quote(name))
	}
	return attributes, nil
}

var comparisons = map[string][]int{"eq": {0}, "lt": {-1}, "lte": {-1, 0}, "gt": {1}, "gte": {0, 1}}

// patterns says what may come before and after the value, for the operators on parts of a text.
var patterns = map[string][2]string{"startsWith": {"^", ""}, "endsWith": {"", "$"}, "contains": {}, "like": {"^", "$"}}

var negations = map[string]string{"neq": "eq", "notContains": "contains", "isNull": "notNull"}

func (c *compiler) test(f *catalog.Filter) (predicate, error) {
	attributes, err := c.declared(f.Attribute)
	if err != nil {
		return nil, err
	}
	operator, negated := negations[f.Operator]
	operator = cmp.Or(operator, f.Operator, "eq")
	var passes func(json string) bool
	if frame, ok := patterns[operator]; ok {
		pattern := regexp.QuoteMeta(f.Value)
		if operator == "like" {
			pattern = strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(pattern)
		}
		re, err := regexp.Compile("(?is)" + frame[0] + pattern + frame[1])
		if err != nil || len(f.Value) > 2000 {
			return nil, fault.Invalid.Errorf("the value for %s is not UTF-8, or is past the limit of 2,000 bytes", f.Operator)
		}
		passes = func(json string) bool { return re.MatchString(value.Unquote(json)) }
	} else if signs, ok := comparisons[operator]; ok {
		if passes, err = comparison(attributes, f.Value, signs); err != nil {
			return nil, err
		}
	} else if operator == "notNull" {
		passes = func(string) bool { return true }
	} else {
		return nil, fault.Invalid.Errorf("the operator %s is none of eq, neq, lt, lte, gt, gte, startsWith, endsWith, "+
			"contains, notContains, like, isNull and notNull", fault.Quote(f.Operator))
	}
	return func(valueOf func(string) string) bool {
		return slices.ContainsFunc(store.Scalars(valueOf(f.Attribute)), passes) != negated
	}, nil
}

// comparison reads the text as each of the attribute's types, and compares a value with the reading
// of its own kind.
func comparison(attributes []*typesys.Attribute, text string, signs []int) (func(json string) bool, error) {
	keys := map[byte]string{}
	var err error
	for _, a := range attributes {
		var json string
		if json, err = a.Parse(text); err == nil {
			keys[kindOf(json)], _ = value.Key(json)
		}
	}
	if len(keys) == 0 {
		return nil, err
	}
	return func(json string) bool {
		key, _ := value.Key(json)
		wanted := keys[kindOf(json)]
		return wanted != "" && slices.Contains(signs, cmp.Compare(key, wanted))
	}, nil
}

func kindOf(json string) byte {
	switch json[0] {
	case '"', '{', '[':
		return json[0]
	case 't', 'f':
		return 't'
	}
	return '0'
}

// requiredTests returns the tests that every match of a filter passes.
func requiredTests(f *catalog.Filter) (tests []catalog.Filter) {
	switch {
	case f == nil:
		return nil
	case f.Attribute != "":
		return []catalog.Filter{*f}
	case len(f.Any) == 1:
		return requiredTests(&f.Any[0])
	}
	for _, part := range f.All {
		tests = append(tests, requiredTests(&part)...)
	}
	return tests
}
