package api

import (
	"testing"

	"github.com/taograph/taograph"
)

// remote serves db on loopback, and returns a client of it.
func remote(t *testing.T, db *taograph.DB) store { return remoteWith(t, db, "") }

func remoteWith(t *testing.T, db *taograph.DB, key string) store {
	return serve(t, db, nil).dial(t, key)
}
