package mysql

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// A frozen server gives no error, so the one in use is probed now and then. With one host, that is
	// only while a call has stalled, which spares an idle database.
	probeInterval = 500 * time.Millisecond
	// stallTime is longer than a wait for a lock.
	stallTime = 2500 * time.Millisecond
	// searchInterval holds while there is no server to use.
	searchInterval = 100 * time.Millisecond
)

var (
	// errDemoted is the answer of a server that is not the primary, or no longer.
	errDemoted  = errors.New("the host is read-only")
	errReplaced = errors.New("the host's name leads to another server now")
)

// hosts follows the server to use: the writable one or, for a replica, any that answers. That may be
// one of a URL's several hosts, or whichever a host's name leads to. It stays with a server for as
// long as that one will do.
type hosts struct {
	config
	logger *slog.Logger

	selection atomic.Pointer[selection]
	asks      chan chan struct{} // each is closed after a round that began later
	stalls    chan struct{}      // holds a value once stalled has grown
	stalled   atomic.Int64       // the calls that are past stallTime
	refused   atomic.Bool        // whether a connection has failed to open since a writer's last did
	moved     atomic.Bool        // whether the probe's connection may be to a server that the name has left

	// Only rounds use these.
	last   *term      // the latest there was
	probes []*session // by host; nil where there is none

	ctx      context.Context
	stop     context.CancelFunc
	watching sync.WaitGroup
}

// selection is the outcome of a round of probes: a term, or why there is none.
type selection struct {
	term *term
	err  error
}

// term is the time from the choice of a server to the choice of another. Its end cuts its connections,
// which frees the calls that wait for a frozen server.
type term struct {
	host   int
	server server
	ctx    context.Context
	end    context.CancelFunc
}

func newHosts(c config, logger *slog.Logger) *hosts {
	h := &hosts{config: c, logger: logger, asks: make(chan chan struct{}), stalls: make(chan struct{}, 1)}
	h.probes = make([]*session, len(c.url.Addrs))
	h.ctx, h.stop = context.WithCancel(context.Background())
	return h
}

func (h *hosts) several() bool { return len(h.url.Addrs) > 1 }

// start makes the first choice, and goes on watching if there was one.
func (h *hosts) start(ctx context.Context) error {
	h.round(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	t, err := h.current()
	if err != nil {
		return err
	}
	h.watching.Go(h.watch)
	return h.admit(t, t.server, true)
}

func (h *hosts) current() (*term, error) {
	v := h.selection.Load()
	return v.term, v.err
}

// admit returns nil if a new session on a server may serve in a term. One name may share out a
// replica's sessions among several.
func (h *hosts) admit(t *term, on server, writer bool) error {
	switch {
	case h.replica:
		return nil
	case !on.writable:
		return errDemoted
	case !t.server.agrees(on):
		return errReplaced
	case writer:
		return on.unfit
	}
	return nil
}

// timed runs an attempt, and has the server probed for as long as that stalls.
func (h *hosts) timed(attempt func() error) error {
	if h.several() || h.replica {
		return attempt()
	}
	timer := time.AfterFunc(stallTime, h.stall)
	defer func() {
		if !timer.Stop() {
			h.stalled.Add(-1)
		}
	}()
	return attempt()
}

func (h *hosts) stall() {
	h.stalled.Add(1)
	select {
	case h.stalls <- struct{}{}:
	default:
	}
}

func (h *hosts) watch() {
	for {
		var due <-chan time.Time
		if _, err := h.current(); err != nil {
			due = time.After(searchInterval)
		} else if h.several() || h.stalled.Load() > 0 {
			due = time.After(probeInterval)
		}
		var asked []chan struct{}
		select {
		case <-due:
		case <-h.stalls:
		case ask := <-h.asks:
			asked = append(asked, ask)
		case <-h.ctx.Done():
			return
		}
		for more := true; more; {
			select {
			case ask := <-h.asks:
				asked = append(asked, ask)
			default:
				more = false
			}
		}
		h.round(h.ctx)
		for _, ask := range asked {
			close(ask)
		}
	}
}

// recheck is for a call that failed with cause. If that may mean another server, it waits for a new
// selection, unless there is known to be no server.
func (h *hosts) recheck(ctx context.Context, cause error) {
	if _, err := h.current(); err != nil {
		return
	}
	if !h.several() && classOf(cause) != readOnly && !errors.Is(cause, errReplaced) {
		return // the next connection shows where the name leads
	}
	if errors.Is(cause, errReplaced) {
		h.moved.Store(true)
	}
	ask := make(chan struct{})
	select {
	case h.asks <- ask:
		select {
		case <-ask:
		case <-ctx.Done():
		}
	case <-ctx.Done():
	case <-h.ctx.Done():
	}
}

func (h *hosts) round(ctx context.Context) {
	host, on, err := h.search(ctx)
	old := h.last
	switch {
	case err != nil && old != nil && !h.several() && classOf(err) != readOnly:
		// There is no other host to turn to, so each call may as well try for itself.
	case err != nil:
		h.selection.Store(&selection{err: err})
		return
	case old == nil || old.host != host || old.server.id != on.id:
		h.last = &term{host: host, server: on}
		h.last.ctx, h.last.end = context.WithCancel(context.Background())
		if old != nil {
			defer old.end()
			h.logger.Info("the database has failed over", "host", h.url.Addrs[host], "database", h.url.Database)
		}
		if on.fragile != "" && !h.replica {
			h.logger.Warn("the database is not durable, and a crash of its machine can lose acknowledged writes: set these to 1",
				"host", h.url.Addrs[host], "settings", on.fragile)
		}
	}
	h.selection.Store(&selection{term: h.last})
}

func (h *hosts) close() {
	h.stop()
	h.watching.Wait()
	for host := range h.probes {
		h.dropProbe(host)
	}
}
