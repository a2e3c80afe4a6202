package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/system"
)

// importRun is one import of the graph's edges, or of the first of them.
type importRun struct {
	From      string  `json:"from"`
	Edges     int     `json:"edges"`
	EdgesPerS float64 `json:"edges_per_s"`
	PeakRSS   int64   `json:"peak_rss_bytes"`
}

func (r importRun) note() string {
	return fmt.Sprintf("%d edges from a %s: %s a second, and the command's RSS peaked at %s.",
		r.Edges, r.From, figure(r.EdgesPerS), mebibytes(r.PeakRSS))
}

// sources has each source go first once, and ends with a quarter of the table to show how memory grows.
func (l *lab) sources(ctx context.Context, w workload) (rows []row, err error) {
	if err := l.only(); err != nil {
		return nil, err
	}
	binary, err := l.build()
	if err != nil {
		return nil, err
	}
	s, err := system.StartTaograph(ctx, binary, l.settings)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	var lines []string
	for i, e := range gen.NewGraph(l.seed, l.vertices).Edges() {
		lines = append(lines, fmt.Sprint(e.From, ",", e.Peer, ",", 1_700_000_000+i))
	}
	file := filepath.Join(l.dir, "edges.csv")
	url, err := s.OldTable(ctx, lines)
	if err = errors.Join(err, os.WriteFile(file, []byte("from,to,time\n"+strings.Join(lines, "\n")), 0o600)); err != nil {
		return nil, err
	}
	for _, r := range []importRun{
		{From: "file"}, {From: "table"}, {From: "table"}, {From: "file"}, {From: "table", Edges: len(lines) / 4},
	} {
		args := []string{"edges", file}
		r.Edges = cmp.Or(r.Edges, len(lines))
		if r.From == "table" {
			args = []string{"mysql", url, "--table", "follows", "--columns", "from=a,to=b,time=t", "--where", fmt.Sprint("id <= ", r.Edges)}
		}
		run, err := s.ImportApart(ctx, int64(r.Edges), args...)
		if err != nil {
			return nil, err
		}
		r.EdgesPerS, r.PeakRSS = float64(r.Edges)/run.Wall.Seconds(), run.PeakRSS
		rows = append(rows, noteRow(w.name, row{Import: &r}))
	}
	return rows, nil
}
