// Package manual has only tests. They list all that the public packages export, which every later
// release must keep, and compare that with testdata.
//
// After adding to the API, run go test ./test/manual -update and read the diff. A line that
// changes or goes there breaks somebody's program.
package manual
