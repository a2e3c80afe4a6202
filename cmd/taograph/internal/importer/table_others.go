package importer

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/oldtable"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
)

// others is who else may write the edges that have this import's prefixes.
type others struct {
	// siblings are the imports from the same tables. Their rows are read with this one's, so that all agree on each edge.
	siblings []*oldtable.Source
	opened   map[flags]*oldtable.Source
	// foreign names the imports whose rows are out of reach. An edge that has no row here may be theirs.
	foreign []string
	// cutOver, unless zero, is since when the application writes them to taograph alone.
	cutOver   time.Time
	cutOverID string // that holds the record
}

func (t *Table) overlaps(p oldtable.Prefixes) bool {
	own := t.source.Prefixes()
	return own.Overlaps(p) || t.symmetric && own.Overlaps(p.Reversed())
}

func (t *Table) readSiblings(ctx context.Context) error {
	all, err := t.states(ctx, t.o.Type)
	if err != nil {
		return err
	}
	t.siblings, t.foreign = nil, nil
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if name == t.name || !t.overlaps(all[name].Flags.Prefixes) {
			continue
		}
		switch sibling, err := t.openSibling(ctx, all[name].Flags); {
		case err != nil:
			return err
		case sibling != nil:
			t.siblings = append(t.siblings, sibling)
		default:
			t.foreign = append(t.foreign, name+" in the object "+stateID(t.o.Type))
		}
	}
	return nil
}

// readOthers also finds the imports that name the type by its inverse.
func (t *Table) readOthers(ctx context.Context) error {
	if err := t.readSiblings(ctx); err != nil || t.inverse == "" {
		return err
	}
	all, err := t.states(ctx, t.inverse)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if t.overlaps(all[name].Flags.Reversed()) {
			t.foreign = append(t.foreign, name+" in the object "+stateID(t.inverse))
		}
	}
	return err
}

// openSibling returns nil for an import of other tables, and for one whose rows cannot be looked up.
func (t *Table) openSibling(ctx context.Context, f flags) (s *oldtable.Source, _ error) {
	if f.tables() != flagsOf(t.source).tables() {
		return nil, nil
	}
	s = t.opened[f]
	if s != nil && len(s.Tables) >= len(t.source.Tables) {
		return s, nil
	}
	err := t.retry(ctx, func() (err error) {
		s, err = t.source.With(ctx, f.spec())
		return err
	})
	if transient(err) {
		return nil, err
	} else if err != nil || s.Indexed() != nil {
		return nil, nil
	}
	if t.opened == nil {
		t.opened = map[flags]*oldtable.Source{}
	}
	t.opened[f] = s
	return s, nil
}

func (t *Table) describeForeign() string {
	return fmt.Sprintf("%s also comes from the import %s; if it no longer does, remove that property",
		t.o.Type, strings.Join(t.foreign, ", and from "))
}

// readCutOver finds the first that bears on this import's edges, by either name of their type.
func (t *Table) readCutOver(ctx context.Context) error {
	for _, name := range []string{t.o.Type, t.inverse} {
		if name == "" || !t.cutOver.IsZero() {
			continue
		}
		results, err := t.send(ctx, []tao.Call{tao.AssocRange{
			From: valid.CutOverPrefix + name, Type: valid.CutOverType, Limit: valid.MaxPage, OldestFirst: true,
			Consistency: tao.Consistency{Strong: true},
		}})
		if fault.CodeOf(err) == fault.Invalid { // nothing has declared the type yet
			return nil
		} else if err != nil {
			return err
		}
		for _, record := range results[0].Assocs {
			var p oldtable.Prefixes
			_ = record.Props.Unmarshal(&p) // none cover every edge
			if name == t.inverse {
				p = p.Reversed()
			}
			if t.overlaps(p) && t.cutOver.IsZero() {
				t.cutOver, t.cutOverID = record.Time, record.From
			}
		}
	}
	return nil
}

// refuseAfterCutOver is for what would write the table's rows as they are now.
func (t *Table) refuseAfterCutOver(ctx context.Context, what string) error {
	if err := t.readCutOver(ctx); err != nil || t.cutOver.IsZero() {
		return err
	}
	return fault.Conflict.Errorf("the application has been graph-only for %s since %s, "+
		"so the table is out of date and %s would undo its writes: "+
		"only if the table is the truth again, run taograph object delete %s first",
		t.o.Type, t.cutOver.Format(time.RFC3339), what, t.cutOverID)
}
