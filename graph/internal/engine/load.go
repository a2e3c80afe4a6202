package engine

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// The package load explains a bulk load. This file has what it needs of a Draft, and what other writes owe to it.

// LoadState is what holds for all the parts of a load. It is in its job's record.
type LoadState struct {
	// Type is as it was when the load began, and Reversed is set if the caller named its inverse.
	Type     types.Edge `json:"type"`
	Reversed bool       `json:"reversed,omitzero"`
	// Updated is the update time of every edge.
	Updated int64 `json:"updated"`
	// Version is that of every edge. It is 0 until the type is known to have no rows.
	Version uint64 `json:"version,omitzero"`
	// Start is a place in the log before the first part.
	Start kcv.Token `json:"start"`
	// Secret keeps a caller from working out the hashes in a Balance.
	Secret string `json:"secret"`
}

// PartsAtOnce is how many parts of a load may be under way at once. Part n counts in the tally n modulo that.
const PartsAtOnce = 2

// Tally sums up some parts of a load. Each tally has a row of its own, so that their commits lock nothing in common.
type Tally struct {
	// Part is the number of the last, Digest its hash, and Updated its time.
	Part    int64  `json:"part"`
	Digest  uint64 `json:"digest"`
	Updated int64  `json:"updated"`
	Edges   int64  `json:"edges"`
	// Balance adds up a hash of each half, with opposite signs for the two of an edge.
	Balance uint64 `json:"balance"`
}

// TallyRow returns the row whose header holds the Tally of a part, as JSON.
func TallyRow(number uint32, part int64) kcv.Row {
	return kcv.Row{Store: layout.SystemRows, Key: fmt.Sprint("load/", number, "/", part%PartsAtOnce)}
}

// DecodeTally reads the header of such a row.
func DecodeTally(data string) (l Tally, _ error) {
	if data != "" && json.Unmarshal([]byte(data), &l) != nil {
		return l, fault.Corrupt.Errorf("the record of a load is damaged")
	}
	return l, nil
}

// Tally returns that of a part, in the load with a number.
func (d *Draft) Tally(number uint32, part int64) Tally {
	l, err := DecodeTally(d.Row(TallyRow(number, part)).Data())
	d.fail(err)
	return l
}

// SaveTally stores a tally of the load with a number.
func (d *Draft) SaveTally(number uint32, l Tally) {
	l.Updated = d.Now
	data, err := json.Marshal(l)
	d.fail(err)
	d.Row(TallyRow(number, l.Part)).SetData(string(data))
}

// AbandonLoads gives up the loads that pick wants. It changes only the schema, so it never waits for a part.
func (d *Draft) AbandonLoads(reason string, pick func(types.BulkLoad) bool) {
	if len(d.Schema.Loads) == 0 {
		return
	}
	for i, l := range d.NextSchema().Loads {
		if l.Abandoned == "" && pick(l) {
			next := d.NextSchema().Clone()
			next.Loads[i].Abandoned = reason
			d.SetSchema(next)
		}
	}
}

// abandonLoadsOf gives up the loads that may have an edge of an id, into the types that are wanted.
func (d *Draft) abandonLoadsOf(id string, wanted func(*types.Edge) bool) {
	d.AbandonLoads("one of its ids was hidden, deleted or purged", func(l types.BulkLoad) bool {
		t := d.Schema.Edge(l.Type)
		return t != nil && wanted(t) && (t.OneWay || d.list(id, layout.Out(l.Number)).count+d.list(id, layout.In(l.Number)).count > 0)
	})
}

// Stage adds new edges to a list of a load into a type. It checks what needs stored data.
func (d *Draft) Stage(t *types.Edge, id string, code layout.List, edges []list.Edge) error {
	l := d.list(id, code)
	l.row.touch()
	set(d, &l.staged, &list.Update{Added: edges, Filters: t.Filters})
	set(d, &l.count, l.count+uint64(len(edges)))
	if l.count > 1 && t.Single(code.Incoming()) {
		return fault.Conflict.Errorf("%s is %s, and %s has several such edges", t.Name, t.Multiplicity, fault.Quote(id))
	}
	label := t.From
	if code.Incoming() {
		label = t.To
	}
	err := d.checkStagedEnd(t, id, label)
	for i := 0; l.header.Count() > 0 && i < len(edges); i++ {
		stored, ok := l.header.Find(l.row, edges[i].Peer)
		l.require(ok)
		if stored.Exists() {
			return fault.Invalid.Errorf("the load has the %s already", EdgeAt(t, id, code, stored.Peer))
		}
	}
	for i := 0; t.OneWay && i < len(edges); i++ { // whose other ends have no lists to be checked with
		other, _ := list.SplitPeer(edges[i].Peer)
		if refused := d.checkStagedEnd(t, other, t.To); err == nil {
			err = refused
		}
	}
	return err
}

func (d *Draft) checkStagedEnd(t *types.Edge, id string, label uint32) error {
	marked := d.Mark(id).Refuse(id)
	if label != 0 && d.LiveVertex(id).Label != label {
		return fault.NotFound.Errorf("%s edges need the object %s of type %s", t.Name, fault.Quote(id), d.Schema.LabelName(label))
	}
	return marked
}

// CheckProps checks that an edge of a type may have these properties.
func CheckProps(id EdgeID, props string) error {
	if err := checkDeclared(id.Type.Declared(), props); err != nil || len(id.Type.Filters) == 0 {
		return err
	}
	return (&Edge{EdgeID: id}).CheckFilters(id.Type.Filters, props)
}

// EndLoad takes a load out of the schema. With publish, its type gets the number of its lists.
func (d *Draft) EndLoad(load types.BulkLoad, publish bool) {
	next := d.NextSchema().Clone()
	next.Loads = slices.DeleteFunc(next.Loads, func(l types.BulkLoad) bool { return l.Job == load.Job })
	for part := range int64(PartsAtOnce) {
		if r := d.Row(TallyRow(load.Number, part)); r.Data() != "" {
			r.SetData("")
			r.Erase()
		}
	}
	if publish {
		t := &next.Edges[slices.IndexFunc(next.Edges, func(t types.Edge) bool { return t.ID == load.Type })]
		t.Former = append(slices.Clip(t.Former), t.ID)
		t.ID = load.Number
		d.Renumber(next)
		return
	}
	d.SetSchema(next)
}

// EraseStaged removes the header of an abandoned list, whose columns are gone. Its number is never used again, so
// the floor of versions need not rise.
func (d *Draft) EraseStaged(key string) {
	id, code, _ := layout.SplitKey(key)
	l := d.list(id, code)
	set(d, &l.count, 0)
	l.row.Erase()
	d.MoveEpoch()
}
