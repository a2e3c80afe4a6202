package fdlimit

import (
	"log/slog"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func listen(t *testing.T, p *Pool) net.Listener {
	tcp, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	l := p.Listen(tcp, slog.New(slog.DiscardHandler))
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func dial(t *testing.T, l net.Listener) {
	c, err := net.Dial("tcp", l.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
}

func connect(t *testing.T, l net.Listener) *Conn {
	dial(t, l)
	c, err := l.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return ConnAt(c.LocalAddr())
}

func isOpen(c *Conn) bool { return c.SetNoDelay(true) == nil }

func TestAFloodClosesOnlyConnectionsThatNeverMadeACall(t *testing.T) {
	p := NewPool(8)
	listeners := []net.Listener{listen(t, p), listen(t, p)}
	busy, used := connect(t, listeners[0]), connect(t, listeners[0])
	busy.Begin()
	used.Begin()
	used.End()
	var flood []*Conn
	for i := range 20 {
		flood = append(flood, connect(t, listeners[i%2]))
	}
	assert.True(t, isOpen(busy) && isOpen(used))
	for i, c := range flood {
		assert.Equal(t, i >= 14, isOpen(c), "connection %d", i)
	}
}

func TestANewConnectionWaitsForOneThatIsIdle(t *testing.T) {
	l := listen(t, NewPool(2))
	first, second := connect(t, l), connect(t, l)
	first.Begin()
	second.Begin()
	second.End()
	connect(t, l).Begin()
	assert.True(t, isOpen(first))
	assert.False(t, isOpen(second))

	dial(t, l)
	accepted := make(chan error)
	go func() {
		_, err := l.Accept()
		accepted <- err
	}()
	require.NoError(t, l.Close())
	assert.ErrorIs(t, <-accepted, net.ErrClosed)
}
