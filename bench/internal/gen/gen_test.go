package gen

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"
)

var large = sync.OnceValue(func() *Graph { return NewGraph(1, 20_000) })

func near(t *testing.T, what string, got, want, within float64) {
	t.Helper()
	if math.Abs(got-want) > within {
		t.Errorf("%s is %.5g, want %.5g ± %.2g", what, got, want, within)
	}
}

func request(s Stream, n, size int) []Op {
	ops := make([]Op, size)
	s(n, ops)
	return ops
}

func TestDegreesFollowLinkBench(t *testing.T) {
	g := large()
	for most, want := range map[int]float64{0: 0.453, 1: 0.775, 3: 0.92, 10: 0.983, 100: 0.9983, 1000: 0.9995} {
		if got := float64(len(g.withDegree(0, most))) / float64(len(g.Vertices)); math.Abs(got-want) > 1e-4 {
			t.Errorf("%.5f of vertices have at most %d edges, want %v", got, most, want)
		}
	}
	if got := degree(1e-9); got != 1e6 {
		t.Errorf("the largest degree is %d, want a million", got)
	}
}

func TestPayloads(t *testing.T) {
	var edges, vertices []int
	size := func(data string) int {
		if data != "" && !json.Valid([]byte(data)) {
			t.Fatalf("%q is not JSON", data)
		}
		return len(data)
	}
	for _, e := range large().Edges() {
		edges = append(edges, size(e.Data))
	}
	for _, v := range large().Vertices {
		vertices = append(vertices, size(v.Data))
	}
	slices.Sort(edges)
	slices.Sort(vertices)
	near(t, "an edge's median payload", float64(edges[len(edges)/2]), 8, 0)
	near(t, "a vertex's median payload", float64(vertices[len(vertices)/2]), 128, 3)
}

func TestPopularityFollowsZipfOverShuffledIDs(t *testing.T) {
	const ids, draws = 1000, 400_000
	for _, skew := range []float64{0.8, 0.625} {
		r := rand.New(rand.NewPCG(1, 2))
		p := newPopularity(r, large().withDegree(0, math.MaxInt)[:ids], skew)
		if slices.Max(p.ids[:10]) < ids/4 {
			t.Errorf("the most popular ids are all low: %v", p.ids[:10])
		}
		drawn := map[int64]float64{}
		for range draws {
			drawn[p.draw(r)]++
		}
		var total, got, want float64
		for rank := range ids {
			total += math.Pow(float64(rank+1), -skew)
		}
		for rank, id := range p.ids {
			got += drawn[id] / draws
			want += math.Pow(float64(rank+1), -skew) / total
			if math.Abs(got-want) > 0.007 {
				t.Fatalf("at skew %v the top %d get %.4f of the draws, want %.4f", skew, rank+1, got, want)
			}
		}
	}
}

func TestTAOReadsHaveTAOsShares(t *testing.T) {
	s := large().Shares(TAOReads(large(), "test"), 1)
	for kind, want := range map[Kind]Share{
		Range: {0.409, 0.31}, Object: {0.289, 1}, Get: {0.157, 0.20}, Count: {0.117, 0.31}, TimeRange: {0.028, 0.31},
	} {
		near(t, "the share of "+string(kind), s[kind].Ops, want.Ops, 0.005)
		near(t, "the share of "+string(kind)+" that finds anything", s[kind].Finding, want.Finding, 0.02)
	}
}

func TestRangesReadTwentyOfMiddlingLists(t *testing.T) {
	g := large()
	for _, op := range request(Ranges(g, "test"), 0, 5000) {
		if held, got := len(g.lists[op.List]), len(g.Answer(op).Entries); held < 50 || held > 1000 || got != 20 {
			t.Fatalf("%+v reads %d edges of %d", op, got, held)
		}
	}
}

func TestAddsAreNewAndEverLater(t *testing.T) {
	g := NewGraph(1, 500)
	for _, stream := range []func(*Graph, string) Stream{Adds, HotAdds, Adds} {
		s := stream(g, "test")
		edges := make([]Edge, 3000)
		for n := range edges {
			edges[n] = request(s, n, 1)[0].Edge()
		}
		pairs, times := map[[2]int64]bool{}, map[int64]bool{}
		for _, e := range append(g.Edges(), edges...) {
			pair := [2]int64{e.From, e.Peer}
			if pairs[pair] || times[e.Time] {
				t.Fatalf("%+v repeats an edge or a time", e)
			}
			pairs[pair], times[e.Time] = true, true
		}
		g = g.With(edges)
		last := edges[len(edges)-1]
		if got := g.lists[List{ID: last.From}][0]; got != last.Entry {
			t.Errorf("the list starts with %+v, want the last edge added, %+v", got, last)
		}
	}
}

