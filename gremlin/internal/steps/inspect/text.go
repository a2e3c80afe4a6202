package inspect

import (
	"strings"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
)

// maxText is about the most bytes that are shown of a step's arguments.
const maxText = 200

func nodeText(n *plan.Node) string {
	var parts []string
	if n.Name != "repeat" { // which is among its own modulators
		parts = append(parts, instructionText(n.Instruction))
	}
	for _, m := range n.Modulators {
		parts = append(parts, instructionText(m))
	}
	for _, label := range n.Labels {
		parts = append(parts, instructionText(gtype.NewInstruction("as", gtype.String(label))))
	}
	return strings.Join(parts, ".")
}

func instructionText(in gtype.Instruction) string {
	if strings.Contains(in.Name, " ") { // a step that no query can name
		return in.Name
	}
	var w writer
	w.call(in.Name, in.Args)
	return w.String()
}

// writer writes steps much as a query does, and leaves out what is past maxText.
type writer struct{ strings.Builder }

func (w *writer) call(name string, args gtype.List) {
	w.WriteString(name + "(")
	w.values(args)
	w.WriteString(")")
}

func (w *writer) values(values gtype.List) {
	for i, v := range values {
		if i > 0 {
			w.WriteString(", ")
		}
		if w.Len() > maxText {
			w.WriteString("...")
			return
		}
		w.value(v)
	}
}

func (w *writer) value(v gtype.Value) {
	switch v := v.(type) {
	case *gtype.Bytecode:
		w.WriteString("__")
		for _, in := range v.Steps {
			if w.WriteString("."); w.Len() > maxText {
				w.WriteString("..")
				return
			}
			w.call(in.Name, in.Args)
		}
	case gtype.P:
		w.call(v.Name, v.Args)
	case gtype.List:
		w.WriteString("[")
		w.values(v)
		w.WriteString("]")
	case gtype.String:
		w.WriteString("'" + shortened(string(v)) + "'")
	default:
		w.WriteString(shortened(gtype.Text(v)))
	}
}

func shortened(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText], "") + "..."
}
