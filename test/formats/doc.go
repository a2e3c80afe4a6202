// Package formats has only tests: that this release opens what earlier ones stored.
//
// Each folder testdata/format-N holds one small data set as an embedded store, a dump of MySQL's tables and a
// backup. Never change or delete one that has been released. For a new format, add another:
//
//	go test ./test/formats -run TestFixtures -fixtures.write 2
//
// Other tests upgrade stores that the last release of format 1 is really using.
//
// The same answers are asked of every folder, so one about data that is added later must depend on N.
package formats
