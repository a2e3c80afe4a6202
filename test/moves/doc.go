// Package moves has only tests, of whole stores whose data changes place under load: by a failover of MySQL, or by
// a tenant's move. load_test.go has the load and its model. servers_test.go is for Group Replication and Galera, and needs
// the build tag servers: run it with make test-servers.
package moves
