package catalogfile

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/graph"
)

// maxAhead is how far a file's time may be in the future. A later one would shut out every other file until then.
const maxAhead = 24 * time.Hour

// project is the attributes of a dbt_project.
type project struct {
	QualifiedName string    `json:"qualifiedName"`
	Manifest      time.Time `json:"manifestGenerated,omitzero"`
	Catalog       time.Time `json:"catalogGenerated,omitzero"`
}

// newest reports whether a file may be imported over one of the time held, and moves that on. A file
// that does not say when it was written may.
func (a *artifact) newest(held *time.Time) bool {
	generated, err := time.Parse(time.RFC3339, a.metadata.Generated)
	if err != nil || time.Until(generated) > maxAhead {
		return true
	}
	if generated.Before(*held) {
		return false
	}
	*held = generated
	return true
}

// checkAge leaves out a catalog that is older than one that has been imported, and reports whether
// the manifest is the newest. It records their times first, in case the import is interrupted.
func (im *dbtImport) checkAge(ctx context.Context, built *artifact) (bool, error) {
	about := im.manifest.metadata
	p := project{QualifiedName: dbtName("project." + cmp.Or(about.ProjectID, about.Project))}
	refs := []catalog.Ref{{TypeName: dbtProject, QualifiedName: p.QualifiedName}}
	found, err := call(ctx, im.Target, im.Get, catalog.Get{Refs: refs, SkipMissing: true, NoRelationships: true})
	if err == nil && len(found.Entities) > 0 {
		err = found.Entities[0].Attributes.Unmarshal(&p)
	}
	if err != nil {
		return false, err
	}
	stored := p
	leaveOut := func(a *artifact, newer time.Time) {
		im.Notify(fmt.Sprintf("%s is left out: dbt wrote it at %s, and one of %s has been imported. "+
			"To go back to it, run dbt docs generate again",
			a.file, a.metadata.Generated, newer.Format(time.RFC3339Nano)))
	}
	if !im.manifest.newest(&p.Manifest) {
		leaveOut(im.manifest, p.Manifest)
		return false, nil
	}
	switch {
	case built == nil:
		im.Notify("without catalog.json, only the columns that the project documents are read")
	case built.newest(&p.Catalog):
		im.built = built.nodes
	default:
		leaveOut(built, p.Catalog)
	}
	if p == stored {
		return true, nil
	}
	attributes, err := graph.MarshalProps(p)
	if err == nil {
		_, err = call(ctx, im.Target, im.Upsert, catalog.Upsert{Entities: []catalog.Entity{{TypeName: dbtProject, Attributes: attributes}}})
	}
	return true, err
}
