package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
)

type effortFlags struct {
	Budget  int           `placeholder:"N" help:"The most edges to visit; 1,000,000 unless given."`
	Timeout time.Duration `placeholder:"30s" help:"How long it may take."`
}

func (f effortFlags) over(e graph.Effort) graph.Effort {
	return graph.Effort{Budget: cmp.Or(f.Budget, e.Budget), Timeout: cmp.Or(graph.Duration(f.Timeout), e.Timeout)}
}

// stepFlags hold the values of each kind of step. Their order is that of the command line, so
// they have no variables.
type stepFlags struct {
	Out        []string    `env:"-" sep:"none" nonempty:"" placeholder:"TYPES" help:"Follow edges of these types, parted by commas, from their from end."`
	In         []string    `env:"-" sep:"none" nonempty:"" placeholder:"TYPES" help:"Follow them from their to end."`
	Both       []string    `env:"-" sep:"none" nonempty:"" placeholder:"TYPES" help:"Follow them from either end."`
	Where      []string    `env:"-" sep:"none" nonempty:"" placeholder:"JSON" help:"In the hop just before, take only edges whose properties match."`
	Newest     []int       `env:"-" sep:"none" placeholder:"N" help:"In the hop just before, look only at the newest N edges of each list."`
	High       []time.Time `env:"-" sep:"none" placeholder:"TIME" help:"In the hop just before, the latest time to include, in RFC 3339."`
	Low        []time.Time `env:"-" sep:"none" placeholder:"TIME" help:"In the hop just before, the earliest time to include."`
	HasType    []string    `env:"-" sep:"none" nonempty:"" placeholder:"TYPE" help:"Keep the objects of this type."`
	Has        []string    `env:"-" sep:"none" nonempty:"" placeholder:"JSON" help:"Keep the objects whose properties match."`
	Dedup      bool        `env:"-" help:"Keep each id once."`
	SimplePath bool        `env:"-" help:"Drop the paths that have gone round a cycle."`
	Remember   []string    `env:"-" sep:"none" nonempty:"" placeholder:"NAME" help:"Add the ids to a named set."`
	Except     []string    `env:"-" sep:"none" nonempty:"" placeholder:"NAME" help:"Drop the ids in that set; start holds those that it began with."`
	ExceptList listsFlag   `env:"-" placeholder:"FROM TYPE" help:"Drop the ids that this list leads to."`
	Take       []int       `env:"-" sep:"none" placeholder:"N" help:"Keep the first N."`
	Repeat     []int       `env:"-" sep:"none" placeholder:"N" help:"Take all the steps so far N times."`
	Within     []int       `env:"-" sep:"none" placeholder:"N" help:"The same, keeping what every round reaches; 0 for no bound."`
}

func shift[T any](values *[]T) T {
	first := (*values)[0]
	*values = (*values)[1:]
	return first
}

func (f stepFlags) steps(given []*kong.Path) ([]graph.Step, error) {
	t := graph.From()
	for _, item := range given {
		if item.Flag == nil {
			continue
		}
		switch name := item.Flag.Name; name {
		case "out":
			t = t.Out(strings.Split(shift(&f.Out), ",")...)
		case "in":
			t = t.In(strings.Split(shift(&f.In), ",")...)
		case "both":
			t = t.Both(strings.Split(shift(&f.Both), ",")...)
		case "where", "newest", "high", "low":
			switch hop := lastHop(t.Steps); {
			case hop == nil || name == "where" && hop.Where != "":
				return nil, fmt.Errorf("--%s goes once after --out, --in or --both; to match objects, use --has", name)
			case name == "where":
				hop.Where = tao.Props(shift(&f.Where))
			case name == "high":
				hop.High = shift(&f.High)
			case name == "low":
				hop.Low = shift(&f.Low)
			default:
				hop.Newest = shift(&f.Newest)
			}
		case "has-type":
			t = t.Has(shift(&f.HasType), "")
		case "has":
			t = t.Has("", tao.Props(shift(&f.Has)))
		case "dedup":
			t = t.Dedup()
		case "simple-path":
			t = t.SimplePath()
		case "remember":
			t = t.Remember(shift(&f.Remember))
		case "except":
			t = t.Except(shift(&f.Except))
		case "except-list":
			l := shift((*[]tao.List)(&f.ExceptList))
			t = t.ExceptList(l.From, l.Type)
		case "take":
			t = t.Then(graph.Step{Limit: shift(&f.Take)})
		case "repeat":
			t = graph.From().Repeat(shift(&f.Repeat), t)
		case "within":
			t = graph.From().Within(shift(&f.Within), t)
		}
	}
	return t.Steps, nil
}

// lastHop returns the last step if that is a hop.
func lastHop(steps []graph.Step) *graph.Hop {
	if len(steps) == 0 {
		return nil
	}
	if hop := &steps[len(steps)-1].Hop; len(hop.Out)+len(hop.In)+len(hop.Both) > 0 {
		return hop
	}
	return nil
}

