// Package chaos has only tests. They run a cluster of real processes under load, break it, and judge
// what its callers saw. docs/testing.md lists the faults and the checks.
//
// The rig is in four parts: node, proxy and cluster control the processes and the network; load makes
// calls and keeps their history; judge finds broken promises in a history; and scene joins them.
package chaos
