package rawconn

import (
	"bytes"
	"crypto/rand"
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func pair(t *testing.T) (near, far *net.TCPConn) {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer l.Close()
	near, err = net.DialTCP("tcp", nil, l.Addr().(*net.TCPAddr))
	require.NoError(t, err)
	far, err = l.AcceptTCP()
	require.NoError(t, err)
	t.Cleanup(func() { near.Close(); far.Close() })
	return near, far
}

func TestBytesArriveWhateverTheirSize(t *testing.T) {
	for name, wrap := range map[string]func(net.Conn) net.Conn{"wrapped": Wrap, "plain": func(c net.Conn) net.Conn { return c }} {
		t.Run(name, func(t *testing.T) {
			near, far := pair(t)
			var want []byte
			written := make(chan error, 1)
			go func() {
				var err error
				out := wrap(near)
				// The largest are past any socket's buffer, so that writes stop midway.
				for _, sizes := range [][2]int{{0, 0}, {4, 0}, {0, 1}, {4, 10}, {4, 100}, {4, 24 << 20}, {1 << 20, 3}} {
					head, body := make([]byte, sizes[0], sizes[0]+50), make([]byte, sizes[1])
					_, _ = rand.Read(head)
					_, _ = rand.Read(body)
					want = append(append(want, head...), body...)
					if err == nil {
						err = WriteBoth(out, head, body)
					}
				}
				out.Close()
				written <- err
			}()
			got, err := io.ReadAll(wrap(far))
			require.NoError(t, err)
			require.NoError(t, <-written)
			require.True(t, bytes.Equal(want, got), "%d bytes were sent, and %d others came", len(want), len(got))
		})
	}
}

func TestConcurrentWritesStayWhole(t *testing.T) {
	const writers, size = 8, 1 << 20
	near, far := pair(t)
	out := Wrap(near)
	for i := range byte(writers) {
		go func() { _, _ = out.Write(bytes.Repeat([]byte{i}, size)) }() // a failure shows in the reads
	}
	got := make([]byte, size)
	for range writers {
		_, err := io.ReadFull(far, got)
		require.NoError(t, err)
		require.Equal(t, size, bytes.Count(got, got[:1]))
	}
}

func TestErrorsAreThoseOfPackageNet(t *testing.T) {
	near, far := pair(t)
	c, one := Wrap(near), make([]byte, 1)

	require.NoError(t, c.SetReadDeadline(time.Now().Add(time.Millisecond)))
	_, err := c.Read(one)
	require.ErrorIs(t, err, os.ErrDeadlineExceeded)
	require.NoError(t, c.SetReadDeadline(time.Time{}))

	require.NoError(t, far.SetLinger(0))
	require.NoError(t, far.Close())
	_, err = c.Read(one)
	require.ErrorIs(t, err, syscall.ECONNRESET)
	require.ErrorAs(t, err, new(net.Error))
	n, err := c.Write(one)
	require.ErrorIs(t, err, syscall.EPIPE)
	require.Zero(t, n)

	require.NoError(t, c.Close())
	_, err = c.Read(one)
	require.ErrorIs(t, err, net.ErrClosed)
}
