package index

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/graph/value"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// The rows of an index start with its number:
//
//	row               column       value
//	number, hash      (header)     id      unique: locking the row decides who gets the value
//	number, hash      id           id      neither unique nor ordered
//	number            values, id   id      ordered

const (
	// orderedBytes is how much of the values an ordered index sorts by.
	orderedBytes = 700
	// mostEntries bounds the combinations that arrays give one vertex in one index.
	mostEntries    = 10_000
	mostEntryBytes = 4 << 20
)

// indexEntry is where an index holds a vertex. An empty column is the header.
type indexEntry struct {
	row    kcv.Row
	column string
}

func orderedRow(index uint32) kcv.Row {
	return kcv.Row{Store: layout.IndexStore, Key: string(binary.AppendUvarint(nil, uint64(index)))}
}

func hashedRow(index uint32, keys string) kcv.Row {
	row, hash := orderedRow(index), sha256.Sum256([]byte(keys))
	row.Key += string(hash[:20])
	return row
}

// indexRows returns the range of an index's keys. No number is the start of another.
func indexRows(index uint32) (start, end string) {
	start = orderedRow(index).Key
	return start, start + strings.Repeat("\xff", sha256.Size)
}

func cutKeys(keys string) string { return keys[:min(len(keys), orderedBytes)] }

func indexEntries(x types.Index, id string, fields value.Fields) (entries []indexEntry, err error) {
	combinations := [][]string{nil}
	for _, field := range x.On {
		keys := value.Keys(fields.Get(field))
		if len(combinations)*len(keys) > mostEntries {
			return nil, fault.TooLarge.Errorf("the arrays of %s give the index %s more than the limit of %d entries", fault.Quote(id), x.Name, mostEntries)
		}
		var longer [][]string
		for _, c := range combinations {
			for _, key := range keys {
				longer = append(longer, append(slices.Clip(c), key))
			}
		}
		combinations = longer
	}
	size := 0
	for _, c := range combinations {
		keys := strings.Join(c, "")
		if size += len(keys); size > mostEntryBytes {
			return nil, fault.TooLarge.Errorf("the arrays of %s give the index %s more than the limit of %d MiB of values", fault.Quote(id), x.Name, mostEntryBytes>>20)
		}
		if x.Ordered {
			entries = append(entries, indexEntry{orderedRow(x.ID), cutKeys(keys) + id})
		}
		switch {
		case slices.Contains(c, value.Null):
		case x.Unique:
			entries = append(entries, indexEntry{row: hashedRow(x.ID, keys)})
		case !x.Ordered:
			entries = append(entries, indexEntry{hashedRow(x.ID, keys), id})
		}
	}
	return entries, nil
}

func (d *draft) vertex(id string) (*rowDraft, layout.Vertex) {
	r := d.row(layout.Row(id, layout.VertexRow))
	v, err := layout.DecodeVertex(r.Key, r.data)
	d.damaged(err)
	return r, v
}

// setVertex makes a vertex what it is to be, or deletes it if that has no label, with its index
// entries. The label of a vertex does not change while it exists.
func (d *draft) setVertex(id string, now layout.Vertex) error {
	r, was := d.vertex(id)
	if was == now {
		return nil
	}
	label, err := d.types.LabelOf(layout.Vertex{Label: max(was.Label, now.Label)})
	if err != nil {
		return err
	}
	event := layout.Event{Kind: layout.VertexDeleted, ID: id, Type: label.ID}
	if now.Label != 0 {
		event.Kind, event.Edge = layout.VertexPut, layout.Edge{Props: now.Props, Version: d.version(r)}
		if err := checkFields(label.Name, label.Properties, now.Props); err != nil {
			return err
		}
	}
	d.setData(r, now.Encode())
	d.tell(event)
	for _, x := range label.Indexes {
		if err := d.reindex(x, id, was, now); err != nil {
			return err
		}
	}
	return nil
}

func entriesOf(x types.Index, id string, v layout.Vertex) (map[indexEntry]bool, error) {
	if v.Label == 0 {
		return nil, nil
	}
	entries, err := indexEntries(x, id, value.Parse(v.Props))
	set := make(map[indexEntry]bool, len(entries))
	for _, e := range entries {
		set[e] = true
	}
	return set, err
}

// reindex moves a vertex in one index. During a build its old entries may be missing.
func (d *draft) reindex(x types.Index, id string, was, now layout.Vertex) (err error) {
	old, _ := entriesOf(x, id, was) // too many were never entered
	entries, err := entriesOf(x, id, now)
	for e := range old {
		if entries[e] {
			continue
		}
		if r := d.row(e.row); e.column != "" {
			d.drop(r, e.column)
		} else if r.data == id {
			d.setData(r, "")
		}
	}
	for e := range entries {
		if old[e] && x.Job == "" {
			continue
		}
		switch r := d.row(e.row); {
		case e.column != "":
			d.put(r, e.column, id)
		case r.data != "" && r.data != id:
			err = fault.Conflict.Errorf("the index %s is unique, and %s has the same %s as %s", x.Name, fault.Quote(id), strings.Join(x.On, " and "), fault.Quote(r.data))
		default:
			d.setData(r, id)
		}
	}
	return err
}
