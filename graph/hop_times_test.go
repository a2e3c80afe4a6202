package graph

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/fault"
)

func TestAHopBetweenTimesIsAHopOverOnlyThoseEdges(t *testing.T) {
	p := social(t)
	ctx, r := t.Context(), rand.New(rand.NewPCG(3, 4))
	p.declare(`edges: {kept: {multiplicity: multi}}`)
	low, high := time.UnixMicro(200), time.UnixMicro(260)
	id := func() string { return fmt.Sprint("v", r.IntN(1+r.IntN(40))) }
	var ops []Op
	for i := range 1500 {
		e := PutEdge{From: id(), Type: "paid", To: id(), Key: fmt.Sprint(i), Time: time.UnixMicro(1 + r.Int64N(500))}
		ops = append(ops, e)
		if e.Type = "kept"; !e.Time.Before(low) && !e.Time.After(high) {
			ops = append(ops, e)
		}
	}
	p.do(ops...)
	reader, _ := p.counted()
	for range 150 {
		start, newest, limit := From(id(), id()), r.IntN(2)*r.IntN(5), r.IntN(8)
		timed, plain := Hop{Both: []string{"paid"}, Newest: newest, High: high, Low: low}, Hop{Both: []string{"kept"}, Newest: newest}
		route := Route{From: id(), To: id()}
		var answers [2]string
		for i, hop := range []Hop{timed, plain} {
			walk := start.Then(Step{Hop: hop}).Then(Step{Hop: hop})
			if limit > 0 {
				walk = walk.Then(Step{Limit: limit})
			}
			walked, err := reader.Traverse(ctx, walk)
			ok(t, err)
			route.Hop = hop
			path, err := reader.ShortestPath(ctx, route)
			ok(t, err)
			answers[i] = fmt.Sprint(walked.IDs, len(path))
		}
		require.Equal(t, answers[1], answers[0])
	}
}

func TestHopsAndExceptReadLittleOfALongList(t *testing.T) {
	p := social(t)
	p.do(numbered(3000, func(i int) Op {
		return PutEdge{From: "star", Type: "paid", To: fmt.Sprint(i / 2), Time: time.UnixMicro(int64(i + 1))}
	})...)
	p.do(follow("a", "7"), follow("a", "b"))
	reader, read := p.counted()
	walk := From("star").Out("paid").Low(time.UnixMicro(1001)).High(time.UnixMicro(1003))
	walk.Budget = 3
	walked, err := reader.Traverse(t.Context(), walk)
	ok(t, err)
	prints(t, walked.IDs, "[501 500 500]")
	walked, err = reader.Traverse(t.Context(), From("a").Out("follows").ExceptList("star", "paid"))
	ok(t, err)
	prints(t, walked.IDs, "[b]")
	require.Less(t, read.edges, 10)

	walk.Budget = 2
	_, err = reader.Traverse(t.Context(), walk)
	refused(t, err, fault.TooLarge, "budget")
	for _, bad := range []Traversal{From("a").Low(time.UnixMicro(1)), From("a").Dedup().High(time.UnixMicro(1)), From("a").ExceptList("a", "x")} {
		_, err = reader.Traverse(t.Context(), bad)
		refused(t, err, fault.Invalid, "step 1")
	}
}

func TestAConditionOnTimeNeedsSuchAProperty(t *testing.T) {
	p := social(t)
	p.declare(`edges: {ran: {properties: {time: {type: int}}}}`)
	p.do(follow("a", "b"), follow("c", "b"), PutEdge{From: "c", Type: "follows", To: "d", Props: `{"time":9}`}, putEdgeOf("a", "ran", "b"))
	reader, _ := p.counted()
	hop := func(edgeType string) Hop { return Hop{Out: []string{edgeType}, Where: `{"time":{"gt":1}}`} }
	_, err := reader.Traverse(t.Context(), From("a").Then(Step{Hop: hop("follows")}))
	refused(t, err, fault.Invalid, "high and low")
	_, err = reader.ShortestPath(t.Context(), Route{From: "a", To: "b", Hop: hop("follows")})
	refused(t, err, fault.Invalid, "high and low")
	for _, c := range [][3]string{{"c", "follows", "[d]"}, {"nobody", "follows", "[]"}, {"a", "ran", "[]"}} {
		walked, err := reader.Traverse(t.Context(), From(c[0]).Then(Step{Hop: hop(c[1])}))
		ok(t, err)
		prints(t, walked.IDs, c[2])
	}
}

func TestExceptTakesASetOrAListInJSON(t *testing.T) {
	var steps []Step
	ok(t, json.Unmarshal([]byte(`[{"except":"start"},{"except":{"from":"a","type":"f"}},{"out":["f"],"except":null}]`), &steps))
	require.Equal(t, From().Except("start").ExceptList("a", "f").Out("f").Steps, steps)
	text, err := json.Marshal(steps)
	ok(t, err)
	want := slices.Clone(steps)
	ok(t, json.Unmarshal(text, &steps))
	require.Equal(t, want, steps)
	for _, bad := range []string{`{"except":["a"]}`, `{"except":{"form":"a"}}`, `{"except":{},"except_list":{}}`, `{"exept":"a"}`} {
		require.Error(t, json.Unmarshal([]byte(bad), new(Step), json.RejectUnknownMembers(true)), bad)
	}
}
