package scalar

import (
	"strings"

	"github.com/taograph/taograph/graph/traverse"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/internal/fault"
)

const (
	// current stands for the traverser's value, in format and in math.
	current = "_"
	// maxTemplate bounds the text of either, which is worked through for every traverser.
	maxTemplate = 64 << 10
)

// template returns the text and the by() modulators of format or math.
func (s step) template() (string, []*plan.By, error) {
	text, err := s.Text(s.Args[0])
	if err != nil {
		return "", nil, err
	}
	if len(text) > maxTemplate {
		return "", nil, fault.TooLarge.Errorf("its text is past the limit of %d KiB", maxTemplate>>10)
	}
	bys, err := s.Bys(s.Node, plan.Many)
	return text, bys, err
}

// format drops a traverser for which a name has no value. Each %{_} takes the next by().
func format(c *plan.Compiler, n *plan.Node) (traverse.Step, error) {
	s := step{c, n}
	text, bys, err := s.template()
	if err != nil {
		return nil, err
	}
	var parts []plan.Operand
	for used, more := 0, true; more; {
		var before, name string
		before, name, text, more = cutPlaceholder(text)
		parts = append(parts, func(*traverse.Scope, traverse.Traverser) (gtype.Value, bool, error) {
			return gtype.String(before), true, nil
		})
		if name == current {
			parts = append(parts, bys[used%len(bys)].Of)
			used++
		} else if more {
			parts = append(parts, s.placeholder(name))
		}
	}
	return s.each(func(scope *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		j := joiner{step: s}
		for _, of := range parts {
			v, found, err := of(scope, t)
			if err != nil || !found || v == nil {
				return nil, false, err
			}
			if err := j.add(v); err != nil {
				return nil, false, err
			}
		}
		v, err := j.join()
		return v, true, err
	}), nil
}

// cutPlaceholder cuts around the first %{name}. One after another % is plain text.
func cutPlaceholder(text string) (before, name, after string, found bool) {
	for at := 0; ; at += len("%{") {
		next := strings.Index(text[at:], "%{")
		if next < 0 {
			return text, "", "", false
		}
		at += next
		if strings.HasSuffix(text[:at], "%") || strings.HasPrefix(text[at:], "%{}") {
			continue
		}
		if name, after, found = strings.Cut(text[at+len("%{"):], "}"); found {
			return text[:at], name, after, true
		}
		return text, "", "", false
	}
}

// placeholder looks at an element's properties first, and then where select does.
func (s step) placeholder(name string) plan.Operand {
	return func(_ *traverse.Scope, t traverse.Traverser) (gtype.Value, bool, error) {
		switch t.Value.(type) {
		case *gtype.Vertex, *gtype.Edge:
			fields, err := s.Fields(t.Value, name)
			switch {
			case err != nil:
				return nil, false, err
			case len(fields) == 0 || len(fields[0].Values) == 0:
			case len(fields[0].Values) > 1:
				return nil, false, s.Errorf("%s has several values for %s: use %%{_} with by()", gtype.Text(t.Value), fault.Quote(name))
			default:
				return fields[0].Values[0], true, nil
			}
		}
		return s.Scoped(t, gtype.Last, name)
	}
}
