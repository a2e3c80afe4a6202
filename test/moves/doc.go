// Package moves tests whole stores whose data changes place under load: by a failover of MySQL, or by
// a tenant's move.
package moves
