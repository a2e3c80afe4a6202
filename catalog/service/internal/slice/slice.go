// Package slice has the helpers for slices that the standard library lacks. None changes its arguments.
package slice

import "slices"

// Map returns what fn makes of each item.
func Map[T, U any](items []T, fn func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = fn(item)
	}
	return out
}

// Filter returns the items that pass, in a new slice.
func Filter[T any](items []T, passes func(T) bool) (out []T) {
	for _, item := range items {
		if passes(item) {
			out = append(out, item)
		}
	}
	return out
}

// Distinct returns the texts in order and without repeats, in a new slice.
func Distinct(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// Without returns the names that are not among some sorted others.
func Without(names, others []string) []string {
	return Filter(names, func(name string) bool {
		_, found := slices.BinarySearch(others, name)
		return !found
	})
}

// CompareBools sorts false before true.
func CompareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
