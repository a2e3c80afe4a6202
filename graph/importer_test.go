package graph

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/taograph/taograph/kcv"
)

func (p process) exported(s EdgeSelection) (edges []string) {
	p.t.Helper()
	for e, err := range p.SelectedEdges(p.t.Context(), s) {
		ok(p.t, err)
		edges = append(edges, fmt.Sprint(e.From, e.To, e.Props))
	}
	slices.Sort(edges)
	return edges
}

// The model keeps the latest write of each pair, and knows nothing of hiding.
func TestWritesAsOfATimeAreKeptThroughHidesAndUnhides(t *testing.T) {
	kinds := map[string]string{"e": "", "back": "inverse: back,", "same": "symmetric: true,", "one": "one_way: true,"}
	for name, declaration := range kinds {
		t.Run(name, func(t *testing.T) {
			p := social(t)
			p.runner.Stop()
			declared := map[bool]string{true: "e", false: name}[name == "back"]
			p.declare("edges: {" + declared + ": {" + declaration + " tombstones: 1h}}")
			type write struct {
				asOf  int64
				props Props // empty for a delete
			}
			ids, random := []string{"a", "b", "c"}, rand.New(rand.NewPCG(1, 2))
			model, hiddenIDs := map[[2]string]write{}, map[string]bool{}
			want := func(keep func(pair [2]string, hidden bool) bool) (edges []string) {
				for pair, w := range model {
					if w.props != "" && keep(pair, hiddenIDs[pair[0]] || hiddenIDs[pair[1]]) {
						edges = append(edges, pair[0]+pair[1]+string(w.props))
					}
				}
				return slices.Sorted(slices.Values(edges))
			}
			for i := range int64(300) {
				from, to := ids[random.IntN(3)], ids[random.IntN(3)]
				pair, w := [2]string{from, to}, write{asOf: 1 + i + random.Int64N(20)}
				if name == "same" {
					pair = [2]string{min(from, to), max(from, to)}
				}
				switch random.IntN(8) {
				case 0:
					hiddenIDs[from] = !hiddenIDs[from]
					p.do(map[bool]Op{true: HideVertex{ID: from}, false: UnhideVertex{ID: from}}[hiddenIDs[from]])
					continue // with its job still to run
				case 1:
					p.finishJobs()
					prints(t, p.exported(EdgeSelection{Type: name}),
						fmt.Sprint(want(func(_ [2]string, hidden bool) bool { return !hidden })))
					prints(t, p.exported(EdgeSelection{Type: name, Hidden: true}),
						fmt.Sprint(want(func(_ [2]string, hidden bool) bool { return hidden })))
					prints(t, p.exported(EdgeSelection{Type: name, ID: from}), fmt.Sprint(want(func(pair [2]string, hidden bool) bool {
						return pair[0] == from || pair[1] == from && (hidden || name != "one")
					})))
					continue
				case 2, 3:
					p.do(DeleteEdge{From: from, Type: name, To: to, AsOf: time.Unix(w.asOf, 0)})
				default:
					w.props = Props(fmt.Sprintf(`{"n":%d}`, i))
					p.do(PutEdge{From: from, Type: name, To: to, Props: w.props, AsOf: time.Unix(w.asOf, 0)})
				}
				if w.asOf >= model[pair].asOf {
					model[pair] = w
				}
			}
			p.finishJobs()
			p.check()
			for id := range maps.Keys(hiddenIDs) {
				p.do(UnhideVertex{ID: id})
			}
			p.finishJobs()
			prints(t, p.exported(EdgeSelection{Type: name}), fmt.Sprint(want(func([2]string, bool) bool { return true })))
			p.check()
		})
	}
}

func TestAWriteAsOfATimeToAHiddenIDKeepsTheOtherRules(t *testing.T) {
	p := social(t)
	p.runner.Stop()
	p.declare("edges: {owns: {inverse: owned_by, tombstones: 1h}}")
	owns := func(from string) Op { return PutEdge{From: from, Type: "owns", To: "car", AsOf: time.Now()} }
	version := func() uint64 { return p.held("ann")[0].Edge.Version }
	p.do(owns("ann"))
	first := version()
	p.do(DeleteEdge{From: "ann", Type: "owns", To: "car"}, HideVertex{ID: "ann"})
	p.do(owns("ann"))
	prints(t, version() > first, "true")
	refused(t, p.try(owns("bob")).Err, kcv.ErrConflict, "has such an edge already")
	refused(t, p.try(putEdgeOf("ann", "owns", "van")).Err, kcv.ErrConflict, "is hidden")

	p.do(PurgeVertex{ID: "car"})
	prints(t, p.do(owns("bob")).Effects[0].Created, "false")
	p.finishJobs()
	prints(t, len(p.held("car")), "0")
	p.check()
}
