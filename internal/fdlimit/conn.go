package fdlimit

import (
	"math"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// Conn is a connection that a Pool has accepted. It is idle unless a call is between Begin and End.
// Those do nothing on a nil Conn.
type Conn struct {
	*net.TCPConn
	pool    *Pool
	closing sync.Once

	calls     atomic.Int64 // negative once it has been chosen to be closed
	idleSince atomic.Int64 // a time.Duration since the pool's start
	used      atomic.Bool
}

// localAddr leads to a Conn through whatever wraps it, such as TLS and gRPC.
type localAddr struct {
	net.Addr
	conn *Conn
}

// LocalAddr returns an address that ConnAt knows.
func (c *Conn) LocalAddr() net.Addr { return localAddr{c.TCPConn.LocalAddr(), c} }

// ConnAt returns the Conn whose LocalAddr is addr, or nil.
func ConnAt(addr net.Addr) *Conn {
	local, _ := addr.(localAddr)
	return local.conn
}

// Begin keeps the connection open until End.
func (c *Conn) Begin() {
	if c == nil {
		return
	}
	c.calls.Add(1)
	if !c.used.Load() {
		c.markUsed()
	}
}

// End ends what Begin began.
func (c *Conn) End() {
	if c != nil {
		c.idleSince.Store(int64(time.Since(c.pool.start)))
		c.calls.Add(-1)
	}
}

func (c *Conn) markUsed() {
	if !c.used.Swap(true) {
		c.pool.unused.Add(-1)
	}
}

// closeIfIdle reports whether it did.
func (c *Conn) closeIfIdle() bool {
	if !c.calls.CompareAndSwap(0, math.MinInt64/2) {
		return false
	}
	_ = c.Close() // its reader hears of it
	return true
}

// Close gives the descriptor back to the pool.
func (c *Conn) Close() error {
	err := c.TCPConn.Close()
	c.closing.Do(func() {
		c.markUsed()
		c.pool.remove(c)
	})
	return err
}