func TestHotAddsFollowOneVertex(t *testing.T) {
	s := HotAdds(large(), "test")
	for n := range 100 {
		if got, want := request(s, n, 1)[0].Peer, request(s, 0, 1)[0].Peer; got != want {
			t.Fatalf("write %d follows %d, want %d", n, got, want)
		}
	}
}

func TestTheSeedAloneDecides(t *testing.T) {
	a, same, other := NewGraph(7, 2000), NewGraph(7, 2000), NewGraph(8, 2000)
	if !reflect.DeepEqual(a, same) || slices.Equal(a.Edges(), other.Edges()) {
		t.Error("want equal graphs from equal seeds only")
	}
	for _, stream := range []func(*Graph, string) Stream{Ranges, TAOReads, Adds, HotAdds, TAO, LinkBench} {
		used := stream(same, "test")
		request(used, 99, 10)
		want := request(stream(a, "test"), 5, 10)
		if !slices.Equal(request(used, 5, 10), want) || slices.Equal(request(stream(other, "test"), 5, 10), want) {
			t.Errorf("want the request %+v from equal seeds only, whatever was asked before", want[0])
		}
	}
}

func TestAnswers(t *testing.T) {
	a, b, c := Entry{2, 10, "a"}, Entry{3, 20, "b"}, Entry{4, 30, "c"}
	g := NewGraph(1, 1).With([]Edge{{1, Entry{3, 5, "overwritten"}}, {1, a}}).With([]Edge{{1, c}, {1, b}})
	one := List{ID: 1}
	for op, want := range map[Op]Answer{
		{Kind: Range, List: one, Limit: 2}:                        {Entries: []Entry{c, b}},
		{Kind: Range, List: List{ID: 3, Inverse: true}, Limit: 9}: {Entries: []Entry{{1, 20, "b"}}},
		{Kind: TimeRange, List: one, Low: 10, High: 20, Limit: 9}: {Entries: []Entry{b, a}},
		{Kind: TimeRange, List: one, Low: 11, High: 29, Limit: 9}: {Entries: []Entry{b}},
		{Kind: Get, List: one, Entry: Entry{Peer: 2}}:             {Entries: []Entry{a}},
		{Kind: Get, List: one, Entry: Entry{Peer: 9}}:             {},
		{Kind: Count, List: one}:                                  {Count: 3},
	} {
		if got := g.Answer(op); !reflect.DeepEqual(got, want) {
			t.Errorf("%+v gives %+v, want %+v", op, got, want)
		}
	}
}

func TestSyntheticListsKnowTheirAnswers(t *testing.T) {
	synthetic := Synthetic(100)
	ops := request(synthetic.Reads(NewGraph(1, 10), "shelf"), 0, 2)
	answers := []Answer{{Entries: synthetic.List(ops[0].ID)}, {Entries: synthetic.List(ops[1].ID)}}
	if err := synthetic.Verify(ops, answers); err != nil || !slices.IsSortedFunc(answers[0].Entries, NewestFirst) {
		t.Errorf("got %v for %v", err, answers)
	}
	answers[1].Entries[3].Peer++
	if synthetic.Verify(ops, answers) == nil {
		t.Error("a wrong neighbour passed")
	}
}

func TestMixesHaveTheirShareOfWrites(t *testing.T) {
	g := NewGraph(1, 1000)
	for name, c := range map[string]struct {
		stream           Stream
		requests, size   int // ten cycles of the stream, and the reads in a request
		writes, addShare float64
	}{
		"tao":       {TAO(g, "tao"), 5490, 50, 0.002, 0.52},
		"linkbench": {LinkBench(g, "linkbench"), 10_000, 1, 0.31, 9.0 / 31},
	} {
		var reads, writes, adds float64
		for n := range c.requests {
			switch kind := request(c.stream, n, 1)[0].Kind; {
			case !kind.Writes():
				reads += float64(c.size)
			case kind == Add:
				writes, adds = writes+1, adds+1
			default:
				writes++
			}
		}
		near(t, name+"'s share of writes", writes/(reads+writes), c.writes, 1e-9)
		near(t, name+"'s adds among those", adds/writes, c.addShare, 0.06)
	}
}

func TestLongAddsStayBetweenLongLists(t *testing.T) {
	g := NewGraph(1, 2000).Dense(120, 50)
	for list, entries := range g.lists {
		if len(entries) != 50 {
			t.Fatalf("%+v holds %d edges", list, len(entries))
		}
	}
	stream, added := LongAdds(g, "write-long"), make([]Op, g.Room())
	for n := range added {
		stream(n, added[n:n+1])
	}
	after := g.WithAll(added)
	if len(after.lists) != 240 || len(after.Edges()) != 120*50+len(added) {
		t.Errorf("%d adds left %d edges in %d lists", len(added), len(after.Edges()), len(after.lists))
	}
}
