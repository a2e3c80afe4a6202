// Package decoding has what the decoders of GraphBinary and GraphSON share: their limits, and how they build values.
package decoding

import (
	"context"
	"strings"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/message"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
)

// maxBytes bounds what one message takes once it is decoded.
const maxBytes = 2 * gtype.MaxBytes

var (
	errTooLarge = fault.TooLarge.Errorf("the message is past the limit of %d MiB when it is decoded: split it", maxBytes>>20)
	// ErrTooDeep is the error for a message past message.MaxDepth.
	ErrTooDeep = fault.TooLarge.Errorf("the message is nested past the limit of %d levels", message.MaxDepth)
)

// State is that of one decoding. It keeps the first error, after which a decoder reads nothing more. Its memory is taken
// from the lease of Context, and stays taken until that is closed.
type State struct {
	Context context.Context
	Err     error

	depth   int
	size    int // of the values so far
	taken   int // that, and what their keys take
	holding memory.Holding
}

// Fail keeps err, unless it is nil or there is an error already.
func (s *State) Fail(err error) {
	if s.Err == nil {
		s.Err = err
	}
}

// Failf fails with invalid_argument.
func (s *State) Failf(format string, args ...any) {
	if s.Err == nil {
		s.Err = fault.Invalid.Errorf(format, args...)
	}
}

// Take is called before n bytes are allocated for a value, and reports whether they may be.
func (s *State) Take(n int) bool {
	s.size += n
	return s.Hold(n)
}

// Hold is Take for what is no part of a value.
func (s *State) Hold(n int) bool {
	s.taken += n
	if s.taken > maxBytes {
		s.Fail(errTooLarge)
	}
	if s.Err == nil {
		s.Err = s.holding.Add(s.Context, n)
	}
	return s.Err == nil
}

// Enter starts a value that may hold others, and Leave ends it.
func (s *State) Enter() bool {
	s.depth++
	if s.depth > message.MaxDepth {
		s.Fail(ErrTooDeep)
	}
	return s.Take(gtype.EntryBytes)
}

// Leave ends what Enter started.
func (s *State) Leave() { s.depth-- }

// Mark is a place in the decoding, from which the size of a value is measured.
type Mark int

// Mark returns the present place.
func (s *State) Mark() Mark { return Mark(s.size) }

// Key takes the memory for putting the value since a mark into a map or a set, which has so many already. Their index has
// its own copy of a key that is no string, so a set within a set is paid for at each level.
func (s *State) Key(since Mark, key gtype.Value, has int) bool {
	const indexBytes = 256
	if _, isText := key.(gtype.String); !isText {
		s.Hold(s.size - int(since))
	}
	if has == 0 {
		s.Hold(indexBytes)
	}
	return s.Take(gtype.EntryBytes)
}

// AddBulk adds the value since a mark to a BulkSet. It counts as often as its bulk, since steps spell the set out.
func (s *State) AddBulk(set *gtype.BulkSet, since Mark, v gtype.Value, bulk int64) {
	if bulk < 1 {
		s.Failf("a BulkSet has a bulk of %d, which is less than 1", bulk)
	}
	each := s.size - int(since) + gtype.ItemBytes
	if s.Key(since, v, len(set.Items())) && s.Take(int(min(bulk-1, maxBytes))*each) {
		_, err := set.Add(v, bulk)
		s.Fail(err)
	}
}

// Decimal checks a number, and takes the memory of its digits when it is written out.
func (s *State) Decimal(d gtype.BigDecimal, err error) gtype.Value {
	s.Fail(err)
	if s.Err != nil || !s.Take(int(max(d.Exponent(), -d.Exponent()))) {
		return nil
	}
	return d
}

// Unsupported fails for a type that only some other server has.
func (s *State) Unsupported(name string) {
	switch {
	case strings.HasSuffix(name, "RelationIdentifier"):
		s.Failf("JanusGraph's RelationIdentifier is not supported: the id of an edge is a string here, as id() gives it")
	case strings.HasPrefix(name, "janusgraph"):
		s.Failf("JanusGraph's type %s is not supported: use the types and predicates of TinkerPop itself", fault.Quote(name))
	default:
		s.Failf("the type %s is not supported", fault.Quote(name))
	}
}

// As returns v as a T, or else fails. What is the place of v, as in "the labels of a path".
func As[T gtype.Value](s *State, v gtype.Value, what string) T {
	t, ok := v.(T)
	if !ok {
		s.Failf("%s cannot be of type %s", what, gtype.TypeName(v))
	}
	return t
}

// AllAs is As for each value of a list. It returns nil for null.
func AllAs[T gtype.Value](s *State, v gtype.Value, what string) []T {
	if v == nil {
		return nil
	}
	list := As[gtype.List](s, v, what)
	all := make([]T, len(list))
	for i, item := range list {
		all[i] = As[T](s, item, what)
	}
	return all
}

// Path returns the path of a list of sets of labels, and a list of objects.
func (s *State) Path(labels, objects gtype.Value) gtype.Value {
	const what = "the labels of a path"
	path := &gtype.Path{Objects: As[gtype.List](s, objects, "the objects of a path")}
	for _, set := range As[gtype.List](s, labels, what) {
		items, isList := set.(gtype.List)
		if !isList && As[*gtype.Set](s, set, what) != nil {
			items, _ = gtype.Elements(set)
		}
		var names []string
		for _, label := range items {
			names = append(names, string(As[gtype.String](s, label, what)))
		}
		path.Labels = append(path.Labels, names)
	}
	if len(path.Labels) != len(path.Objects) {
		s.Failf("a path has %d objects and %d sets of labels", len(path.Objects), len(path.Labels))
	}
	return path
}

// Enum returns a token. Direction.from and Direction.to are other names of OUT and IN.
func Enum(kind, name string) gtype.Enum {
	switch e := (gtype.Enum{Type: kind, Name: name}); e {
	case gtype.Enum{Type: "Direction", Name: "from"}:
		return gtype.Out
	case gtype.Enum{Type: "Direction", Name: "to"}:
		return gtype.In
	default:
		return e
	}
}

// Strategy returns a strategy by the name of its class, with or without the package.
func Strategy(class string, config *gtype.Map) gtype.Strategy {
	if config != nil && config.Len() == 0 {
		config = nil
	}
	return gtype.Strategy{Name: class[strings.LastIndexAny(class, ".$")+1:], Config: config}
}

// IsTextP reports whether a predicate belongs to TextP.
func IsTextP(p gtype.P) bool {
	switch p.Name {
	case "containing", "notContaining", "startingWith", "notStartingWith", "endingWith", "notEndingWith", "regex", "notRegex":
		return true
	}
	return false
}
