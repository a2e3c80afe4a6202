package gremlin

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testdb"
)

func TestASessionCommitsOrRollsBack(t *testing.T) {
	onEachBackEnd(t, func(t *testing.T, url string) {
		w := newWriter(t, url, "")
		s := w.inSession()
		s.do(`g.tx().commit(); g.tx().rollback(); g.tx().begin()`)
		s.do(`g.addV('draft').property(id, 'a')`)
		s.do(`g.V('a').addE('cites').to(addV('draft').property(id, 'b'))`)
		s.gives(`g.V().hasLabel('draft').out().id()`, "'b'")
		w.gives(`g.V().count()`, "0L")
		s.do(`g.tx().rollback()`)
		s.gives(`g.V().count()`, "0L")
		s.do(`g.tx().commit()`)
		assert.Empty(t, w.types())

		s.gives(`g.addV('post').property(id, 'c'); g.tx().commit(); g.addV('post').property(id, 'd'); g.V().count()`, "2L")
		s.session.Close()
		w.gives(`g.V().id()`, "'c'")

		s.role = tenant.Read
		s.gives(`g.V().id()`, "'c'")
		s.fails(`g.V().drop()`, fault.Forbidden, "role write")
		s.do(`g.tx().commit()`)
	})
}

func TestAFailedRequestIsTakenBackAlone(t *testing.T) {
	w := newWriter(t, t.TempDir(), writtenSchema)
	s := w.inSession()
	s.do(`g.addV('user').property(id, 'ann').property('email', 'a@x').addE('follows')`)
	s.fails(`g.addV('lost').addV('note').property(id, 'ann')`, fault.Conflict, "taken")
	s.fails(`g.V('ann').property('n', 1).addV('user').property('email', 'a@x')`, fault.Conflict, "unique")
	s.fails(`g.V('ann').addE('follows')`, fault.Conflict, "exists already")
	s.fails(`g.V('ann').addE('wrote')`, fault.Invalid, "to be of type note")
	s.fails(`g.V('ann').sideEffect(drop()).V().count().fail('late')`, fault.Invalid, "late")
	s.gives(`g.V().valueMap()`, "['email': ['a@x']]")
	s.do(`g.addV('kept').property(id, 'k').addE('paid').to(V('ann'))`)
	w.do(`g.addV('unrelated').sideEffect(drop())`) // so that the commit must run them all again
	s.do(`g.tx().commit()`)
	w.gives(`g.V().project('id', 'in').by(id).by(inE().count())`, "['id': 'ann', 'in': 2L] ['id': 'k', 'in': 0L]")
	assert.NotContains(t, w.types(), "lost")
}

func TestSessionsAreSerializable(t *testing.T) {
	onEachBackEnd(t, func(t *testing.T, url string) {
		w := newWriter(t, url, writtenSchema)
		w.do(`g.addV('note').property(id, 'x').property('n', 0).addV('note').property(id, 'y')`)
		a, b := w.inSession(), w.inSession()
		for _, c := range []struct{ read, write string }{
			{`g.V('x').values('n')`, `g.V('x').property('n', 1)`},
			{`g.V('x').outE('paid').count()`, `g.V('x').addE('paid').to(V('y'))`},
			{`g.V().has('user', 'email', 'e').count()`, `g.addV('user').property('email', 'e')`},
			{`g.V().hasLabel('note').count()`, `g.addV('note')`},
			{`g.V().hasLabel('new').count()`, `g.addV('new')`},
			{`g.E().count()`, `g.V('y').addE('paid')`},
			{`g.V('y').out('newer').count()`, `g.V('y').addE('newer')`},
		} {
			for _, s := range []writer{a, b} {
				s.do(c.read)
				s.do(c.write)
			}
			a.do(`g.tx().commit()`)
			b.fails(`g.tx().commit()`, fault.Conflict, "run it again")
			assert.Equal(t, a.do(c.read+"; g.tx().rollback(); "+c.read), b.do(c.read))
			a.do(`g.tx().rollback()`)
			b.do(`g.tx().rollback()`)
		}

		// An edge cannot outlive a vertex that was dropped first.
		a.do(`g.V('x').addE('follows').to(V('y')).iterate()`)
		w.do(`g.V('y').drop()`)
		_, err := a.try(`g.tx().commit()`)
		assert.Error(t, err)
		w.gives(`g.V('y').count()`, "0L")

		// What has not been shown to the caller is worked out again.
		for _, s := range []writer{a, b} {
			s.do(`g.V('x').property('n', values('n').math('_ + 1')).iterate()`)
		}
		a.do(`g.tx().commit()`)
		b.do(`g.tx().commit()`)
		w.gives(`g.V('x').values('n')`, "3.0")
	})
}

func TestAConflictBeforeTheCommitLosesNoPartSilently(t *testing.T) {
	w := newWriter(t, t.TempDir(), writtenSchema)
	w.do(`g.addV('note').property(id, 'x')` + each(100, ".addV('note').addE('paid').from(V('x'))", ""))
	s, reader := w.inSession(), w.inSession()
	s.do(`g.addV('note').property(id, 'first')`)
	for _, session := range []writer{s, reader} {
		session.gives(`g.V('x').outE('paid').count()`, "100L")
	}
	w.do(`g.V('x').addE('paid')`)

	s.fails(`g.V('x').outE('paid').id().fold().count(local)`, fault.Conflict, "roll it back")
	s.fails(`g.addV('note').property(id, 'second')`, fault.Conflict, "roll it back")
	s.fails(`g.tx().commit()`, fault.Conflict, "roll it back")
	s.gives(`g.V('first', 'second').count()`, "0L")

	reader.gives(`g.V('x').outE('paid').id().fold().count(local)`, "101L")
	reader.fails(`g.addV('note')`, fault.Conflict, "roll it back")
}