type traverseCmd struct {
	Start []string `arg:"" optional:"" help:"The ids to start from."`
	File  string   `nonempty:"" placeholder:"FILE" help:"Take the JSON body of the traverse call from here, or - for standard input. Ids and flags add to it."`

	Steps stepFlags `embed:"" group:"Steps, taken in the order given"`

	Count bool `xor:"result" choice:"result" help:"Print only how many paths there are."`
	Paths bool `xor:"result" choice:"result" help:"Print each path, not just its end."`
	Rank  *int `xor:"result,top" choice:"result" placeholder:"N" help:"Print the N ids that the most paths reach, with that number; 0 for all."`
	Limit int  `xor:"top" placeholder:"N" help:"Print at most N ids or paths."`
	effortFlags
	readFlags
}

func (c *traverseCmd) Validate(command *kong.Context) error {
	if len(c.Start) == 0 && c.File == "" {
		return errors.New("give the ids to start from, or --file")
	}
	_, err := c.Steps.steps(command.Path)
	return err
}

func (c *traverseCmd) Run(ctx context.Context, a *app, command *kong.Context) error {
	var call tao.Traverse
	if c.File != "" {
		if err := a.readBody(ctx, c.File, &call, `a traversal such as {"start":["ann"],"steps":[{"out":["follows"]}]}`); err != nil {
			return err
		}
	}
	steps, err := c.Steps.steps(command.Path)
	if err != nil {
		return err
	}
	call.Start, call.Steps = append(call.Start, c.Start...), append(call.Steps, steps...)
	call.Limit, call.Effort = cmp.Or(c.Limit, call.Limit), c.over(call.Effort)
	call.After, call.Strong = append(call.After, c.After...), call.Strong || c.Strong
	switch {
	case c.Count:
		call.Traversal = call.Count()
	case c.Paths:
		call.Traversal = call.Paths()
	case c.Rank != nil:
		call.Traversal = call.Rank(*c.Rank)
	}
	return a.do(ctx, call, func(r tao.Result) {
		if call.Return == "count" {
			fmt.Fprintln(a.stdout, r.Traversed.Count)
		}
		for _, id := range r.Traversed.IDs {
			a.row(showID(id))
		}
		for _, path := range r.Traversed.Paths {
			a.printPath(path)
		}
		for _, rank := range r.Traversed.Ranks {
			a.row(showID(rank.ID), fmt.Sprint(rank.Paths))
		}
	})
}

// readBody reads the JSON of a call from a file. what describes that, for an error.
func (a *app) readBody(ctx context.Context, name string, call any, what string) error {
	in, err := a.open(ctx, name)
	if err != nil {
		return err
	}
	defer in.Close()
	err = json.UnmarshalRead(io.LimitReader(in, valid.MaxRequest), call, json.RejectUnknownMembers(true))
	if err != nil && in.read.Load() >= valid.MaxRequest {
		return valid.ErrRequestTooLarge
	}
	if err != nil {
		return fmt.Errorf("%s is not %s: %w", in.name, what, err)
	}
	return nil
}

func (a *app) printPath(ids []string) {
	cells := make([]string, len(ids))
	for i, id := range ids {
		cells[i] = showID(id)
	}
	a.row(cells...)
}

type pathCmd struct {
	From string `arg:"" help:"The id to start from."`
	To   string `arg:"" help:"The id to reach."`

	Out    []string `placeholder:"TYPE" help:"Edge types to follow from their from end."`
	In     []string `placeholder:"TYPE" help:"Edge types to follow from their to end."`
	Both   []string `placeholder:"TYPE" help:"Edge types to follow from either end."`
	Where  string   `nonempty:"" placeholder:"JSON" help:"Take only edges whose properties match."`
	Newest int      `placeholder:"N" help:"Look only at the newest N edges of each list."`
	boundFlags
	MaxDepth int `placeholder:"N" help:"The most edges that the path may have."`
	effortFlags
	readFlags
}

func (c *pathCmd) Validate() error {
	if len(c.Out)+len(c.In)+len(c.Both) == 0 {
		return errors.New("name the edge types to follow with --out, --in or --both")
	}
	return nil
}

func (c *pathCmd) Run(ctx context.Context, a *app) error {
	route := graph.Route{
		From: c.From, To: c.To, MaxDepth: c.MaxDepth, Effort: c.over(graph.Effort{}),
		Hop: graph.Hop{Out: c.Out, In: c.In, Both: c.Both, Where: tao.Props(c.Where), Newest: c.Newest, High: c.High, Low: c.Low},
	}
	return a.do(ctx, tao.ShortestPath{Route: route, Consistency: tao.Consistency(c.readFlags)}, func(r tao.Result) {
		if len(r.Path) == 0 {
			a.note("there is no such path")
		} else {
			a.printPath(r.Path)
		}
	})
}
