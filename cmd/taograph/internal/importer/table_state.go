package importer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/taograph/taograph/cmd/taograph/internal/importer/internal/binlog"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/oldtable"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
)

const (
	// The object of stateType for an edge type has a property for each import into that: its checkpoint.
	stateType   = valid.ImportType
	stateFormat = 1
	savePause   = time.Second
)

// state is how far an import has got.
type state struct {
	Format  int    `json:"format"`
	Mapping string `json:"mapping"` // a hash
	Server  string `json:"server"`
	// Flags is zero in a checkpoint of the first release, whose name is then that of its tables.
	Flags flags `json:"flags,omitzero"`
	Named bool  `json:"named,omitzero"` // by the user
	// Began is when the latest run of the copy did, by the source's clock.
	Began time.Time `json:"began,omitzero"`
	// Table and Key are the last row that was copied, until all are.
	Table  string   `json:"table,omitzero"`
	Key    []string `json:"key,omitzero"`
	Copied bool     `json:"copied,omitzero"`
	// Position is zero unless the binary log has had every change since the copy began.
	Position binlog.Position `json:"position,omitzero"`
	// Parents is Cascades.Ordinals as of Position.
	Parents map[string]int `json:"parents,omitzero"`
	// Followed is when a follower last saved it.
	Followed time.Time `json:"followed,omitzero"`
}

// flags are those of an import. They tell it from the others into its type, and tell those which edges it has.
type flags struct {
	Address string `json:"address"`
	selection
	Columns  string `json:"columns"`
	Deleted  string `json:"deleted,omitzero"`
	TimeUnit string `json:"time_unit,omitzero"`
	Zone     string `json:"time_zone,omitzero"`
}

// selection is the flags in which two imports from one server differ, and not just two runs of one.
type selection struct {
	Database string `json:"database"`
	Tables   string `json:"tables"`
	From     string `json:"from"`
	To       string `json:"to"`
	Where    string `json:"where,omitzero"`
	oldtable.Prefixes
}

func flagsOf(s *oldtable.Source) flags {
	f := flags{Address: s.Config.Addr, Columns: s.Columns, Deleted: s.Deleted, TimeUnit: s.TimeUnit, Zone: s.Zone}
	f.selection = selection{Database: s.Config.DBName, Tables: s.Name, Where: s.Where, Prefixes: s.Prefixes()}
	f.From, f.To = s.EndColumns()
	return f
}

func (f flags) tables() string { return f.Address + "/" + f.Database + "/" + f.Tables }

func (f flags) spec() oldtable.Spec {
	return oldtable.Spec{
		Name: f.Tables, Columns: f.Columns, Where: f.Where, Deleted: f.Deleted,
		FromPrefix: f.FromPrefix, ToPrefix: f.ToPrefix, TimeUnit: f.TimeUnit, Zone: f.Zone,
	}
}

// mapping returns the hash of the flags, had they that zone. Checkpoints hold it, so the hashed text must never change.
func (f flags) mapping(zone string) string {
	text := fmt.Appendf(nil, `{"" %q %q %q %q %q %q %q %q}`,
		f.Tables, f.Columns, f.Where, f.Deleted, f.FromPrefix, f.ToPrefix, f.TimeUnit, zone)
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

// defaultName returns the name of the checkpoint of an import that the user has not named. It is stored, as mapping is.
func (f flags) defaultName() string {
	text := fmt.Appendf(nil, "{%q %q %q %q %q {%q %q}}", f.Database, f.Tables, f.From, f.To, f.Where, f.FromPrefix, f.ToPrefix)
	return fmt.Sprintf("%s#%.4x", f.tables(), sha256.Sum256(text))
}

// readsAs reports whether a checkpoint's import makes the same edge of each row.
func (f flags) readsAs(s state) bool {
	if cmp.Or(f.Zone, "UTC") == "UTC" {
		return s.Mapping == f.mapping("") || s.Mapping == f.mapping("UTC")
	}
	return s.Mapping == f.mapping(f.Zone)
}

// selectsAs reports whether a checkpoint's import takes the same rows, from whichever server.
func (f flags) selectsAs(s state) bool {
	if s.Flags == (flags{}) {
		return f.readsAs(s) || s.Mapping == f.mapping("")
	}
	return s.Flags.selection == f.selection
}

// tablesOf returns the address, the database and the tables of a checkpoint's import.
func tablesOf(name string, s state) string {
	if s.Flags == (flags{}) {
		return name
	}
	return s.Flags.tables()
}

func stateID(edgeType string) string { return valid.ImportPrefix + edgeType }

// states returns the checkpoints of all imports into a type, by name.
func (t *Table) states(ctx context.Context, edgeType string) (all map[string]state, _ error) {
	results, err := t.send(ctx, []tao.Call{tao.ObjectGet{ID: stateID(edgeType), Consistency: tao.Consistency{Strong: true}}})
	if errors.Is(err, tao.ErrNotFound) {
		return nil, nil
	} else if err == nil && results[0].Object.Props.Unmarshal(&all) != nil {
		err = fault.Corrupt.Errorf("the object %s is damaged: delete it, and run the import again", stateID(edgeType))
	}
	return all, err
}

func firstState(all map[string]state, meets func(name string, s state) bool) string {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if meets(name, all[name]) {
			return name
		}
	}
	return ""
}

