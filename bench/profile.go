package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/taograph/taograph/bench/internal/system"
)

// profiled calls run. If the arm is taograph and a CPU profile is wanted, it takes one meanwhile.
// The server must be told a profile's length beforehand, so it takes one after another until the run is over.
func (l *lab) profiled(ctx context.Context, a *arm, run func() error) error {
	server, ok := a.System.(system.Profiled)
	switch wrapper := a.System.(type) {
	case *incrementing:
		server, ok = wrapper.Incrementer.(system.Profiled)
	case paging:
		server, ok = wrapper.Timelines.(system.Profiled)
	}
	if l.cpuProfile == "" || !ok {
		return run()
	}
	ended := make(chan error, 1)
	go func() { ended <- run() }()
	for {
		file := filepath.Join(l.dir, fmt.Sprint("cpu-", len(l.profiles)))
		profile, err := server.Profile(ctx, l.round)
		if err = errors.Join(err, os.WriteFile(file, profile, 0o600)); err != nil {
			return errors.Join(err, <-ended)
		}
		l.profiles = append(l.profiles, file)
		if len(ended) > 0 {
			return <-ended
		}
	}
}

func (l *lab) mergeProfiles(ctx context.Context) error {
	if len(l.profiles) == 0 {
		if l.cpuProfile != "" {
			l.log.Warn("no profile was written, since none of these workloads gives taograph rounds")
		}
		return nil
	}
	merge := exec.CommandContext(ctx, "go", append([]string{"tool", "pprof", "-proto", "-output", l.cpuProfile}, l.profiles...)...)
	if out, err := merge.CombinedOutput(); err != nil {
		return fmt.Errorf("write %s: %w\n%s", l.cpuProfile, err, out)
	}
	return nil
}
