package catalog

import (
	"log/slog"

	"github.com/taograph/taograph/internal/core"
)

// NewInSteps returns a catalogue that carries classifications through so many entities a commit.
func NewInSteps(source core.Graphs, size int) API {
	return &service{source: source, log: slog.Default(), stepSize: size}
}

// SplitWords is for the tests of search.
var SplitWords = splitWords
