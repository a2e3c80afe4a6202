package service

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
)

type unreachable struct{ Graphs }

func (unreachable) Graph(context.Context) (*graph.Graph, error) { return nil, fault.Unavailable }

type lines chan string

func (l lines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestFailedPropagationGoesToTheCataloguesLogger(t *testing.T) {
	log := make(lines)
	c := &service{source: unreachable{}, log: slog.New(slog.NewTextHandler(log, nil))}
	c.drainInBackground(t.Context())
	if line := <-log; !strings.Contains(line, "still to propagate") {
		t.Errorf("got the line %q", line)
	}
}
