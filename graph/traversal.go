package graph

import (
	"slices"
	"time"
)

// Traversal is a walk from some ids. Each step turns the walkers before it into the walkers after
// it, and as in Gremlin a vertex that is reached in three ways has three walkers. Build one as a
// value, or from [From]:
//
//	graph.From("ann").Out("follows").Remember("known").Out("follows").Except("start").Except("known").Rank(10)
type Traversal struct {
	Start []string `json:"start"`
	Steps []Step   `json:"steps,omitempty"`
	// Return is "ids" (the default: where each walker ends), "paths", "count", or "rank" (each id
	// once, those with the most walkers first).
	Return string `json:"return,omitzero"`
	// Limit, unless 0, is the most ids, paths or ranks to return.
	Limit int `json:"limit,omitzero"`
	Effort
}

// Effort bounds a walk. Past either bound it fails, rather than answer in part.
type Effort struct {
	// Budget is the number of edges that it may visit: 1,000,000 if zero, and at most 10,000,000.
	Budget int `json:"budget,omitzero"`
	// Timeout is 30 seconds if zero.
	Timeout Duration `json:"timeout,omitzero"`
}

// Hop says which edges to follow from a vertex. A type may be an inverse's name.
type Hop struct {
	Out  []string `json:"out,omitempty"`
	In   []string `json:"in,omitempty"`
	Both []string `json:"both,omitempty"`
	// Where keeps the edges whose properties match, as in [Find]. It needs no index.
	Where Props `json:"where,omitzero"`
	// Newest, unless 0, looks only at so many edges of each list, which tames a supernode.
	Newest int `json:"newest,omitzero"`
	// High and Low, unless zero, are inclusive bounds on the edges' times. Nothing outside them is read, and
	// Newest counts within them.
	High time.Time `json:"high,omitzero"`
	Low  time.Time `json:"low,omitzero"`
}

// ListName names the edges of one type at one id.
type ListName struct {
	From string `json:"from"`
	Type string `json:"type"`
}

// Step does one of these things.
type Step struct {
	// Hop moves each walker along every edge that it names.
	Hop
	// Has keeps the walkers on stored vertices that match.
	Has *Has `json:"has,omitzero"`
	// Dedup keeps the first walker on each id. In a Repeat, it remembers earlier rounds.
	Dedup bool `json:"dedup,omitzero"`
	// SimplePath drops the walkers that have been on their id before.
	SimplePath bool `json:"simple_path,omitzero"`
	// Remember adds the walkers' ids to the set with this name. The set "start" holds the Start.
	Remember string `json:"remember,omitzero"`
	// Except drops the walkers on ids in that set.
	Except string `json:"except,omitzero"`
	// ExceptList drops the walkers on ids that a list leads to. JSON may also give it as "except".
	ExceptList *ListName `json:"except_list,omitzero"`
	// Limit keeps the first so many walkers.
	Limit  int     `json:"limit,omitzero"`
	Repeat *Repeat `json:"repeat,omitzero"`
}

// Has describes vertices. An empty field matches any.
type Has struct {
	Type  string `json:"type,omitzero"`
	Where Props  `json:"where,omitzero"`
}

// Repeat takes steps again and again.
type Repeat struct {
	Steps []Step `json:"steps"`
	// Times, if 0, means until no walker is left, which needs Emit.
	Times int `json:"times,omitzero"`
	// Emit keeps the walkers of every round, not just those of the last.
	Emit bool `json:"emit,omitzero"`
}

// Traversed is the result of a Traversal. Of IDs, Paths and Ranks, it has the one that was asked for.
type Traversed struct {
	IDs   []string   `json:"ids,omitzero"`
	Paths [][]string `json:"paths,omitzero"`
	Ranks []Rank     `json:"ranks,omitzero"`
	// Count is the number of walkers at the end, whatever the Limit.
	Count int64 `json:"count"`
	// Visited is how much of the budget was used.
	Visited int `json:"visited"`
}

// Rank is an id with the number of paths that reach it.
type Rank struct {
	ID    string `json:"id"`
	Paths int64  `json:"paths"`
}

// From starts a traversal. With no ids, it starts the steps of a [Traversal.Repeat].
func From(ids ...string) Traversal { return Traversal{Start: ids} }

// Then adds any step. Like the other methods, it leaves t as it was.
func (t Traversal) Then(s Step) Traversal {
	t.Steps = append(slices.Clip(t.Steps), s)
	return t
}

// Out follows edges of these types from their From end.
func (t Traversal) Out(types ...string) Traversal { return t.Then(Step{Hop: Hop{Out: types}}) }

// In follows them from their To end.
func (t Traversal) In(types ...string) Traversal { return t.Then(Step{Hop: Hop{In: types}}) }

// Both follows them from either end.
func (t Traversal) Both(types ...string) Traversal { return t.Then(Step{Hop: Hop{Both: types}}) }

// High keeps the hop just before it to the edges of this time or earlier.
func (t Traversal) High(at time.Time) Traversal { return t.changeHop(func(h *Hop) { h.High = at }) }

// Low keeps the hop just before it to the edges of this time or later.
func (t Traversal) Low(at time.Time) Traversal { return t.changeHop(func(h *Hop) { h.Low = at }) }

// changeHop changes the last step. If that is no hop, the traversal is refused when it runs.
func (t Traversal) changeHop(change func(*Hop)) Traversal {
	var last Step
	if n := len(t.Steps); n > 0 {
		last, t.Steps = t.Steps[n-1], t.Steps[:n-1]
	}
	change(&last.Hop)
	return t.Then(last)
}

// Has keeps the walkers on vertices of a type whose properties match. Either may be empty.
func (t Traversal) Has(vertexType string, where Props) Traversal {
	return t.Then(Step{Has: &Has{vertexType, where}})
}

// Dedup keeps the first walker on each id.
func (t Traversal) Dedup() Traversal { return t.Then(Step{Dedup: true}) }

// SimplePath drops the walkers that have gone round a cycle.
func (t Traversal) SimplePath() Traversal { return t.Then(Step{SimplePath: true}) }

// Remember adds the walkers' ids to a named set.
func (t Traversal) Remember(name string) Traversal { return t.Then(Step{Remember: name}) }

// Except drops the walkers on ids in a named set.
func (t Traversal) Except(name string) Traversal { return t.Then(Step{Except: name}) }

// ExceptList drops the walkers on ids that a list leads to.
func (t Traversal) ExceptList(from, edgeType string) Traversal {
	return t.Then(Step{ExceptList: &ListName{from, edgeType}})
}

// Repeat takes the steps of body so many times.
func (t Traversal) Repeat(times int, body Traversal) Traversal {
	return t.Then(Step{Repeat: &Repeat{Steps: body.Steps, Times: times}})
}

// Within is Repeat that keeps the walkers of every round. A depth of 0 has no bound.
func (t Traversal) Within(depth int, body Traversal) Traversal {
	return t.Then(Step{Repeat: &Repeat{Steps: body.Steps, Times: depth, Emit: true}})
}

// Paths asks for the path of each walker.
func (t Traversal) Paths() Traversal {
	t.Return = "paths"
	return t
}

// Count asks only for the number of walkers.
func (t Traversal) Count() Traversal {
	t.Return = "count"
	return t
}

// Rank asks for the ids that the most paths reach: the top so many, or all for 0.
func (t Traversal) Rank(top int) Traversal {
	t.Return, t.Limit = "rank", top
	return t
}
