package gremlin

import (
	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/gremlin/internal/render"
	"github.com/taograph/taograph/gremlin/internal/steps/inspect"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
)

// Form is that in which results reach a sink.
type Form uint8

// The forms. In the last two, each result is a gtype.String that holds JSON.
const (
	// Detached is Gremlin's own values.
	Detached Form = iota
	// JSON is plain JSON, with elements as the other calls show them.
	JSON
	// Text is a JSON string for people to read.
	Text
)

var errReplyTooLarge = fault.TooLarge.Errorf(
	"the results are past the limit of %d MiB for a reply: add limit() or dedup(), or use a driver", valid.MaxReply>>20)

// renderer makes the results of a request that has one reply. It does so as the traversal runs, so a write whose reply would be
// too large fails before it commits.
type renderer struct {
	detacher
	form Form
	room int
}

func (r *renderer) send(batch []traverse.Traverser, sink Sink) error {
	if r.form == JSON {
		var vertices []*gtype.Vertex
		for i := range batch {
			vertices = r.verticesIn(vertices, batch[i].Value)
		}
		if err := r.LoadVertices(vertices); err != nil {
			return err
		}
	}
	out := make([]gtype.Traverser, len(batch))
	for i, t := range batch {
		text, err := r.render(t.Value)
		if err != nil {
			return err
		}
		size := gtype.ItemBytes + len(text)
		if t.Bulk > int64(r.room/size) {
			return errReplyTooLarge
		}
		size *= int(t.Bulk)
		r.room -= size
		if err := r.scope.Hold(2 * size); err != nil { // with its encoded copy
			return err
		}
		out[i] = gtype.Traverser{Value: gtype.String(text), Bulk: t.Bulk}
	}
	return sink(out)
}

func (r *renderer) render(v gtype.Value) (string, error) {
	scope := r.scope.Inner()
	defer scope.Close()
	if r.form == Text && inspect.Explains(r.Traversal) {
		return render.Explanation(scope, v)
	} else if r.form == Text {
		return render.Text(scope, v)
	}
	return render.JSON(r.Compiler, scope, v, r.references)
}

// sender is a detacher or a renderer.
type sender interface {
	send([]traverse.Traverser, Sink) error
}

func (e evaluation) sender(c *plan.Compiler, s *traverse.Scope) sender {
	d := detacher{Compiler: c, scope: s.Inner(), references: e.references(c.Source), withEnds: e.Form == Detached}
	if e.Form == Detached {
		return &d
	}
	return &renderer{detacher: d, form: e.Form, room: valid.MaxReply - e.ReplyBytes}
}
