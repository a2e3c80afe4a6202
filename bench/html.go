package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/taograph/taograph/bench/internal/proc"
)

//go:embed report.html
var pageText string

var pageTemplate = template.Must(template.New("report").Parse(pageText))

// page is the HTML report.
type page struct {
	Run      runFacts
	Leads    []barPlot
	Sections []section
	Table    table
}

// runFacts is what a reader needs to repeat a run.
type runFacts struct{ Command, Machine, Ended string }

// section is one workload.
type section struct {
	Name, About string
	Bars        []barPlot
	Lines       []linePlot
	Notes       []note
}

func describeRun(o options) runFacts {
	words := append([]string{"go run ./bench"}, o.args...)
	for i, word := range words {
		if key := o.deployment.key; key != "" {
			words[i] = strings.ReplaceAll(word, key, "KEY")
		}
	}
	return runFacts{
		Command: strings.Join(words, " "),
		Machine: fmt.Sprintf("%d cores of %s, %s, %s",
			runtime.NumCPU(), cmp.Or(proc.Processor(), runtime.GOARCH), runtime.GOOS, runtime.Version()),
		Ended: time.Now().UTC().Format("2 January 2006, 15:04 UTC"),
	}
}

func writeHTML(path string, run runFacts, rows []row) error {
	p := page{Run: run, Leads: leadPlots(rows), Table: tableOf(rows)}
	for len(rows) > 0 {
		end := slices.IndexFunc(rows, func(r row) bool { return r.Workload != rows[0].Workload })
		if end < 0 {
			end = len(rows)
		}
		p.Sections, rows = append(p.Sections, sectionOf(rows[:end])), rows[end:]
	}
	var text bytes.Buffer
	if err := pageTemplate.Execute(&text, p); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o644)
}

// leadPlots shows how many times better than each peer taograph did. At a fixed rate, the rates say nothing of that.
func leadPlots(rows []row) []barPlot {
	var rate, cpu []bar
	for _, r := range rows {
		for _, peer := range peers {
			if v, ok := r.Ratios[peer]; ok && r.System == taograph {
				label := r.Workload + " vs " + peer
				cpu = append(cpu, bar{Label: label, Class: peer, value: 1 / v.CPUPerOp})
				if r.Rate == nil {
					rate = append(rate, bar{Label: label, Class: peer, value: v.OpsPerS})
				}
			}
		}
	}
	return withBars(plotRatios("taograph's rate over the peer's", rate), plotRatios("The peer's CPU over taograph's", cpu))
}

func withBars(plots ...barPlot) []barPlot {
	return slices.DeleteFunc(plots, func(p barPlot) bool { return len(p.Bars) == 0 })
}

func sectionOf(rows []row) section {
	s := section{Name: rows[0].Workload, Notes: notesOf(rows)}
	if i := slices.IndexFunc(workloads, func(w workload) bool { return w.name == strings.TrimRight(s.Name, "-1234") }); i >= 0 {
		s.About = workloads[i].about
	}
	plot := func(title string, of func(row) float64) barPlot {
		var bars []bar
		for _, r := range rows {
			if value := of(r); value > 0 {
				bars = append(bars, bar{Label: r.label(), Class: r.System, value: value})
			}
		}
		return plotAmounts(title, bars)
	}
	if rows[0].Size != nil {
		s.Bars = withBars(
			plot("Bytes of disk for an edge with its inverse", func(r row) float64 { return r.Size.Disk }),
			plot("Bytes of memory for an edge in one list", func(r row) float64 { return r.Size.Memory }))
		return s
	}
	s.Bars = withBars(
		plot("Operations a second", func(r row) float64 { return r.OpsPerS }),
		plot("Server CPU, µs an operation", func(r row) float64 { return float64(r.CPUPerOp) }))
	if rows[0].variant() != "" { // too many rows of one colour for lines
		s.Bars = append(s.Bars, withBars(plot("Latency at p99, µs", func(r row) float64 { return r.P99 }))...)
	} else if len(rows[0].tail) > 1 {
		s.Lines = append(s.Lines, plotTails(rows))
	}
	if soak := rows[0].Soak; soak != nil {
		for _, g := range soakGauges {
			s.Lines = append(s.Lines, plotOverTime(g.name+strings.Replace(g.unit, " ", ", ", 1), soak.Samples, g.of))
		}
	}
	return s
}
