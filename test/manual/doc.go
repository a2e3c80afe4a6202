// Package manual has only tests. It holds the Go names that the manual and its examples show, which every later
// release must keep. No other exported name is promised.
//
// The files named for a page use each name as that page shows it. Their functions are never called: a name that
// has gone, or has changed its type, fails to compile. Add to them when the manual shows a new name, and never
// take away what a release has shown. pages_test.go fails if the manual shows a name that they lack.
package manual
