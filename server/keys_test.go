package server

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

func TestAKeyMakesNoneThatOutlivesIt(t *testing.T) {
	ctx, s, hour := t.Context(), start(t), time.Now().Add(time.Hour).Truncate(time.Second).UTC()
	for _, role := range []tenant.Role{tenant.Admin, tenant.Operator} {
		own, err := s.db.KeyCreate(ctx, tenant.KeySpec{Role: role, Expires: hour})
		require.NoError(t, err)
		c, err := client.Dial(s.GRPCAddr(), client.Options{Key: own.Secret})
		require.NoError(t, err)
		defer c.Close()

		for asked, want := range map[time.Time]time.Time{{}: hour, hour: hour, hour.Add(-time.Minute): hour.Add(-time.Minute)} {
			made, err := c.KeyCreate(ctx, tenant.KeySpec{Role: role, Expires: asked})
			require.NoError(t, err)
			require.Equal(t, want, made.Expires)
		}
		_, err = c.KeyCreate(ctx, tenant.KeySpec{Role: tenant.Read, Expires: hour.Add(time.Second)})
		require.ErrorIs(t, err, tao.ErrForbidden)
	}
}
