package catalog

import (
	"log/slog"
)

// NewInSteps returns a catalogue that carries classifications through so many entities a commit.
func NewInSteps(source Graphs, size int) API {
	return &service{source: source, log: slog.Default(), stepSize: size}
}

// SplitWords is for the tests of search.
var SplitWords = splitWords
