package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRankedWritesOnRealServers(t *testing.T) {
	o := options{seed: 3, workloads: []string{"write-ranked"}}
	o.vertices, o.schedule = 300, schedule{checked: 100, rounds: 1, round: 10 * time.Millisecond}
	rows := runClean(t, o)
	require.Len(t, rows, 3)
	for _, r := range rows[1:] {
		assert.InDelta(t, r.OpsPerS/rows[0].OpsPerS, r.Ranking.VsNone, 1e-9)
		assert.Positive(t, r.Ranking.Reads)
	}
	assert.Contains(t, printed(t, rows), "with a ranking over a window, writes kept")
}
