package types

// Ranking orders ids by the length of one of their lists.
type Ranking struct {
	ID       uint32 `json:"id"`
	Incoming bool   `json:"incoming,omitzero"`
	Window   int64  `json:"window,omitzero"` // microseconds, or 0 for all time
}
