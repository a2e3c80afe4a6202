package gremlin

import (
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/internal/fault"
)

// attacher runs a traversal that is an argument and ends in a terminal method, and returns its value.
type attacher func(*gtype.Bytecode) (gtype.Value, error)

// bytecode returns a copy of a traversal for one run. Its bindings are their values, and its vertices are attached.
// An edge stays detached, and stands for its id.
func (a attacher) bytecode(b *gtype.Bytecode) (_ *gtype.Bytecode, err error) {
	attached := new(gtype.Bytecode)
	if attached.Source, err = a.instructions(b.Source); err != nil {
		return nil, err
	}
	attached.Steps, err = a.instructions(b.Steps)
	return attached, err
}

func (a attacher) instructions(instructions []gtype.Instruction) (attached []gtype.Instruction, err error) {
	attached = make([]gtype.Instruction, len(instructions))
	for i, in := range instructions {
		attached[i] = in
		if attached[i].Args, err = gtype.List(in.Args).Convert(a.value); err != nil {
			return nil, plan.At(in, err)
		}
	}
	return attached, nil
}

func (a attacher) value(v gtype.Value) (_ gtype.Value, err error) {
	switch v := v.(type) {
	case *gtype.Bytecode:
		if !isTerminated(v) {
			return a.bytecode(v)
		}
		result, err := a(v)
		if err != nil {
			return nil, err
		}
		return a.value(result)
	case gtype.Binding:
		return a.value(v.Value)
	case gtype.Lambda:
		return nil, fault.Invalid.Errorf("a lambda is not supported: write it as a traversal")
	case gtype.P:
		v.Args, err = gtype.List(v.Args).Convert(a.value)
		return v, err
	case gtype.Strategy:
		if v.Config != nil {
			v.Config, err = v.Config.Convert(a.value)
		}
		return v, err
	case *gtype.DetachedVertex:
		id, ok := plan.IDText(v.ID)
		if !ok {
			return nil, fault.Invalid.Errorf("the id of a vertex is a string or a whole number, and not of type %s", gtype.TypeName(v.ID))
		}
		return &gtype.Vertex{ID: id}, nil
	case *gtype.BulkSet:
		if err := gtype.Check(v); err != nil {
			return nil, err
		}
	}
	return gtype.ConvertParts(v, a.value)
}
