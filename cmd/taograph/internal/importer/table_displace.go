package importer

import (
	"context"
	"slices"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/oldtable"
	"github.com/taograph/taograph/tao"
)

// Rows are read as they are now, so an edge that has moved may reach its new place before it has left the old.
// A type that allows an id only one edge refuses that.

// singleEnds returns those ends, by End.To, at which an id may have only one edge. own is false for the type's inverse.
func singleEnds(t graph.EdgeType, own bool) []bool {
	return map[string][]bool{"one_to_one": {false, true}, "one_to_many": {own}, "many_to_one": {!own}}[t.Multiplicity]
}

// deletesFirst spares displace the moves that one batch has whole.
func deletesFirst(calls []tao.Call) []tao.Call {
	isAdd := func(c tao.Call) bool { _, is := c.(tao.AssocAdd); return is }
	isDelete := func(c tao.Call) bool { return !isAdd(c) }
	return append(slices.DeleteFunc(slices.Clone(calls), isAdd), slices.DeleteFunc(calls, isDelete)...)
}

// displace makes an add that was refused, once it has deleted the edges in its way. Those must have no rows.
func (t *Table) displace(ctx context.Context, add tao.AssocAdd, refusal error) (tao.Result, error) {
	if err := t.readOthers(ctx); err != nil {
		return tao.Result{}, err
	}
	own := t.edgeOf(oldtable.Pair{From: add.From, To: add.To})
	rivals, err := t.rivalsOf(ctx, own)
	if err != nil {
		return tao.Result{}, err
	}
	pairs := []oldtable.Pair{own}
	for _, e := range rivals {
		pairs = append(pairs, pairOf(e))
	}
	found, err := t.look(ctx, pairs, true)
	if err != nil || found.Rows[own] == nil { // it has moved on
		return tao.Result{}, err
	}
	var calls []tao.Call
	for _, e := range rivals {
		switch {
		case found.Rows[pairOf(e)] != nil || len(t.foreign) > 0:
			return tao.Result{}, refusal
		case e.UpdateTime.After(add.AsOf): // the change that undid that edge is still to come
			return tao.Result{}, nil
		}
		calls = append(calls, t.write(pairOf(e), nil, add.AsOf))
	}
	results, err := t.send(ctx, append(calls, add))
	if err != nil {
		return tao.Result{}, err
	}
	return results[len(calls)], nil
}

func (t *Table) rivalsOf(ctx context.Context, own oldtable.Pair) (rivals []tao.Assoc, _ error) {
	for _, to := range t.single {
		id := own.From
		if to {
			id = own.To
		}
		err := t.retry(ctx, func() error {
			return t.export(ctx, graph.EdgeSelection{ID: id}, func(e tao.Assoc) error {
				if pairOf(e) != own && slices.Contains(t.idsAt(pairOf(e), to), id) {
					rivals = append(rivals, e)
				}
				return nil
			})
		})
		if err != nil {
			return nil, err
		}
	}
	return rivals, nil
}
