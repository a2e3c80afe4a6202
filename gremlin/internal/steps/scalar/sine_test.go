package scalar

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// series sums that of the sine, from the power 1, or of the cosine, from 0, in 400 bits and with no reduction.
func series(x float64, power int64) float64 {
	wide := func(f float64) *big.Float { return big.NewFloat(f).SetPrec(400) }
	term, sum := wide(math.Pow(x, float64(power))), wide(0)
	for ; power < 300; power += 2 {
		sum.Add(sum, term)
		term.Mul(term, wide(x)).Mul(term, wide(-x)).Quo(term, wide(float64((power+1)*(power+2))))
	}
	f, _ := sum.Float64()
	return f
}

func TestSineAndCosineAreTheNearestFloats(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	angles := []float64{0, 1e-12, 2, math.Pi, -math.Pi / 2, 2 * math.Pi}
	for range 300 {
		angles = append(angles, 60*random.Float64()-30)
	}
	for _, x := range angles {
		require.Equal(t, math.Float64bits(series(x, 1)), math.Float64bits(sin(x)), "sin(%v)", x)
		require.Equal(t, math.Float64bits(series(x, 0)), math.Float64bits(cos(x)), "cos(%v)", x)
	}
	require.True(t, math.IsNaN(sin(math.Inf(1))))
}
