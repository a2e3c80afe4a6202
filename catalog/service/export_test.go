package service

import (
	"log/slog"

	"github.com/taograph/taograph/catalog"
)

// NewInSteps returns a catalogue that carries classifications through so many entities a commit.
func NewInSteps(source Graphs, size int) catalog.API {
	return &service{source: source, log: slog.Default(), stepSize: size}
}
