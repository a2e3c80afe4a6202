package quota

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAFloodGetsItsRateAndNoMore(t *testing.T) {
	const seconds = 30
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		rate, largest := 1+random.Int64N(5000), 1+random.IntN(300)
		var b bucket
		var admitted int64
		for now := time.Hour; now < time.Hour+seconds*time.Second; now += time.Duration(random.Int64N(int64(time.Second) / 10 / rate)) {
			if calls := 1 + random.IntN(largest); b.wait(now) == 0 {
				b.spend(now, calls, rate, forever)
				admitted += int64(calls)
			}
		}
		assert.GreaterOrEqual(t, admitted, seconds*rate, "seed %d", seed)
		assert.LessOrEqual(t, admitted, (seconds+1)*rate+int64(largest), "seed %d", seed)
	}
}

func TestWorkOwedIsCappedAndABatchIsNot(t *testing.T) {
	var b bucket
	b.spend(0, 1e6, 10, maxOwed)
	assert.Equal(t, maxOwed, b.wait(0))
	b.spend(0, 1000, 10, forever)
	b.spend(0, 1e6, 10, maxOwed)
	assert.Equal(t, maxOwed+100*time.Second, b.wait(0))
	assert.Zero(t, b.wait(maxOwed+100*time.Second))
}
