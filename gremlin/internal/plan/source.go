package plan

import (
	"math/rand/v2"
	"strings"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
)

// Source is how g was configured.
type Source struct {
	// Options has those of with() and of OptionsStrategy.
	Options gtype.Map
	// Strategies has the configuration of each by its simple name, and Without the names given to withoutStrategies.
	Strategies map[string]*gtype.Map
	Without    map[string]bool

	// rest has withSideEffect, withSack, withBulk and withPath.
	rest []gtype.Instruction
}

// ReadSource reads the settings of a traversal.
func ReadSource(b *gtype.Bytecode) (*Source, error) {
	s := &Source{Strategies: map[string]*gtype.Map{}, Without: map[string]bool{}}
	for _, in := range b.Source {
		if err := s.read(in); err != nil {
			return nil, At(in, err)
		}
	}
	return s, nil
}

func (s *Source) read(in gtype.Instruction) error {
	switch n := len(in.Args); {
	case in.Name == "with" && n == 1:
		s.Options.Put(in.Args[0], gtype.Bool(true))
	case in.Name == "with" && n == 2:
		s.Options.Put(in.Args[0], in.Args[1])
	case in.Name == "withStrategies", in.Name == "withoutStrategies":
		for _, arg := range in.Args {
			if err := s.readStrategy(arg, in.Name == "withStrategies"); err != nil {
				return err
			}
		}
	case in.Name == "withComputer":
		return fault.Invalid.Errorf("it is not supported: there is no graph computer")
	case in.Name == "withSideEffect" && (n == 2 || n == 3), in.Name == "withSack" && n >= 1 && n <= 3,
		in.Name == "withBulk" && n == 1, in.Name == "withPath" && n == 0:
		s.rest = append(s.rest, in)
	default:
		return fault.Invalid.Errorf("g has no such setting with %d arguments", n)
	}
	return nil
}

func (s *Source) readStrategy(arg gtype.Value, wanted bool) error {
	strategy, ok := arg.(gtype.Strategy)
	if class, isClass := arg.(gtype.Class); isClass {
		strategy.Name = string(class[strings.LastIndexAny(string(class), ".$")+1:])
	} else if !ok {
		return fault.Invalid.Errorf("it needs a strategy, and was given a value of type %s", gtype.TypeName(arg))
	}
	if strategy.Config == nil {
		strategy.Config = new(gtype.Map)
	}
	s.Without[strategy.Name] = !wanted
	switch {
	case !wanted:
		delete(s.Strategies, strategy.Name)
	case strategy.Name == "OptionsStrategy":
		for key, v := range strategy.Config.All() {
			s.Options.Put(key, v)
		}
	default:
		s.Strategies[strategy.Name] = strategy.Config
	}
	return nil
}

// Option returns the value of an option, or nil.
func (s *Source) Option(name string) gtype.Value {
	v, _ := s.Options.Get(gtype.String(name))
	return v
}

// SideEffect is a value under a name, which the whole run shares.
type SideEffect struct {
	Value gtype.Value
	// Reducer, unless it is zero, is the Operator that withSideEffect gave.
	Reducer gtype.Enum
	// Filling, unless nil, stands in place of Value. A step that adds to the side effect sets it.
	Filling Filling
}

// Filling is a side effect that steps add to.
type Filling interface {
	// Value returns it as it is now. That takes a copy, if it has changed since the last call.
	Value() (gtype.Value, error)
	// Members returns the values of a collection without a copy, or else nil. The set changes as steps add to it.
	Members() *gtype.Set
}

// Get returns the value as it is now.
func (e *SideEffect) Get() (gtype.Value, error) {
	if e.Filling != nil {
		return e.Filling.Value()
	}
	return e.Value, nil
}

func (c *Compiler) configure() error {
	c.SideEffects = map[string]*SideEffect{}
	for _, in := range c.Source.rest {
		if err := c.apply(&Node{Instruction: in}); err != nil {
			return At(in, err)
		}
	}
	if config := c.Source.Strategies["SeedStrategy"]; config != nil {
		given, _ := config.Get(gtype.String("seed"))
		seed, err := (&Node{Instruction: gtype.NewInstruction("SeedStrategy")}).Whole(given)
		c.random = rand.New(rand.NewPCG(uint64(seed), 0))
		return err
	}
	return nil
}

func (c *Compiler) apply(n *Node) (err error) {
	switch n.Name {
	case "withPath":
		c.Paths = true
	case "withBulk":
		bulk, ok := n.Args[0].(gtype.Bool)
		if !ok {
			return n.Needs("true or false", n.Args[0])
		}
		c.OneBulk = !bool(bulk)
	case "withSack":
		c.Sack = n.Args[0]
		if len(n.Args) > 1 {
			c.MergeSacks, err = c.Operator(n.Args[len(n.Args)-1])
		}
	case "withSideEffect":
		effect := &SideEffect{Value: n.Args[1]}
		if len(n.Args) == 3 {
			if _, err := c.Operator(n.Args[2]); err != nil {
				return err
			}
			effect.Reducer = n.Args[2].(gtype.Enum)
		}
		name, err := n.Text(n.Args[0])
		c.SideEffects[name] = effect
		return err
	}
	return err
}
