package tenant

import "time"

// Role is what a key may do. Each role may also do all that those before it may.
type Role string

// The roles. All but Operator belong to one tenant.
const (
	Read  Role = "read"
	Write Role = "write"
	// Admin changes the schema and the catalogue's types, backs up and restores, and manages the
	// keys of its tenant.
	Admin Role = "admin"
	// Operator manages tenants, keys and limits, and is an Admin of every tenant.
	Operator Role = "operator"
)

// KeySpec describes a key to make.
type KeySpec struct {
	Role Role `json:"role"`
	// Tenant is empty for an Operator. For another role, empty is [Default] or, on a server, the
	// tenant of the caller's own key.
	Tenant string `json:"tenant,omitzero"`
	// Name is up to 100 bytes that tell people what the key is for.
	Name string `json:"name,omitzero"`
	// Expires, unless zero, is when the key stops working. On a server, no key outlives the caller's own.
	Expires time.Time `json:"expires,omitzero"`
}

// Key describes a key that has been made.
type Key struct {
	// ID names the key in listings and logs. It is no secret.
	ID      string    `json:"id"`
	Role    Role      `json:"role"`
	Tenant  string    `json:"tenant,omitzero"`
	Name    string    `json:"name,omitzero"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero"`
	Revoked time.Time `json:"revoked,omitzero"`
	// Secret is what callers present. Only its hash is stored, so it is given once, when the key is made.
	Secret string `json:"key,omitzero"`
}
