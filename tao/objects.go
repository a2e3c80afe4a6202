package tao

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

func (ObjectAdd) isCall() {}

// ObjectGet returns an object. A missing one is ErrNotFound.
type ObjectGet struct {
	ID string `json:"id"`
	Consistency
}

func (ObjectGet) isCall() {}

// ObjectUpdate sets each field of Props in an object, or removes it where the value is
// null. A missing object is ErrNotFound.
type ObjectUpdate struct {
	ID    string `json:"id"`
	Props Props  `json:"props,omitzero"`
	// Increment adds a number to each of its fields, as in {"views": 1}, exactly. A missing field is 0. The sums
	// are in the reply's Values. Only a RequestID makes it safe to send again after ErrOutcomeUnknown.
	Increment Props  `json:"increment,omitzero"`
	RequestID string `json:"request_id,omitzero"` // as in AssocAdd
}

func (ObjectUpdate) isCall() {}

// ObjectDelete deletes an id's object and its associations, as [graph.DeleteVertex] describes.
type ObjectDelete struct {
	ID        string `json:"id"`
	RequestID string `json:"request_id,omitzero"` // as in AssocAdd
}

func (ObjectDelete) isCall() {}

// ObjectHide takes an id out of every list and count, as [graph.HideVertex] describes.
type ObjectHide struct {
	ID        string `json:"id"`
	RequestID string `json:"request_id,omitzero"` // as in AssocAdd
}

func (ObjectHide) isCall() {}

// ObjectUnhide brings a hidden id back, as [graph.UnhideVertex] describes.
type ObjectUnhide struct {
	ID        string `json:"id"`
	RequestID string `json:"request_id,omitzero"` // as in AssocAdd
}

func (ObjectUnhide) isCall() {}

// ObjectPurge erases an id everywhere, as [graph.PurgeVertex] describes.
type ObjectPurge struct {
	ID        string `json:"id"`
	RequestID string `json:"request_id,omitzero"` // as in AssocAdd
}

func (ObjectPurge) isCall() {}
