// Package backup copies all of a graph's stores to a file, and back. The package backupfile has the
// file's format.
package backup

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/taograph/taograph/graph/backupfile"
	"github.com/taograph/taograph/graph/internal/outbox"
	"github.com/taograph/taograph/graph/internal/partition"
	"github.com/taograph/taograph/graph/internal/ranking"
	"github.com/taograph/taograph/graph/internal/snapshot"
	"github.com/taograph/taograph/graph/internal/watch"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// logRows tell of places in the logs, which a backup lacks.
var logRows = []kcv.Row{types.RestoreRow, outbox.CursorsRow, watch.PurgesRow}

// Write writes a backup of the graph as it is at one moment, and returns the token of that.
func Write(ctx context.Context, parts *partition.Set, o *outbox.Outbox, w io.Writer) (info backupfile.Info, _ kcv.Token, _ error) {
	v, stores, err := viewAll(ctx, parts, o)
	if err != nil {
		return info, kcv.Token{}, err
	}
	defer v.Close()
	token, err := v.Token(ctx)
	if err == nil {
		info, err = writeFile(ctx, v, stores, token, w)
	}
	if err != nil {
		return info, kcv.Token{}, err
	}
	return info, token, nil
}

func writeFile(ctx context.Context, v snapshot.View, stores []string, token kcv.Token, w io.Writer) (backupfile.Info, error) {
	file, err := backupfile.NewWriter(w, time.Now(), token)
	if err != nil {
		return backupfile.Info{}, err
	}
	for _, store := range stores {
		for c, err := range v.Scan(ctx, store, "", "") {
			cell := backupfile.Cell{Store: store, Cell: c}
			if err == nil && !slices.Contains(logRows, cell.Row()) && !ranking.Holds(cell.Row()) {
				err = file.Add(cell)
			}
			if err != nil {
				return backupfile.Info{}, err
			}
		}
	}
	return file.Close()
}

// viewAll returns a view with all its stores. They must be open before it is taken, so it
// starts again if one has appeared meanwhile.
func viewAll(ctx context.Context, parts *partition.Set, o *outbox.Outbox) (snapshot.View, []string, error) {
	for {
		stores, err := openStores(ctx, parts.First.DB)
		if err != nil {
			return snapshot.View{}, nil, err
		}
		v, err := snapshot.Take(ctx, parts, o)
		if err != nil {
			return snapshot.View{}, nil, err
		}
		since, err := openStores(ctx, parts.First.DB)
		if err == nil && slices.Equal(stores, since) {
			return v, stores, nil
		}
		v.Close()
		if err != nil {
			return snapshot.View{}, nil, err
		}
	}
}

// openStores opens all the namespace's stores, and returns their names in order.
func openStores(ctx context.Context, db *kcv.DB) ([]string, error) {
	stores, err := db.Stores(ctx)
	stores = append(stores, partition.Stores...)
	slices.Sort(stores)
	for i := 0; i < len(stores) && err == nil; i++ {
		err = db.OpenStore(ctx, stores[i])
	}
	return slices.Compact(stores), err
}
