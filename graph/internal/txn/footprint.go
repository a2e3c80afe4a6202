package txn

import (
	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// footprint is the rows that some Ops may change. A read of any other row need not wait for them to be worked out.
type footprint struct {
	everything, everyList bool
	// needsLists is set if what is in a list may fail one of the Ops.
	needsLists bool
	// vertices has the ids whose vertices may change, and with them any index. lists has those whose lists may.
	vertices, lists map[string]bool
}

func (f *footprint) add(set *types.Set, s engine.Site, traits engine.Traits) {
	f.needsLists = f.needsLists || traits.Vertex == "" && !traits.NewKey
	switch {
	case traits.Vertex != "" && !set.Expires(): // or it may first delete a vertex that has expired
		put(&f.vertices, traits.Vertex, true)
	case traits.Ends == [2]string{}:
		f.everything = true
	case s.EdgeType().KeepNewest > 0 || s.EdgeType().Expires():
		f.everyList = true
	default:
		put(&f.lists, traits.Ends[0], true)
		put(&f.lists, traits.Ends[1], true)
	}
}

func (f *footprint) touches(row kcv.Row) bool {
	if f.everything || row.Store != layout.EdgeStore {
		return f.everything || len(f.vertices) > 0
	}
	id, code, _ := layout.SplitKey(row.Key)
	if code == layout.VertexRow {
		return f.vertices[id]
	}
	return f.everyList || f.lists[id]
}

func isList(row kcv.Row) bool {
	_, code, _ := layout.SplitKey(row.Key)
	return row.Store == layout.EdgeStore && code != layout.VertexRow
}
