// Package release has only tests: of the ways to install taograph, the Compose file and the examples.
package release
