package testdb

import (
	"context"
	"net"
	"net/url"
	"slices"
	"sync"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/taograph/taograph/test/localdb"
)

// Fault is what a Proxy does to one client packet and the connection that carries it.
type Fault int

const (
	// DropRequest closes both sides without forwarding the packet.
	DropRequest Fault = iota + 1
	// DropReply forwards the packet, waits for the server to finish every statement in it,
	// discards the reply and closes both sides.
	DropReply
	// Freeze forwards the packet and then passes nothing more either way, not even a close,
	// like a frozen process. SetDown(true) ends it.
	Freeze
	// DelayRequest closes the client's side at once, but keeps the server's open, with its
	// transaction and locks, and forwards the packet on Release.
	DelayRequest
)

// Proxy stands between MySQL clients and their server and forces faults.
// Its methods are safe for concurrent use.
type Proxy struct {
	url      string
	listener net.Listener
	ctx      context.Context // ends with the test
	running  sync.WaitGroup

	mu      sync.Mutex
	target  string
	down    bool
	links   map[*link]struct{} // those that SetDown cuts
	delayed []delayedRequest

	rulesMu sync.Mutex
	rules   []rule
}

type rule struct {
	match func([]byte) bool
	fault Fault
	fired chan struct{}
}

type delayedRequest struct {
	link    *link
	request packet
}

// NewProxy starts a proxy on loopback in front of the database at mysqlURL. It stops when t ends.
func NewProxy(t testing.TB, mysqlURL string) *Proxy {
	t.Helper()
	dsn, err := localdb.DSN(mysqlURL)
	if err != nil {
		t.Fatal(err)
	}
	cfg, err := mysql.ParseDSN(dsn)
	if err != nil {
		t.Fatal(err)
	}
	u, err := url.Parse(mysqlURL)
	if err != nil {
		t.Fatal(err)
	}
	if cfg.TLS != nil || u.Query().Has("compress") {
		t.Fatal("the proxy has to read the packets: take tls and compress out of the URL")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	u.Host = listener.Addr().String()
	// Not t.Context: cleanups registered after this one may still need the database.
	ctx, cancel := context.WithCancel(context.Background())
	p := &Proxy{url: u.String(), target: cfg.Addr, listener: listener, ctx: ctx, links: map[*link]struct{}{}}
	p.running.Go(p.accept)
	t.Cleanup(func() {
		listener.Close()
		cancel()
		p.running.Wait()
	})
	return p
}

// URL returns the database's URL through the proxy.
func (p *Proxy) URL() string { return p.url }

// MoveTo sends new connections to another server, and leaves the open ones where they are. That is what
// a host name does in a failover.
func (p *Proxy) MoveTo(addr string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = addr
}

// FreezeOpen has the connections that are open pass nothing more, as if their server had vanished.
func (p *Proxy) FreezeOpen() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		l.muted.Store(true)
	}
}

// SetDown cuts every connection, and every new one as it arrives, for as long as down is true.
// A request held by DelayRequest stays held.
func (p *Proxy) SetDown(down bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.down = down
	if down {
		for l := range p.links {
			l.close()
		}
	}
}

// Once applies f to the next client packet, on any connection, that match accepts, and returns
// a channel that is closed when it has. If the fault closes the client's side, the channel is
// closed first.
//
// match gets the whole payload: a command byte, then for a query or a prepare the SQL. Executing
// a prepared statement sends only its arguments. Calls of match never overlap, and must not call
// Once. If several faults match a packet, the oldest takes it.
func (p *Proxy) Once(match func(clientPacket []byte) bool, f Fault) <-chan struct{} {
	if f < DropRequest || f > DelayRequest {
		panic("testdb: unknown Fault")
	}
	r := rule{match: match, fault: f, fired: make(chan struct{})}
	p.rulesMu.Lock()
	defer p.rulesMu.Unlock()
	p.rules = append(p.rules, r)
	return r.fired
}

// Release forwards the requests that DelayRequest holds, oldest first, and returns when the server
// has finished them. Call it in a goroutine if one will wait for a lock that the test holds.
func (p *Proxy) Release() {
	p.mu.Lock()
	delayed := p.delayed
	p.delayed = nil
	p.mu.Unlock()
	for _, d := range delayed {
		d.link.sendLast(d.request)
		d.link.close()
	}
}

func (p *Proxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		p.running.Go(func() { p.serve(client) })
	}
}

func (p *Proxy) serve(client net.Conn) {
	p.mu.Lock()
	target := p.target
	p.mu.Unlock()
	l, err := newLink(p.ctx, client, target)
	if err != nil {
		client.Close()
		return
	}
	defer l.close()
	if !p.admit(l) {
		return
	}
	defer p.forget(l)
	p.running.Go(l.relayReplies)
	for {
		request, err := readPacket(client)
		if err != nil {
			return
		}
		if r, ok := p.takeRule(request); ok {
			p.inject(l, request, r)
			return
		}
		if !l.muted.Load() && l.send(request) != nil {
			return
		}
	}
}

// inject applies a fault, and returns when the link should be closed.
func (p *Proxy) inject(l *link, request packet, r rule) {
	l.muted.Store(true)
	switch r.fault {
	case DropRequest:
		close(r.fired)
	case DropReply:
		l.sendLast(request)
		close(r.fired)
	case Freeze:
		_ = l.send(request) // a frozen process would not notice a failure
		close(r.fired)
		<-l.closed
	case DelayRequest:
		p.hold(l, request)
		close(r.fired)
		l.client.Close()
		<-l.closed
	}
}

func (p *Proxy) takeRule(request packet) (rule, bool) {
	p.rulesMu.Lock()
	defer p.rulesMu.Unlock()
	for i, r := range p.rules {
		if r.match(request.payload) {
			p.rules = slices.Delete(p.rules, i, i+1)
			return r, true
		}
	}
	return rule{}, false
}

func (p *Proxy) admit(l *link) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.down {
		p.links[l] = struct{}{}
	}
	return !p.down
}

func (p *Proxy) forget(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
}

func (p *Proxy) hold(l *link, request packet) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
	p.delayed = append(p.delayed, delayedRequest{l, request})
}
