// Package api holds the one suite that the embedded API and the remote client both pass,
// on every back end. It has only tests.
package api
