package main

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/taograph/taograph/bench/internal/system"
)

// row is one system's figures in one workload.
type row struct {
	Workload string           `json:"workload"`
	System   string           `json:"system"`
	Ops      int              `json:"ops"` // in all rounds together; 0 in a row that has only a note
	OpsPerS  float64          `json:"ops_per_s"`
	CPUPerOp reading          `json:"cpu_us_per_op"`
	P50      float64          `json:"p50_us"` // of a request
	P99      float64          `json:"p99_us"`
	P999     float64          `json:"p999_us,omitempty"` // at a fixed rate
	HitRate  *float64         `json:"hit_rate"`          // nil without reads of a cache
	SQLPerOp reading          `json:"sql_per_op"`
	Ratios   map[string]ratio `json:"ratios"` // by peer

	BinlogPerOp float64 `json:"binlog_bytes_per_op,omitempty"` // in a workload that only writes

	Rate *fixedRate   `json:"rate,omitempty"`
	Disk *system.Disk `json:"disk,omitempty"`

	// Each of these belongs to one workload.
	Memory    *memory        `json:"memory,omitempty"`
	Size      *size          `json:"size,omitempty"`
	Growth    *growthStep    `json:"growth,omitempty"`
	Resident  *residentStats `json:"resident,omitempty"`
	Soak      *soakRun       `json:"soak,omitempty"`
	List      *listQuery     `json:"list,omitempty"`
	Catalog   *catalogCall   `json:"catalog,omitempty"`
	Flood     *floodCalls    `json:"flood,omitempty"`
	Herd      *herdCount     `json:"herd,omitempty"`
	Idle      *idleCost      `json:"idle,omitempty"`
	Path      *pathCost      `json:"path,omitempty"`
	Ranking   *ranking       `json:"ranking,omitempty"`
	Client    *clientCost    `json:"client,omitempty"`
	Failover  *failover      `json:"failover,omitempty"`
	Flush     *flushPeak     `json:"flush,omitempty"`
	Followers *followerCost  `json:"followers,omitempty"`
	Region    *regionCall    `json:"region,omitempty"`
	Import    *importRun     `json:"import,omitempty"`

	tail []float64 // the latencies at as many of tailPercentiles as there were requests for
}

// reading is a figure that may be unknown, which is null in JSON.
type reading float64

var unknown = reading(math.NaN())

func (r reading) known() bool { return !math.IsNaN(float64(r)) }

func (r reading) MarshalJSON() ([]byte, error) {
	if !r.known() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(r))
}

// noteRow completes a row of taograph's that has only a note.
func noteRow(workload string, r row) row {
	r.Workload, r.System, r.Ratios = workload, taograph, map[string]ratio{}
	return r
}

// variant tells apart the rows of a workload that has several for one system.
func (r row) variant() string {
	switch {
	case r.Growth != nil:
		return r.Growth.String()
	case r.Resident != nil:
		return r.Resident.String()
	case r.List != nil:
		return fmt.Sprintf("%s, %d edges", r.List.Query, r.List.Edges)
	case r.Catalog != nil:
		return r.Catalog.String()
	case r.Flood != nil:
		return r.Flood.String()
	case r.Ranking != nil:
		return r.Ranking.Name
	case r.Client != nil:
		return r.Client.Name
	case r.Path != nil:
		return r.Path.String()
	}
	return ""
}

// ratio is a row's figures divided by another's.
type ratio struct {
	OpsPerS  float64 `json:"ops_per_s"`
	CPUPerOp float64 `json:"cpu_us_per_op"`
}

func (r row) over(other row) ratio {
	return ratio{OpsPerS: r.OpsPerS / other.OpsPerS, CPUPerOp: float64(r.CPUPerOp / other.CPUPerOp)}
}

var peers = systemNames[1:]

// addRatios compares the rows of one workload.
func addRatios(rows []row) {
	for _, r := range rows {
		for _, peer := range rows {
			if peer.System != r.System && slices.Contains(peers, peer.System) {
				r.Ratios[peer.System] = r.over(peer)
			}
		}
	}
}
