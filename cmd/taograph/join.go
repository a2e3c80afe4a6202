package main

import (
	"errors"

	"github.com/alecthomas/kong"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/tao"
)

// The flags in this file join a list with what is stored about the ids in it.

type joinFlags struct {
	Except  listsFlag `env:"-" placeholder:"FROM TYPE" help:"Leave out the ids that this list holds. It may be repeated."`
	ToWhere string    `nonempty:"" placeholder:"JSON" help:"Keep the associations to ids whose objects meet these conditions."`
	Budget  int       `placeholder:"N" help:"The most associations to look at: 100000 for a page, and 1000000 for a count, unless given."`
}

type includeFlags struct {
	IncludeObject bool      `help:"Add the object at the other end."`
	IncludeCount  []string  `sep:"none" placeholder:"TYPE" help:"Add the length of the other end's list of this type. It may be repeated."`
	IncludeLinked listsFlag `env:"-" placeholder:"FROM TYPE" help:"Add whether this list holds the other end. It may be repeated."`
}

func (f *includeFlags) include() *tao.Include {
	if !f.IncludeObject && len(f.IncludeCount) == 0 && len(f.IncludeLinked) == 0 {
		return nil
	}
	return &tao.Include{Object: f.IncludeObject, Counts: f.IncludeCount, Linked: f.IncludeLinked}
}

// listsFlag takes two words for each list, since any separator could be part of an id or of a type.
type listsFlag []tao.List

// Decode implements kong.MapperValue.
func (l *listsFlag) Decode(ctx *kong.DecodeContext) error {
	var words [2]string
	for i := range words {
		token := ctx.Scan.Pop()
		if token.IsEOL() || token.InferredType() == kong.FlagToken {
			return errors.New("give a list as two words, an id and a type, such as: ann muted")
		}
		words[i] = token.String()
	}
	*l = append(*l, tao.List{From: words[0], Type: words[1]})
	return nil
}

// includedCells returns what a page says about an association's other end, as one cell of JSON.
func includedCells(included *tao.Included) []string {
	if included == nil {
		return nil
	}
	text, _ := json.Marshal(included, json.Deterministic(true), jsontext.PreserveRawStrings(true)) // it was validated when it was stored
	return []string{string(text)}
}
