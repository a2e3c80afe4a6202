package importer

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/cmd/taograph/internal/edgefile"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao"
)

// target is a real store whose batches a test can watch or spoil.
type target struct {
	*taograph.DB
	batch func(context.Context, tao.Batch) (tao.BatchResult, error)
	step  func(name string, call func() error) error
	notes []string
}

func (g *target) Batch(ctx context.Context, b tao.Batch) (tao.BatchResult, error) {
	return g.batch(ctx, b)
}

func newTarget(t *testing.T) *target {
	db, err := taograph.Open(t.Context(), t.TempDir(), taograph.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return &target{DB: db, batch: db.Batch}
}

func (g *target) load(t *testing.T, r io.Reader, o Options) (Summary, error) {
	f, err := OpenEdges(r, edgefile.Options{})
	require.NoError(t, err)
	if o.Type == "" {
		o.Type = "e"
	}
	o.Notify, o.Progress = func(note string) { g.notes = append(g.notes, note) }, func(int64) {}
	return f.Import(t.Context(), g, o)
}

func (g *target) mustLoad(t *testing.T, text string, o Options) Summary {
	summary, err := g.load(t, strings.NewReader(text), o)
	require.NoError(t, err)
	return summary
}

func (g *target) edges(t *testing.T) (edges []tao.Assoc) {
	for e, err := range g.ExportEdges(t.Context(), "e") {
		require.NoError(t, err)
		edges = append(edges, e)
	}
	return edges
}

func (g *target) props(t *testing.T) map[string]string {
	props := map[string]string{}
	for _, e := range g.edges(t) {
		props[e.From+e.To] = string(e.Props)
	}
	return props
}

// numbered returns rows from 0 to n-1, each with the given end.
func numbered(n int, end string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "%d,%d%s\n", i, i+1, end)
	}
	return b.String()
}

func TestRepeatedPairs(t *testing.T) {
	const early, late = "2024-01-01", "2024-02-01"
	for name, c := range map[string]struct {
		file      string
		symmetric bool
		want      string
	}{
		"the latest time wins":            {file: "from,to,time,w\na,b," + late + ",1\na,b," + early + ",2\n", want: `{"w":1}`},
		"equal times":                     {file: "from,to,time,w\na,b," + late + ",2\na,b," + late + ",1\n", want: `{"w":2}`},
		"the last row wins without times": {file: "from,to,w\na,b,1\na,b,3\na,b,2\n", want: `{"w":2}`},
		"the last row is like the first":  {file: "from,to,w\na,b,1\na,b,3\na,b,1\n", want: `{"w":1}`},
		"the last row is bare":            {file: "from,to,w\na,b,1\na,b,\n"},
		"the first row is bare":           {file: "from,to,w\na,b,\na,b,1\n", want: `{"w":1}`},
		"either end of a symmetric edge":  {file: "from,to,w\na,b,1\nb,a,3\na,b,2\n", symmetric: true, want: `{"w":2}`},
		"an empty time after a time":      {file: "from,to,time,w\na,b," + late + ",3\na,b,,2\n", want: `{"w":3}`},
		"batches apart":                   {file: "from,to,w\na,b,1\n" + numbered(chunkRows+1, ",0") + "a,b,2\n", want: `{"w":2}`},
	} {
		t.Run(name, func(t *testing.T) {
			g, o := newTarget(t), Options{Declaration: Declaration{Symmetric: c.symmetric}}
			first := g.mustLoad(t, c.file, o)
			before := g.edges(t)
			require.Equal(t, Summary{Rows: int64(strings.Count(c.file, "\n") - 1), Created: int64(len(before))}, first)
			require.Equal(t, c.want, g.props(t)["ab"])

			require.Equal(t, Summary{Rows: first.Rows}, g.mustLoad(t, c.file, Options{}))
			require.Equal(t, before, g.edges(t), "versions and update times stay too")
		})
	}
}

