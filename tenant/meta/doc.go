// Package meta is the Meta table: what a store knows of itself. It lists the store's tenants, with their
// databases and quotas, and its keys and limits. The package tenant has the types that callers see.
//
// The table is an ordinary store of the main database, in a namespace that no tenant may have, with a log
// of its own. Each of its rows is JSON (rows.go):
//
//	store        the limits, whether keys are needed, whether an upgrade is under way, and the secret of a cluster's nodes
//	log          how long the tenants' logs are kept
//	tenant/NAME  a tenant's id, state, databases, quotas, routes and latest move
//	key/ID       a key's hash, role, tenant and expiry
//
// A [Registry] is one process's copy of the table (view.go):
//
//  1. The copy is replaced and never changed, so a key is judged without a lock or the database.
//  2. The process reads the head of the table's log once a second, and then the rows that have changed.
//     An unknown key makes it read at once, but at most twenty times a second.
//  3. A change locks its rows and commits. The process that made it reads it back before the call returns.
//  4. A copy that is older than [Options.MaxStaleness] judges no key, since any may have been revoked.
//
// A tenant has a random id beside its name. Its keys, its meter and its open databases belong to the id, so
// a tenant that is deleted and made again inherits nothing.
package meta
