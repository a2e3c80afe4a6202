package graph

import (
	"encoding/hex"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A repeat of a request is compared with the fingerprint that an earlier release may have stored.
func TestFingerprintsAreThoseOfFormat1(t *testing.T) {
	at := time.Date(2024, 5, 1, 12, 0, 0, 0, time.UTC)
	for want, op := range map[string]Op{
		"99da874761dd360e0e5902ae": PutEdge{From: "a", Type: "t", To: "b", Key: "k", Time: at, Props: `{"n":1}`, IfAbsent: true, IfNewer: true, AsOf: at},
		"d73f2b61fa7e952bc9021bf5": &PutEdge{From: "a", Type: "t", To: "b"},
		"76d1df9b2274067b82ef0e2c": UpdateEdge{From: "a", Type: "t", To: "b", Key: "k", Time: at, Props: `{"n":1}`},
		"ded6b1affa6d6f642eb73774": DeleteEdge{From: "a", Type: "t", To: "b", Key: "k", Time: at, IfNewer: true, AsOf: at},
		"3154b6f020f3fb19ec4e1df7": RetypeEdge{From: "a", Type: "t", To: "b", Key: "k", NewType: "u"},
		"73b45896251d5b4b39c352c2": RequireEdge{From: "a", Type: "t", To: "b", Key: "k", Absent: true, Version: 2},
		"258c648df9db274d4fc43c84": AddVertex{ID: "a", Type: "t", Props: `{"n":1}`, Replace: true},
		"292853d0c33375ef15b619ae": UpdateVertex{ID: "a", Props: `{"n":1}`},
		"936526f213b15f8e4ed295eb": RequireVertex{ID: "a", Absent: true, Version: 2},
		"8ad40a8c16ceb8b9d5798d78": DeleteVertex{ID: "a"},
		"b6e0566c20172d7b5c570954": HideVertex{ID: "a"},
		"99cf2c3026f25a9d3429a0aa": UnhideVertex{ID: "a"},
		"c26e1aacb52481a9deda57e6": PurgeVertex{ID: "a"},
	} {
		sum, err := fingerprint([]Op{op})
		require.NoError(t, err)
		assert.Equal(t, want, hex.EncodeToString(sum), "%T", op)
	}
}
