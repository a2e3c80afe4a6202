package importer

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/taograph/taograph/graph"
)

// maxBulkLabels is how many labels share the memory for sorting.
const maxBulkLabels = 64

// loadLabels tries a bulk load for each label that has more edges than a batch, and returns those that it has stored.
func (l *graphLoader) loadLabels(ctx context.Context, types edgeTypes) (stored map[string]bool, _ error) {
	labels := l.bulkLabels(ctx, types)
	if len(labels) == 0 {
		return nil, nil
	}
	bulks := map[string]*bulk{}
	for _, label := range labels {
		b := &bulk{name: label, edgeType: types[label], sorter: sorter{maxBytes: sortBytes / len(labels)}}
		b.replaces = func(_, _ graph.Half) bool { return true }
		defer b.close()
		bulks[label] = b
	}
	var err error
	l.Merged, err = l.graph.eachToStore(ctx, types, func(e element, key string) error {
		if b := bulks[e.Label]; b != nil {
			return b.add(graph.Half{ID: e.From, Other: e.To, Key: key, Time: e.Time, Props: e.Props})
		}
		return nil
	})
	if err != nil {
		return nil, l.giveUpBulk(ctx, err)
	}
	stored = map[string]bool{}
	for _, label := range labels {
		if stored[label], err = l.loadBulk(ctx, bulks[label]); err != nil {
			return nil, err
		}
		if stored[label] {
			l.Edges += bulks[label].rows
		} else {
			delete(stored, label)
		}
	}
	return stored, nil
}

func (l *graphLoader) bulkLabels(ctx context.Context, types edgeTypes) (labels []string) {
	g := l.graph
	for _, label := range slices.Sorted(maps.Keys(types)) {
		_, namedTwice := types[types[label].Inverse] // whose edges overwrite each other in the order of the batches
		large := g.edgeLabels[label].edges > chunkRows
		if large && !namedTwice && !g.reservedEdges[label] && len(labels) < maxBulkLabels && l.mayLoad(ctx, label, time.Time{}) {
			labels = append(labels, label)
		}
	}
	return labels
}
