package mysql_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/test/testdb"
)

// startGuessing returns a process that has met only absent rows.
func startGuessing(t *testing.T, url string) process {
	p := startTrusting(t, url, time.Hour)
	_, err := p.WriteUnlocked(t.Context(), func(v *kcv.View) (kcv.Batch, error) {
		var queries []kcv.Query
		for i := range mysql.NewRowsToGuess {
			queries = append(queries, kcv.Query{Row: row(fmt.Sprint("absent", i)), Slice: kcv.Column("")})
		}
		_, err := v.Read(t.Context(), queries...)
		return kcv.Batch{}, err
	})
	check(t, err)
	return p
}

func TestARunOfNewRowsTakesOneRoundTripEach(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		proxy, direct := testdb.NewProxy(t, url), start(t, url)
		p := startGuessing(t, proxy.URL())
		packets := countPackets(proxy)
		for _, key := range []string{"a", "b", "a"} {
			check(t, p.addUnlocked(key))
		}
		equal(t, "round trips", packets.Load(), 3)
		direct.wantCount("a", 2)
		direct.wantCount("b", 1)
	})
}

func TestARowThatIsWronglyTakenForNewIsFoundOut(t *testing.T) {
	outcomes := map[string]func(n int) (kcv.Batch, error){
		"writes the row": func(n int) (kcv.Batch, error) { return setting("k", n+1), nil },
		"erases the row": func(int) (kcv.Batch, error) {
			return kcv.Batch{Changes: []kcv.Change{{Mutation: kcv.Mutation{Row: row("k")}, Erase: true}}, NextEpoch: true}, nil
		},
		"writes another": func(n int) (kcv.Batch, error) { return setting("other", n+1), nil },
		"writes nothing": func(int) (kcv.Batch, error) { return kcv.Batch{}, nil },
		"fails":          func(n int) (kcv.Batch, error) { return setting("k", n+1), errors.New("too few") },
	}
	onBoth(t, func(t *testing.T, url string) {
		direct, count := start(t, url), 0
		for name, outcome := range outcomes {
			direct.add("k")
			p := startGuessing(t, url)
			_, err := p.WriteUnlocked(t.Context(), func(v *kcv.View) (kcv.Batch, error) {
				n, err := p.counter(v, "k")
				check(t, err)
				equal(t, "the guess", n, 0)
				return outcome(n)
			})
			equal(t, "the error of a write that "+name, err, kcv.ErrMustLock)
			check(t, p.addUnlocked("k"))
			count += 2
			direct.wantCount("k", count)
			direct.wantCount("other", 0)
		}
	})
}
