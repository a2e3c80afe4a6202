// Package rawconn reads and writes TCP connections without announcing a system call to Go's scheduler.
//
// A socket never blocks, so there is nothing to announce. But in a process that was idle, each
// announcement wakes the runtime's monitor thread, which then polls every 20 µs for a while. A server
// that waits between requests paid for that with every request.
package rawconn

import (
	"net"
	"syscall"
)

// tcpConn is a *net.TCPConn, or a type that embeds one.
type tcpConn interface {
	net.Conn
	syscall.Conn
	SetNoDelay(bool) error
	CloseWrite() error
}

// Wrap returns a connection to use in place of c. Only Linux gains by it.
func Wrap(c net.Conn) net.Conn {
	if tcp, ok := c.(tcpConn); ok {
		return wrap(tcp)
	}
	return c
}

// Listener wraps each connection that it accepts.
type Listener struct{ net.Listener }

// Accept implements net.Listener.
func (l Listener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	return Wrap(c), err
}

// WriteBoth writes a short head and a body in as few system calls as c allows. It may append to head.
func WriteBoth(c net.Conn, head, body []byte) (err error) {
	if gathering, ok := c.(interface {
		writeBoth(first, second []byte) (int, error)
	}); ok {
		_, err = gathering.writeBoth(head, body)
		return err
	}
	n := min(len(body), cap(head)-len(head))
	if _, err = c.Write(append(head, body[:n]...)); err == nil && n < len(body) {
		_, err = c.Write(body[n:])
	}
	return err
}
