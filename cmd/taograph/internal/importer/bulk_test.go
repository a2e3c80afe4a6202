package importer

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
)

// The calls of a bulk load go through target.step, unless that is nil.

func (g *target) stepped(name string, call func() error) error {
	if g.step == nil {
		return call()
	}
	return g.step(name, call)
}

func (g *target) LoadBegin(ctx context.Context, b graph.LoadBegin) (l graph.Load, _ error) {
	err := g.stepped("begin", func() (err error) { l, err = g.DB.LoadBegin(ctx, b); return err })
	return l, err
}

func (g *target) LoadPart(ctx context.Context, p graph.LoadPart) (l graph.Loaded, _ error) {
	err := g.stepped("part", func() (err error) { l, err = g.DB.LoadPart(ctx, p); return err })
	return l, err
}

func (g *target) LoadEnd(ctx context.Context, e graph.LoadEnd) (l graph.Loaded, _ error) {
	err := g.stepped("end", func() (err error) { l, err = g.DB.LoadEnd(ctx, e); return err })
	return l, err
}

// inBatches is a target that knows no bulk loads, as an older server.
func inBatches(t *testing.T) *target {
	g := newTarget(t)
	g.step = func(string, func() error) error { return errors.New("unknown method") }
	return g
}

func (g *target) declare(t *testing.T, yaml string) {
	schema, err := graph.ParseSchema(strings.NewReader(yaml))
	require.NoError(t, err)
	_, err = g.SchemaApply(t.Context(), schema)
	require.NoError(t, err)
}

// content is the edges, once the graph is found sound. Those that have the time of the import get none.
func (g *target) content(t *testing.T) (lines []string) {
	report, err := g.Check(t.Context())
	require.NoError(t, err)
	require.Empty(t, report.Problems)
	for _, e := range g.edges(t) {
		if time.Since(e.Time).Abs() < time.Hour {
			e.Time = time.Time{}
		}
		lines = append(lines, fmt.Sprint(e.From, " ", e.To, " ", e.Key, " ", e.Time.Unix(), " ", e.Props))
	}
	slices.Sort(lines)
	return lines
}

// countWrites returns what gives the most commits that have changed one list.
func (g *target) countWrites(t *testing.T) func() int {
	db, err := g.KCV(t.Context())
	require.NoError(t, err)
	var mu sync.Mutex
	writes, most := map[string]int{}, 0
	t.Cleanup(db.Notify(func(r kcv.Record) {
		mu.Lock()
		defer mu.Unlock()
		for _, c := range r.Changes {
			if c.Store == layout.EdgeStore {
				writes[c.Key]++
				most = max(most, writes[c.Key])
			}
		}
	}))
	return func() int {
		mu.Lock()
		defer mu.Unlock()
		return most
	}
}

// randomRows has repeated pairs, loops, equal times, missing cells, and times after that of the import.
func randomRows(header string) string {
	r := rand.New(rand.NewPCG(1, 2))
	rows := []string{header}
	for range chunkRows + 200 {
		row := fmt.Sprint(r.IntN(40), ",", r.IntN(60))
		if strings.Contains(header, "time") {
			row += []string{",", ",2020-01-01", ",2021-01-01", ",2021-01-01", ",2999-01-01"}[r.IntN(5)]
		}
		if strings.Contains(header, ",w") {
			row += []string{",", ",1", ",2", ",10"}[r.IntN(4)]
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, "\n")
}

func TestABulkLoadStoresWhatBatchesWouldAndWritesEachListOnce(t *testing.T) {
	for name, c := range map[string]struct{ schema, into, header string }{
		"times":      {"{}", "e", "from,to,time,w"},
		"rules":      {"{filters: [w], properties: {w: {type: int}}}", "e", "from,to,time,w"},
		"no times":   {"{symmetric: true}", "e", "from,to,w"},
		"one way":    {"{one_way: true}", "e", "from,to,time"},
		"an inverse": {"{inverse: back, tombstones: 1h}", "back", "from,to"},
		"parallel":   {"{multiplicity: multi, symmetric: true, filters: [w]}", "e", "from,to,time,w"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bulk, batches, file, o := newTarget(t), inBatches(t), randomRows(c.header), Options{Type: c.into}
			bulk.declare(t, "edges: {e: "+c.schema+"}")
			batches.declare(t, "edges: {e: "+c.schema+"}")
			writes, batchWrites := bulk.countWrites(t), batches.countWrites(t)
			assert.Equal(t, batches.mustLoad(t, file, o), bulk.mustLoad(t, file, o))
			assert.Equal(t, batches.content(t), bulk.content(t))
			assert.Equal(t, batches.notes, bulk.notes)
			assert.Greater(t, batchWrites(), 1)
			assert.Zero(t, bulk.mustLoad(t, file, o).Created)
			assert.Equal(t, 1, writes(), "even after a second run")
		})
	}
}

