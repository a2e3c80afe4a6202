package ranking

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/graph/internal/ranking/tree"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/kcv"
)

// statesRow has a column for each ranking in its database, named by the ranking's number.
var statesRow = kcv.Row{Store: layout.SystemRows, Key: "rankings"}

// A ranking's tree is a row, with a column for each node.
const (
	treePrefix = "ranking/"
	nodePrefix = "n"
)

func stateColumn(ranking uint32) string { return strconv.FormatUint(uint64(ranking), 10) }

func treeRow(stateColumn string) kcv.Row {
	return kcv.Row{Store: layout.SystemRows, Key: treePrefix + stateColumn}
}

// Holds reports whether a row is of a ranking. Those make sense only beside their log.
func Holds(row kcv.Row) bool {
	return row == statesRow || row.Store == layout.SystemRows && strings.HasPrefix(row.Key, treePrefix)
}

// state is what is stored of a ranking beside its tree.
type state struct {
	basis
	After kcv.Token `json:"after"` // the cursor
	// Now is the latest time as of which an entry was measured.
	Now int64 `json:"now,omitzero"`
	// Building is set until the scan has passed every list. It goes on at the key Scan.
	Building bool   `json:"building,omitzero"`
	Scan     []byte `json:"scan,omitempty"`
	// Nonce tells it from every other state.
	Nonce uint64 `json:"nonce"`
}

// basis is all in the schema that decides what is counted.
type basis struct {
	List layout.List `json:"list"`
	// Span is the shorter of the window and the type's ttl, or 0 if there is neither.
	Span     int64  `json:"span,omitzero"`
	Restored uint64 `json:"restored,omitzero"`
}

func (s state) cursor() (p kcv.Position) {
	for p = range s.After.Positions() {
	}
	return p
}

// decodeState returns the zero state, which fits no schema, for one that is missing or damaged.
func decodeState(stored string) (s state) {
	if json.Unmarshal([]byte(stored), &s) != nil {
		return state{}
	}
	return s
}

func (s state) encode() string {
	text, _ := json.Marshal(s) // cannot fail
	return string(text)
}

// declared is a ranking in one version of the schema.
type declared struct {
	types.Ranking
	edge     *types.Edge
	restored uint64
}

// find returns the ranking with a number.
func find(set *types.Set, id uint32) (_ declared, ok bool) {
	for _, t := range set.Ranked {
		for _, r := range t.Rankings {
			if r.ID == id {
				return declared{r, t, set.Restored}, true
			}
		}
	}
	return declared{}, false
}

func (d declared) basis() basis {
	span := min(cmp.Or(d.Window, d.edge.TTL), cmp.Or(d.edge.TTL, d.Window))
	return basis{types.Side{Edge: d.edge, Reversed: d.Incoming}.List(), span, d.restored}
}

// timeless is the times of a ranking that counts every edge.
var timeless = tree.Times{Low: list.NoLow, High: list.NoHigh}

// times returns those of the edges that count at a moment.
func (d declared) times(now int64) tree.Times {
	t := timeless
	if cutoff := d.edge.Cutoff(now); cutoff != types.NoCutoff {
		t.Low = cutoff + 1
	}
	if d.Window != 0 {
		t = tree.Times{Low: max(t.Low, now-d.Window+1), High: now}
	}
	return t
}

// share is the part of a ranking that is in one database.
type share struct {
	declared
	database int
}

func databasesOf(t *types.Edge) []int {
	if len(t.Databases) == 0 {
		return []int{0}
	}
	return t.Databases
}

func sharesOf(set *types.Set) (shares []share) {
	for _, t := range set.Ranked {
		for _, r := range t.Rankings {
			for _, n := range databasesOf(t) {
				shares = append(shares, share{declared{r, t, set.Restored}, n})
			}
		}
	}
	return shares
}

// parsedSchema saves decoding the same schema at each step.
type parsedSchema struct {
	data string
	set  *types.Set
}

// readState returns the schema of a database, and the state of a ranking there as it is stored.
func (r *Ranker) readState(ctx context.Context, from layout.Reader, s share) (_ *types.Set, stored string, _ error) {
	results, err := from.Read(ctx, layout.HeaderOf(types.Row), kcv.Query{Row: statesRow, Slice: kcv.Column(stateColumn(s.ID))})
	if err != nil {
		return nil, "", err
	}
	for _, e := range results[1].Entries {
		stored = e.Value
	}
	data := results[0].Header.Data
	if last, ok := r.schemas.Load(s.database); ok && last.(*parsedSchema).data == data {
		return last.(*parsedSchema).set, stored, nil
	}
	set, err := types.Decode(data)
	if err == nil {
		r.schemas.Store(s.database, &parsedSchema{data, set})
	}
	return set, stored, err
}

// nodesIn returns the reader of a ranking's tree.
func nodesIn(from layout.Reader, ranking uint32) tree.Reader {
	row := treeRow(stateColumn(ranking))
	return func(ctx context.Context, names []string) ([]string, error) {
		queries := make([]kcv.Query, len(names))
		for i, name := range names {
			queries[i] = kcv.Query{Row: row, Slice: kcv.Column(nodePrefix + name)}
		}
		results, err := from.Read(ctx, queries...)
		nodes := make([]string, len(results))
		for i, result := range results {
			for _, e := range result.Entries {
				nodes[i] = e.Value
			}
		}
		return nodes, err
	}
}
