package manual

import (
	"fmt"
	"go/types"
	"slices"
	"strings"
)

// listing is a package's API, a line for each name. It has the fields and methods that embedding
// promotes, which go doc may not show, and leaves out the names of parameters, which may change.
type listing struct {
	pkg   *types.Package
	lines []string
	leaks []string // the lines with a type that is internal or unexported

	leaking bool // of the line that is being written
}

func list(pkg *types.Package) *listing {
	l := &listing{pkg: pkg}
	for _, name := range pkg.Scope().Names() {
		o := pkg.Scope().Lookup(name)
		if !o.Exported() {
			continue
		}
		switch o := o.(type) {
		case *types.Const:
			l.add("const %s %s = %s", name, l.text(o.Type()), o.Val().ExactString())
		case *types.Var:
			l.add("var %s %s", name, l.text(o.Type()))
		case *types.Func:
			l.add("func %s%s", name, l.signature(o.Signature()))
		case *types.TypeName:
			l.declare(o)
		}
	}
	return l
}

func (l *listing) add(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	if l.lines = append(l.lines, line); l.leaking {
		l.leaks, l.leaking = append(l.leaks, line), false
	}
}

func (l *listing) declare(o *types.TypeName) {
	name, t := o.Name(), o.Type()
	if o.IsAlias() {
		l.add("type %s = %s", name, l.text(types.Unalias(t)))
		return
	}
	switch under := t.Underlying().(type) {
	case *types.Struct:
		if types.Comparable(t) {
			l.add("type %s struct, comparable", name)
		} else {
			l.add("type %s struct", name)
		}
		l.fields(o, under)
	case *types.Interface:
		if slices.ContainsFunc(slices.Collect(under.Methods()), func(m *types.Func) bool { return !m.Exported() }) {
			l.add("type %s interface, sealed", name)
		} else {
			// The count makes a new method show as a broken promise, which it is.
			l.add("type %s interface, which users may implement: methods %d", name, under.NumMethods())
		}
	default:
		l.add("type %s %s", name, l.text(under))
	}
	l.methods(o)
}

// fields lists those of s, and those that s gets from embedding unexported types.
func (l *listing) fields(o *types.TypeName, s *types.Struct) {
	for f := range s.Fields() {
		inner := f.Type().Underlying()
		if p, ok := inner.(*types.Pointer); ok {
			inner = p.Elem().Underlying()
		}
		if f.Exported() {
			l.add("field %s.%s %s", o.Name(), f.Name(), l.text(f.Type()))
		} else if inner, ok := inner.(*types.Struct); ok && f.Embedded() {
			l.fields(o, inner)
		}
	}
}

func (l *listing) methods(o *types.TypeName) {
	ofValue := types.NewMethodSet(o.Type())
	all := ofValue
	if !types.IsInterface(o.Type()) {
		all = types.NewMethodSet(types.NewPointer(o.Type()))
	}
	for m := range all.Methods() {
		receiver := o.Name()
		if ofValue.Lookup(m.Obj().Pkg(), m.Obj().Name()) == nil {
			receiver = "*" + receiver
		}
		if m.Obj().Exported() {
			l.add("method (%s) %s%s", receiver, m.Obj().Name(), l.signature(m.Type().(*types.Signature)))
		}
	}
}

func (l *listing) signature(s *types.Signature) string {
	in, out := l.tuple(s.Params()), l.tuple(s.Results())
	if last := len(in) - 1; s.Variadic() {
		in[last] = "..." + strings.TrimPrefix(in[last], "[]")
	}
	text := "(" + strings.Join(in, ", ") + ")"
	if len(out) > 1 {
		return text + " (" + strings.Join(out, ", ") + ")"
	}
	return strings.TrimSpace(text + " " + strings.Join(out, ""))
}

func (l *listing) tuple(t *types.Tuple) (texts []string) {
	for v := range t.Variables() {
		texts = append(texts, l.text(v.Type()))
	}
	return texts
}

func (l *listing) text(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return l.named(t)
	case *types.Pointer:
		return "*" + l.text(t.Elem())
	case *types.Slice:
		return "[]" + l.text(t.Elem())
	case *types.Map:
		return "map[" + l.text(t.Key()) + "]" + l.text(t.Elem())
	case *types.Signature:
		return "func" + l.signature(t)
	}
	return types.TypeString(t, func(p *types.Package) string {
		l.leaking = l.leaking || internal(p)
		return p.Name()
	})
}

func (l *listing) named(t *types.Named) string {
	text := t.Obj().Name()
	if p := t.Obj().Pkg(); p != nil { // which error has not
		if l.leaking = l.leaking || internal(p) || !t.Obj().Exported(); p != l.pkg {
			text = p.Name() + "." + text
		}
	}
	var args []string
	for arg := range t.TypeArgs().Types() {
		args = append(args, l.text(arg))
	}
	if args != nil {
		text += "[" + strings.Join(args, ", ") + "]"
	}
	return text
}

func internal(p *types.Package) bool {
	return slices.Contains(strings.Split(p.Path(), "/"), "internal")
}
