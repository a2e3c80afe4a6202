package tao

import "github.com/taograph/taograph/internal/fault"

// Errors to match with errors.Is, embedded and remote alike. A write that fails with any
// error but ErrOutcomeUnknown changed nothing.
var (
	// ErrInvalid is a bad argument: an unknown type, say, or a damaged cursor.
	ErrInvalid error = fault.Invalid
	// ErrTooLarge is properties, a batch, a request or a reply past its limit.
	ErrTooLarge error = fault.TooLarge
	// ErrNotFound is a tenant, an object or an association that the call needs.
	ErrNotFound error = fault.NotFound
	// ErrConflict is an id, a name or a declaration that clashes with what is stored.
	ErrConflict error = fault.Conflict
	// ErrTokenLost is a token whose write is not in this tenant's history.
	ErrTokenLost error = fault.TokenLost
	// ErrUnauthenticated is a key that is missing, unknown, expired or revoked.
	ErrUnauthenticated error = fault.Unauthenticated
	// ErrForbidden is a key of another tenant or of too low a role, or a suspended tenant.
	ErrForbidden error = fault.Forbidden
	// ErrOverloaded is a call that was refused for a quota, or to protect the database. Try again later.
	ErrOverloaded error = fault.Overloaded
	// ErrStorageFull is a write that would add to a tenant which has reached its quota of stored bytes.
	ErrStorageFull error = fault.StorageFull
	// ErrUnavailable is a database or a server out of reach. It is safe to try again.
	ErrUnavailable error = fault.Unavailable
	// ErrOutcomeUnknown is a write that may or may not have happened.
	ErrOutcomeUnknown error = fault.OutcomeUnknown
)

// RequirementError is the ErrConflict of a batch whose requirement does not hold. Find it with
// errors.AsType[*RequirementError]. It has one field:
//
//	Index int  in Batch.Require, of the first that does not hold
type RequirementError = fault.RequirementError
