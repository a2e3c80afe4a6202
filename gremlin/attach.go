package gremlin

import (
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/internal/plan"
	"github.com/taograph/taograph/internal/fault"
)

// attachBytecode returns a copy of a traversal for one run. Its bindings are their values, and its vertices are attached.
// An edge stays detached, and stands for its id.
func attachBytecode(b *gtype.Bytecode) (_ *gtype.Bytecode, err error) {
	attached := new(gtype.Bytecode)
	if attached.Source, err = attachInstructions(b.Source); err != nil {
		return nil, err
	}
	attached.Steps, err = attachInstructions(b.Steps)
	return attached, err
}

func attachInstructions(instructions []gtype.Instruction) (attached []gtype.Instruction, err error) {
	attached = make([]gtype.Instruction, len(instructions))
	for i, in := range instructions {
		attached[i] = in
		if attached[i].Args, err = gtype.List(in.Args).Convert(attach); err != nil {
			return nil, plan.At(in, err)
		}
	}
	return attached, nil
}

func attach(v gtype.Value) (_ gtype.Value, err error) {
	switch v := v.(type) {
	case *gtype.Bytecode:
		return attachBytecode(v)
	case gtype.Binding:
		return attach(v.Value)
	case gtype.Lambda:
		return nil, fault.Invalid.Errorf("a lambda is not supported: write it as a traversal")
	case gtype.P:
		v.Args, err = gtype.List(v.Args).Convert(attach)
		return v, err
	case gtype.Strategy:
		if v.Config != nil {
			v.Config, err = v.Config.Convert(attach)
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
	return gtype.ConvertParts(v, attach)
}
