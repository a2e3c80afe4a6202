package engine

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/taograph/taograph/graph/internal/index"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// ErrMisplaced is for a write that was sent to a database by a schema that has changed since.
var ErrMisplaced = fault.Unavailable.Errorf("the schema changed during the write: try again")

// Placement says in which database an Op is written. There is no default: the zero Placement fails its
// transaction.
type Placement struct {
	kind               placementKind
	from, to           string
	edgeType, alsoType string
}

type placementKind uint8

const (
	withVertices placementKind = iota + 1
	everywhere
	withEdge
	withTwoEdges
	withOwnList
)

// WithVertices is the first database, which holds the vertices and the schema.
func WithVertices() Placement { return Placement{kind: withVertices} }

// Everywhere is WithVertices for an Op that bears on writes in every database, as a mark on an id does.
func Everywhere() Placement { return Placement{kind: everywhere} }

// WithEdge is the database that holds the first half of an edge.
func WithEdge(from, edgeType, to string) Placement {
	return Placement{kind: withEdge, from: from, to: to, edgeType: edgeType}
}

// WithTwoEdges is WithEdge for the edges of two types between the same ends, which must share a database.
func WithTwoEdges(from, edgeType, alsoType, to string) Placement {
	return Placement{withTwoEdges, from, to, edgeType, alsoType}
}

// WithOwnList is the database of a list that only commits there can change: see CheckOwnList.
func WithOwnList(from, edgeType string) Placement {
	return Placement{kind: withOwnList, from: from, to: from, edgeType: edgeType}
}

// CheckOwnList refuses a count requirement on a list that takes halves from other databases, through the outbox.
func CheckOwnList(side types.Side, name string) error {
	if len(side.Databases) > 1 && (side.Reversed || side.Symmetric) {
		return fault.Invalid.Errorf("no one commit can hold a %s list to a count: the type is spread over %s, "+
			"and the list takes edges that are committed in any of them", name, types.DatabasesText(side.Databases))
	}
	return nil
}

// Site is what decides in which database something is stored. The zero Site is that of the vertices.
type Site struct {
	edge     EdgeID
	database int // of a row of an index
}

// SiteOf returns the site of a row.
func SiteOf(set *types.Set, row kcv.Row) Site {
	if row.Store == layout.IndexStore {
		return Site{database: index.Database(set, row.Key)}
	}
	if row.Store != layout.EdgeStore {
		return Site{}
	}
	id, l, _ := layout.SplitKey(row.Key)
	return Site{edge: EdgeID{From: id, Type: set.Edge(l.Type())}}
}

// SiteOfType returns the site of all the lists of a type that is in one database.
func SiteOfType(e *types.Edge) Site { return Site{edge: EdgeID{Type: e}} }

// Sites yields the site of each Op, and two for one that has two.
func Sites(set *types.Set, ops []Op) iter.Seq2[Site, error] {
	return func(yield func(Site, error) bool) {
		for _, op := range ops {
			p := op.Placement()
			if !yield(p.site(set, p.edgeType)) || (p.kind == withTwoEdges && !yield(p.site(set, p.alsoType))) {
				return
			}
		}
	}
}

func (p *Placement) site(set *types.Set, edgeType string) (Site, error) {
	switch p.kind {
	case withVertices, everywhere:
		return Site{}, nil
	case withEdge, withTwoEdges, withOwnList:
		side, err := set.Side(edgeType)
		if err == nil && p.kind == withOwnList {
			err = CheckOwnList(side, edgeType)
		}
		if err != nil {
			return Site{}, err
		}
		return Site{edge: NewEdgeID(p.from, side, p.to, "")}, nil
	}
	return Site{}, fault.Internal.Errorf("an operation does not say in which database it is written")
}

// EdgeType returns the type of the edges at the site, or nil.
func (s Site) EdgeType() *types.Edge { return s.edge.Type }

// Database returns the number of the site's database.
func (s Site) Database() int { return cmp.Or(s.database, s.edge.Owner()) }

// Spread reports whether the site's type has several databases.
func (s Site) Spread() bool { return len(s.databases()) > 1 }

func (s Site) databases() []int {
	if s.edge.Type == nil {
		return nil
	}
	return s.edge.Type.Databases
}

func (s Site) String() string {
	switch t := s.edge.Type; {
	case t == nil:
		return "objects, which are in the database 0"
	case s.Spread():
		return fmt.Sprintf("the %s edges of %s, which are spread over %s",
			t.Name, fault.Quote(s.edge.From), types.DatabasesText(t.Databases))
	default:
		return fmt.Sprintf("%s edges, which are in the database %d", t.Name, s.Database())
	}
}

// CheckTogether refuses another site unless the two are sure to share a database. That some ids happen to
// is not enough: a write that works in a test must work for every id.
func (s Site) CheckTogether(other Site) error {
	if slices.Equal(s.databases(), other.databases()) && (!s.Spread() || s.edge.From == other.edge.From) {
		return nil
	}
	return fault.Invalid.Errorf("no one commit can cover both %s, and %s: write them apart", s, other)
}

// Locate returns the database of the transaction, and sets its Mirrors.
func (t *Transaction) Locate(set *types.Set) (database int, _ error) {
	var first Site
	started := false
	t.Mirrors = nil
	t.Located = set
	for s, err := range Sites(set, t.Ops) {
		if err != nil {
			return 0, err
		}
		if !started {
			first = s
			started = true
		}
		if err := first.CheckTogether(s); err != nil {
			return 0, err
		}
		if s.Spread() {
			t.addMirror(s.edge)
		}
	}
	if t.Pinned {
		return t.Database, nil
	}
	return first.Database(), nil
}

func (t *Transaction) addMirror(id EdgeID) {
	if id.Type.KeepNewest > 0 && !id.Type.OneWay { // an edge that is trimmed may lead anywhere
		for _, n := range id.Type.Databases {
			if n != id.Owner() && !slices.Contains(t.Mirrors, n) {
				t.Mirrors = append(t.Mirrors, n)
			}
		}
	}
	mirror := id.Park().Mirror()
	if mirror == id.Owner() || slices.Contains(t.Mirrors, mirror) {
		return
	}
	// An edge of a one-way type has two halves only while it is parked.
	if !id.Type.OneWay || slices.ContainsFunc(t.Ops, func(op Op) bool { return op.Traits().ReachesParked }) {
		t.Mirrors = append(t.Mirrors, mirror)
	}
}

// ReachesEverywhere reports whether the transaction may bear on writes in every database.
func (t *Transaction) ReachesEverywhere() bool {
	return slices.ContainsFunc(t.Ops, func(op Op) bool { return op.Placement().kind == everywhere })
}
