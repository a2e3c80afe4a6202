package gen

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
)

// random returns a source of its own for each purpose, so that none depends on another's use.
func (g *Graph) random(purpose string) *rand.Rand {
	h := fnv.New64a()
	h.Write([]byte(purpose))
	return rand.New(rand.NewPCG(g.seed, h.Sum64()))
}

// degrees is LinkBench's out-degrees: the share of vertices that have more than so many edges.
var degrees = []struct{ edges, above float64 }{
	{1, 0.225}, {3, 0.08}, {10, 0.017}, {100, 0.0017}, {1e3, 5e-4}, {1e6, 5e-7},
}

const withEdges = 0.547

// degree returns the out-degree that the given share of vertices exceed, following a power
// law between the known points.
func degree(above float64) int {
	if above > withEdges {
		return 0
	}
	low := degrees[0]
	if above > low.above {
		return 1
	}
	for _, high := range degrees[1:] {
		if above > high.above {
			part := math.Log(low.above/above) / math.Log(low.above/high.above)
			return int(math.Ceil(low.edges * math.Pow(high.edges/low.edges, part)))
		}
		low = high
	}
	return int(low.edges)
}

// MaxEdgeData is the size of the largest payload of an edge.
const MaxEdgeData = 255

// payload is a log-normal distribution of sizes.
type payload struct{ median, sigma, most float64 }

var (
	edgePayload   = payload{median: 8, sigma: 1, most: MaxEdgeData}
	vertexPayload = payload{median: 128, sigma: 0.7, most: 4096}
)

// draw returns a JSON object, or nothing if the size drawn is too small for one.
func (p payload) draw(r *rand.Rand) string {
	const start, end = `{"d":"`, `"}`
	size := int(min(math.Round(p.median*math.Exp(p.sigma*r.NormFloat64())), p.most))
	if size < len(start+end) {
		return ""
	}
	letters := make([]byte, size-len(start+end))
	for i := range letters {
		letters[i] = 'a' + byte(r.IntN(26))
	}
	return start + string(letters) + end
}

// drawSome is never empty: an update merges, so that would change nothing.
func (p payload) drawSome(r *rand.Rand) (data string) {
	for data == "" {
		data = p.draw(r)
	}
	return data
}

// mix is kinds of operation, with their weights.
type mix []struct {
	kind   Kind
	weight float64
}

func (m mix) draw(r *rand.Rand) Kind {
	var total float64
	for _, part := range m {
		total += part.weight
	}
	x := total * r.Float64()
	for _, part := range m {
		x -= part.weight
		if x < 0 {
			return part.kind
		}
	}
	return m[0].kind
}

// The exponents of Zipf's law.
const (
	listSkew   = 0.8
	vertexSkew = 0.625
)

// popularity draws ids by Zipf's law. The standard library's needs an exponent above 1.
type popularity struct {
	ids              []int64 // the most popular first
	low, span, power float64
}

// newPopularity shuffles ids and keeps them.
func newPopularity(r *rand.Rand, ids []int64, skew float64) popularity {
	r.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	low, high := math.Pow(0.5, 1-skew), math.Pow(float64(len(ids))+0.5, 1-skew)
	return popularity{ids: ids, low: low, span: high - low, power: 1 / (1 - skew)}
}

// draw inverts the continuous law and rounds to a rank.
func (p popularity) draw(r *rand.Rand) int64 {
	rank := int(math.Pow(p.low+p.span*r.Float64(), p.power) - 0.5)
	return p.ids[min(rank, len(p.ids)-1)]
}
