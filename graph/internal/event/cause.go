package event

// Cause is why a change happened that no caller made directly. The numbers are stored.
type Cause uint8

// The causes.
const (
	Direct Cause = iota
	Hide
	Unhide
	Delete
	Purge
	Expired
	Capped
)

// causeShift puts a Cause in the top bits of its event's first byte.
const causeShift = 5

var causeNames = [...]string{Hide: "hide", Unhide: "unhide", Delete: "delete", Purge: "purge", Expired: "expired", Capped: "capped"}

// String returns the name that a watch gives, which is empty for Direct.
func (c Cause) String() string { return causeNames[c] }
