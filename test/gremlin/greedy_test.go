package gremlin

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
)

// parts are written out in the queries below.
var parts = strings.NewReplacer(
	"TEXT", "constant('a').repeat(concat(identity())).times(20)", // of 1 MiB
	"SHORT", "constant('a').repeat(concat(identity())).times(11)", // too small to be counted as it is made
	"LIST", "constant([1]).repeat(combine(identity())).times(14)",
	"MANY", "constant(numbers).unfold()",
	"DISTINCT", "constant(numbers).limit(local, 50).unfold().as('n').constant(numbers).unfold().math('n * 1024 + _')",
	"BULK", "repeat(union(identity(), identity()).barrier()).times(50)",
)

// tooLarge has queries that would take any amount of memory.
var tooLarge = []string{
	"g.inject('a').repeat(concat(identity()))",
	"g.inject('aa').repeat(replace('a', 'aaaa'))",
	"g.inject('a').repeat(format('%{_}%{_}').by(identity()))",
	"g.inject([1]).repeat(combine(identity()))",
	"g.inject([1, 2]).repeat(product(identity()))",
	"g.inject([1, 2]).repeat(asString().split(''))",
	"g.inject(1).repeat(project('a', 'b'))",
	"g.inject(1).repeat(project('a'))",
	"g.inject(1).repeat(fold())",
	"g.inject(1).repeat(index())",
	"g.inject(1).repeat(group())",
	"g.inject(1).repeat(groupCount())",
	"g.inject(1).repeat(path())",
	"g.inject(1).repeat(tree())",
	"g.inject(1).repeat(as('a').select(all, 'a'))",
	"g.inject(1).repeat(as('a', 'b').select('a', 'b'))",
	"g.inject(1).repeat(aggregate('x').select('x'))",
	"g.inject(1).repeat(local(group('x')).select('x'))",
	"g.inject(1).repeat(SHORT).until(is(0)).path()",
	"g.inject(1).repeat(union(identity(), identity())).path()",
	"g.inject(1).repeat(union(as('a'), as('b'))).select(all, 'a')",
	"g.inject(1).repeat(union(identity(), identity()))",
	"g.inject(1).repeat(constant(1)).times(1000).tree()",
	"g.inject(1).repeat(math('_ + 1').aggregate('x').by(SHORT.concat(loops().asString())))",
	"g.withSack([1]).inject(1).repeat(sack(addAll).by(sack()))",
	"g.withSack(3n).inject(1).repeat(sack(mult).by(sack()))",
	"g.withSack(1.1m).inject(1).repeat(sack(mult).by(sack()))",
	"g.withSack(0).inject(1).repeat(union(identity(), identity()))",
	"g.withSack([1], addAll).inject(1).repeat(union(identity(), identity()).barrier())",
	"g.inject(1).LIST.product(identity())",
	"g.inject(1).LIST.as('l').unfold().select('l').fold()",
	"g.inject(1).LIST.as('l').unfold().select('l').index().count()",
	"g.inject(1).TEXT.split('')",
	"g.inject(1).BULK.fold()",
	"g.inject([1, 2]).BULK.fold([], addAll)",
	"g.inject(3n).BULK.fold(1, mult)",
	"g.inject(1).BULK.aggregate('x').cap('x')",
	"g.withSideEffect('x', []).inject(1).BULK.aggregate('x')",
	"g.inject(1).BULK.group()",
	"g.inject(1).BULK.group().by().by(order().fold())",
	"g.inject(1).BULK.BULK.count()",
	"g.inject(1).TEXT.as('t').MANY.select('t').fold().asString()",
	"g.inject(1).TEXT.as('t').MANY.select('t').toUpper().length().sum()",
	"g.inject(1).TEXT.as('t').MANY.asString().concat(select('t')).order().count()",
	"g.inject(1).MANY.order().by(TEXT).count()",
	"g.inject(1).MANY.group().by().by(TEXT).count()",
	"g.inject(1).SHORT.as('t').MANY.as('n').MANY.asString().concat(select('n').asString(), select('t')).dedup().count()",
	"g.inject(1).SHORT.as('t').MANY.as('n').MANY.asString().concat(select('n').asString(), select('t')).groupCount()",
	"g.inject(1).SHORT.as('t').MANY.MANY.select('t').toUpper().order().count()",
	"g.inject(1).SHORT.as('t').MANY.MANY.select('t').toUpper().tail(1000000).count()",
	"g.inject(1).SHORT.as('t').MANY.MANY.select('t').toUpper().sample(1000000).count()",
	"g.inject(1).SHORT.as('t').MANY.MANY.select('t').toUpper().union(count(), count())",
	"g.inject(1).SHORT.as('t').MANY.MANY.select('t').toUpper().as('u').barrier().select('u').count()",
	"g.inject(1).SHORT.as('t').MANY.map(select('t').repeat(as('p').toUpper().toLower()).times(100).select(all, 'p')).count()",
	"g.inject(1).SHORT.as('t').MANY.map(MANY.limit(200).select('t').toUpper().fold()).count(local).sum()",
	"g.inject(1).SHORT.as('t').MANY.map(MANY.limit(20).map(MANY.limit(20).select('t').toUpper().fold()).fold()).count(local).sum()",
	"g.inject(1).SHORT.as('t').MANY.flatMap(MANY.flatMap(MANY.flatMap(MANY.select('t').toUpper()))).order()",
	"g.V().repeat(both()).times(40).path().fold()",
	"g.V().repeat(both()).times(40).tree()",
	"g.V().repeat(both()).times(15).valueMap().fold()",
	"g.V().repeat(both()).times(15).fold().fold().unfold()",
	"g.inject(1).BULK.addV()",
	"g.addV().MANY.MANY.MANY",
}

