package gremlin

import (
	"context"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

// scriptQueries returns those of the scripts.
func scriptQueries(t testing.TB) (queries []string) {
	for _, file := range scriptFiles(t) {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		lines := strings.Split(string(text), "\n")
		for i, line := range lines {
			if startsCase(line) {
				query, _ := cutCase(lines[i:])
				queries = append(queries, strings.Join(query, "\n")[len("> "):])
			}
		}
	}
	return queries
}

// tryOn runs a script in a session that it rolls back. It may fail, but only by its own fault.
func tryOn(t *testing.T, on gremlin.Store, script gtype.Script, version gtype.Version) {
	defer func() {
		if cause := recover(); cause != nil {
			t.Log(gtype.Text(gtype.List(script)))
			panic(cause)
		}
	}()
	r := gremlin.Request{Script: script, Version: version, Budget: 1000, Timeout: 20 * time.Millisecond}
	ctx, cancel := context.WithTimeout(t.Context(), time.Second) // since a query may raise its own
	defer cancel()
	run := gremlin.Run
	if r.Writes() {
		session := new(gremlin.Session)
		defer session.Close()
		run = session.Run
	}
	_, err := run(ctx, on, r, func([]gtype.Traverser) error { return nil })
	if err != nil && ctx.Err() == nil {
		ours := []fault.Code{fault.Internal, fault.Corrupt}
		require.NotContains(t, ours, fault.CodeOf(err), "%s\n%v", gtype.Text(gtype.List(script)), err)
	}
}

func smallStore(t testing.TB) gremlin.Store {
	on, err := (&view{store: openStore(t, t.TempDir()), name: "small"}).tenant(true)
	require.NoError(t, err)
	on.MayDeclare = false
	return on
}

func FuzzRun(f *testing.F) {
	const seeds = 100
	on, queries := smallStore(f), scriptQueries(f)
	for i := 0; i < len(queries); i += len(queries)/seeds + 1 {
		f.Add(queries[i], i%2 == 0)
	}
	f.Fuzz(func(t *testing.T, query string, old bool) {
		version := gtype.V38
		if old {
			version = gtype.V37
		}
		if script, err := gremlin.Parse(query, nil, version); err == nil {
			tryOn(t, on, script, version)
		}
	})
}

// mixer makes traversals of the steps and the arguments of others. Changing bytes at random seldom gets past the parser.
type mixer struct {
	*rand.Rand
	traversals []*gtype.Bytecode
	steps      []gtype.Instruction
	args       gtype.List
}

func newMixer(t testing.TB) *mixer {
	m := &mixer{args: gtype.List{nil, gtype.Anonymous(), new(gtype.Map), gtype.List{}, gtype.P{Name: "and"}, gtype.Long(-1 << 63)}}
	for _, query := range scriptQueries(t) {
		script, _ := gremlin.Parse(query, nil, gtype.V38)
		for _, statement := range script {
			if b, ok := statement.(*gtype.Bytecode); ok && len(b.Steps) > 0 {
				m.traversals = append(m.traversals, b)
				m.collect(b)
			}
		}
	}
	return m
}

func (m *mixer) collect(b *gtype.Bytecode) {
	for _, in := range b.Steps {
		m.steps, m.args = append(m.steps, in), append(m.args, in.Args...)
		for _, arg := range in.Args {
			if child, ok := arg.(*gtype.Bytecode); ok {
				m.collect(child)
			}
		}
	}
}

func pick[T any](m *mixer, from []T) T { return from[m.IntN(len(from))] }

// change returns a copy of a traversal with one change.
func (m *mixer) change(b *gtype.Bytecode) *gtype.Bytecode {
	changed := &gtype.Bytecode{Source: slices.Clone(b.Source), Steps: slices.Clone(b.Steps)}
	part := &changed.Steps
	if len(b.Source) > 0 && m.IntN(5) == 0 {
		part = &changed.Source
	}
	if len(*part) == 0 {
		return pick(m, m.traversals)
	}
	at := m.IntN(len(*part))
	switch m.IntN(8) {
	case 0, 1:
		*part = slices.Insert(*part, at+1, pick(m, m.steps))
	case 2:
		*part = slices.Delete(*part, at, at+1)
	case 3:
		*part = append((*part)[:at+1], pick(m, m.traversals).Steps[1:]...)
	case 4:
		changed.Source = pick(m, m.traversals).Source
	default:
		(*part)[at].Args = m.changeValues((*part)[at].Args)
	}
	return changed
}

func (m *mixer) changeValues(values gtype.List) gtype.List {
	if len(values) == 0 || m.IntN(6) == 0 {
		return append(slices.Clone(values), pick(m, m.args))
	}
	values = slices.Clone(values)
	at := m.IntN(len(values))
	if m.IntN(6) == 0 {
		return slices.Delete(values, at, at+1)
	}
	values[at] = m.changeValue(values[at])
	return values
}

func (m *mixer) changeValue(v gtype.Value) gtype.Value {
	if m.IntN(4) == 0 {
		return pick(m, m.args)
	}
	switch v := v.(type) {
	case *gtype.Bytecode:
		return m.change(v)
	case gtype.P:
		return gtype.P{Name: v.Name, Args: m.changeValues(v.Args)}
	case gtype.List:
		return m.changeValues(v)
	case gtype.Strategy:
		if v.Config != nil {
			return gtype.Strategy{Name: v.Name, Config: m.changeMap(v.Config)}
		}
	case *gtype.Map:
		return m.changeMap(v)
	}
	return pick(m, m.args)
}

func (m *mixer) changeMap(old *gtype.Map) *gtype.Map {
	changed, key := gtype.NewMap(old.Entries()...), pick(m, append(old.Keys(), pick(m, m.args)))
	v, _ := old.Get(key)
	changed.Put(key, m.changeValue(v))
	return changed
}

// A seed stands for fifty traversals.
func FuzzMixedSteps(f *testing.F) {
	on, m := smallStore(f), newMixer(f)
	for seed := range uint64(10) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		m.Rand = rand.New(rand.NewPCG(seed, 0))
		for range 50 {
			b := pick(m, m.traversals)
			for range 1 + m.IntN(3) {
				b = m.change(b)
			}
			tryOn(t, on, gtype.Script{b}, pick(m, []gtype.Version{gtype.V38, gtype.V37}))
		}
	})
}
