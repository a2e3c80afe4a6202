package cluster

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/rpc/route"
)

func TestZoneFollowsItsFile(t *testing.T) {
	o := Options{ZoneFile: filepath.Join(t.TempDir(), "zone")}
	_, err := o.zone()
	require.ErrorContains(t, err, "read the zone's file")
	for text, want := range map[string]string{"": "", "eu-west-1a": "eu-west-1a", "\ufeffrack_2.b\r\n": "rack_2.b"} {
		require.NoError(t, os.WriteFile(o.ZoneFile, []byte(text), 0o600))
		zone, err := o.zone()
		require.NoError(t, err)
		assert.Equal(t, want, zone)
	}
}

func TestABadZoneIsNamed(t *testing.T) {
	_, err := New(t.Context(), nil, Options{Self: route.Member{Zone: "west 1"}})
	assert.ErrorContains(t, err, `the zone "west 1" is not`)
}
