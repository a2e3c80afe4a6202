// Package drivers has only tests: those in JavaScript, which use TinkerPop's own driver against real servers.
package drivers
