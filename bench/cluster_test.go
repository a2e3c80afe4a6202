package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A run that ends without an error has found every answer right, every acknowledged write stored, and
// every cache equal to the database.
func TestClusterOnRealServers(t *testing.T) {
	o := options{seed: 3, workloads: []string{"cluster"}}
	o.checked, o.rounds, o.round = 100, 1, 10*time.Millisecond
	o.clusterScale = clusterScale{clusterVertices: 100, deaths: 1, flushes: 1, flushCallers: 16, maxFollowers: 1, coldLists: 100, commits: 5}
	rows := runClean(t, o)
	require.Len(t, rows, 12)

	for i, r := range rows[:6] {
		assert.Equal(t, vias[i%3], r.Path.Via)
		assert.Equal(t, i%3 > 0, r.Path.VsAlone > 0, r.Path)
	}
	for _, r := range rows[6:8] {
		assert.Positive(t, r.Failover.CachedReads[0]*r.Failover.StrongReads[0]*r.Failover.Writes[0], r.Failover)
	}
	assert.Equal(t, []int64{32, looseCap}, []int64{rows[8].Flush.Cap, rows[9].Flush.Cap})
	assert.Greater(t, rows[8].Flush.Connections[0], int64(3))
	for followers, r := range rows[10:] {
		assert.Equal(t, followers, r.Followers.Followers)
		assert.GreaterOrEqual(t, r.Followers.SQLPerList, 1.0)
		assert.Greater(t, r.Followers.FromSend.P50, r.Followers.FromAck.P50)
	}

	for _, want := range []string{"cluster: single, direct  ", "cluster: SIGSTOP of the log's leader", "a cap of 32 queries", "cluster: followers 1: "} {
		assert.Contains(t, printed(t, rows), want)
	}
}

func TestServiceIsBackAfterTheLastBadCall(t *testing.T) {
	fault := time.Now()
	at := func(began, answered time.Duration, failed bool) call {
		return call{fault.Add(began * time.Millisecond), fault.Add(answered * time.Millisecond), failed}
	}
	for want, calls := range map[time.Duration][]call{
		9:    {at(-900, -5, true), at(-4, 2, false), at(5, 9, false), at(10, 20, false)},
		1600: {at(-1, 1500, false), at(1505, 1600, false), at(1605, 1610, false)},
		2400: {at(1, 2, false), at(2000, 2400, false), at(2405, 2410, false)},
		70:   {at(1, 2, false), at(60, 70, true), at(75, 80, false)},
	} {
		assert.Equal(t, want*time.Millisecond, backAfter(fault, calls))
	}
}
