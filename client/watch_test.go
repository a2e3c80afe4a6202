package client_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

func TestWatchResumesAfterARestart(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	s, stop := start(t, dir, anyPort)
	addr := s.GRPCAddr()
	c := dial(t, addr)
	require.NoError(t, errorOf(c.SchemaApply(ctx, schema)))
	var got []string
	for commit, err := range c.WatchSelected(ctx, graph.WatchSelection{Types: []string{"follows"}, Since: time.Unix(1, 0)}) {
		require.NoError(t, err)
		if got == nil {
			got = []string{}
			require.NoError(t, errorOf(c.TypeRename(ctx, graph.TypeRename{Type: "follows", NewName: "reads"})))
			require.NoError(t, errorOf(c.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "reads", To: "b"})))
		}
		if len(commit.Changes) == 0 || commit.Changes[0].Kind == "type_rename" {
			continue
		}
		if got = append(got, commit.Changes[0].Edge.To); len(got) == 2 {
			break
		}
		stop()
		db, err := taograph.Open(ctx, dir, taograph.Options{})
		require.NoError(t, err)
		require.NoError(t, errorOf(db.ObjectHide(ctx, tao.ObjectHide{ID: "of no type that is watched"})))
		require.NoError(t, errorOf(db.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "reads", To: "meanwhile"})))
		require.NoError(t, db.Close())
		start(t, dir, addr)
	}
	assert.Equal(t, []string{"b", "meanwhile"}, got)
}

func TestWatchEnds(t *testing.T) {
	for _, cause := range []string{"time", "close", "cancel"} {
		s, stop := start(t, t.TempDir(), anyPort)
		c := dial(t, s.GRPCAddr())
		ctx, cancel := context.WithCancel(t.Context())
		end, want := stop, tao.ErrUnavailable
		switch cause {
		case "time":
			c.NeverResume()
		case "close":
			end = func() { assert.NoError(t, c.Close()) }
		case "cancel":
			end, want = cancel, context.Canceled
		}
		var err error
		for _, err = range c.Watch(ctx, tao.Token{}) {
			end()
		}
		assert.ErrorIs(t, err, want, cause)
		cancel()
	}
}