// tooLong has queries that would take any amount of time.
var tooLong = []string{
	"g.inject(1).repeat(identity())",
	"g.inject(1).repeat(repeat(identity()).times(1000000))",
	"g.inject(1).repeat(order())",
	"g.inject(1).MANY.MANY.MANY.toList()",
	"g.V('ann').repeat(union(identity(), identity())).times(12).fold().as('l').MANY.MANY.select('l')",
	"g.inject(1).repeat(groupCount('m'))",
	"g.inject(1).MANY.MANY.MANY.MANY.count()",
	"g.inject(1).MANY.flatMap(MANY.flatMap(MANY.flatMap(MANY.flatMap(MANY)))).count()",
	"g.inject(1).MANY.filter(MANY.filter(MANY.filter(MANY.is(-1))))",
	"g.inject(1).BULK.local(aggregate('x')).where(without('x'))",
	"g.inject(1).BULK.sideEffect(count().aggregate('x'))",
	"g.inject(1).BULK.local(coin(0.5)).count()",
	"g.inject(1.0).BULK.fold(1, div)",
	"g.inject(1).LIST.as('l').MANY.MANY.select('l').dedup()",
	"g.inject(1).LIST.as('l').MANY.MANY.select('l').barrier().count()",
	"g.inject(1).LIST.as('l').MANY.MANY.select('l').groupCount()",
	"g.inject(1).LIST.as('l').MANY.MANY.select('l').max()",
	"g.inject(1).LIST.as('l').MANY.MANY.select('l').order().limit(1)",
	"g.inject(1).LIST.as('l').MANY.MANY.select('l').sum(local).sum()",
	"g.inject(1).repeat(project('a', 'b')).times(14).as('m').MANY.MANY.select('m').dedup()",
	"g.inject(1).repeat(project('a', 'b')).times(14).as('m').MANY.MANY.select('m').max()",
	"g.inject(1).repeat(project('a', 'b')).times(14).as('m').MANY.MANY.select('m').groupCount()",
	"g.inject(1).repeat(project('a', 'b')).times(14).as('m').MANY.MANY.select('m').order().limit(1)",
	"g.inject(1).repeat(project('a', 'b')).times(14).as('m').MANY.MANY.select('m').barrier().count()",
	"g.inject(1).repeat(project('a', 'b')).times(14).as('m').MANY.MANY.select('m').local(aggregate('x')).count()",
	"g.inject(1).repeat(project('a', 'b')).times(14).as('m').MANY.MANY.select('m')",
	"g.inject(1).repeat(project('a', 'b')).times(14).as('m').MANY.MANY.where(select('m').as('m')).count()",
	"g.inject(1).TEXT.is(regex('(a?){1000}b'))",
	"g.inject(1).TEXT.as('t').MANY.MANY.select('t').is(regex('a*b'))",
	"g.inject(1).TEXT.as('t').MANY.MANY.select('t').is(containing('aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab'))",
	"g.inject(1).TEXT.as('t').MANY.select('t').limit(6).fold().any(regex('(a?){1000}b'))",
}

func numbers() gtype.List {
	list := make(gtype.List, 1024)
	for i := range list {
		list[i] = gtype.Int(i)
	}
	return list
}

const (
	smallBudget = 16 << 20
	// patience is far more than any of these queries needs to end, and a third of it to notice its deadline.
	patience = time.Minute
)