func TestARowThatIsRefusedEndsABulkLoadAsItDoesBatches(t *testing.T) {
	rows := "from,to,w\n" + numbered(chunkRows+10, ",1")
	for name, c := range map[string]struct{ schema, last string }{
		"multiplicity":     {"{multiplicity: one_to_many}", "x,5,1\n"},
		"a row that loses": {"{properties: {w: {type: int, required: true}}}", "x,y,\nx,y,1\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var failures []string
			for _, g := range []*target{newTarget(t), inBatches(t)} {
				g.declare(t, "edges: {e: "+c.schema+"}")
				summary, err := g.load(t, strings.NewReader(rows+c.last), Options{})
				require.ErrorContains(t, err, fmt.Sprintf("line %d:", chunkRows+12))
				failures = append(failures, fmt.Sprint(summary, err, len(g.content(t))))
			}
			assert.Equal(t, failures[1], failures[0])
		})
	}
}

const chain = chunkRows + 10 // rows, whose lists take three parts

func TestABulkLoadSurvivesLostReplies(t *testing.T) {
	t.Parallel()
	g := newTarget(t)
	var lost sync.Map
	var begun atomic.Int64
	g.step = func(name string, call func() error) error {
		err := call()
		if name == "begin" && begun.Add(1) == 1 { // the first look, which is not repeated
			return err
		}
		if _, again := lost.LoadOrStore(name, true); again {
			return err
		}
		return fault.OutcomeUnknown.Errorf("the reply was lost")
	}
	writes := g.countWrites(t)
	summary := g.mustLoad(t, numbered(chain, ""), Options{RunOptions: RunOptions{RetryFor: time.Hour}})
	assert.Equal(t, Summary{chain, chain}, summary)
	assert.Len(t, g.content(t), chain)
	assert.Equal(t, 1, writes())
}

func TestABulkLoadThatIsCutOffStoresNothingAndCanBeRunAgain(t *testing.T) {
	t.Parallel()
	g := newTarget(t)
	for _, answered := range []int64{2, 3, 5} { // it has begun, has sent a part, and has sent all
		var calls atomic.Int64
		g.step = func(_ string, call func() error) error {
			if calls.Add(1) > answered {
				return fault.Unavailable.Errorf("down")
			}
			return call()
		}
		summary, err := g.load(t, strings.NewReader(numbered(chain, "")), Options{})
		require.ErrorContains(t, err, "down (rows stored before that: 0;")
		assert.Zero(t, summary)
		assert.Empty(t, g.content(t))
	}
	g.step = nil
	assert.Equal(t, Summary{chain, chain}, g.mustLoad(t, numbered(chain, ""), Options{}))
	assert.Len(t, g.content(t), chain)
}

func TestAWriterToTheTypeTurnsABulkLoadIntoBatches(t *testing.T) {
	t.Parallel()
	g := newTarget(t)
	g.declare(t, "edges: {e: {tombstones: 1h}}")
	var once sync.Once
	g.step = func(name string, call func() error) error {
		err := call()
		if name == "part" {
			once.Do(func() {
				_, err := g.DB.Batch(t.Context(), tao.Batch{Atomic: true, Calls: []tao.Call{
					tao.AssocDelete{From: "0", Type: "e", To: "1"}, tao.AssocAdd{From: "1", Type: "e", To: "2", Props: `{"newer":true}`},
				}})
				assert.NoError(t, err)
			})
		}
		return err
	}
	assert.Equal(t, Summary{chain, chain - 2}, g.mustLoad(t, "from,to,time\n"+numbered(chain, ",2020-01-01"), Options{}))
	assert.Len(t, g.content(t), chain-1)
	assert.Equal(t, `{"newer":true}`, g.props(t)["12"])
	assert.Equal(t, []string{"going on in batches, in place of a bulk load: the load was abandoned, since its type was written to"}, g.notes)
}

func TestWithoutATemporaryFolderAnImportGoesByBatches(t *testing.T) {
	g := newTarget(t)
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	assert.Equal(t, Summary{chain, chain}, g.mustLoad(t, numbered(chain, ""), Options{}))
	assert.Contains(t, g.notes[len(g.notes)-1], "set TMPDIR")
}

func TestOnlyAListThatIsLargerThanAPartIsCut(t *testing.T) {
	b := &bulk{edgeType: graph.EdgeType{OneWay: true}, sorter: sorter{maxBytes: sortBytes}}
	defer b.close()
	props := `{"note":"` + strings.Repeat("x", 60_000) + `"}`
	for from, n := range map[string]int{"a": 5, "b": 50, "c": 80, "d": 1} {
		for i := range n {
			require.NoError(t, b.add(graph.Half{ID: from, Other: fmt.Sprint(i), Props: props}))
		}
	}
	var parts []string
	require.NoError(t, b.eachPart(func(p part) error {
		assert.LessOrEqual(t, len(p.halves), graph.MaxPartBytes)
		parts = append(parts, fmt.Sprint(p.count, p.continues))
		return nil
	}))
	assert.Equal(t, []string{"55 false", "68 false", "12 true", "1 false"}, parts)
}

func TestASorterKeepsToItsMemory(t *testing.T) {
	s, r := sorter{maxBytes: 4 << 10}, rand.New(rand.NewPCG(3, 4))
	defer s.close()
	var want, got []string
	for range 3000 {
		want = append(want, fmt.Sprint(r.IntN(2000), strings.Repeat("\x00", r.IntN(3)*r.IntN(1000))))
		require.NoError(t, s.add(want[len(want)-1]))
		require.Less(t, s.bytes, s.maxBytes)
	}
	require.NoError(t, s.each(func(record string) error { got = append(got, record); return nil }))
	slices.Sort(want)
	assert.Equal(t, want, got)
}
