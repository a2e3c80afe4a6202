package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	probeTimeout = 2 * time.Second

	// isWritable allows for releases of MariaDB in which read_only is a word. Aurora marks a reader by
	// innodb_read_only alone.
	isWritable = "(CONCAT(@@global.read_only) IN ('0', 'OFF') AND NOT @@global.innodb_read_only)"

	// A node that is cut off from its cluster still counts as writable, but can start no transaction.
	probeQuery = "START TRANSACTION READ ONLY; SELECT 'writable', CONCAT(" + isWritable + "); COMMIT"
)

// search returns the host to use, and the server there.
func (h *hosts) search(ctx context.Context) (int, server, error) {
	if !h.several() {
		on, err := h.resolve(ctx)
		return 0, on, err
	}
	if h.last != nil {
		if h.moved.Swap(false) {
			h.dropProbe(h.last.host)
		}
		if on, err := h.probe(ctx, h.last.host); err == nil {
			return h.last.host, on, nil
		}
	}
	servers, errs := make([]server, len(h.url.Addrs)), make([]error, len(h.url.Addrs))
	var probing sync.WaitGroup
	for i := range errs {
		probing.Go(func() { servers[i], errs[i] = h.probe(ctx, i) })
	}
	probing.Wait()
	host, err := h.choose(servers, errs)
	return host, servers[host], err
}

// resolve returns the server that the one host's name leads to, which only a new connection shows. A name
// may share connections out among the nodes of a cluster, so it has left one only if many go elsewhere.
func (h *hosts) resolve(ctx context.Context) (on server, err error) {
	const tries = 16
	for range tries {
		on, err = h.probe(ctx, 0)
		h.dropProbe(0)
		if err != nil || h.last == nil || on.id == h.last.server.id || !on.agrees(h.last.server) {
			break
		}
	}
	return on, err
}

// probe fails unless a host will do.
func (h *hosts) probe(ctx context.Context, host int) (server, error) {
	if h.several() || h.last != nil { // the only host gets all the time that a connection has to open
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, probeTimeout)
		defer cancel()
	}
	on, err := h.ask(ctx, host)
	if err != nil {
		h.dropProbe(host)
	}
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("%w: no answer in %v", errNoConnection, probeTimeout)
	}
	return on, err
}

func (h *hosts) ask(ctx context.Context, host int) (_ server, err error) {
	if h.probes[host] == nil {
		if h.probes[host], err = h.connect(ctx, host, false); err != nil {
			return server{}, err
		}
	}
	s := h.probes[host]
	if h.several() {
		answer, err := s.show(ctx, probeQuery)
		s.server.writable = answer.on("writable")
		if err != nil {
			return server{}, err
		}
	}
	if !s.server.writable && !h.replica {
		return server{}, errDemoted
	}
	return s.server, nil
}

func (h *hosts) dropProbe(host int) {
	if s := h.probes[host]; s != nil {
		_ = s.Close() // it has nothing open
		h.probes[host] = nil
	}
}

// choose takes the first of a cluster's writable nodes, so that processes with one URL write to one node.
func (h *hosts) choose(servers []server, errs []error) (host int, _ error) {
	var fit []int
	var writable, unfit []string
	for i, err := range errs {
		switch {
		case err == nil && (h.replica || h.last != nil && h.last.host == i):
			return i, nil
		case err == nil:
			fit = append(fit, i)
			writable = append(writable, h.url.Addrs[i])
		default:
			unfit = append(unfit, h.url.Addrs[i]+": "+err.Error())
		}
	}
	if slices.ContainsFunc(fit, func(i int) bool { return !servers[fit[0]].agrees(servers[i]) }) {
		return 0, noHostError{"several database hosts are writable at once: set super_read_only on all but the primary",
			strings.Join(writable, " and ")}
	} else if len(fit) > 0 {
		return fit[0], nil
	}
	for _, err := range errs {
		if c := classOf(err); h.last == nil && c != disconnected && c != readOnly { // such as a wrong password, which no failover cures
			return 0, err
		}
	}
	if h.replica {
		return 0, noHostError{"no host of the replica answers", strings.Join(unfit, "; ")}
	}
	return 0, noHostError{"no database host is writable: bring the primary back, or promote a replica", strings.Join(unfit, "; ")}
}
