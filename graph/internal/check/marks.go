package check

import (
	"context"
	"iter"
	"strings"

	"github.com/taograph/taograph/graph/internal/engine"
	"github.com/taograph/taograph/graph/internal/snapshot"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// hold is a claim that a root keeps an id hidden. Without a root, it counts towards the id's holders.
type hold struct {
	id   string
	root engine.Root
}

func (h hold) String() string {
	return "the records of the owners that hide " + fault.Quote(h.id) + " disagree"
}

// marksChecker compares the marks with the vertices, the jobs and the records of cascades.
type marksChecker struct {
	*checker
	running map[string]bool
	// answering has the jobs that a member's record names. If one has been taken over, its successor answers for it.
	answering map[string]bool
	roots     map[engine.Root]string // that have members and whose mark has not been met yet, each with a member
	marks     int
}

// columns yields those of a system row. It stops after yielding an error.
func (c *checker) columns(ctx context.Context, row kcv.Row) iter.Seq2[kcv.Entry, error] {
	return func(yield func(kcv.Entry, error) bool) {
		for cell, err := range c.view.Scan(ctx, row.Store, row.Key, row.Key+"\x00") {
			if (err != nil || cell.Column != "") && (!yield(cell.Entry, err) || err != nil) {
				return
			}
		}
	}
}

func (c *checker) addMarks(ctx context.Context) error {
	m := marksChecker{checker: c, running: map[string]bool{}, answering: map[string]bool{}, roots: map[engine.Root]string{}}
	var hidden []string
	for _, pass := range []struct {
		row   kcv.Row
		visit func(kcv.Entry)
	}{
		{engine.JobsRow, m.addJob}, {engine.MembersRow, m.addMember}, {engine.QueueRow, m.addQueued}, {engine.HoldersRow, m.addHolder},
		{engine.MarksRow, func(e kcv.Entry) {
			if m.addMark(e) == engine.Hidden {
				hidden = append(hidden, e.Column)
			}
		}},
	} {
		for e, err := range c.columns(ctx, pass.row) {
			if err != nil {
				return err
			}
			pass.visit(e)
			if len(hidden) == snapshot.IDsAtOnce {
				if err := c.claimHidden(ctx, hidden); err != nil {
					return err
				}
				hidden = hidden[:0]
			}
		}
	}
	for _, id := range m.roots {
		c.problem("%s is recorded for an owner that is neither hidden nor being deleted", fault.Quote(id))
	}
	if m.marks != c.view.Schema.Marks {
		c.problem("the schema counts %d marks, and there are %d", c.view.Schema.Marks, m.marks)
	}
	return c.claimHidden(ctx, hidden)
}

func (m *marksChecker) addJob(e kcv.Entry) {
	if id, running := strings.CutPrefix(e.Column, engine.RunningPrefix); running {
		m.running[id] = true
	}
}

func (m *marksChecker) addQueued(e kcv.Entry) {
	root, id := engine.SplitColumn(e.Column)
	m.roots[root] = id
}

func (m *marksChecker) addMember(e kcv.Entry) {
	m.addQueued(e)
	root, id := engine.SplitColumn(e.Column)
	if member := engine.DecodeMember(e.Value); member.State == engine.Held {
		m.claim(claim{hold: hold{id, root}}, +1)
	} else {
		m.answering[member.Job] = true
	}
}

func (m *marksChecker) addHolder(e kcv.Entry) {
	root, id := engine.SplitHolderColumn(e.Column)
	m.claim(claim{hold: hold{id, root}}, -1)
	m.claim(claim{hold: hold{id: id}}, -1)
}

func (m *marksChecker) addMark(e kcv.Entry) engine.MarkKind {
	id, mark := e.Column, engine.DecodeMark(e.Value)
	m.marks++
	m.claim(claim{hold: hold{id: id}}, mark.Holders)
	if mark.Root {
		delete(m.roots, engine.RootOf(id))
	}
	switch {
	case mark.Kind == engine.Hidden && mark.Inherited && mark.Holders == 0:
		m.problem("%s is hidden for an owner, and none holds it", fault.Quote(id))
	case mark.Kind == engine.Unhiding && mark.Holders > 0:
		m.problem("%s is in sight, and a hidden owner holds it", fault.Quote(id))
	case mark.Kind != engine.Hidden && !m.running[mark.Job] && !m.answering[mark.OwnerJob]:
		m.problem("%s refuses writes for a job that is not running", fault.Quote(id))
	}
	return mark.Kind
}

// claimHidden claims that the vertices of some ids, where they have any, are out of sight.
func (c *checker) claimHidden(ctx context.Context, ids []string) error {
	queries := make([]kcv.Query, len(ids))
	for i, id := range ids {
		queries[i] = layout.HeaderOf(layout.Row(id, layout.VertexRow))
	}
	results, err := c.view.Read(ctx, queries...)
	for i, r := range results {
		v, _ := layout.DecodeVertex(ids[i], r.Header.Data) // the scan reports damage
		if v.Label != 0 && !c.view.Schema.Gone(v.Label) {
			c.claim(claim{hidden: ids[i]}, -1)
		}
	}
	return err
}
