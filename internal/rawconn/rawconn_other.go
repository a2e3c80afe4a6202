//go:build !linux

package rawconn

import "net"

func wrap(c tcpConn) net.Conn { return c }
