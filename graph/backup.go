package graph

import (
	"context"
	"errors"
	"io"
	"time"
)

// BackupInfo describes a backup.
type BackupInfo struct {
	// Time is when the graph was as the backup has it.
	Time time.Time `json:"time"`
	// Rows counts the stored rows, and Bytes is the size of the file.
	Rows  int64 `json:"rows"`
	Bytes int64 `json:"bytes"`
}

// RestoreOptions say how to restore.
type RestoreOptions struct {
	// Replace discards the data that the graph has. Without it, a graph with data is a conflict.
	Replace bool `json:"replace,omitzero"`
}

// Backup is to be written.
func (g *Graph) Backup(ctx context.Context, w io.Writer) (BackupInfo, error) {
	return BackupInfo{}, errors.ErrUnsupported
}

// Restore is to be written.
func (g *Graph) Restore(ctx context.Context, r io.Reader, o RestoreOptions) (BackupInfo, error) {
	return BackupInfo{}, errors.ErrUnsupported
}
