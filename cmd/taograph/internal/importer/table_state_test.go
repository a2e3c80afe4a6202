package importer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/cmd/taograph/internal/importer/internal/binlog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/oldtable"
)

var (
	fewFlags = flags{
		Address: "db:3306", Columns: "from=a,to=b",
		selection: selection{Database: "shop", Tables: "follows", From: "a", To: "b"},
	}
	allFlags = flags{
		Address: "db:3306", Columns: "from=a,to=b,time=t", Deleted: "gone=1", TimeUnit: "ms", Zone: "Europe/Berlin",
		selection: selection{
			Database: "shop", Tables: "follows_*", From: "a", To: "b", Where: `kind = "café"`,
			Prefixes: oldtable.Prefixes{FromPrefix: "user:", ToPrefix: "page:"},
		},
	}
)

// Stores hold these values. If one changed, an import would no longer find its checkpoint, or its cut-over.
func TestStoredHashesNeverChange(t *testing.T) {
	assert.Equal(t, "0101cac8dd567092", fewFlags.mapping(""))
	assert.Equal(t, "6b654952d088113a", allFlags.mapping("Europe/Berlin"))

	assert.Equal(t, "db:3306/shop/follows#ccf7b5bf", fewFlags.defaultName())
	assert.Equal(t, "db:3306/shop/follows_*#62267fcf", allFlags.defaultName())

	assert.Equal(t, "import.mysql/graph-only/follows/44136fa355b3678a", fewFlags.CutOver("follows").To)
	assert.Equal(t, "import.mysql/graph-only/follows/b9392b7dc6ff2db7", allFlags.CutOver("follows").To)
}

func TestAStoredCheckpointIsRead(t *testing.T) {
	const stored graph.Props = `{"format":1,"mapping":"m","server":"s","flags":{"address":"db:3306","database":"shop",` +
		`"tables":"follows_*","from":"a","to":"b","where":"kind = \"café\"","from_prefix":"user:","to_prefix":"page:",` +
		`"columns":"from=a,to=b,time=t","deleted":"gone=1","time_unit":"ms","time_zone":"Europe/Berlin"},"named":true,` +
		`"began":"2024-05-01T12:00:00Z","table":"follows_1","key":["7"],"copied":true,` +
		`"position":{"file":"binlog.000002","offset":4},"parents":{"users.id":0},"followed":"2024-05-01T12:00:00Z"}`
	var got state
	require.NoError(t, stored.Unmarshal(&got))

	noon := time.Date(2024, 5, 1, 12, 0, 0, 0, time.UTC)
	assert.Equal(t, state{
		Format: 1, Mapping: "m", Server: "s", Flags: allFlags, Named: true, Began: noon,
		Table: "follows_1", Key: []string{"7"}, Copied: true,
		Position: binlog.Position{File: "binlog.000002", Offset: 4}, Parents: map[string]int{"users.id": 0}, Followed: noon,
	}, got)
}
