// Package tenant describes tenants, with their quotas and keys, and carries the tenant of a call in
// its context. The calls that manage them are those of tao.Operator.
//
// A store keeps all of this in its Meta table, which is the package
// [github.com/taograph/taograph/tenant/meta]: start there to see how it is stored, and how a change
// reaches every process. [github.com/taograph/taograph/tenant/quota] enforces the quotas.
package tenant

import "time"

// Spec describes a tenant to create.
type Spec struct {
	// Name is 1 to 32 lower-case letters, digits and hyphens, and starts with a letter.
	Name string `json:"name"`
	// Shards is the number of MySQL tables for each of its stores, 1 by default.
	Shards int `json:"shards,omitzero"`
	// Databases holds the mysql:// URL, or MainDatabase, of each of its databases: the main one if it is
	// empty. They are numbered from 0. The first holds all but the edge types that name others.
	Databases []string `json:"databases,omitempty"`
}

// MainDatabase stands for the URL of the store's own database.
const MainDatabase = "main"

// Extension gives a tenant one more database, for edge types that are still to be declared.
type Extension struct {
	// Name is the tenant's.
	Name string `json:"name"`
	// Database is a mysql:// URL, or MainDatabase.
	Database string `json:"database"`
	// Shards is as in Spec, and that of the tenant's first database by default.
	Shards int `json:"shards,omitzero"`
}

// State is whether a tenant is served.
type State string

// The states.
const (
	Active State = "active"
	// Suspended refuses the tenant's keys, and all calls but those that inspect or export it whole.
	Suspended State = "suspended"
	// Deleting is a tenant whose deletion is under way or was cut off. Deleting it again finishes that.
	Deleting State = "deleting"
)

// Info describes a tenant that exists.
type Info struct {
	Name      string    `json:"name"`
	State     State     `json:"state"`
	Shards    int       `json:"shards"`    // in its first database
	Databases []string  `json:"databases"` // without passwords; empty for the main one alone
	Created   time.Time `json:"created"`
	Quotas    Quotas    `json:"quotas"`
	// Routes has the cluster of each [Route], by its Type.
	Routes map[string]string `json:"routes,omitempty"`
	// Move is its latest, if it has had one.
	Move *MoveStatus `json:"move,omitzero"`
}

// Route has the cache nodes of one cluster serve a part of a tenant. What has no route, or one to a
// cluster without nodes, is served by the cluster named main.
type Route struct {
	// Name is the tenant's.
	Name string `json:"name"`
	// Type is an edge type or an inverse, as reads name it. Empty stands for the tenant's objects, its
	// writes and its other types.
	Type string `json:"type,omitzero"`
	// Cluster is empty to remove the route.
	Cluster string `json:"cluster,omitzero"`
}

// Quotas bound what a tenant may use. Zero is no quota. All but StoredBytes hold for each process.
type Quotas struct {
	// ReadsPerSecond and WritesPerSecond count each call of a batch, and allow a second's worth at once.
	ReadsPerSecond  int64 `json:"reads_per_second"`
	WritesPerSecond int64 `json:"writes_per_second"`
	// StoredBytes refuses the writes that add data, once [Usage.StoredBytes] has reached it.
	StoredBytes int64 `json:"stored_bytes"`
	// Connections is the most database connections that its reads hold at once: at least 2.
	Connections int64 `json:"connections"`
	// CacheBytes is the most that it has of the cache.
	CacheBytes int64 `json:"cache_bytes"`
}

// Change sets some of a tenant's [Quotas]. Nil leaves one as it is, and zero lifts it.
type Change struct {
	Name            string `json:"name"`
	ReadsPerSecond  *int64 `json:"reads_per_second,omitzero"`
	WritesPerSecond *int64 `json:"writes_per_second,omitzero"`
	StoredBytes     *int64 `json:"stored_bytes,omitzero"`
	Connections     *int64 `json:"connections,omitzero"`
	CacheBytes      *int64 `json:"cache_bytes,omitzero"`
}

// Usage is what a tenant uses. All but StoredBytes is of one process, and counted from its start.
type Usage struct {
	Tenant Info `json:"tenant"`
	// StoredBytes is about the space that its data takes in the database, without the log.
	StoredBytes int64 `json:"stored_bytes"`
	CacheBytes  int64 `json:"cache_bytes"`
	// Reads and Writes are counted as the quotas count them, and Refused is the calls that those refused.
	Reads   int64 `json:"reads"`
	Writes  int64 `json:"writes"`
	Refused int64 `json:"refused"`
	// Hits and Misses are the reads, other than strong ones, answered without and with the database.
	Hits   int64 `json:"hits"`
	Misses int64 `json:"misses"`
}
