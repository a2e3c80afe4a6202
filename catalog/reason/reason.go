// Package reason says more closely than a fault code why the catalogue refused a call. Atlas's
// REST API has an error code for each.
package reason

import (
	"errors"
	"fmt"

	"github.com/taograph/taograph/internal/fault"
)

// Reason is the cause of a refusal. errors.Is matches it.
type Reason struct {
	name string
	code fault.Code
}

// The reasons.
var (
	NoType         = define("no such type", fault.NotFound)
	WrongType      = define("not a type of that kind", fault.Invalid) // named by an entity, a search or a relationship
	BadDefinition  = define("invalid type definition", fault.Invalid)
	TypeExists     = define("the type exists", fault.Conflict)
	TypeInUse      = define("the type is in use", fault.Conflict)
	NoGUID         = define("no entity with that guid", fault.NotFound)
	NoName         = define("no entity with that unique attribute", fault.NotFound)
	NoReference    = define("a reference leads nowhere", fault.NotFound)
	BadValue       = define("invalid or missing attribute", fault.Invalid)
	NoAttribute    = define("no such attribute", fault.Invalid) // named by a search or a lookup
	BadLabel       = define("invalid label", fault.Invalid)
	NameTaken      = define("the unique attribute is taken", fault.Conflict)
	Classified     = define("the entity has the classification", fault.Invalid)
	NotClassified  = define("the entity lacks the classification", fault.Invalid)
	Inherited      = define("the classification was propagated", fault.Invalid)
	NotFor         = define("the classification is not for that type", fault.Invalid)
	NoRelationship = define("no such relationship", fault.NotFound)
	Related        = define("the relationship exists", fault.Conflict)
	BadEnd         = define("the end is of the wrong type", fault.Invalid)
)

var byName = map[string]Reason{}

func define(name string, code fault.Code) Reason {
	byName[name] = Reason{name, code}
	return byName[name]
}

// Named returns the reason whose Error is name, which is how one crosses the network.
func Named(name string) (Reason, bool) {
	r, ok := byName[name]
	return r, ok
}

func (r Reason) Error() string { return r.name }

// Errorf returns an error with this reason and its fault code.
func (r Reason) Errorf(format string, args ...any) error {
	return r.code.Errorf("%w", explained{r, fmt.Sprintf(format, args...)})
}

type explained struct {
	reason  Reason
	message string
}

func (e explained) Error() string { return e.message }
func (e explained) Unwrap() error { return e.reason }

// Of returns the reason of err, or the zero Reason.
func Of(err error) Reason {
	r, _ := errors.AsType[Reason](err)
	return r
}
