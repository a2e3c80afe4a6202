package tao

import "time"

// ClusterStatus is a cluster as one of its nodes sees it. That of a server on its own has no Nodes.
type ClusterStatus struct {
	// Self is the address of the node that answered.
	Self string `json:"self"`
	// Shards is the number of cache shards in each named cluster.
	Shards  int            `json:"shards"`
	Nodes   []Node         `json:"nodes"`
	Tenants []PlacedTenant `json:"tenants"`
	// Problems is empty while all is well.
	Problems []string `json:"problems"`
}

// Node is a node that holds a lease.
type Node struct {
	Addr string `json:"addr"`
	// Role is router or cache. Only a cache node has a Cluster, and the figures from Leads on.
	Role    string `json:"role"`
	Cluster string `json:"cluster"`
	// Zone is empty for a node that was given none.
	Zone string `json:"zone"`
	// State is serving, draining, unreachable from the node that answered, or adrift from the database.
	State   string    `json:"state"`
	Started time.Time `json:"started"`
	// Leads and Follows count its shards.
	Leads   int `json:"leads"`
	Follows int `json:"follows"`
	// These are of all tenants, and counted from its start. Queries went to the database.
	Reads         int64   `json:"reads"`
	Writes        int64   `json:"writes"`
	Hits          int64   `json:"hits"`
	Misses        int64   `json:"misses"`
	Queries       int64   `json:"queries"`
	CacheBytes    int64   `json:"cache_bytes"`
	LogLagSeconds float64 `json:"log_lag_seconds"`
}

// PlacedTenant says where a tenant is served.
type PlacedTenant struct {
	Name string `json:"name"`
	// Leader is the address of the node that takes its writes and follows its log.
	Leader string `json:"leader"`
	// Routes is as in tenant.Info.
	Routes map[string]string `json:"routes,omitempty"`
}
