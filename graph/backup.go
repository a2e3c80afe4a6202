package graph

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/taograph/taograph/internal/backupfile"
	"github.com/taograph/taograph/internal/layout"
	"github.com/taograph/taograph/internal/types"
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

// Backup writes all the stores of the graph's namespace, but not its log, as they are at one moment.
// Writes go on meanwhile. After an error, what it wrote is a file that Restore refuses.
func (g *Graph) Backup(ctx context.Context, w io.Writer) (BackupInfo, error) {
	snapshot, stores, err := g.snapshotAll(ctx)
	if err != nil {
		return BackupInfo{}, err
	}
	defer snapshot.Close()
	if _, err := types.Load(ctx, snapshot); err != nil { // half of a restore is no backup
		return BackupInfo{}, err
	}
	file, err := backupfile.NewWriter(w, time.Now())
	if err != nil {
		return BackupInfo{}, err
	}
	for _, store := range stores {
		for c, err := range snapshot.Scan(ctx, store, "", "") {
			if cell := (backupfile.Cell{Store: store, Cell: c}); err == nil && cell.Row() != types.RestoreRow {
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

// snapshotAll returns a snapshot with all its stores. They must be open before it is taken, so it
// starts again if one has appeared meanwhile.
func (g *Graph) snapshotAll(ctx context.Context) (*kcv.Snapshot, []string, error) {
	for {
		stores, err := g.openStores(ctx)
		if err != nil {
			return nil, nil, err
		}
		snapshot, err := g.db.Snapshot(ctx)
		if err != nil {
			return nil, nil, err
		}
		since, err := g.openStores(ctx)
		if err == nil && slices.Equal(stores, since) {
			return snapshot, stores, nil
		}
		if _ = snapshot.Close(); err != nil { // it was never read
			return nil, nil, err
		}
	}
}

// openStores opens all the namespace's stores, and returns their names in order.
func (g *Graph) openStores(ctx context.Context) ([]string, error) {
	stores, err := g.db.Stores(ctx)
	stores = append(stores, graphStores...)
	slices.Sort(stores)
	for i := 0; i < len(stores) && err == nil; i++ {
		err = g.db.OpenStore(ctx, stores[i])
	}
	return slices.Compact(stores), err
}
