package localdb

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// These ports lie below those that systems give to connections and to listeners on port 0, so one
// stays free while its server is down.
const (
	firstPort = 12000
	ports     = 20000
)

var given sync.Map // of ports

// FreeAddr returns a loopback host:port on which nothing listens, and never the same one twice.
func FreeAddr() (addr string, err error) {
	for range 100 {
		port := firstPort + rand.IntN(ports)
		if _, twice := given.LoadOrStore(port, true); twice {
			continue
		}
		var l net.Listener
		if l, err = net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(port))); err == nil {
			return l.Addr().String(), l.Close()
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}
