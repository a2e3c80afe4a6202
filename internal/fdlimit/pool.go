package fdlimit

import (
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// minIdle lets a new connection make its first call, and a reply leave after its call has ended.
	minIdle = 250 * time.Millisecond
	// sampled is how many idle connections are compared to find one to close.
	sampled = 32
)

// Pool bounds the connections of some listeners together. When it is full, a new connection takes the
// place of an idle one. If none is idle it waits, and so do those behind it in the listener's queue.
type Pool struct {
	size   int
	start  time.Time
	unused atomic.Int64 // connections that have not made a call yet

	mu    sync.Mutex
	conns map[*Conn]struct{}
	freed chan struct{} // closed when a connection leaves; nil if nobody waits
}

// NewPool returns a Pool of so many connections.
func NewPool(size int) *Pool {
	return &Pool{size: size, start: time.Now(), conns: map[*Conn]struct{}{}}
}

// Shared returns the pool of all that the process has for callers.
var Shared = sync.OnceValue(func() *Pool { return NewPool(Connections()) })

// Listen returns a listener whose connections are of type *Conn.
func (p *Pool) Listen(l *net.TCPListener, log *slog.Logger) net.Listener {
	return &listener{TCPListener: l, pool: p, log: log, closed: make(chan struct{})}
}

// add returns nil once it has added c, and otherwise a channel that says when to try again.
func (p *Pool) add(c *Conn) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.conns) < p.size {
		c.idleSince.Store(int64(time.Since(p.start)))
		p.conns[c] = struct{}{}
		p.unused.Add(1)
		return nil
	}
	if p.freed == nil {
		p.freed = make(chan struct{})
	}
	return p.freed
}

func (p *Pool) remove(c *Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.conns, c)
	if p.freed != nil {
		close(p.freed)
		p.freed = nil
	}
}

// idlest returns a connection that has long been idle, or nil. While many have never made a call it is
// one of those, however new, so that a flood of them neither closes the others nor holds up the queue.
func (p *Pool) idlest() (oldest *Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	flooded := p.unused.Load() > int64(p.size/4)
	latest := int64(time.Since(p.start) - minIdle)
	seen := 0
	for c := range p.conns { // in a random order
		since := c.idleSince.Load()
		if c.calls.Load() != 0 || (flooded && c.used.Load()) || (!flooded && since > latest) {
			continue
		}
		if oldest == nil || since < oldest.idleSince.Load() {
			oldest = c
		}
		seen++
		if seen == sampled {
			break
		}
	}
	return oldest
}

type listener struct {
	*net.TCPListener
	pool    *Pool
	log     *slog.Logger
	closed  chan struct{}
	closing sync.Once
}

func (l *listener) Accept() (net.Conn, error) {
	tcp, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	c := &Conn{TCPConn: tcp, pool: l.pool}
	for freed := l.pool.add(c); freed != nil; freed = l.pool.add(c) {
		l.log.Warn("the server is at its limit of connections, so new ones replace idle ones: raise its limit of open files",
			"connections", l.pool.size)
		if idle := l.pool.idlest(); idle != nil && idle.closeIfIdle() {
			continue
		}
		select {
		case <-freed:
		case <-time.After(minIdle / 4):
		case <-l.closed:
			_ = tcp.Close() // nothing was read from it
			return nil, net.ErrClosed
		}
	}
	return c, nil
}

func (l *listener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return l.TCPListener.Close()
}
