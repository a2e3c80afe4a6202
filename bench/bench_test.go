package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/bench/internal/system"
)

// runClean returns the rows of a run that has found every answer right, and left no file behind.
func runClean(t *testing.T, o options) []row {
	t.Helper()
	tmp := t.TempDir()
	t.Setenv("TMPDIR", tmp)
	rows, err := run(t.Context(), o, slog.New(slog.NewTextHandler(t.Output(), nil)))
	require.NoError(t, err)
	left, err := os.ReadDir(tmp)
	require.NoError(t, err)
	assert.Empty(t, left)
	return rows
}

func printed(t *testing.T, rows []row) string {
	t.Helper()
	var table strings.Builder
	require.NoError(t, printTable(&table, rows))
	return table.String()
}

// One run serves all these checks, since each run has to build the server.
func TestWorkloadsOnRealServers(t *testing.T) {
	o := options{seed: 3, settings: system.Settings{Pool: 64 << 20}, scale: scale{
		vertices: 2000, longList: 40, schedule: schedule{checked: 1000, rounds: 2, round: 10 * time.Millisecond},
		lists: [2]int{200, 1000}, cachedEdges: 20_000, residentFor: 20 * time.Millisecond, soakFor: 120 * time.Millisecond,
	}}
	usual := o.plan()
	for _, w := range usual {
		o.workloads = append(o.workloads, w.name)
	}
	o.workloads = append(o.workloads, "supernode", "resident", "soak", "growth", "sdk")
	all, rows := runClean(t, o), map[string][]row{}
	for _, r := range all {
		rows[r.Workload] = append(rows[r.Workload], r)
		if r.Size == nil {
			assert.True(t, r.Ops > 0 && r.OpsPerS > 0 && r.CPUPerOp > 0 && r.P50 <= r.P99, "%+v", r)
		}
	}

	t.Run("comparisons", func(t *testing.T) {
		for _, w := range usual {
			switch {
			case w.name == "hops":
				for hops := range mostHops {
					checkComparison(t, w, rows[fmt.Sprint("hops-", hops+1)])
				}
			case !strings.HasPrefix(w.name, "import"):
				checkComparison(t, w, rows[w.name])
			}
		}
		m := rows["tao"][0].Memory
		assert.True(t, 0 < m.Cache && m.Cache < m.RSS && 10*m.Budget <= m.Data, "%+v", m)
		assert.Less(t, *rows["tao"][0].HitRate, 1.0)
	})
	t.Run("import", func(t *testing.T) {
		require.Len(t, rows["import"], 2)
		assert.Equal(t, rows["import"][0].Ops, rows["import"][1].Ops)
		assert.Contains(t, rows["import"][0].Ratios, mysqlBatched)
		require.Len(t, rows["size"], 3)
		require.Len(t, rows["import-long"], 2)
		assert.Equal(t, 2*o.longList*o.longList, rows["import-long"][0].Ops)
		assert.Equal(t, o.longList, rows["size-long"][0].Size.ListLength)
		assert.Positive(t, rows["size-long"][0].Size.VsMySQL)
		own, onDisk, inMemory := rows["size"][0].Size, rows["size"][1].Size, rows["size"][2].Size
		assert.InEpsilon(t, own.Disk/onDisk.Disk, own.VsMySQL, 1e-9)
		assert.InEpsilon(t, own.Memory/inMemory.Memory, own.VsRedis, 1e-9)
		assert.Greater(t, inMemory.Memory, 16.0, "a member holds an id and a time")
	})
	t.Run("supernode", func(t *testing.T) {
		require.Len(t, rows["supernode"], 2*len(system.ListQueries))
		for _, r := range rows["supernode"] {
			assert.Equal(t, r.List.Edges == o.lists[1], r.List.VsShort != nil)
		}
	})
	t.Run("resident", func(t *testing.T) {
		require.Len(t, rows["resident"], 2)
		for i, row := range rows["resident"] {
			assert.Equal(t, i == 1, row.Resident.Evicting)
			assert.InEpsilon(t, o.cachedEdges, row.Resident.Edges, 0.2)
			assert.Greater(t, row.Resident.PeakRSS, row.Resident.Cache)
		}
	})
	t.Run("soak", func(t *testing.T) {
		samples := rows["soak"][0].Soak.Samples
		require.Len(t, samples, soakRounds+1)
		assert.True(t, samples[soakRounds].RSS > 0 && samples[soakRounds].Heap > 0 && samples[soakRounds].Goroutines > 0, "%+v", samples[soakRounds])
		assert.True(t, slices.ContainsFunc(samples, func(s soakSample) bool { return s.LogRows > 0 }))
		assert.Equal(t, soakRate, rows["soak"][0].Rate.Offered)
	})
	t.Run("growth", func(t *testing.T) {
		require.Len(t, rows["growth"], 6)
		for pair := range slices.Chunk(rows["growth"], 2) {
			assert.Equal(t, 10*pair[0].Growth.Vertices, pair[1].Growth.Vertices)
			assert.Equal(t, new(pair[1].over(pair[0])), pair[1].Growth.VsSmall)
		}
	})
	t.Run("sdk", func(t *testing.T) {
		for _, clients := range [][]row{rows["sdk"], rows["sdk-range"]} {
			require.Len(t, clients, 6)
			for _, r := range clients {
				assert.InEpsilon(t, float64(r.CPUPerOp/clients[0].CPUPerOp), r.Client.VsGo, 1e-9)
			}
		}
	})
	t.Run("reports", func(t *testing.T) {
		require.NoError(t, printJSON(io.Discard, all))
		assert.Contains(t, printed(t, all), "times its buffer pool of 64.0 MiB")
		page := rendered(t, runFacts{}, all)
		assert.Equal(t, len(rows), strings.Count(page, "<h2>")-2, "a section for each, between the ratios and the table")
		assert.NotRegexp(t, "NaN|Inf|ZgotmplZ", page)
	})
}

