package atlas

import (
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/internal/fault"
)

const (
	// maxNesting bounds criteria within criteria, and the parentheses of the DSL.
	maxNesting = 16
	// maxValues bounds the list of an operator such as in.
	maxValues = 1000

	classificationNames = "__classificationNames"
)

// criterion is one test, or a condition over more criteria.
type criterion struct {
	Attribute string      `json:"attributeName,omitzero"`
	Operator  string      `json:"operator,omitzero"`
	Value     string      `json:"attributeValue,omitzero"`
	Condition string      `json:"condition,omitzero"`
	Criteria  []criterion `json:"criterion,omitzero"`
}

// operators has Atlas's names, in lower case and without underscores, with the catalogue's.
var operators = map[string]string{
	"=": "eq", "eq": "eq", "!=": "neq", "neq": "neq",
	"<": "lt", "lt": "lt", "<=": "lte", "lte": "lte", ">": "gt", "gt": "gt", ">=": "gte", "gte": "gte",
	"like": "like", "startswith": "startsWith", "beginswith": "startsWith", "endswith": "endsWith",
	"contains": "contains", "notcontains": "notContains", "isnull": "isNull", "notnull": "notNull",
}

// filter returns nil if c tests nothing.
func (c *criterion) filter(depth int) (*catalog.Filter, error) {
	switch {
	case c == nil:
		return nil, nil
	case depth > maxNesting:
		return nil, badRequest.errorf("the filters are nested past the limit of %d levels", maxNesting)
	case len(c.Criteria) == 0 && c.Attribute != "":
		return c.test()
	}
	var parts []catalog.Filter
	for i := range c.Criteria {
		part, err := c.Criteria[i].filter(depth + 1)
		if err != nil {
			return nil, err
		}
		if part != nil {
			parts = append(parts, *part)
		}
	}
	switch condition := strings.ToUpper(c.Condition); {
	case len(parts) == 0:
		return nil, nil
	case condition == "OR":
		return &catalog.Filter{Any: parts}, nil
	case condition == "AND", condition == "":
		return &catalog.Filter{All: parts}, nil
	}
	return nil, badRequest.errorf("the condition is %s: it must be AND or OR", fault.Quote(c.Condition))
}

func (c *criterion) test() (*catalog.Filter, error) {
	is := func(operator, value string) catalog.Filter {
		return catalog.Filter{Attribute: c.Attribute, Operator: operator, Value: value}
	}
	name := strings.ReplaceAll(strings.ToLower(c.Operator), "_", "")
	if operator, ok := operators[name]; ok {
		return new(is(operator, c.Value)), nil
	}
	if strings.Count(c.Value, ",") >= maxValues {
		return nil, badValue.errorf("the list for %s is past the limit of %d values", fault.Quote(c.Attribute), maxValues)
	}
	values := commaList(c.Value)
	tests := func(operator string) []catalog.Filter {
		return each(values, func(v string) catalog.Filter { return is(operator, v) })
	}
	switch listed := len(values) > 0; {
	case name == "notempty":
		return &catalog.Filter{All: []catalog.Filter{is("notNull", ""), is("neq", "")}}, nil
	case name == "in" && listed:
		return &catalog.Filter{Any: tests("eq")}, nil
	case name == "containsany" && listed:
		return &catalog.Filter{Any: tests("contains")}, nil
	case name == "containsall" && listed:
		return &catalog.Filter{All: tests("contains")}, nil
	case name == "timerange" && len(values) == 2:
		return &catalog.Filter{All: []catalog.Filter{is("gte", values[0]), is("lte", values[1])}}, nil
	}
	return nil, badOperator.errorf("%s cannot be tested by the operator %s with %s: use eq, neq, lt, lte, gt, gte, "+
		"like, startsWith, endsWith, contains, not_contains, isNull, notNull or notEmpty; "+
		"in, containsAny or containsAll with a,b,c; or timerange with FROM,TO",
		fault.Quote(c.Attribute), fault.Quote(c.Operator), fault.Quote(c.Value))
}

func commaList(text string) []string {
	return only(each(strings.Split(text, ","), strings.TrimSpace), func(s string) bool { return s != "" })
}

// both takes nil for a filter that admits everything.
func both(a, b *catalog.Filter) *catalog.Filter {
	if a == nil {
		return b
	}
	return &catalog.Filter{All: []catalog.Filter{*a, *b}}
}
