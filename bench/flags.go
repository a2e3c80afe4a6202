package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taograph/taograph/bench/internal/system"
)

type options struct {
	scale
	seed               uint64
	workloads, systems []string // the usual ones if empty
	settings           system.Settings
	deployment         deployment

	json, verbose    bool
	html, cpuProfile string // files
	args             []string
}

// parseFlags writes what is wrong to stderr.
func parseFlags(args []string, stderr io.Writer) (options, error) {
	o := options{args: args}
	var given scale // zero where the default stands
	var tables int
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {} // it would bury the error

	nameFlag(flags, &o.workloads, "workload", workloadNames())
	nameFlag(flags, &o.systems, "system", systemNames)
	quick := flags.Bool("quick", false, "use little data and short rounds")
	countFlag(flags, &given.rounds, "rounds", 1, 100, "how many rounds each system runs")
	timeFlag(flags, &given.round, "round", time.Millisecond, time.Minute, "how long a round is")
	countFlag(flags, &given.rate, "rate", 1, 1_000_000, "send so many requests a second, and time each from when it was due")
	timeFlag(flags, &given.soakFor, "duration", time.Second, time.Hour, "how long resident and soak are timed for")
	countFlag(flags, &given.vertices, "vertices", 2000, 10_000_000, "how many vertices the graph has")
	countFlag(flags, &given.cachedEdges, "cached-edges", 20_000, 1_000_000_000, "how many edges the cache holds in resident")
	countFlag(flags, &tables, "tables", 1000, 1_000_000, "how many tables the larger catalogue has; the smaller has a tenth")
	sizeFlag(flags, &o.settings.Pool, "pool", "each MySQL's buffer pool")
	sizeFlag(flags, &o.settings.Cache, "cache", "taograph's cache")
	flags.Uint64Var(&o.seed, "seed", 1, "the seed of the data and the requests")
	flags.BoolVar(&o.json, "json", false, "print JSON in place of the table")
	fileFlag(flags, &o.html, "html", "also write a report with plots")
	fileFlag(flags, &o.cpuProfile, "cpuprofile", "write a CPU profile of taograph's server over the timed rounds")
	flags.BoolVar(&o.verbose, "verbose", false, "also log process ids, the mix of each stream, and each round")
	o.deployment.define(flags)

	if err := flags.Parse(args); err != nil {
		if errors.Is(err, flag.ErrHelp) {
			flags.PrintDefaults()
		}
		return o, err
	}
	o.scale = fullScale
	if *quick {
		o.scale = quickScale
	}
	o.override(given, tables)
	err := o.check()
	if flags.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q: name a workload with --workload", flags.Arg(0))
	} else if tables%1000 != 0 {
		err = errors.New("--tables is a multiple of 1000")
	}
	if err != nil {
		fmt.Fprintln(stderr, err)
	}
	return o, err
}

func (s *scale) override(given scale, tables int) {
	s.rounds, s.round, s.rate = cmp.Or(given.rounds, s.rounds), cmp.Or(given.round, s.round), given.rate
	s.vertices, s.cachedEdges = cmp.Or(given.vertices, s.vertices), cmp.Or(given.cachedEdges, s.cachedEdges)
	s.residentFor, s.soakFor = cmp.Or(given.soakFor, s.residentFor), cmp.Or(given.soakFor, s.soakFor)
	if tables != 0 {
		s.tables, s.samples = [2]int{tables / 10, tables}, min(s.samples, tables/100)
	}
}

// check refuses flags that do not go together.
func (o options) check() error {
	if err := o.deployment.check(o); err != nil {
		return err
	}
	if len(o.plan()) == 0 {
		return errors.New("none of these systems runs any of these workloads: leave out --system")
	}
	for _, w := range o.plan() {
		if o.rate > 0 && w.stream == nil {
			return fmt.Errorf("%s sets its own pace: leave out --rate", w.name)
		}
	}
	return nil
}

func nameFlag(flags *flag.FlagSet, into *[]string, name string, known []string) {
	choices := strings.Join(known, ", ")
	flags.Func(name, "run only this "+name+"; repeat it, or separate `names` by commas: "+choices, func(list string) error {
		for one := range strings.SplitSeq(list, ",") {
			if !slices.Contains(known, one) {
				return fmt.Errorf("there is no %s %q: choose from %s", name, one, choices)
			}
			*into = append(*into, one)
		}
		return nil
	})
}

func countFlag(flags *flag.FlagSet, into *int, name string, least, most int, usage string) {
	flags.Func(name, usage+" (a `number`)", func(text string) (err error) {
		if *into, err = strconv.Atoi(text); err != nil || *into < least || *into > most {
			return fmt.Errorf("give a whole number from %d to %d", least, most)
		}
		return nil
	})
}

func timeFlag(flags *flag.FlagSet, into *time.Duration, name string, least, most time.Duration, usage string) {
	flags.Func(name, usage+" (a `time`, such as 10s)", func(text string) (err error) {
		if *into, err = time.ParseDuration(text); err != nil || *into < least || *into > most {
			return fmt.Errorf("give a time from %v to %v", least, most)
		}
		return nil
	})
}

func sizeFlag(flags *flag.FlagSet, into *int64, name, usage string) {
	flags.Func(name, usage+" (a `size`, such as 64MiB)", func(text string) error {
		for unit, shift := range map[string]int{"MiB": 20, "GiB": 30} {
			number, ok := strings.CutSuffix(text, unit)
			if n, err := strconv.ParseUint(number, 10, 20); ok && err == nil && n > 0 {
				*into = int64(n) << shift
				return nil
			}
		}
		return errors.New("give a whole number of MiB or GiB, such as 64MiB")
	})
}

// fileFlag finds a mistyped folder now, and not after a long run.
func fileFlag(flags *flag.FlagSet, into *string, name, usage string) {
	flags.Func(name, usage+" to this `file`", func(path string) error {
		if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
			return fmt.Errorf("there is no folder %s", filepath.Dir(path))
		}
		if file, err := os.Stat(path); path == "" || err == nil && file.IsDir() {
			return errors.New("name a file")
		}
		*into = path
		return nil
	})
}