func checkComparison(t *testing.T, w workload, rows []row) {
	require.Len(t, rows, len(w.systems), w.name)
	onlyWrites := w.writes && !w.reads
	for i, r := range rows {
		assert.Equal(t, w.systems[i], r.System)
		for what, ok := range map[string]bool{
			"latency":    r.P50 > 0,
			"hit rate":   w.name == "cold" || (r.HitRate != nil) == (r.System == taograph && !onlyWrites),
			"statements": r.SQLPerOp > 0 || r.System == redis || r.System == taograph && !w.writes && w.name != "cold",
			"binary log": (r.BinlogPerOp > 16 || w.name == "counter" && r.BinlogPerOp > 0) == onlyWrites,
			"ratios":     r.System != taograph || len(r.Ratios) == len(rows)-1,
		} {
			assert.True(t, ok, "wrong %s in %+v", what, r)
		}
	}
}

func TestCatalogOnRealServers(t *testing.T) {
	o := options{seed: 3, workloads: []string{"catalog"}}
	o.catalogScale = catalogScale{tables: [2]int{100, 110}, samples: 2, wide: 30, pool: 1 << 30}
	rows := runClean(t, o)
	table := printed(t, rows)
	for want, times := range map[string]int{
		"rows a column":                   2,
		"110 tables: p50 is":              14,
		"times that of a plain insert of": 1,
	} {
		if strings.Count(table, want) != times {
			t.Errorf("want %q %d times in\n%s", want, times, table)
		}
	}
	for _, r := range rows {
		if c := r.Catalog; r.P50 <= 0 || r.CPUPerOp <= 0 || c.RowsPerColumn < 1 && c.Rows < o.wide {
			t.Errorf("wrong figures in %+v, %+v", r, *c)
		}
	}
}

func TestReport(t *testing.T) {
	measured := func(name string, counted system.Counters, seconds ...time.Duration) row {
		d := timings{counted: counted}
		for _, s := range seconds {
			d.rounds = append(d.rounds, round{ops: 100, wall: s * time.Second, cpu: s * time.Millisecond})
		}
		for i := range 100 {
			d.latencies = append(d.latencies, time.Duration(100-i)*time.Microsecond)
		}
		return d.row("range", name)
	}
	rows := []row{
		measured(taograph, system.Counters{Hits: 3, Misses: 1, Statements: 6}, 1, 50, 2),
		measured(mysql, system.Counters{Statements: 200}, 7, 9),
	}
	addRatios(rows)
	rows[0].Memory = &memory{Data: 20 << 20, Budget: 2 << 20, Cache: 1 << 20, RSS: 30 << 20}

	var table, text bytes.Buffer
	if err := printTable(&table, rows); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"range taograph 50.0 20.0 50.0 99.0 75.0% 0.0200 3.94 / 0.250 ",
		"range mysql 12.7 80.0 50.0 99.0 - 1.00 - ",
		"a cache of 2.00 MiB for 20.0 MiB of data held 1.00 MiB, and the server's RSS was 30.0 MiB",
	} {
		if !strings.Contains(strings.Join(strings.Fields(table.String()), " "), want) {
			t.Errorf("want %q in\n%s", want, &table)
		}
	}

	if err := printJSON(&text, rows); err != nil {
		t.Fatal(err)
	}
	var decoded []map[string]json.RawMessage
	if err := json.Unmarshal(text.Bytes(), &decoded); err != nil {
		t.Fatal(err)
	}
	for field, want := range map[string]string{"workload": `"range"`, "system": `"taograph"`, "ops_per_s": "50", "cpu_us_per_op": "20"} {
		if got := string(decoded[0][field]); got != want {
			t.Errorf("%s is %s, want %s", field, got, want)
		}
	}
}

func TestFlags(t *testing.T) {
	var stderr bytes.Buffer
	o, err := parseFlags(strings.Fields("--workload hot,range --workload supernode --system mysql,redis --quick --seed 9"), &stderr)
	if err != nil || o.scale != quickScale || o.seed != 9 {
		t.Fatalf("got %+v, %v", o, err)
	}
	var plan []string
	for _, w := range o.plan() {
		plan = append(plan, fmt.Sprint(w.name, w.systems))
	}
	if want := []string{"range[mysql redis]", "hot[mysql]"}; !reflect.DeepEqual(plan, want) {
		t.Errorf("the plan is %q, want %q", plan, want)
	}

	for args, want := range map[string]string{
		"--workload rang":                 "choose from range, tao-read",
		"range":                           "name a workload with --workload",
		"--workload write --system redis": "leave out --system",
		"--tables 1500":                   "a multiple of 1000",
		"--round -1s":                     "from 1ms to 1m",
		"--pool 64":                       "MiB or GiB",
		"--html missing/report.html":      "there is no folder missing",
		"--workload import --rate 10":     "leave out --rate",
		"--tenant acme":                   "go with --server",

		"--server 127.0.0.1:0 --tenant default": "keeps out of the default tenant",
		"--server 127.0.0.1:0 --cache 8MiB":     "leave them out with --server",
		"--server 127.0.0.1:0 --workload cold":  "needs servers that the harness starts",
	} {
		stderr.Reset()
		if _, err := parseFlags(strings.Fields(args), &stderr); err == nil || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s gives %v and %q, want %q", args, err, &stderr, want)
		}
	}
}
