package tao

import (
	"github.com/taograph/taograph/tao/op"
)

// ObjectAdd adds an object. An id that has one already is ErrConflict, unless Replace is set.
type ObjectAdd struct {
	// ID, if empty, is generated. Generated ids sort by time.
	ID    string `json:"id,omitzero"`
	Type  string `json:"type"`
	Props Props  `json:"props,omitzero"`
	// Replace overwrites the properties of an existing object of the same type.
	Replace   bool   `json:"replace,omitzero"`
	RequestID string `json:"request_id,omitzero"` // as in AssocAdd
}

func (o ObjectAdd) flatten(c *op.Call, _ *op.Request) error {
	*c = op.Call{Kind: op.ObjectAdd, ID: o.ID, Type: o.Type, Props: string(o.Props), Replace: o.Replace, RequestID: o.RequestID}
	return nil
}

// ObjectGet returns an object. A missing one is ErrNotFound.
type ObjectGet struct {
	ID string `json:"id"`
	Consistency
}

func (o ObjectGet) flatten(c *op.Call, r *op.Request) error {
	*c = op.Call{Kind: op.ObjectGet, ID: o.ID}
	o.addTo(r)
	return nil
}

// ObjectUpdate sets each field of Props in an object, or removes it where the value is
// null. A missing object is ErrNotFound.
type ObjectUpdate struct {
	ID        string `json:"id"`
	Props     Props  `json:"props,omitzero"`
	RequestID string `json:"request_id,omitzero"` // as in AssocAdd
}

func (o ObjectUpdate) flatten(c *op.Call, _ *op.Request) error {
	*c = op.Call{Kind: op.ObjectUpdate, ID: o.ID, Props: string(o.Props), RequestID: o.RequestID}
	return nil
}

// ObjectDelete deletes an id's object and its associations, as [graph.DeleteVertex] describes.
type ObjectDelete struct {
	ID        string `json:"id"`
	RequestID string `json:"request_id,omitzero"` // as in AssocAdd
}

func (o ObjectDelete) flatten(c *op.Call, _ *op.Request) error {
	*c = op.Call{Kind: op.ObjectDelete, ID: o.ID, RequestID: o.RequestID}
	return nil
}

// ObjectHide takes an id out of every list and count, as [graph.HideVertex] describes.
type ObjectHide struct {
	ID        string `json:"id"`
	RequestID string `json:"request_id,omitzero"` // as in AssocAdd
}

func (o ObjectHide) flatten(c *op.Call, _ *op.Request) error {
	*c = op.Call{Kind: op.ObjectHide, ID: o.ID, RequestID: o.RequestID}
	return nil
}

// ObjectUnhide brings a hidden id back, as [graph.UnhideVertex] describes.
type ObjectUnhide struct {
	ID        string `json:"id"`
	RequestID string `json:"request_id,omitzero"` // as in AssocAdd
}

func (o ObjectUnhide) flatten(c *op.Call, _ *op.Request) error {
	*c = op.Call{Kind: op.ObjectUnhide, ID: o.ID, RequestID: o.RequestID}
	return nil
}

// ObjectPurge erases an id everywhere, as [graph.PurgeVertex] describes.
type ObjectPurge struct {
	ID        string `json:"id"`
	RequestID string `json:"request_id,omitzero"` // as in AssocAdd
}

func (o ObjectPurge) flatten(c *op.Call, _ *op.Request) error {
	*c = op.Call{Kind: op.ObjectPurge, ID: o.ID, RequestID: o.RequestID}
	return nil
}
