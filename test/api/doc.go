// Package api has only tests, of a whole store through its Go API. Most of the calls' tests run through everywhere, in
// setup_test.go: embedded and remote, on Pebble and on MySQL, and through a cluster. Others start several processes, databases
// or regions. random_test.go compares random operations with the plain model in model_test.go.
package api
