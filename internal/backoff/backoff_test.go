package backoff

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestLoopEndsAtItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, waits := time.Now(), 0
		for loop := Until(time.Minute); loop.Wait(t.Context()); {
			waits++
		}
		if took := time.Since(start); took < time.Minute || took > time.Minute+maxPause {
			t.Errorf("the loop took %v", took)
		}
		if waits > 2000 { // about 600 if the pauses grow, 120,000 if not
			t.Errorf("the loop waited %d times", waits)
		}
	})
}

func TestLoopEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		for loop := Until(time.Minute); loop.Wait(ctx); {
			continue
		}
		if took := time.Since(start); took != time.Second {
			t.Errorf("the loop took %v", took)
		}
	})
}
