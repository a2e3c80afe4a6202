package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

func printJSON(w io.Writer, rows []row) error {
	e := json.NewEncoder(w)
	e.SetIndent("", "  ")
	return e.Encode(rows)
}

func printTable(w io.Writer, rows []row) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if t := tableOf(rows); len(t.Rows) > 0 {
		for _, cells := range append([][]string{t.Head}, t.Rows...) {
			fmt.Fprintln(out, strings.Join(cells, "\t"))
		}
		fmt.Fprintf(out, "\n%s\n", t.Legend)
	}
	for _, n := range notesOf(rows) {
		fmt.Fprintf(out, "%s: %s\n", n.Workload, n.Text)
	}
	return out.Flush()
}

// table is the rows that were timed, as text.
type table struct {
	Head   []string
	Rows   [][]string
	Legend string
}

// column gives the cell of a row, or "" if the row has none.
type column struct {
	name     string
	cell     func(row) string
	optional bool // left out if no row has it
}

func columns() []column {
	unlessZero := func(x float64) string {
		if x == 0 {
			return ""
		}
		return figure(x)
	}
	all := []column{
		{name: "workload", cell: func(r row) string { return strings.TrimSuffix(r.Workload+": "+r.variant(), ": ") }},
		{name: "system", cell: func(r row) string { return r.System }},
		{name: "ops/s", cell: func(r row) string { return figure(r.OpsPerS) }},
		{name: "CPU µs/op", cell: func(r row) string { return figure(r.CPUPerOp) }},
		{name: "p50 µs", cell: func(r row) string { return unlessZero(r.P50) }},
		{name: "p99 µs", cell: func(r row) string { return unlessZero(r.P99) }},
		{name: "p99.9 µs", cell: func(r row) string { return unlessZero(r.P999) }, optional: true},
		{name: "kept up", optional: true, cell: func(r row) string {
			if r.Rate == nil {
				return ""
			}
			return map[bool]string{true: "yes", false: "NO"}[r.Rate.KeptUp]
		}},
		{name: "hit rate", cell: func(r row) string { return percent(r.HitRate) }},
		{name: "SQL/op", cell: func(r row) string { return figure(r.SQLPerOp) }},
		{name: "binlog B/op", cell: func(r row) string { return unlessZero(r.BinlogPerOp) }, optional: true},
	}
	for _, peer := range peers {
		all = append(all, column{name: "vs " + peer, optional: true, cell: func(r row) string {
			if v, ok := r.Ratios[peer]; ok {
				return figure(v.OpsPerS) + " / " + figure(v.CPUPerOp)
			}
			return ""
		}})
	}
	return all
}

func tableOf(rows []row) table {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.Ops == 0 })
	t := table{Rows: make([][]string, len(rows)), Legend: "CPU is the servers'. Latency is a request's."}
	for _, c := range columns() {
		if c.optional && !slices.ContainsFunc(rows, func(r row) bool { return c.cell(r) != "" }) {
			continue
		}
		t.Head = append(t.Head, c.name)
		for i, r := range rows {
			t.Rows[i] = append(t.Rows[i], cmp.Or(c.cell(r), "-"))
		}
	}
	if slices.ContainsFunc(rows, func(r row) bool { return !r.CPUPerOp.known() }) {
		t.Legend = deploymentNote
	}
	if slices.ContainsFunc(rows, func(r row) bool { return len(r.Ratios) > 0 }) {
		t.Legend += " vs: the row's ops/s and CPU per operation, each divided by the peer's."
	}
	return t
}

// figure keeps three significant digits, or all those before the point.
func figure[T ~float64](value T) string {
	switch x := float64(value); {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return "?"
	case x <= 0:
		return "0"
	default:
		return strconv.FormatFloat(x, 'f', max(0, 2-int(math.Floor(math.Log10(x)))), 64)
	}
}

func percent(share *float64) string {
	if share == nil {
		return ""
	}
	return fmt.Sprintf("%.1f%%", 100**share)
}

func mebibytes(bytes int64) string { return figure(float64(bytes)/(1<<20)) + " MiB" }
