package importer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/cmd/taograph/internal/graphfile"
	"github.com/taograph/taograph/tao"
)

func TestImportOfAnExportLeavesOutWhatIsReserved(t *testing.T) {
	elements := []graphfile.Element{
		{ID: "ann", Label: "user"},
		{ID: "guid", Label: "catalog.entity"},
		{ID: "catalog/root", Label: "catalog.note"},
		{ID: "import.mysql/likes", Label: "import.mysql"},
		{Edge: true, Label: "likes", From: "ann", To: "guid"},
		{Edge: true, Label: "catalog/audit", From: "catalog/audit/guid", To: "catalog/1"},
		{Edge: true, Label: "catalog.relation", From: "guid", To: "guid"},
	}
	var keys graphfile.Keys
	for _, e := range elements {
		require.NoError(t, keys.Add(e))
	}
	var file strings.Builder
	w := graphfile.NewWriter(&file, &keys)
	for _, e := range elements {
		require.NoError(t, w.Write(e))
	}
	require.NoError(t, w.Close())

	var g Graph
	defer g.Close()
	require.NoError(t, g.Read("export", strings.NewReader(file.String()), func() {}))
	into := newTarget(t)
	run := RunOptions{Notify: func(note string) { into.notes = append(into.notes, note) }, Progress: func(int64) {}}
	summary, err := g.Import(t.Context(), into, GraphOptions{RunOptions: run})
	require.NoError(t, err)
	require.Equal(t, GraphSummary{Vertices: 1, Edges: 1, Created: 1}, summary)
	require.Contains(t, into.notes[0], "catalog.entity, catalog.note, import.mysql, catalog.relation, catalog/audit")

	_, err = into.load(t, strings.NewReader("catalog/audit/guid,catalog/1\n"), Options{Type: "catalog/audit"})
	require.ErrorIs(t, err, tao.ErrForbidden)

	report, err := into.Check(t.Context())
	require.NoError(t, err)
	require.Empty(t, report.Problems)
}
