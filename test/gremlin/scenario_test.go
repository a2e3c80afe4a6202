package gremlin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cucumber/godog"

	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

// largestBudget is for the scenarios on the grateful graph, some of which walk millions of edges.
const largestBudget = 10_000_000

// scenario is the state of one of TinkerPop's, with a method for each form of sentence.
type scenario struct {
	notation
	store       *store
	bindings    map[string]gtype.Value
	sideEffects []gtype.Instruction
	query       string

	// result is the list of all the results, or the first of them.
	result gtype.Value
	err    error
}

func (s *scenario) define(c *godog.ScenarioContext) {
	c.Step(`^the (\w+) graph$`, func(name string) { s.graph = &view{store: s.store, name: name} })
	c.Step(`^the graph initializer of$`, s.initialise)
	c.Step(`^using the (parameter|side effect) (\w+) defined as "(.*)"$`, s.bind)
	c.Step(`^the traversal of$`, func(text *godog.DocString) { s.query = text.Content })
	c.Step(`^iterated to list$`, func() { s.result, s.err = s.run(s.query) })
	c.Step(`^iterated next$`, s.next)
	c.Step(`^the result should be (ordered|unordered|of)$`, s.hasResults)
	c.Step(`^the result should be empty$`, func() error { return s.hasCount(0) })
	c.Step(`^the result should have a count of (\d+)$`, s.hasCount)
	c.Step(`^the result should be a tree with a structure of$`, s.isTree)
	c.Step(`^the result should be a subgraph with the following$`, s.isSubgraph)
	c.Step(`^the graph should return (\d+) for count of "(.*)"$`, s.graphHas)
	c.Step(`^the traversal will raise an error(?: with message \w+ text of ".*")?$`, s.fails)
}

func unescape(text string) string { return strings.ReplaceAll(text, `\"`, `"`) }

func (s *scenario) run(query string, more ...gtype.Instruction) (gtype.List, error) {
	script, err := gremlin.Parse(query, s.bindings, gtype.V38)
	if err != nil {
		return nil, err
	}
	b := script[len(script)-1].(*gtype.Bytecode)
	b.Source, b.Steps = slices.Concat(s.sideEffects, b.Source), append(b.Steps, more...)
	r := gremlin.Request{Script: script, Budget: largestBudget}
	if r.Writes() {
		s.elements = nil
	}
	return s.graph.run(r)
}

func (s *scenario) initialise(text *godog.DocString) error {
	if _, err := s.run(text.Content); err != nil {
		return fmt.Errorf("the initializer failed: %w", err)
	}
	return nil
}

func (s *scenario) bind(kind, name, text string) error {
	v, err := s.read(unescape(text))
	if kind == "parameter" {
		s.bindings[name] = v
	} else {
		s.sideEffects = append(s.sideEffects, gtype.NewInstruction("withSideEffect", gtype.String(name), v))
	}
	return err
}

func (s *scenario) next() {
	var results gtype.List
	results, s.err = s.run(s.query)
	if len(results) > 0 {
		s.result = results[0]
	} else if s.err == nil {
		s.err = errors.New("there is no result")
	}
}

// results returns the items of the result.
func (s *scenario) results() []string {
	if values, ok := gtype.Elements(s.result); ok {
		return asCompared.each(values)
	}
	m, ok := s.result.(*gtype.Map)
	if !ok {
		return []string{asCompared.show(s.result)}
	}
	var entries []string
	for _, e := range m.Entries() {
		entries = append(entries, asCompared.show(e))
	}
	return entries
}

func (s *scenario) rows(table *godog.Table) ([]string, error) {
	var texts []string
	for _, row := range table.Rows[1:] {
		texts = append(texts, row.Cells[0].Value)
	}
	values, err := s.readAll(texts)
	return asCompared.each(values), err
}

func same(want, got []string) error {
	if !slices.Equal(want, got) {
		return fmt.Errorf("want: %s\ngot:  %s", brief(want), brief(got))
	}
	return nil
}

func (s *scenario) hasResults(how string, table *godog.Table) error {
	if s.err != nil {
		return s.err
	}
	want, err := s.rows(table)
	got := s.results()
	switch {
	case err != nil:
		return err
	case how == "ordered":
		return same(want, got)
	case how == "unordered":
		return same(sorted(want), sorted(got))
	case len(got) == 0 || slices.ContainsFunc(got, func(one string) bool { return !slices.Contains(want, one) }):
		return fmt.Errorf("want some of: %s\ngot:  %s", brief(want), brief(got))
	}
	return nil
}

func (s *scenario) hasCount(want int) error {
	if got := s.results(); s.err == nil && len(got) != want {
		return fmt.Errorf("want %d results\ngot %d: %s", want, len(got), brief(got))
	}
	return s.err
}

func (s *scenario) isTree(text *godog.DocString) error {
	want, err := s.readTree(text.Content)
	if err := errors.Join(s.err, err); err != nil {
		return err
	}
	return same([]string{asCompared.show(want)}, []string{asCompared.show(s.result)})
}

func (s *scenario) isSubgraph(table *godog.Table) error {
	want, err := s.rows(table)
	if err := errors.Join(s.err, err); err != nil {
		return err
	}
	g, ok := s.result.(*gtype.Graph)
	if !ok {
		return fmt.Errorf("want a graph\ngot:  %s", brief(s.results()))
	}
	got := g.Vertices
	if table.Rows[0].Cells[0].Value == "edges" {
		got = g.Edges
	}
	return same(sorted(want), sorted(asCompared.each(got)))
}

func (s *scenario) graphHas(want int, query string) error {
	if s.err != nil {
		return s.err
	}
	got, err := s.run(unescape(query), gtype.NewInstruction("count"))
	if err == nil {
		err = same([]string{asCompared.show(gtype.Long(want))}, asCompared.each(got))
	}
	if err != nil {
		return fmt.Errorf("the count of %s\n%w", unescape(query), err)
	}
	return nil
}

// fails takes any error that is meant for a caller, unless it shows that a step is missing.
func (s *scenario) fails() error {
	if s.err == nil {
		return fmt.Errorf("want an error\ngot:  %s", brief(s.results()))
	}
	if fault.CodeOf(s.err) == fault.Internal || strings.Contains(s.err.Error(), "no such step") {
		return s.err
	}
	s.err = nil
	return nil
}
