package catalogfile

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/taograph/taograph/catalog"
)

// keepPropagated gives entities, as their own, the propagated classifications that the lineage did not
// bring them again. An export often lacks the source, or a step on the way.
func (im *atlasImport) keepPropagated(ctx context.Context, records *spool) error {
	propagated := map[string][]catalog.Classification{} // by guid
	bytes, kept := 0, 0
	flush := func() error {
		n, err := im.addMissing(ctx, propagated)
		clear(propagated)
		bytes, kept = 0, kept+n
		return err
	}
	err := records.each(func(r record, size int) error {
		self := im.index.byGUID[scoped(r.File, r.Entity.GUID)]
		for _, c := range r.Entity.Classifications {
			if im.latest(r) && c.EntityGUID != "" && im.index.byGUID[scoped(r.File, c.EntityGUID)] != self {
				c.EntityGUID = ""
				propagated[self.guid] = append(propagated[self.guid], c)
			}
		}
		if len(propagated[self.guid]) > 0 {
			bytes += size
		}
		if len(propagated) < batchItems && bytes < batchBytes {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	if kept > 0 {
		im.Notify(fmt.Sprintf("entities that now have a propagated classification as their own, "+
			"since the files lack its source or its path: %d", kept))
	}
	return err
}

// addMissing returns how many entities lacked any.
func (im *atlasImport) addMissing(ctx context.Context, wanted map[string][]catalog.Classification) (int, error) {
	var refs []catalog.Ref
	for _, guid := range slices.Sorted(maps.Keys(wanted)) {
		refs = append(refs, catalog.Ref{GUID: guid})
	}
	add := catalog.Upsert{Partial: true, Classifications: "add"}
	err := im.headers(ctx, refs, func(h catalog.Header) {
		missing := slices.DeleteFunc(wanted[h.GUID], func(c catalog.Classification) bool {
			return slices.Contains(h.ClassificationNames, c.TypeName)
		})
		if len(missing) > 0 {
			add.Entities = append(add.Entities, catalog.Entity{
				GUID: h.GUID, TypeName: h.TypeName, Status: h.Status, Classifications: missing,
			})
		}
	})
	if err != nil || len(add.Entities) == 0 {
		return 0, err
	}
	return im.tag(ctx, add)
}

// tag passes over an entity that may not have its classifications as its own, with a note.
func (im *atlasImport) tag(ctx context.Context, add catalog.Upsert) (int, error) {
	_, err := call(ctx, im.Target, im.Upsert, add)
	switch {
	case !refused(err):
		return len(add.Entities), err
	case len(add.Entities) == 1:
		im.Notify(fmt.Sprintf("a propagated classification is left out, since the files lack its source or its path: %v", err))
		return 0, nil
	}
	tagged := 0
	for half := range slices.Chunk(add.Entities, (len(add.Entities)+1)/2) {
		add.Entities = half
		n, err := im.tag(ctx, add)
		tagged += n
		if err != nil {
			return tagged, err
		}
	}
	return tagged, nil
}
