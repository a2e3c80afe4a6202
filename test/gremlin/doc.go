// Package gremlin has only tests, of the language on a whole store.
//
// # TinkerPop's suite
//
// TestBulkAllFeatures runs it on Pebble, and TestBulkFeaturesOnMySQL runs a part. testdata/not-passing.txt names each scenario
// that is excluded or fails, with the reason, and the tests hold to that list. -rewrite writes it again, and keeps its reasons.
// TestFeatures runs a sample. With -features map/Select,filter it runs those files or folders, and prints each failure.
//
// # Scripts
//
// TestScripts runs each file in testdata/scripts. A blank line ends a case:
//
//	# A comment.
//	graph empty
//	version 3.7
//	bind names ['ann', 'bob']
//
//	> g.inject(names).unfold().
//	    length()
//	3
//	3
//
//	~ g.inject(1L, 'a')
//	'a'
//	1L
//
//	> g.inject(1).length()
//	error: it needs a string
//
// A query follows ">" if its results are in order, and "~" if they are not. It goes on in indented lines. Then come its
// results, one a line, or a part of its error. Results are written as literals, so that their types show, and elements
// as v[ann], e[ann-knows->bob], vp[name->'Ann'] and p[since->2010]. -rewrite puts the actual results in the file.
//
// A file starts with "graph small" and "version 3.8". A setting lasts until the next, and a write until the next "graph".
// smallGraph describes the small one.
package gremlin
