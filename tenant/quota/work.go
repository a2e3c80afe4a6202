package quota

const (
	// UnitBytes is how much one read or write covers. A larger one counts once more for each further such amount.
	UnitBytes = 4 << 10
	// unitIDs is the same for the ids that one read looks up in a list.
	unitIDs = 64
)

// ForBytes returns the further reads or writes that one of this size counts as.
func ForBytes(n int) int { return n / UnitBytes }

// ForIDs returns the further reads that a lookup of so many ids counts as.
func ForIDs(n int) int { return n / unitIDs }
