package localdb

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
)

type redis struct {
	flags []string
}

func (redis) prepare(context.Context) error { return nil }

func (r redis) args(port string) []string {
	return append([]string{"--bind", loopback, "--port", port}, r.flags...)
}

func (redis) url(addr string) string { return "redis://" + addr }

func (redis) ping(ctx context.Context, s *Server) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.Addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	if _, err := io.WriteString(conn, "INFO server\r\nQUIT\r\n"); err != nil {
		return err
	}
	info, err := io.ReadAll(conn)
	if err != nil {
		return err
	}
	if !strings.Contains(string(info), fmt.Sprintf("\nprocess_id:%d\r", s.PID)) {
		return fmt.Errorf("%.80q does not come from process %d", info, s.PID)
	}
	return nil
}