// together has many callers, in two processes, each make some requests.
func together(t *testing.T, schema string, callers int, call func(w writer, i int) error) writer {
	url := testdb.MySQL(t)
	processes := []writer{newWriter(t, url, schema), newWriter(t, url, "")}
	var running sync.WaitGroup
	for i := range callers {
		running.Go(func() { assert.NoError(t, call(processes[i%2], i)) })
	}
	running.Wait()
	return processes[0].inSession() // which reads the database
}

func (w writer) tryAll(queries ...string) (err error) {
	for i := 0; i < len(queries) && err == nil; i++ {
		_, err = w.try(queries[i])
	}
	return err
}

func TestConcurrentUpsertsMakeOneVertex(t *testing.T) {
	w := together(t, writtenSchema, 64, func(w writer, _ int) error {
		return w.tryAll(
			`g.mergeV([(T.label): 'user', email: 'a']).option(onCreate, [visits: 1]).option(onMatch, [visits: 1])`,
			`g.V().has('user', 'email', 'b').fold().coalesce(unfold(), addV('user').property('email', 'b'))`,
			`g.mergeV([(T.id): 'c']).option(onCreate, [(T.label): 'fresh'])`,
			`g.V('d').fold().coalesce(unfold(), addV('note').property(id, 'd'))`,
			`g.mergeV([(T.label): 'unindexed', name: 'e'])`,
			`g.mergeE([(T.label): 'paid', (OUT): 'c', (IN): 'd'])`)
	})
	w.gives(`g.V().label().order()`, "'fresh' 'note' 'unindexed' 'user' 'user'")
	w.gives(`g.V().values('visits').count()`, "64L")
	w.gives(`g.E().count()`, "1L")
}

func TestEdgesToAPopularVertexAllSucceed(t *testing.T) {
	w := together(t, writtenSchema, 32, func(w writer, i int) error {
		if err := w.tryAll(`g.mergeV([(T.id): 'hub', (T.label): 'note'])`); err != nil {
			return err
		}
		add := fmt.Sprintf(`g.addV('note').property(id, %d).addE('follows').to(V('hub'))`, i)
		pay := fmt.Sprintf(`g.V(%d).addE('paid').to(V('hub'))`, i)
		if err := w.tryAll(add, pay, pay+".inV().inE('paid').count()"); err != nil {
			return err
		}
		return w.inSession().tryAll(pay, `g.addV('note').addE('friend').to(V('hub'))`, pay, `g.tx().commit()`)
	})
	w.gives(`g.V('hub').bothE().groupCount().by(label).order(local).by(keys)`, "['follows': 32L, 'friend': 32L, 'paid': 128L]")
}

func TestManyCallersFirstUseLabelsAtOnce(t *testing.T) {
	w := together(t, "", 24, func(w writer, i int) error {
		add := fmt.Sprintf(`g.addV('shared').addV('own%d').addE('edge%d')`, i, i%3)
		if i%4 < 2 {
			return w.tryAll(add)
		}
		return w.inSession().tryAll(`g.addV('shared')`, add, `g.tx().commit()`)
	})
	assert.Len(t, w.types(), 1+24+3)
	w.gives(`g.V().hasLabel('shared').count()`, "36L")
	w.gives(`g.E().count()`, "24L")
}

func TestACommitThatWritesOnlyWhenItIsRunAgain(t *testing.T) {
	r := newRig(t, scanSchema)
	for id, mayWrite := range map[string]bool{"ann": true, "bob": false} {
		var session gremlin.Session
		on := r.store()
		run := func(query string) (kcv.Token, error) {
			return session.Run(t.Context(), on, request(t, query, gtype.V38), showing(new([]string)))
		}
		_, err := run(fmt.Sprintf("g.V('%s').drop().iterate()", id))
		require.NoError(t, err)
		r.write(graph.AddVertex{ID: id, Type: "user"})

		on.MayWrite = mayWrite
		token, err := run("g.tx().commit()")
		assert.Equal(t, mayWrite, !token.IsZero())
		assert.Equal(t, !mayWrite, errors.Is(err, fault.Forbidden), err)
	}
	assert.Equal(t, "v[bob]", r.ask("g.V()"))
}

func TestAWriteCannotHideInAValue(t *testing.T) {
	r := newRig(t, scanSchema)
	write := request(t, "g.addV('user').next()", gtype.V38).Script[0]
	bulkSet := new(gtype.BulkSet)
	_, err := bulkSet.Add(write, 1)
	require.NoError(t, err)
	on := r.store()
	on.MayWrite = false
	for _, v := range []gtype.Value{
		bulkSet, gtype.Entry{Value: write}, &gtype.Path{Objects: gtype.List{write}, Labels: [][]string{nil}},
		gtype.Strategy{Config: gtype.NewMap(gtype.Entry{Key: write})},
	} {
		hiding := gremlin.Request{Script: gtype.Script{gtype.Anonymous(gtype.NewInstruction("inject", v))}}
		var session gremlin.Session
		_, err := session.Run(t.Context(), on, hiding, showing(new([]string)))
		assert.ErrorIs(t, err, fault.Forbidden, v.TypeName())
		assert.True(t, hiding.Writes(), v.TypeName())
		session.Close()
	}
}
