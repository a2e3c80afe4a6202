package tenant

// Limits protect the databases from all tenants together. They hold for each process. The first
// three are zero on an embedded store, which has no connections.
type Limits struct {
	// Queries is the most queries at once to each database: at least 6, and by default the
	// connections of its URL. The cache nodes of a cluster share it, but each has at least 6.
	Queries int64 `json:"queries"`
	// Queue is the most calls of one tenant that wait for their turn: 4,096 by default.
	Queue int64 `json:"queue"`
	// WaitMillis is the longest that a call waits for its turn: 2,000 by default.
	WaitMillis int64 `json:"wait_ms"`
	// EdgeQueue is the most requests under way that write one edge: 1,000 by default.
	EdgeQueue int64 `json:"edge_queue"`
	// LogRetentionMillis is how long every tenant's log keeps a record: 24 hours by default.
	LogRetentionMillis int64 `json:"log_retention_ms,omitzero"`
}

// LimitsChange sets some of the [Limits]. Nil leaves one as it is, and zero restores its default.
type LimitsChange struct {
	Queries            *int64 `json:"queries,omitzero"`
	Queue              *int64 `json:"queue,omitzero"`
	WaitMillis         *int64 `json:"wait_ms,omitzero"`
	EdgeQueue          *int64 `json:"edge_queue,omitzero"`
	LogRetentionMillis *int64 `json:"log_retention_ms,omitzero"`
}
