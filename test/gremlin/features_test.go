package gremlin

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cucumber/godog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/test/testdb"
)

var features = flag.String("features", "", "run only these files or folders, such as map/Select,filter, and print each failure")

const (
	notPassingFile = "testdata/not-passing.txt"
	// leastPassing is the share of the scenarios that are not excluded that must pass.
	leastPassing = 0.97
)

func isSampled(s *godog.Scenario) bool { return crc32.ChecksumIEEE([]byte(s.Name))%10 == 0 }

// It runs the scenarios that -features names, or else one in ten, since the race detector makes them slow.
func TestFeatures(t *testing.T) {
	outcomes := runFeatures(t, openStore(t, t.TempDir()), func(s *godog.Scenario) bool { return *features != "" || isSampled(s) })
	holdToList(t, outcomes, readNotPassing(t))
}

func TestBulkAllFeatures(t *testing.T) {
	require.Empty(t, *features, "-features goes with -run TestFeatures")
	outcomes := runFeatures(t, openStore(t, t.TempDir()), func(*godog.Scenario) bool { return true })
	if *rewrite {
		writeNotPassing(t, outcomes)
	}
	listed := readNotPassing(t)
	passed, eligible := holdToList(t, outcomes, listed)
	assert.GreaterOrEqual(t, float64(passed), leastPassing*float64(eligible), "too few pass")
	for _, o := range outcomes {
		delete(listed, o.name)
	}
	assert.Empty(t, listed, "%s names scenarios that do not exist", notPassingFile)
}

var writingStep = regexp.MustCompile(`\b(addV|addE|mergeV|mergeE|property|drop)\(`)

// It runs the scenarios whose traversal writes, and one in ten of the rest.
func TestBulkFeaturesOnMySQL(t *testing.T) {
	s := openStore(t, testdb.MySQL(t))
	s.reuses = true
	outcomes := runFeatures(t, s, func(s *godog.Scenario) bool {
		for _, step := range s.Steps {
			if step.Text == "the traversal of" && writingStep.MatchString(step.Argument.DocString.Content) {
				return true
			}
		}
		return isSampled(s)
	})
	holdToList(t, outcomes, readNotPassing(t))
}

// outcome is that of a scenario.
type outcome struct {
	name, query string
	// excluded, unless empty, is why it was not run.
	excluded string
	err      error
}

var excludedTags = [][2]string{
	{"@GraphComputerOnly", "graph computer"},
	{"@MetaProperties", "meta-properties"},
	{"@AllowNullPropertyValues", "stored nulls"},
	{"@UserSuppliedVertexPropertyIds", "vertex-property ids"},
	{"@StepRead", "io()"},
	{"@StepWrite", "io()"},
	{"@TinkerServiceRegistry", "services"},
}

func exclusion(s *godog.Scenario) string {
	for _, excluded := range excludedTags {
		for _, tag := range s.Tags {
			if tag.Name == excluded[0] {
				return excluded[1]
			}
		}
	}
	switch s.Steps[0].Text {
	case "the crew graph":
		return "meta-properties"
	case "an unsupported test":
		return "the scenario has no traversal"
	}
	return ""
}

func runFeatures(t *testing.T, store *store, wanted func(*godog.Scenario) bool) (outcomes []*outcome) {
	root := testdb.PublicData(t, "tinkerpop/features")
	var paths []string
	for name := range strings.SplitSeq(*features, ",") {
		if strings.Contains(name, "/") {
			name += ".feature"
		}
		paths = append(paths, filepath.Join(root, name))
	}
	seen := map[string]int{}
	var output strings.Builder
	suite := godog.TestSuite{Options: &godog.Options{Paths: paths, Format: "progress", Output: &output, Strict: true}}
	suite.ScenarioInitializer = func(c *godog.ScenarioContext) {
		s, o := &scenario{store: store, bindings: map[string]gtype.Value{}}, new(outcome)
		s.define(c)
		c.Before(func(ctx context.Context, pickle *godog.Scenario) (context.Context, error) {
			file := filepath.Base(filepath.Dir(pickle.Uri)) + "/" + strings.TrimSuffix(filepath.Base(pickle.Uri), ".feature")
			o.name, o.excluded, o.err = file+"/"+strings.ReplaceAll(pickle.Name, " ", "_"), exclusion(pickle), errors.New("it did not end")
			if seen[o.name]++; seen[o.name] > 1 {
				o.name += fmt.Sprint("#", seen[o.name])
			}
			if !wanted(pickle) {
				return ctx, godog.ErrSkip
			}
			outcomes = append(outcomes, o)
			if o.excluded != "" {
				return ctx, godog.ErrSkip
			}
			return ctx, nil
		})
		c.After(func(ctx context.Context, _ *godog.Scenario, err error) (context.Context, error) {
			o.query, o.err = strings.Join(strings.Fields(s.query), " "), cmp.Or(err, s.err)
			if s.graph != nil {
				o.err = errors.Join(o.err, s.graph.drop())
			}
			return ctx, nil
		})
	}
	suite.Run()
	require.NotEmpty(t, outcomes, output.String())
	return outcomes
}

// holdToList fails unless the scenarios that do not pass are those that are listed.
func holdToList(t *testing.T, outcomes []*outcome, listed map[string]string) (passed, eligible int) {
	for _, o := range outcomes {
		reason := listed[o.name]
		if o.excluded != "" {
			assert.True(t, *features != "" || reason == "excluded: "+o.excluded, "%s is excluded, and is not listed so", o.name)
			continue
		}
		eligible++
		fails := strings.HasPrefix(reason, "fails: ")
		switch {
		case o.err == nil:
			passed++
			if reason != "" {
				t.Errorf("%s passes: take it off %s", o.name, notPassingFile)
			}
		case !fails:
			t.Errorf("%s\n%s\n%v", o.name, o.query, o.err)
		case *features != "":
			fmt.Printf("%s (listed)\n%s\n%v\n", o.name, o.query, o.err)
		}
	}
	fmt.Printf("%s: %d of %d pass, and %d more are excluded\n", t.Name(), passed, eligible, len(outcomes)-eligible)
	return passed, eligible
}

func readNotPassing(t *testing.T) map[string]string {
	text, err := os.ReadFile(notPassingFile)
	require.NoError(t, err)
	listed := map[string]string{}
	for line := range strings.Lines(string(text)) {
		if name, reason, ok := strings.Cut(strings.TrimSpace(line), " "); ok && name != "#" {
			listed[name] = reason
		}
	}
	return listed
}

// writeNotPassing leaves a new failure without a reason, and the test fails until it is given one.
func writeNotPassing(t *testing.T, outcomes []*outcome) {
	listed := readNotPassing(t)
	var failing, excluded []string
	for _, o := range outcomes {
		if o.excluded != "" {
			excluded = append(excluded, o.name+" excluded: "+o.excluded+"\n")
		} else if o.err != nil {
			failing = append(failing, o.name+" "+cmp.Or(listed[o.name], "fails:")+"\n")
		}
	}
	head := []string{"# The scenarios of TinkerPop's suite that fail or are excluded, each with the reason. See ../doc.go.\n\n"}
	lines := slices.Concat(head, sorted(failing), []string{"\n"}, sorted(excluded))
	require.NoError(t, os.WriteFile(notPassingFile, []byte(strings.Join(lines, "")), 0o600))
}
