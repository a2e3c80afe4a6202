package jobs

import (
	"context"
	"iter"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/kcv"
)

// verticesOf is a pass that visits at least the vertices of a job's type. It reads only those, if the type's index had
// them all when the job began.
func verticesOf(j engine.Job) phase {
	if j.Unlisted {
		return phase{store: layout.EdgeStore}
	}
	row := index.TypeRow(j.Type)
	return phase{store: row.Store, start: row.Key, end: row.Key + "\x00", listsVertices: true}
}

// withVertices gives each column of a type's index the data of its vertex as its value.
func withVertices(ctx context.Context, rows layout.Reader, listed iter.Seq2[kcv.Cell, error]) iter.Seq2[kcv.Cell, error] {
	const together = 32 // of up to 1 MiB each
	return func(yield func(kcv.Cell, error) bool) {
		var cells []kcv.Cell
		flush := func() bool {
			queries := make([]kcv.Query, len(cells))
			for i, c := range cells {
				queries[i] = layout.HeaderOf(layout.Row(c.Column, layout.VertexRow))
			}
			results, err := rows.Read(ctx, queries...)
			if err != nil {
				yield(kcv.Cell{}, err)
				return false
			}
			for i, c := range cells {
				c.Value = results[i].Header.Data
				if !yield(c, nil) {
					return false
				}
			}
			cells = cells[:0]
			return true
		}
		for c, err := range listed {
			if err != nil {
				yield(kcv.Cell{}, err)
				return
			}
			if c.Column != "" {
				cells = append(cells, c)
			}
			if len(cells) == together && !flush() {
				return
			}
		}
		if len(cells) > 0 {
			flush()
		}
	}
}

// vertexCell returns the cell of the edge store for one that withVertices gave.
func vertexCell(c kcv.Cell) kcv.Cell {
	return kcv.Cell{Key: layout.Row(c.Column, layout.VertexRow).Key, Entry: kcv.Entry{Value: c.Value}}
}
