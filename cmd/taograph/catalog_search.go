package main

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/taograph/taograph/catalog"
)

type catalogSearchCmd struct {
	Words   []string `arg:"" optional:"" sep:"none" help:"A qualified name, or the starts of words in a name or a description."`
	Type    []string `placeholder:"TYPE" help:"Only these types and their subtypes, such as hive_table or DataSet."`
	Tag     string   `nonempty:"" placeholder:"NAME" help:"Only those with this classification, their own or propagated; '*' is any."`
	Label   string   `nonempty:"" placeholder:"LABEL" help:"Only those with this label."`
	Term    string   `nonempty:"" placeholder:"TERM@GLOSSARY" help:"Only those that this glossary term is assigned to."`
	Where   []string `sep:"none" placeholder:"ATTR=VALUE" help:"Test an attribute with =, !=, <, <=, >, >=, ~ (contains), !~, ^= (starts with), $$= (ends with) or ~= (fits a pattern of * and ?). Repeat it for more."`
	Deleted bool     `help:"Include deleted entities."`
	pageFlags
}

func (c *catalogSearchCmd) Run(ctx context.Context, a *app) error {
	search := catalog.Search{
		Text: strings.Join(c.Words, " "), Types: c.Type, Classification: c.Tag, Label: c.Label, Term: c.Term,
		IncludeDeleted: c.Deleted, Limit: c.Limit, Cursor: c.Cursor,
	}
	for _, test := range c.Where {
		filter, err := parseWhere(test)
		if err != nil {
			return err
		}
		search.Where = cmp.Or(search.Where, &catalog.Filter{})
		search.Where.All = append(search.Where.All, filter)
	}
	page, err := ask(ctx, a, func(s store, ctx context.Context) (catalog.Matches, error) { return s.Catalog().Search(ctx, search) })
	if err != nil {
		return err
	}
	return a.print(page, func() {
		for _, h := range page.Entities {
			a.row(h.TypeName, nameOf(h), distinct(h.ClassificationNames), attributesOf(h.Attributes).text("description"))
		}
		if len(page.Entities) == 0 && page.NextCursor == "" {
			a.note("nothing in the catalogue matches")
		}
		a.noteCursor(page.NextCursor)
	})
}

var (
	whereTest = regexp.MustCompile(`(?s)^\s*([^\s=!<>~^$]+)\s*([!<>~^$]=|!~|[=<>~])\s*(.*)$`)
	operators = map[string]string{
		"=": "eq", "!=": "neq", "<": "lt", "<=": "lte", ">": "gt", ">=": "gte",
		"~": "contains", "!~": "notContains", "^=": "startsWith", "$=": "endsWith", "~=": "like",
	}
)

func parseWhere(test string) (catalog.Filter, error) {
	m := whereTest.FindStringSubmatch(test)
	if m == nil {
		return catalog.Filter{}, fmt.Errorf("--where %q is not a test: "+
			"write one such as owner=ada or 'position>=3', in quotes if it has < or >", test)
	}
	filter := catalog.Filter{Attribute: m[1], Operator: operators[m[2]], Value: m[3]}
	switch m[2] + m[3] {
	case "=":
		filter.Operator = "isNull"
	case "!=":
		filter.Operator = "notNull"
	}
	return filter, nil
}
