// Package chaos has only tests. They run a cluster of real processes under load, break it, and check
// what its callers saw. docs/testing.md lists the faults and the checks.
//
// Start at chaos_test.go and faults_test.go. Beneath them, node, proxy and cluster control the processes and the network; load
// makes calls and keeps their history; checker finds broken promises in a history; and harness joins them.
package chaos
