package mysql_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/taograph/taograph/kcv"
)

// Processes write, some restart, and the tables are put back to earlier times under those that run.
func TestLostCommitsAreKnownAfterATrim(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		random := rand.New(rand.NewPCG(1, 4))
		processes := []process{start(t, url), start(t, url), start(t, url)}
		write := func(n int) (positions []kcv.Position) {
			for range n {
				i := random.IntN(len(processes))
				if random.IntN(8) == 0 {
					processes[i] = start(t, url)
				}
				positions = append(positions, processes[i].add("k"))
			}
			return positions
		}
		var kept, lost []kcv.Position
		for range 2 {
			kept = append(kept, write(8)...)
			execute(t, url, "CREATE TABLE saved_s AS SELECT * FROM n_s", "CREATE TABLE saved_log AS SELECT * FROM n_tx_log")
			lost = append(lost, write(6)...)
			execute(t, url, "DELETE FROM n_s", "DELETE FROM n_tx_log", "INSERT INTO n_s SELECT * FROM saved_s",
				"INSERT INTO n_tx_log SELECT * FROM saved_log", "DROP TABLE saved_s, saved_log")
			time.Sleep(time.Second) // as any restore takes
			newcomer := start(t, url)
			for range 7 { // past the positions that the others last took
				kept = append(kept, newcomer.add("k"))
			}
			kept = append(kept, write(8)...)
			check(t, newcomer.Trim(t.Context(), farFuture))
		}
		judge := start(t, url)
		for _, p := range kept[:len(kept)-1] {
			fails(t, judge.Verify(t.Context(), p), kcv.ErrTrimmed)
		}
		for _, p := range lost {
			fails(t, judge.Verify(t.Context(), p), kcv.ErrHistoryLost)
		}
	})
}

func TestWhatIsKeptOfTrimmedRecordsDoesNotGrowWithThem(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		p, q := start(t, url), start(t, url)
		for range 20 {
			p.add("k")
			q.add("k")
			check(t, p.Trim(t.Context(), farFuture))
		}
		// The span, the first record's series, and one for each process, or another if it paused.
		equal(t, "few rows stand for 40 records", count(t, url, "SELECT COUNT(*) FROM n_tx_log WHERE g_key = 'q'") < 10, true)
	})
}
