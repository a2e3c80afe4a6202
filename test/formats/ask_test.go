package formats

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
)

func findUsers(where tao.Props) tao.Call {
	return tao.ObjectFind{Find: graph.Find{Type: "user", Where: where}}
}

// askGraph compares the default tenant with what fillGraph wrote.
func (s session) askGraph(n notes) {
	job := must(s.JobWait(s.ctx, n.Job))
	require.Equal(s.t, "hide viral done", fmt.Sprint(job.Kind, " ", job.Target, " ", job.State))
	s.requireCount(tao.AssocCount{From: fan(0), Type: "likes"}, 0)

	wanted, stored, stats := must(graph.ParseSchema(strings.NewReader(schema))), must(s.SchemaGet(s.ctx)), must(s.Stats(s.ctx))
	require.Empty(s.t, must(s.SchemaApply(s.ctx, wanted)), "the schema is stored whole")
	require.Equal(s.t, wanted.Vertices["user"].Indexes, stored.Vertices["user"].Indexes)
	require.Subset(s.t, stats.Vertices, map[string]int64{"user": 3, "note": 2})
	require.Subset(s.t, stats.Edges, map[string]int64{"follows": 3 + fans, "friend": 2, "viewed": 1, "paid": 2, "owns": 1, "likes": 0})

	s.askObjects(n)
	s.askLists()
	for name, next := range map[string][]string{
		"short": {"bob"}, "long": {fan(37), fan(36)}, "oldest": {fan(2), fan(3)}, "filtered": {fan(28), fan(24)},
		"ordered": {fan(37), fan(36)}, "union": {oddID, "ann"}, "feed": {"bob"}, "find": {"ann"},
	} {
		s.requireIDs(firstPages[name](n.Cursors[name]), next...)
	}

	db := must(s.KCV(s.ctx))
	require.NoError(s.t, db.OpenStore(s.ctx, ownRow.Store))
	require.Equal(s.t, []kcv.Entry{{Column: "\x00", Value: "tea"}}, must(db.Read(s.ctx, kcv.Query{Row: ownRow}))[0].Entries)
}

func (s session) askObjects(n notes) {
	for id, props := range map[string]tao.Props{
		"ann": annProps, "cy": `{"email":"cy@example.com","city":"Lima","age":41}`, "essay": bigProps, n.Generated: addNote.Props,
	} {
		require.True(s.t, props == must(s.ObjectGet(s.ctx, tao.ObjectGet{ID: id})).Props, "the properties of %s", id)
	}
	s.requireRefused(tao.ObjectGet{ID: "shy"}, tao.ErrNotFound)
	s.requireRefused(tao.ObjectGet{ID: "erased"}, tao.ErrNotFound)
	s.requireIDs(findUsers(`{"email":"bob@example.com"}`), "bob")
	s.requireIDs(tao.ObjectFind{Find: graph.Find{Type: "note", Scan: true}}, n.Generated, "essay")
	var held []string
	for e, err := range s.ObjectExport(s.ctx, "gone") {
		require.NoError(s.t, err)
		held = append(held, fmt.Sprint(e.Edge.From, " ", e.Edge.Type, " ", e.Edge.To, " ", e.Deleted))
	}
	require.Equal(s.t, []string{"ann follows gone true"}, held)
	s.requireIDs(findUsers(`{"tags":"tea"}`), "ann", "bob")
	s.requireIDs(findUsers(`{"city":"Oslo","age":{"lt":0}}`), "bob")
	s.requireIDs(findUsers(`{"city":"Lima","age":41.0}`), "cy")
}

func (s session) askLists() {
	s.requireIDs(tao.AssocRange{From: "ann", Type: "follows"}, "cy", "bob", oddID)
	s.requireIDs(tao.AssocRange{From: oddID, Type: "followed_by"}, "ann")
	s.requireIDs(tao.AssocRange{From: "ann", Type: "follows", Where: `{"status":"close"}`}, "bob")
	s.requireIDs(tao.AssocRange{From: "ann", Type: "friend"}, "cy", "bob")
	s.requireIDs(tao.AssocRange{From: "cy", Type: "friend"}, "ann")
	s.requireIDs(tao.AssocRange{From: "ann", Type: "viewed"}, "essay")
	s.requireIDs(tao.AssocRange{From: "essay", Type: "owned_by"}, "ann")

	s.requireCount(tao.AssocCount{From: "star", Type: "followed_by"}, fans)
	s.requireCount(tao.AssocCount{From: "star", Type: "followed_by", Where: `{"status":"muted"}`}, fans/4)
	s.requireIDs(tao.AssocGet{From: "star", Type: "followed_by", To: []string{fan(7), fan(fans), fan(0)}}, fan(7), fan(0))
	s.requireIDs(tao.AssocTimeRange{From: "star", Type: "followed_by", High: day(11), Low: day(10)}, fan(11), fan(10))

	var edges []string
	for _, e := range append(must(s.AssocRange(s.ctx, tao.AssocRange{From: "bob", Type: "paid_by"})).Assocs,
		must(s.AssocGet(s.ctx, tao.AssocGet{From: "bob", Type: "followed_by", To: []string{"ann"}}))...) {
		require.True(s.t, e.UpdateTime.After(day(365)), "%+v", e)
		edges = append(edges, fmt.Sprintf("%s/%s %s %s v%d", e.To, e.Key, e.Time.Format("2006-01-02T15.000000"), e.Props, e.Version))
	}
	require.Equal(s.t, []string{
		`ann/tea 2024-01-07T12.123456 {"amount":3} v1`,
		`ann/rent 2024-01-06T12.123456 {"amount":700.25} v1`,
		`ann/ 2024-01-01T12.123456 {"status":"close"} v2`,
	}, edges)
}

