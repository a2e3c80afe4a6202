package rawconn

import (
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

const (
	// maxBytes bounds one system call, for which the garbage collector may have to wait.
	maxBytes = 256 << 10
	maxSleep = 50 * time.Millisecond
)

type conn struct {
	net.Conn
	raw         syscall.RawConn
	read, write transfer
}

// transfer is the state of a read or a write, kept here so that neither allocates.
type transfer struct {
	mu    sync.Mutex // held from begin to finish
	try   func(fd uintptr) (done bool)
	parts [2][]byte // what is left
	n     int
	errno syscall.Errno
}

func wrap(c tcpConn) net.Conn {
	raw, err := c.SyscallConn()
	if err != nil {
		return c
	}
	b := &conn{Conn: c, raw: raw}
	b.read.try, b.write.try = b.read.receive, b.write.send
	return b
}

// SyscallConn lets MySQL's driver see that an idle connection has been closed.
func (c *conn) SyscallConn() (syscall.RawConn, error) { return c.raw, nil }

// CloseWrite lets an HTTP server end its reply before it drops a request that it has not read.
func (c *conn) CloseWrite() error { return c.Conn.(tcpConn).CloseWrite() }

func (c *conn) Read(b []byte) (int, error) {
	if len(b) == 0 {
		return 0, nil
	}
	n, err := c.finish("read", &c.read, c.raw.Read(c.read.begin(b, nil)))
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (c *conn) Write(b []byte) (int, error) { return c.writeBoth(nil, b) }

func (c *conn) writeBoth(first, second []byte) (int, error) {
	return c.finish("write", &c.write, c.raw.Write(c.write.begin(first, second)))
}

func (t *transfer) begin(first, second []byte) func(uintptr) bool {
	t.mu.Lock()
	t.parts = [2][]byte{first, second}
	t.n, t.errno = 0, 0
	return t.try
}

func (c *conn) finish(op string, t *transfer, err error) (int, error) {
	defer t.mu.Unlock()
	t.parts = [2][]byte{}
	if err == nil && t.errno != 0 {
		err = &net.OpError{Op: op, Net: "tcp", Source: c.LocalAddr(), Addr: c.RemoteAddr(), Err: os.NewSyscallError(op, t.errno)}
	}
	return t.n, err
}

func (t *transfer) receive(fd uintptr) (done bool) {
	b := t.parts[0][:min(len(t.parts[0]), maxBytes)]
	var n uintptr
	var errno syscall.Errno
	if monitorMayOversleep() {
		n, _, errno = syscall.Syscall(syscall.SYS_READ, fd, uintptr(unsafe.Pointer(&b[0])), uintptr(len(b)))
	} else {
		n, _, errno = syscall.RawSyscall(syscall.SYS_READ, fd, uintptr(unsafe.Pointer(&b[0])), uintptr(len(b)))
	}
	if errno == 0 {
		t.n = int(n)
	} else if errno != syscall.EAGAIN {
		t.errno = errno
	}
	return errno != syscall.EAGAIN
}

func (t *transfer) send(fd uintptr) (done bool) {
	for len(t.parts[0])+len(t.parts[1]) > 0 {
		var vectors [2]syscall.Iovec
		room := maxBytes
		for i, part := range t.parts {
			vectors[i].Base = unsafe.SliceData(part)
			vectors[i].SetLen(min(len(part), room))
			room -= min(len(part), room)
		}
		n, _, errno := syscall.RawSyscall(syscall.SYS_WRITEV, fd, uintptr(unsafe.Pointer(&vectors)), uintptr(len(vectors)))
		if errno == syscall.EAGAIN {
			return false
		}
		if errno != 0 {
			t.errno = errno
			break
		}
		first := min(int(n), len(t.parts[0]))
		t.parts[0], t.parts[1] = t.parts[0][first:], t.parts[1][int(n)-first:]
		t.n += int(n)
	}
	return true
}

// alarmSet is the process's, as the monitor is.
var alarmSet atomic.Bool

// monitorMayOversleep reports whether a read has to be announced after all. The monitor also preempts
// goroutines, and sleeps until the next timer. So while data comes, one read in a while wakes it, and
// sets a timer.
func monitorMayOversleep() bool {
	if alarmSet.Load() || alarmSet.Swap(true) {
		return false
	}
	time.AfterFunc(maxSleep, func() { alarmSet.Store(false) })
	return true
}
