package memory

import "context"

const (
	// RequestCopies is how many times its size a request takes: as it arrived and decoded, and then as rows and as a
	// log record.
	RequestCopies = 4
	// CallBytes is what any request takes, for its goroutine and its buffers.
	CallBytes = 8 << 10
	// CellBytes is what a stored cell takes beside its text.
	CellBytes = 64

	// maxReplyCopy lets the largest reply that the API allows fit the default budget.
	maxReplyCopy = 256 << 20
	intakeStep   = 32 << 10
)

// Request returns what a request of a size takes, until it is answered.
func Request(size int) int { return CallBytes + RequestCopies*size }

// Reply returns what a reply of a size takes: itself, and its encoded copy.
func Reply(size int) int { return size + min(size, maxReplyCopy) }

// Holding is the memory of something that grows, and is kept for a part of a call. It is taken in steps, so a small one
// never takes the budget's lock. The zero value is empty.
type Holding struct{ size, taken int }

// Add counts n more bytes against the lease of ctx.
func (h *Holding) Add(ctx context.Context, n int) error {
	h.size += n
	if h.size-h.taken < intakeStep {
		return nil
	}
	err := From(ctx).Take(ctx, h.size-h.taken)
	if err == nil {
		h.taken = h.size
	}
	return err
}

// Drop counts n bytes fewer. What was taken for them stays, for later Adds.
func (h *Holding) Drop(n int) { h.size -= n }

// Release gives back all that Add took.
func (h *Holding) Release(ctx context.Context) {
	if h.taken > 0 {
		From(ctx).Give(h.taken)
	}
}

// Intake reserves memory for one read from storage, whose size is known only as its cells arrive.
type Intake struct {
	lease          *Lease
	size, reserved int
}

// NewIntake returns an Intake on the lease of ctx.
func NewIntake(ctx context.Context) Intake { return Intake{lease: From(ctx)} }

// Add is called before a cell of n bytes is copied. It reserves twice that, since cells are copied again into an
// answer. It does so in steps, so a small read never takes the budget's lock.
func (in *Intake) Add(ctx context.Context, n int) error {
	in.size += n + CellBytes
	in.lease.CountRead(n + CellBytes)
	if in.size-in.reserved < intakeStep {
		return nil
	}
	in.reserved = in.size
	return in.lease.Reserve(ctx, 2*in.size)
}
