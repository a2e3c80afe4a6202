package graph

import (
	"context"
	"io"
	"time"

	"github.com/taograph/taograph/graph/internal/backup"
	"github.com/taograph/taograph/graph/internal/ranking"
	"github.com/taograph/taograph/kcv"
)

// BackupInfo describes a backup.
type BackupInfo struct {
	// Time is when the graph was as the backup has it.
	Time time.Time `json:"time"`
	// Rows counts the stored rows, and Bytes is the size of the file.
	Rows  int64 `json:"rows"`
	Bytes int64 `json:"bytes"`
	// Token is that of the backup's moment: a watch from it gives exactly what the backup lacks. Restore leaves
	// it zero, since it is of the tenant that was backed up.
	Token kcv.Token `json:"token,omitzero"`
}

// Backup writes all the graph's stores, as if in one database and without a log, as they are at one moment.
// Writes go on meanwhile. After an error, what it wrote is a file that Restore refuses.
func (g *Graph) Backup(ctx context.Context, w io.Writer) (BackupInfo, error) {
	info, token, err := backup.Write(ctx, g.parts, g.outbox, w)
	return BackupInfo{info.Time, info.Rows, info.Bytes, token}, err
}

// RestoreOptions say how to restore.
type RestoreOptions struct {
	// Replace discards the data that the graph has. Without it, a graph with data is a conflict.
	Replace bool `json:"replace,omitzero"`
}

// Restore makes the graph what a backup holds. It first copies r to a temporary file, and changes
// nothing unless all of that is good: a damaged, truncated, foreign or newer file is kcv.ErrInvalid.
//
// From then until it ends, calls on the graph fail with kcv.ErrUnavailable in every process. If it is
// interrupted they go on failing until a restore is run again, which then needs no Replace.
func (g *Graph) Restore(ctx context.Context, r io.Reader, o RestoreOptions) (BackupInfo, error) {
	info, err := backup.Restore(ctx, g.parts, g.outbox, r, o.Replace)
	if err == nil {
		g.runner.Wake() // for the jobs in the backup
		g.ranker.Build(ctx, ranking.Origin{})
	}
	return BackupInfo{Time: info.Time, Rows: info.Rows, Bytes: info.Bytes}, err
}