// askLog reads the old log by old tokens.
func (s session) askLog(n notes) {
	s.requireCount(tao.AssocCount{From: "ann", Type: "follows", Consistency: after(n.Last)}, 3)
	require.Equal(s.t, []string{
		"assoc_put ann follows bob", "assoc_delete ann follows gone", "object_hide shy", "assoc_delete ann follows shy", "object_put cy",
	}, s.changes(n.Late, n.Last))
	early := s.changes(n.First, n.Late)
	require.Subset(s.t, early, []string{"object_put essay", "object_purge erased", "assoc_put ann paid bob"})
	require.Len(s.t, early, 21+fans+likes)
}

// changes lists what watch gives after one token, up to another.
func (s session) changes(from, to tao.Token) (lines []string) {
	for commit, err := range s.Watch(s.ctx, from) {
		require.NoError(s.t, err)
		for _, c := range commit.Changes {
			if c.Edge != nil {
				lines = append(lines, strings.Join([]string{c.Kind, c.Edge.From, c.Edge.Type, c.Edge.To}, " "))
			} else {
				lines = append(lines, c.Kind+" "+c.Vertex.ID)
			}
		}
		if commit.Token.Merge(to) == commit.Token {
			break
		}
	}
	return lines
}

// writeMore makes writes whose outcomes depend on what no read shows.
func (s session) writeMore(n notes) {
	require.Equal(s.t, n.Generated, must(s.ObjectAdd(s.ctx, addNote)).ID, "the request id is remembered")
	require.True(s.t, must(s.AssocAdd(s.ctx, addFriend)).Created, "a repeat gets the first reply")

	late := tao.AssocAdd{From: "ann", Type: "follows", To: "gone", Time: day(9), IfNewer: true}
	require.False(s.t, must(s.AssocAdd(s.ctx, late)).Created, "the tombstone is newer")
	late.Time = day(11)
	require.True(s.t, must(s.AssocAdd(s.ctx, late)).Created)

	s.requireRefused(tao.ObjectAdd{ID: "dee", Type: "user", Props: `{"email":"shy@example.com"}`}, tao.ErrConflict)
	s.requireRefused(tao.ObjectAdd{ID: "dee", Type: "user"}, tao.ErrInvalid)
	s.requireRefused(tao.AssocAdd{From: "bob", Type: "owns", To: "essay"}, tao.ErrConflict)

	must(s.SchemaApply(s.ctx, graph.Schema{Edges: map[string]graph.EdgeType{"blocks": {Inverse: "blocked_by"}}}))
	s.write(
		tao.ObjectUnhide{ID: "shy"},
		tao.ObjectUnhide{ID: "viral"},
		tao.ObjectDelete{ID: "bob"},
		tao.ObjectAdd{ID: "dee", Type: "user", Props: `{"email":"bob@example.com","tags":["tea"]}`},
		tao.AssocAdd{From: "dee", Type: "blocks", To: "ann"},
		tao.AssocAdd{From: "dee", Type: "follows", To: "star", Props: `{"status":"muted"}`},
		tao.AssocDelete{From: fan(1), Type: "follows", To: "star"},
	)
	for _, job := range must(s.JobList(s.ctx)) {
		require.Equal(s.t, graph.JobDone, must(s.JobWait(s.ctx, job.ID)).State)
	}
	s.requireIDs(tao.AssocRange{From: "ann", Type: "follows"}, "gone", "cy", "shy", oddID)
	s.requireIDs(tao.AssocRange{From: "ann", Type: "blocked_by"}, "dee")
	s.requireIDs(findUsers(`{"tags":"tea"}`), "ann", "dee")
	s.requireCount(tao.AssocCount{From: "viral", Type: "liked_by"}, likes)
	s.requireCount(tao.AssocCount{From: "star", Type: "followed_by"}, fans)
	s.requireCount(tao.AssocCount{From: "star", Type: "followed_by", Where: `{"status":"muted"}`}, fans/4+1)
	s.writeMoreCatalog()
}