func TestAFileWithoutTimesOverwritesOnlyIfItHasProperties(t *testing.T) {
	g, temp := newTarget(t), t.TempDir()
	t.Setenv("TMPDIR", temp)
	g.mustLoad(t, "from,to,w\na,b,1\n", Options{})
	g.mustLoad(t, "from,to\na,b\n", Options{})
	require.Equal(t, map[string]string{"ab": `{"w":1}`}, g.props(t))
	g.mustLoad(t, "from,to,w\na,b,0\n", Options{})
	require.Equal(t, map[string]string{"ab": `{"w":0}`}, g.props(t))

	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestDeclaration(t *testing.T) {
	g := newTarget(t)
	g.mustLoad(t, "1,2\n", Options{Declaration: Declaration{Inverse: "back"}})
	g.mustLoad(t, "1,3\n", Options{})
	g.mustLoad(t, "4,1\n", Options{Type: "back"})
	g.mustLoad(t, "5,1\n", Options{Type: "back", Declaration: Declaration{Inverse: "e"}})
	require.Equal(t, []string{"added the edge type e with the inverse back"}, g.notes)

	_, err := g.load(t, strings.NewReader("1,6\n"), Options{Declaration: Declaration{Symmetric: true}})
	require.ErrorIs(t, err, tao.ErrConflict)
	require.Equal(t, map[string]string{"12": "", "13": "", "14": "", "15": ""}, g.props(t))
}

func TestEveryRowBeforeABadOneIsStored(t *testing.T) {
	for _, good := range []int{600, chunkRows, chunkRows + 1} {
		g := newTarget(t)
		summary, err := g.load(t, strings.NewReader(numbered(good, "")+"7,\n8,9\n"), Options{})
		require.ErrorContains(t, err, fmt.Sprintf("line %d:", good+1))
		require.ErrorContains(t, err, fmt.Sprintf("rows stored before that: %d;", good))
		require.EqualValues(t, good, summary.Rows)
		require.Len(t, g.edges(t), good)
	}
}

func TestARefusedRowIsNamed(t *testing.T) {
	g := newTarget(t)
	g.batch = func(ctx context.Context, b tao.Batch) (tao.BatchResult, error) {
		b.Calls[1].(*tao.AssocAdd).Props = "[]"
		return g.DB.Batch(ctx, b)
	}
	summary, err := g.load(t, strings.NewReader("from,to\n"+numbered(3, "")), Options{RunOptions: RunOptions{RetryFor: time.Hour}})
	require.ErrorIs(t, err, tao.ErrInvalid)
	require.ErrorContains(t, err, "line 3:")
	require.EqualValues(t, 1, summary.Rows)
}

func TestRetriesKeepTheOrder(t *testing.T) {
	g, attempt := newTarget(t), 0
	g.batch = func(ctx context.Context, b tao.Batch) (tao.BatchResult, error) {
		attempt++
		switch attempt {
		case 1:
			return tao.BatchResult{}, fault.Unavailable.Errorf("down")
		case 2: // only the first row is turned away
			reply, err := g.DB.Batch(ctx, tao.Batch{Calls: b.Calls[1:]})
			reply.Results = append([]tao.Result{{Err: fault.Overloaded.Errorf("busy")}}, reply.Results...)
			return reply, err
		case 3:
			_, err := g.DB.Batch(ctx, b)
			require.NoError(t, err)
			return tao.BatchResult{}, fault.OutcomeUnknown.Errorf("the reply was lost")
		}
		return g.DB.Batch(ctx, b)
	}
	summary := g.mustLoad(t, "from,to,w\na,b,1\na,b,2\nc,d,3\n", Options{RunOptions: RunOptions{RetryFor: time.Hour}})
	require.Equal(t, Summary{Rows: 3, Created: 2}, summary)
	require.Equal(t, map[string]string{"ab": `{"w":2}`, "cd": `{"w":3}`}, g.props(t))
	require.Contains(t, g.notes, "retrying for up to 1h0m0s: down")
}

func TestRetriesEnd(t *testing.T) {
	g := newTarget(t)
	g.batch = func(context.Context, tao.Batch) (tao.BatchResult, error) {
		return tao.BatchResult{}, fault.Unavailable.Errorf("down")
	}
	summary, err := g.load(t, strings.NewReader("1,2\n"), Options{RunOptions: RunOptions{RetryFor: time.Millisecond}})
	require.ErrorIs(t, err, tao.ErrUnavailable)
	require.Zero(t, summary)
}

func TestBatchesAreBoundedInBytes(t *testing.T) {
	const cell, rows = 60_000, 80
	g, sizes := newTarget(t), []int{}
	g.batch = func(_ context.Context, b tao.Batch) (tao.BatchResult, error) {
		sizes = append(sizes, len(b.Calls))
		return tao.BatchResult{Results: make([]tao.Result, len(b.Calls))}, nil
	}
	g.mustLoad(t, "from,to,time,note\n"+numbered(rows, ",2024-01-01,"+strings.Repeat("x", cell)), Options{})
	require.Equal(t, []int{chunkBytes/cell + 1, rows - chunkBytes/cell - 1}, sizes)
}
