// Package fdlimit divides the process's file descriptors between the store and the connections of callers.
package fdlimit

// Reserved returns how many descriptors callers cannot take: half of the first 4,096, and a quarter of
// the rest. They are for Pebble's files, MySQL's connections and the links to other nodes.
func Reserved() int {
	const first = 4096
	all := limit()
	return min(all, first)/2 + max(all-first, 0)/4
}

// Connections returns how many are left for callers.
func Connections() int { return limit() - Reserved() }

// unlimited stands in for a limit that is higher, or unknown.
const unlimited = 1 << 24
