package server

import "github.com/taograph/taograph/server/internal/dispatch"

// Dispatcher is for the tests that need a cluster, whose helper imports this package.
func (s *Server) Dispatcher() *dispatch.Dispatcher { return s.dispatcher }