// frugally runs a query with little memory. It returns its first results, and the most heap that it kept live.
func frugally(t *testing.T, on gremlin.Store, query string, timeout time.Duration) (results gtype.List, heap int64, _ error) {
	script, err := gremlin.Parse(parts.Replace(query), map[string]gtype.Value{"numbers": numbers()}, gtype.V38)
	require.NoError(t, err)
	lease := memory.NewBudget(smallBudget).Lease("greedy")
	defer lease.Close()
	ctx, cancel := context.WithCancel(memory.With(t.Context(), lease))
	defer cancel()

	runtime.GC()
	before, done := liveHeap(), make(chan error, 1)
	go func() {
		_, err := gremlin.Run(ctx, on, gremlin.Request{Script: script, Timeout: timeout}, func(batch []gtype.Traverser) error {
			for i := 0; i < len(batch) && len(results) < 2; i++ {
				results = append(results, batch[i].Value)
			}
			return nil
		})
		done <- err
	}()
	for ticks, late := time.Tick(time.Millisecond), time.After(timeout+patience/3); ; {
		select {
		case err := <-done:
			return results, heap, err
		case <-late:
			t.Fatalf("%s has not noticed its deadline", query)
		case <-ticks:
			if heap = max(heap, liveHeap()-before); heap > 20*smallBudget {
				cancel() // before the machine runs out
			}
		}
	}
}

func liveHeap() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

func smallTenant(t *testing.T) gremlin.Store {
	on, err := (&view{store: openStore(t, t.TempDir()), name: "small"}).tenant(true)
	require.NoError(t, err)
	return on
}

func TestBulkGreedyQueriesAreRefused(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(50)) // so that the live heap is measured often
	on := smallTenant(t)
	refused := func(query string, timeout time.Duration) error {
		_, heap, err := frugally(t, on, query, timeout)
		assert.ErrorIs(t, err, fault.TooLarge, query)
		assert.Less(t, heap, int64(4*smallBudget), query)
		return err
	}
	for _, query := range tooLarge {
		assert.NotContains(t, fmt.Sprint(refused(query, patience)), "timeout", query)
	}
	for _, query := range tooLong {
		assert.ErrorContains(t, refused(query, 100*time.Millisecond), "timeout", query)
	}
}

// Each of these goes through more than its memory would hold.
func TestBulkQueriesKeepOnlyWhatTheyNeed(t *testing.T) {
	on := smallTenant(t)
	for query, want := range map[string]string{
		"g.inject(1).MANY.MANY.order().by(desc).limit(2)":                                                       "1023 1023",
		"g.inject(1).MANY.MANY.group().by(constant(0)).by(count())":                                             "[0: 1048576L]",
		"g.inject(1).MANY.limit(400).MANY.group().by(constant(0)).by(identity().sum())":                         "[0: 209510400]",
		"g.inject(1).MANY.MANY.group().by(constant(0)).by(limit(2).fold())":                                     "[0: [0, 1]]",
		"g.inject(1).MANY.MANY.groupCount('m').by(constant(0)).cap('m')":                                        "[0: 1048576L]",
		"g.inject(1).BULK.aggregate('x').constant(2).where(without('x')).count()":                               "1125899906842624L",
		"g.inject(1).BULK.repeat(local(groupCount('m'))).times(2).cap('m')":                                     "[1: 2251799813685248L]",
		"g.inject(1).BULK.fold(0, sum)":                                                                         "1125899906842624L",
		"g.inject(1).SHORT.concat(identity()).as('t').MANY.limit(20).MANY.select('t').toUpper().is('').count()": "0L",
		"g.inject(1).DISTINCT.where(without('x')).local(aggregate('x')).count()":                                "51200L",
		"g.inject(1).DISTINCT.limit(5000).local(aggregate('x')).select('x').count(local).max()":                 "5000L",
		"g.inject(1).DISTINCT.map(fold()).fold([], addAll).count(local)":                                        "51200L",
	} {
		results, _, err := frugally(t, on, query, patience)
		require.NoError(t, err, query)
		assert.Equal(t, want, strings.Join(asItIs.each(results), " "), query)
	}
}

func TestPathsCountASharedValueOnce(t *testing.T) {
	on := smallTenant(t)
	for _, steps := range []string{
		"fold().as('all').unfold().as('x').select('all').as('y').select('x', 'y').order().by(select('x'))",
		"fold().as('all').unfold().as('x').select('all').path()",
		"fold().as('all').unfold().as('x').select('all', 'x').as('y').select('y').select('x')",
		"fold().as('all').unfold().as('x').project('all').by(select('all')).as('y').select('y')",
		"aggregate('all').select('all').as('y').select('y')",
		"groupCount('all').barrier().select('all').as('y').select('y')",
	} {
		results, _, err := frugally(t, on, "g.inject(1).DISTINCT.limit(3000)."+steps+".count()", patience)
		assert.NoError(t, err, steps)
		assert.Equal(t, gtype.List{gtype.Long(3000)}, results, steps)
	}
}
