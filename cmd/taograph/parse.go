package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"
)

const (
	defaultHTTP = "127.0.0.1:7420"
	defaultGRPC = "127.0.0.1:7421"
	envPrefix   = "TAOGRAPH"
)

var unknownShortFlag = regexp.MustCompile(`^unknown flag -[^-]`)

// parse fills in grammar and returns the command to run, or nil if it printed help or completions instead.
func parse(grammar *commands, args []string, help io.Writer) (*kong.Context, error) {
	helped := false
	parser, err := kong.New(grammar,
		kong.Name("taograph"),
		kong.Description("A graph store on MySQL or in a folder. To see it work, run: taograph demo"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true, WrapUpperBound: 120}),
		kong.Writers(help, help),
		kong.Exit(func(int) { helped = true }),
		kong.DefaultEnvars(envPrefix),
		kong.Vars{
			"http": defaultHTTP, "grpc": defaultGRPC,
			"retry": "How long to retry a batch while the database or the server is out of reach.",
		},
		// kong's own mappers replace bytes that are not UTF-8, and read 010 as 8.
		mapper(func(text string) (string, error) { return text, nil }),
		mapper(parseInt), mapper(parseTime), mapper(parseDuration),
	)
	if err != nil {
		return nil, err
	}
	if len(args) > 1 && args[0] == completeWord {
		_, err := io.WriteString(help, completions(parser.Model.Node, args[1:]))
		return nil, err
	}
	if len(args) == 1 && args[0] == "--version" {
		args = []string{"version"}
	}
	if len(args) == 0 || args[0] == "help" {
		args = append([]string{"--help"}, args[min(1, len(args)):]...)
	}
	node, args := commandFirst(parser.Model.Node, args)
	if given, err := kong.Trace(parser, args); err == nil {
		muteVariables(given)
	}
	command, err := parser.Parse(args)
	switch {
	case helped:
		return nil, nil
	case err == nil:
		return command, nil
	case unknownShortFlag.MatchString(err.Error()) && len(node.Positional) > 0:
		return nil, fmt.Errorf("%s: put -- before an argument that starts with a hyphen", unknownShortFlag.FindString(err.Error()))
	}
	return nil, fmt.Errorf("%w (see %s --help)", err, node.FullPath())
}

// commandFirst moves flags behind the words of the command, where kong knows all of them.
func commandFirst(root *kong.Node, args []string) (command *kong.Node, sorted []string) {
	takesValue := map[string]bool{}
	_ = kong.Visit(root, func(v kong.Visitable, next kong.Next) error { // nothing here fails
		if flag, ok := v.(*kong.Flag); ok {
			takesValue["--"+flag.Name] = !flag.IsBool()
		}
		return next(nil)
	})
	var words, flags []string
	for command = root; len(args) > 0 && args[0] != "--"; {
		n := 1
		if i := slices.IndexFunc(command.Children, func(c *kong.Node) bool { return c.Name == args[0] }); i >= 0 {
			command, words = command.Children[i], append(words, args[0])
		} else if strings.HasPrefix(args[0], "-") {
			if takesValue[args[0]] {
				n = min(2, len(args))
			}
			flags = append(flags, args[:n]...)
		} else {
			break
		}
		args = args[n:]
	}
	return command, slices.Concat(words, flags, args)
}

// muteVariables makes kong pass over the variable of a flag if it is empty, or if the
// command line has that flag or another with the same choice tag.
func muteVariables(command *kong.Context) {
	choice := func(f *kong.Flag) string {
		if f.Tag.Has("choice") {
			return f.Tag.Get("choice")
		}
		return "--" + f.Name
	}
	made := map[string]bool{}
	for _, step := range command.Path {
		if step.Flag != nil {
			made[choice(step.Flag)] = true
		}
	}
	for _, flag := range command.Flags() {
		flag.Tag.Envs = slices.DeleteFunc(flag.Tag.Envs, func(name string) bool {
			value, set := os.LookupEnv(name)
			return set && (value == "" || made[choice(flag)])
		})
	}
}

// mapper reads every flag and argument of type T with parse. A value may start with one
// hyphen, as in --columns -,from,to. The tag nonempty is for a flag whose default would be
// a bad surprise in a script with an unset variable.
func mapper[T any](parse func(string) (T, error)) kong.Option {
	return kong.TypeMapper(reflect.TypeFor[T](), kong.MapperFunc(func(ctx *kong.DecodeContext, target reflect.Value) error {
		token := ctx.Scan.Pop()
		if token.IsEOL() || token.InferredType() == kong.FlagToken || token.String() == "" && ctx.Value.Tag.Has("nonempty") {
			return errors.New("its value is missing")
		}
		value, err := parse(token.String())
		target.Set(reflect.ValueOf(value))
		return err
	}))
}

func parseInt(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	return n, nil
}

func parseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a duration such as 90s, 30m or 168h: the units are ms, s, m and h, so a day is 24h", text)
	}
	return d, nil
}

func parseTime(text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		return t, fmt.Errorf("%q is not an RFC 3339 time such as 2024-01-31T09:30:00Z", text)
	}
	return t, nil
}
