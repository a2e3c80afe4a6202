package gremlin

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

func scriptFiles(t testing.TB) []string {
	files, err := filepath.Glob("testdata/scripts/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	return files
}

func TestScripts(t *testing.T) {
	s := openStore(t, t.TempDir())
	for _, file := range scriptFiles(t) {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txt"), func(t *testing.T) {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			sc := &script{t: t, file: file, graph: &view{store: s, name: "small"}, bindings: map[string]gtype.Value{}}
			actual := sc.run(strings.Split(string(text), "\n"))
			assert.NoError(t, sc.graph.drop())
			if *rewrite {
				require.NoError(t, os.WriteFile(file, []byte(strings.Join(actual, "\n")), 0o600))
			}
		})
	}
}

type script struct {
	t        *testing.T
	file     string
	graph    *view
	version  gtype.Version
	bindings map[string]gtype.Value
}

func startsCase(line string) bool {
	return strings.HasPrefix(line, "> ") || strings.HasPrefix(line, "~ ")
}

// cutCase returns the query of the case that some lines start with, and what is expected of it.
func cutCase(lines []string) (query, want []string) {
	n := 1
	for n < len(lines) && strings.HasPrefix(lines[n], " ") {
		n++
	}
	end := n
	for end < len(lines) && lines[end] != "" && !startsCase(lines[end]) && !strings.HasPrefix(lines[end], "#") {
		end++
	}
	return lines[:n], lines[n:end]
}

// run returns the lines with the actual results.
func (s *script) run(lines []string) (actual []string) {
	for at := 0; at < len(lines); {
		if !startsCase(lines[at]) {
			s.set(at+1, lines[at])
			actual = append(actual, lines[at])
			at++
			continue
		}
		query, want := cutCase(lines[at:])
		actual = slices.Concat(actual, query, s.runCase(at+1, strings.Join(query, "\n"), want))
		at += len(query) + len(want)
	}
	return actual
}

func (s *script) set(number int, line string) {
	switch setting, rest, _ := strings.Cut(line, " "); {
	case line == "", strings.HasPrefix(line, "#"):
	case setting == "graph":
		assert.NoError(s.t, s.graph.drop())
		s.graph = &view{store: s.graph.store, name: rest}
	case line == "version 3.7":
		s.version = gtype.V37
	case line == "version 3.8":
		s.version = gtype.V38
	case setting == "bind":
		name, literal, _ := strings.Cut(rest, " ")
		values, err := gremlin.Parse(literal, nil, s.version)
		require.NoError(s.t, err, "%s:%d", s.file, number)
		s.bindings[name] = values[0]
	default:
		s.t.Fatalf("%s:%d: %q is neither a setting nor a query", s.file, number, line)
	}
}

// runCase returns want if that holds, and otherwise what should be in its place.
func (s *script) runCase(number int, query string, want []string) []string {
	results, err := s.graph.query(query[len("> "):], s.bindings, s.version)
	got := asItIs.each(results)
	switch {
	case err != nil && fault.CodeOf(err) == fault.Internal:
		s.t.Errorf("%s:%d: %s\ninternal error: %v", s.file, number, query, err)
		return want
	case err != nil:
		message, _, _ := strings.Cut(err.Error(), "\n")
		if part, ok := strings.CutPrefix(strings.Join(want, "\n"), "error: "); ok && strings.Contains(err.Error(), part) {
			return want
		}
		got = []string{"error: " + message}
	case query[0] == '~':
		got = sorted(got)
		if slices.Equal(got, sorted(want)) {
			return want
		}
	}
	if !*rewrite && !slices.Equal(got, want) {
		s.t.Errorf("%s:%d: %s\nwant: %s\ngot:  %s", s.file, number, query, brief(want), brief(got))
	}
	return got
}

func brief(results []string) string {
	const most = 600
	text := strings.Join(results, " | ")
	if len(text) > most {
		return text[:most] + "..."
	}
	return text
}
