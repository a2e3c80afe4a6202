//go:build !linux

package brisk

import "net"

func wrap(c tcpConn) net.Conn { return c }
