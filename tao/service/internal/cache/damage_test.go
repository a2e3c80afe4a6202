package cache

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/kcv"
)

// damagedSource fails every read that has the id "damaged".
type damagedSource struct{ *source }

func (s damagedSource) Read(ctx context.Context, queries []lookup.Query, answers []lookup.Answer) error {
	err := s.source.Read(ctx, queries, answers)
	if slices.ContainsFunc(queries, func(q lookup.Query) bool { return q.ID == "damaged" }) {
		return kcv.ErrCorrupt
	}
	return err
}

func TestReaderThatJoinsAFillIsSparedAnotherRowsDamage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &source{gate: make(chan struct{})}
		c := New(damagedSource{s}, NewBudget(1<<20), 10)
		defer c.Close()
		s.add("b", 1)
		first, second := make(chan error), make(chan string)
		go func() {
			first <- c.Read(t.Context(), []lookup.Query{newest("a"), newest("damaged")}, make([]lookup.Answer, 2))
		}()
		synctest.Wait()
		go func() { second <- ask(t, c, newest("a")) }()
		synctest.Wait()
		close(s.gate)
		if err, got := <-first, <-second; !errors.Is(err, kcv.ErrCorrupt) || got != "b" {
			t.Errorf("the reader of the damaged row got %v, and the other %q", err, got)
		}
	})
}