// ownState returns the name of this import's checkpoint, or "". One that has no name yet may be given one.
func (t *Table) ownState(all map[string]state) (string, error) {
	f := flagsOf(t.source)
	same := func(name string, s state) bool { return tablesOf(name, s) == f.tables() && f.selectsAs(s) }
	if s, exists := all[t.o.Name]; exists {
		if !same(t.o.Name, s) && !t.o.Restart {
			return "", fault.Conflict.Errorf("the import named %s is of %s, with its own filter, ends and prefixes: "+
				"give the same as then, or another --name, or --restart to replace it", fault.Quote(t.o.Name), tablesOf(t.o.Name, s))
		}
		return t.o.Name, nil
	}
	name := firstState(all, func(name string, s state) bool { return same(name, s) && (t.o.Name == "" || !s.Named) })
	if name != "" || t.o.Name != "" {
		return name, nil
	}
	// An import without a filter takes every row, so one with a filter is not a second import but a change to it.
	return firstState(all, func(name string, s state) bool {
		unfiltered := f
		unfiltered.Where = ""
		if s.Named || tablesOf(name, s) != f.tables() {
			return false
		}
		if f.Where == "" {
			s.Flags.Where = ""
		}
		return unfiltered.selectsAs(s)
	}), nil
}

// findState is loadState for a run that saves none.
func (t *Table) findState(ctx context.Context) error {
	all, err := t.states(ctx, t.o.Type)
	if err == nil {
		t.name, err = t.ownState(all)
	}
	t.state = all[t.name]
	return err
}

// loadState takes up this import's checkpoint, or starts one.
func (t *Table) loadState(ctx context.Context) error {
	all, err := t.states(ctx, t.o.Type)
	if err == nil {
		t.name, err = t.ownState(all)
	}
	if err == nil {
		err = t.checkState(all)
	}
	if err != nil {
		return err
	}
	f := flagsOf(t.source)
	t.state = all[t.name]
	if t.name == "" || t.o.Restart {
		t.state = state{Format: stateFormat, Mapping: f.mapping(f.Zone), Server: t.source.Server, Named: t.state.Named}
	}
	t.state.Flags, t.state.Named = f, t.state.Named || t.o.Name != ""
	if all != nil {
		return nil
	}
	if _, err = t.send(ctx, []tao.Call{tao.ObjectAdd{ID: stateID(t.o.Type), Type: stateType}}); errors.Is(err, tao.ErrConflict) {
		return nil
	}
	return err
}

func (t *Table) checkState(all map[string]state) error {
	f := flagsOf(t.source)
	switch stored, found := all[t.name]; {
	case !found:
		return t.checkNew(all)
	case t.o.Restart:
	case stored.Format > stateFormat:
		return fault.Invalid.Errorf("a newer release has run this import: use that, or give --restart")
	case !f.readsAs(stored):
		return fault.Conflict.Errorf("this table has been imported with other columns, filters or times: " +
			"give the same flags as then, or --restart to replace that import, or --name NAME if this is a second one")
	case stored.Server != t.source.Server:
		return fault.Conflict.Errorf("%s is another server than when the import began, with another binary log: %s",
			f.Address, binlog.StartAgain)
	}
	return nil
}

// checkNew refuses a new import that may be meant to go on with an earlier one, or to replace it. Its fresh copy
// would silently keep the edges that only the earlier one had.
func (t *Table) checkNew(all map[string]state) error {
	f := flagsOf(t.source)
	alias := firstState(all, func(name string, s state) bool {
		return s.Server == t.source.Server && tablesOf(name, s) != f.tables() && f.selectsAs(s) &&
			(s.Flags != flags{} || strings.HasSuffix(name, strings.TrimPrefix(f.tables(), f.Address)))
	})
	if alias != "" && !t.o.Restart {
		return fault.Conflict.Errorf("this table has been imported from the same server as %s: "+
			"give that address, or --restart and then --repair",
			tablesOf(alias, all[alias]))
	}
	rival := firstState(all, func(name string, s state) bool {
		return !s.Named && tablesOf(name, s) == f.tables() && t.overlaps(s.Flags.Prefixes)
	})
	if rival != "" && t.o.Name == "" {
		return fault.Conflict.Errorf("this table has been imported into %s with other flags: give --name NAME if this is a second import, "+
			"or --name '%s' --restart and then --repair if it replaces that one", t.o.Type, rival)
	}
	return nil
}

// save passes over a call that comes soon after the last, unless it is urgent.
func (t *Table) save(ctx context.Context, urgent bool) error {
	if !urgent && time.Since(t.saved) < savePause {
		return nil
	}
	f := t.state.Flags
	name := cmp.Or(t.o.Name, t.name, f.defaultName())
	changes := map[string]*state{name: &t.state}
	if t.name != "" && t.name != name {
		changes[t.name] = nil
	}
	props, err := graph.MarshalProps(changes)
	t.saved = time.Now()
	if err == nil {
		_, err = t.send(ctx, []tao.Call{tao.ObjectUpdate{ID: stateID(t.o.Type), Props: props}})
	}
	if err == nil {
		t.name = name
	}
	return err
}

// dropPosition keeps a later run from following over a gap, once the cause of that has been put right. It returns the cause.
func (t *Table) dropPosition(ctx context.Context, cause error) error {
	if !errors.Is(cause, binlog.ErrIncomplete) || t.state.Position == (binlog.Position{}) || t.state.Server != t.source.Server {
		return cause
	}
	t.state.Position = binlog.Position{}
	if err := t.save(ctx, true); err != nil {
		return fmt.Errorf("%w; then %s (%w)", cause, binlog.StartAgain, err)
	}
	return fmt.Errorf("%w; then %s", cause, binlog.StartAgain)
}
