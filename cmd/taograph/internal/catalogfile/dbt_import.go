package catalogfile

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/cmd/taograph/internal/textfile"
)

// batchNodes is how many models go in one call, with their columns.
const batchNodes = 50

// DBTSummary says what an import read and did.
type DBTSummary struct {
	Models    int64 `json:"models"`
	Seeds     int64 `json:"seeds"`
	Sources   int64 `json:"sources"`
	Snapshots int64 `json:"snapshots"`
	Columns   int64 `json:"columns"`
	Changes
}

type dbtImport struct {
	Target
	manifest *artifact
	built    map[string]dbtNode // the catalog's nodes
	sent     map[string]bool    // qualified names, but for those of columns
	badTags  map[string]bool
	summary  DBTSummary
}

// Len returns the number of models, seeds, sources and snapshots of files that passed Check.
func (d *DBT) Len() int64 { return int64(len(d.manifest.nodes)) }

// Import stores a project as it is now, and deletes what it no longer has. It stores nothing from
// files that are older than those it had before.
func (d *DBT) Import(ctx context.Context, t Target) (DBTSummary, error) {
	if err := d.Check(); err != nil {
		return DBTSummary{}, err
	}
	im := &dbtImport{Target: t, manifest: d.manifest, sent: map[string]bool{}, badTags: map[string]bool{}}
	if _, err := call(ctx, t, t.DefineTypes, catalog.DefineTypes{TypeDefs: dbtTypes()}); err != nil {
		return DBTSummary{}, fmt.Errorf("defining the types for dbt: %w", err)
	}
	newest, err := im.checkAge(ctx, d.catalog)
	if err == nil && newest {
		err = im.run(ctx)
	}
	for _, tag := range slices.Sorted(maps.Keys(im.badTags)) {
		t.Notify(fmt.Sprintf("the tag %s is left out: a label is up to 50 letters, digits, hyphens and underscores", textfile.Show(tag)))
	}
	return im.summary, err
}

func (im *dbtImport) run(ctx context.Context) error {
	s := &im.summary
	counts := map[string]*int64{dbtModel: &s.Models, dbtSeed: &s.Seeds, dbtSource: &s.Sources, dbtSnapshot: &s.Snapshots}
	all := slices.Sorted(maps.Keys(im.manifest.nodes))
	for ids := range slices.Chunk(all, batchNodes) {
		stored, err := im.storedColumns(ctx, ids)
		if err != nil {
			return err
		}
		groups := make([][]catalog.Entity, len(ids))
		for i, id := range ids {
			groups[i] = im.resource(id, stored[dbtName(id)])
			*counts[dbtTypeOf(id)]++
			s.Columns += int64(len(groups[i]) - 1)
		}
		if err := im.send(ctx, ids, groups); err != nil {
			return err
		}
		im.Progress(int64(len(im.sent)))
	}
	for ids := range slices.Chunk(all, batchItems) {
		groups := make([][]catalog.Entity, len(ids))
		for i, id := range ids {
			groups[i] = im.build(id)
		}
		if err := im.send(ctx, ids, groups); err != nil {
			return err
		}
	}
	return im.prune(ctx)
}

// send stores the entities of some nodes. If they are refused, or too many, it halves them.
func (im *dbtImport) send(ctx context.Context, ids []string, groups [][]catalog.Entity) error {
	entities := slices.Concat(groups...)
	if len(entities) == 0 {
		return nil
	}
	done, err := call(ctx, im.Target, im.Upsert, catalog.Upsert{Entities: entities, Sync: true})
	if half := len(ids) / 2; refused(err) && half > 0 {
		if err := im.send(ctx, ids[:half], groups[:half]); err != nil {
			return err
		}
		return im.send(ctx, ids[half:], groups[half:])
	}
	if err != nil {
		return fmt.Errorf("%s: line %d: %s: %w (the import is safe to run again)",
			im.manifest.file, im.manifest.nodes[ids[0]].line, ids[0], err)
	}
	im.summary.add(done)
	for _, group := range groups {
		if len(group) > 0 {
			im.sent[qualifiedName(group[0].Attributes)] = true
		}
	}
	return nil
}

// storedColumns is the active columns of a node.
type storedColumns struct {
	// built are those that a catalog gave, which are the ones with a position.
	built map[string]dbtColumn
	all   []catalog.Ref
}

// storedColumns returns those of the nodes that the catalog lacks, by the node's qualified name.
func (im *dbtImport) storedColumns(ctx context.Context, ids []string) (map[string]storedColumns, error) {
	var refs []catalog.Ref
	for _, id := range ids {
		if _, ok := im.built[id]; !ok {
			refs = append(refs, dbtRef(id))
		}
	}
	if len(refs) == 0 {
		return nil, nil
	}
	found, err := call(ctx, im.Target, im.Get, catalog.Get{Refs: refs, SkipMissing: true, Children: "brief"})
	if err != nil {
		return nil, err
	}
	stored := map[string]storedColumns{}
	for _, e := range found.Entities {
		columns := storedColumns{built: map[string]dbtColumn{}}
		for _, ref := range e.RelationshipAttributes["columns"].Items {
			var c struct {
				Name     string   `json:"name"`
				Type     string   `json:"type"`
				Position *float64 `json:"position"`
			}
			child := found.Referred[ref.GUID]
			if err := child.Attributes.Unmarshal(&c); err != nil {
				return nil, err
			}
			if child.Status != catalog.Active {
				continue
			}
			columns.all = append(columns.all, catalog.Ref{GUID: ref.GUID})
			if c.Position != nil {
				columns.built[c.Name] = dbtColumn{Type: c.Type, Index: *c.Position}
			}
		}
		stored[qualifiedName(e.Attributes)] = columns
	}
	return stored, nil
}

// prune deletes what the project no longer declares. Its packages are left alone, since other
// projects may use them too.
func (im *dbtImport) prune(ctx context.Context) error {
	project := im.manifest.metadata.Project
	if project == "" { // before dbt 1.6
		return nil
	}
	var gone []catalog.Ref
	search := catalog.Search{
		Types: []string{dbtResource, dbtBuild}, Limit: batchItems,
		Where: &catalog.Filter{Attribute: "package", Operator: "eq", Value: project},
	}
	for more := true; more; more = search.Cursor != "" {
		page, err := call(ctx, im.Target, im.Search, search)
		if err != nil {
			return err
		}
		for _, h := range page.Entities {
			if name := qualifiedName(h.Attributes); !im.sent[name] && strings.HasSuffix(name, dbtName("")) {
				gone = append(gone, catalog.Ref{GUID: h.GUID})
			}
		}
		search.Cursor = page.NextCursor
	}
	for refs := range slices.Chunk(gone, batchNodes) {
		done, err := call(ctx, im.Target, im.Delete, catalog.Delete{Refs: refs})
		im.summary.add(done)
		if err != nil {
			return err
		}
	}
	return nil
}
