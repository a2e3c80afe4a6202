package graph

import "github.com/taograph/taograph/internal/bridge"

// The packages tao and catalog borrow these.
func init() {
	bridge.Lend(openAcross)
	bridge.Lend(readThrough)
	bridge.Lend(writeCatalog)
}
