// Package fuzzseed seeds the fuzz tests of the graph's decoders.
package fuzzseed

import "testing"

// AddPrefixes seeds f with each sample, and with all the ways in which it can be cut short.
func AddPrefixes(f *testing.F, samples ...string) {
	for _, s := range samples {
		for n := range len(s) + 1 {
			f.Add(s[:n])
		}
	}
}
