//go:build !unix

package pebble

func giveToOwner(_, _ string) error { return nil }
