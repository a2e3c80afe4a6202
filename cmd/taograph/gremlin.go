package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
)

type gremlinCmd struct {
	Query *string `arg:"" optional:"" help:"The query. Without one it is read from standard input, which on a terminal starts a shell."`

	File     string `env:"-" nonempty:"" placeholder:"FILE" help:"Read the query from a file, or - for standard input."`
	Bindings string `nonempty:"" placeholder:"JSON" help:"The values of the query's variables, as a JSON object."`
	History  string `nonempty:"" placeholder:"FILE" help:"The file of the shell's history; one under ~/.local/state/taograph unless given."`
	effortFlags
	readFlags
}

func (c *gremlinCmd) Validate() error {
	if c.Query != nil && c.File != "" {
		return errors.New("give the query or --file, not both")
	}
	return nil
}

func (c *gremlinCmd) Run(ctx context.Context, a *app) error {
	if in, ok := a.stdin.(*os.File); ok && c.Query == nil && c.File == "" && term.IsTerminal(int(in.Fd())) {
		return a.with(ctx, func(s store) error { return c.shell(ctx, a, s, in) })
	}
	query, err := c.query(ctx, a)
	if err != nil {
		return err
	}
	return a.with(ctx, func(s store) error {
		reply, err := c.evaluate(ctx, a, s, query)
		if err == nil && !a.JSON && !reply.Token.IsZero() {
			err = a.stdout.Flush()
			a.note("token=" + reply.Token.String())
		}
		return err
	})
}

func (c *gremlinCmd) query(ctx context.Context, a *app) (string, error) {
	if c.Query != nil && *c.Query != "-" {
		return *c.Query, nil
	}
	in, err := a.open(ctx, cmp.Or(c.File, "-"))
	if err != nil {
		return "", err
	}
	defer in.Close()
	text, err := io.ReadAll(io.LimitReader(in, valid.MaxRequest+1)) // which the call refuses
	return string(text), err
}

// evaluate runs a query, and prints its results.
func (c *gremlinCmd) evaluate(ctx context.Context, a *app, s store, query string) (tao.GremlinResult, error) {
	reply, err := s.Gremlin(ctx, tao.Gremlin{
		Query: query, Bindings: tao.Props(c.Bindings), Text: !a.JSON, Effort: c.over(graph.Effort{}), Consistency: tao.Consistency(c.readFlags),
	})
	if err != nil {
		return reply, pointAt(query, err)
	}
	if a.JSON {
		var line strings.Builder
		err := writeJSON(&line, reply)
		a.row(strings.TrimSuffix(line.String(), "\n"))
		return reply, err
	}
	for _, result := range reply.Results {
		var text string
		if err := result.Unmarshal(&text); err != nil {
			return reply, err
		}
		for line := range strings.SplitSeq(text, "\n") {
			a.row(line)
		}
		if ctx.Err() != nil && reply.Token.IsZero() { // a write must not seem to have been cancelled
			return reply, ctx.Err()
		}
	}
	return reply, nil
}

// queryError is an error with a place in its query.
type queryError struct {
	cause   error
	message string
	// excerpt is the line of that place, with a mark below.
	excerpt string
}

func (e *queryError) Error() string { return e.message }
func (e *queryError) Unwrap() error { return e.cause }

// excerptOf returns the lines that follow an error's own, if it has any.
func excerptOf(err error) string {
	if e, ok := errors.AsType[*queryError](err); ok {
		return e.excerpt
	}
	return ""
}

var placeInQuery = regexp.MustCompile(`\bat line (\d{1,9}), column (\d{1,9}):`)

// pointAt shows the place that an error names. That of a step has no excerpt, and a syntax error's is replaced.
func pointAt(query string, err error) error {
	const before, after = 60, 40
	message, _, _ := strings.Cut(err.Error(), "\n")
	place := placeInQuery.FindStringSubmatch(message)
	if place == nil {
		return err
	}
	number, _ := strconv.Atoi(place[1]) // which are digits
	column, _ := strconv.Atoi(place[2])
	lines := strings.Split(query, "\n")
	if number < 1 || number > len(lines) || column < 1 {
		return err
	}
	line := []rune(strings.Map(spaceForBlank, lines[number-1]))
	at := min(column-1, len(line))
	left, right := oneLine(string(line[max(0, at-before):at])), oneLine(string(line[at:min(at+after, len(line))]))
	return &queryError{err, message, fmt.Sprintf("  %s%s\n  %*s^\n", left, right, len([]rune(left)), "")}
}

func spaceForBlank(r rune) rune {
	if unicode.IsSpace(r) {
		return ' '
	}
	return r
}
