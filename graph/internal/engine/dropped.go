package engine

import (
	"strings"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
)

// FreeRow deletes some columns of a row of a dropped type, and with last the row too. It empties the header at once,
// so a reader with an older schema finds an empty list and not a damaged one. The row's number is never used again, so
// the floor of versions need not rise.
func (d *Draft) FreeRow(row kcv.Row, columns []string, last bool) {
	r := d.Row(row)
	if r.stored.Version == 0 { // another process has taken this step
		return
	}
	if row.Store == layout.EdgeStore {
		set(d, &r.note, list.Delta{}.Encode())
	}
	r.SetData("")
	for _, column := range columns {
		r.Delete(column)
	}
	if last {
		r.Erase()
		d.MoveEpoch()
	}
}

// FreeVertices erases those of some rows that still have a vertex of a dropped type.
func (d *Draft) FreeVertices(label uint32, keys []string) {
	next := d.NextSchema()
	for _, key := range keys {
		r := d.Row(kcv.Row{Store: layout.EdgeStore, Key: key})
		if v, _ := layout.DecodeVertex(key, r.data); v.Label == label { // a damaged one is of no type
			r.SetData("")
			r.Erase()
			next.Floor = max(next.Floor, r.nextVersion())
		}
	}
	d.SetSchema(next)
}

// MoveImports gives what the importer of tables keeps under the name of an edge type, its checkpoints and the
// cut-overs, to another name. Without one, it deletes them: a new type of the old name has had no import.
func (d *Draft) MoveImports(name, newName string) error {
	if v := d.Vertex(valid.ImportPrefix + name); d.Schema.LabelName(v.Label) == valid.ImportType {
		if err := d.SetVertex(valid.ImportPrefix+name, layout.Vertex{}); err != nil {
			return err
		}
		if newName != "" {
			if err := d.SetVertex(valid.ImportPrefix+newName, v); err != nil {
				return err
			}
		}
	}
	cutOver, declared := d.Schema.FindSide(valid.CutOverType)
	if !declared || len(cutOver.Databases) > 0 {
		return nil
	}
	from, newFrom := valid.CutOverPrefix+name, valid.CutOverPrefix+newName
	for _, id := range d.list(from, cutOver.List()).members() {
		old := d.Edge(id)
		was := old.Get()
		old.Set(list.Edge{})
		if newName == "" || !was.Exists() {
			continue
		}
		moved := NewEdgeID(newFrom, cutOver, newFrom+strings.TrimPrefix(id.To, from), id.Key)
		if err := d.Edge(moved).Put(was.Time, was.Props); err != nil {
			return err
		}
	}
	return nil
}
