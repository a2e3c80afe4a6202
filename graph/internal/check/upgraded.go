package check

import (
	"context"
	"errors"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/internal/snapshot"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// What format 1 lacks is checked only once the upgrade has filled it in.

func (c *checker) addTombstone(it snapshot.Item) {
	t := c.row.typ
	id := engine.EdgeAt(t, it.ID, it.List, it.Edge.Peer)
	if !c.view.Schema.Upgraded() || t.OneWay || (t.Symmetric && id.From == id.To) {
		return
	}
	sign := +1
	if it.Second(t) {
		sign = -1
	}
	it.Edge.Peer = ""
	c.claim(claim{edgeID: id, edge: it.Edge, deleted: true}, sign)
}

// claimListed claims that a vertex is in the index of its type.
func (c *checker) claimListed(typeName, id string, sign int) {
	if c.view.Schema.Upgraded() {
		c.claim(claim{index: "of the type " + typeName, id: id}, sign)
	}
}

func (c *checker) addTypeIndex(ctx context.Context, label types.Label) error {
	row := index.TypeRow(label.ID)
	for cell, err := range c.view.Scan(ctx, row.Store, row.Key, row.Key+"\x00") {
		switch {
		case errors.Is(err, kcv.ErrCorrupt) || cell.Value != "":
			c.problem("the index of the type %s is damaged", label.Name)
		case err != nil:
			return err
		case cell.Column != "":
			c.claimListed(label.Name, cell.Column, -1)
		}
	}
	return nil
}
