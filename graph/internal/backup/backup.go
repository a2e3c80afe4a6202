package backup

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/backupfile"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// BackupInfo describes a backup.
type BackupInfo struct {
	// Time is when the graph was as the backup has it.
	Time time.Time `json:"time"`
	// Rows counts the stored rows, and Bytes is the size of the file.
	Rows  int64 `json:"rows"`
	Bytes int64 `json:"bytes"`
}

var graphStores = []string{layout.EdgeStore, layout.IndexStore, layout.SystemRows}

// logRows tell of places in the logs, which a backup lacks.
var logRows = []kcv.Row{types.RestoreRow, cursorsRow, purgesRow}

// Backup writes all the graph's stores, as if in one database and without a log, as they are at one moment.
// Writes go on meanwhile. After an error, what it wrote is a file that Restore refuses.
func (g *Graph) Backup(ctx context.Context, w io.Writer) (BackupInfo, error) {
	snapshot, stores, err := g.viewAll(ctx)
	if err != nil {
		return BackupInfo{}, err
	}
	defer snapshot.Close()
	file, err := backupfile.NewWriter(w, time.Now())
	if err != nil {
		return BackupInfo{}, err
	}
	for _, store := range stores {
		for c, err := range snapshot.Scan(ctx, store, "", "") {
			if cell := (backupfile.Cell{Store: store, Cell: c}); err == nil && !slices.Contains(logRows, cell.Row()) {
				err = file.Add(cell)
			}
			if err != nil {
				return BackupInfo{}, err
			}
		}
	}
	info, err := file.Close()
	return BackupInfo(info), err
}

// viewAll returns a view with all its stores. They must be open before it is taken, so it
// starts again if one has appeared meanwhile.
func (g *Graph) viewAll(ctx context.Context) (view, []string, error) {
	for {
		stores, err := g.openStores(ctx)
		if err != nil {
			return view{}, nil, err
		}
		snapshot, err := g.view(ctx)
		if err != nil {
			return view{}, nil, err
		}
		since, err := g.openStores(ctx)
		if err == nil && slices.Equal(stores, since) {
			return snapshot, stores, nil
		}
		if snapshot.Close(); err != nil {
			return view{}, nil, err
		}
	}
}

// openStores opens all the namespace's stores, and returns their names in order.
func (p *part) openStores(ctx context.Context) ([]string, error) {
	stores, err := p.db.Stores(ctx)
	stores = append(stores, graphStores...)
	slices.Sort(stores)
	for i := 0; i < len(stores) && err == nil; i++ {
		err = p.db.OpenStore(ctx, stores[i])
	}
	return slices.Compact(stores), err
}
