package engine

import (
	"time"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// UpgradeBatch is [types.Stored.Batch] for a schema of any format, which it stores in this one. If the schema is an older
// original that has types, the batch also starts the job that upgrades their rows. JobsRow must be locked.
func UpgradeBatch(s types.Stored, changes ...kcv.Change) (kcv.Batch, error) {
	needsJob := s.Format < types.Format && s.Copied == 0 && s.LastID > 0
	s.Format = types.Format
	if !needsJob {
		return s.Batch(changes...)
	}
	s.Upgrade = NewID()
	now := time.Now().UTC().Truncate(time.Microsecond)
	record, err := json.Marshal(Job{ID: s.Upgrade, Kind: UpgradeJob, State: JobRunning, Created: now, Updated: now})
	if err != nil {
		return kcv.Batch{}, err
	}
	start := kcv.Change{
		Mutation: kcv.Mutation{Row: JobsRow, Put: []kcv.Entry{{Column: RunningPrefix + s.Upgrade, Value: string(record)}}},
		Header:   kcv.Header{Version: s.Floor + 1},
		Note:     layout.Unlogged,
	}
	return s.Batch(append(changes, start)...)
}
