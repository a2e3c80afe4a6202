package localdb

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
)

type redis struct {
	flags []string
}

func (redis) prepare(context.Context) error { return nil }

func (r redis) args(port string) []string {
	args := []string{"--bind", loopback, "--port", port}
	if len(r.flags) > 0 && !strings.HasPrefix(r.flags[0], "--") { // a configuration file, which must come first
		return slices.Concat(r.flags[:1], args, r.flags[1:])
	}
	return append(args, r.flags...)
}

func (redis) url(addr string) string { return "redis://" + addr }

func (redis) ping(ctx context.Context, s *Server) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.Addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	if _, err := io.WriteString(conn, "INFO server\r\n"); err != nil {
		return err
	}
	lines := bufio.NewScanner(conn)
	for lines.Scan() {
		if line := lines.Text(); line == fmt.Sprint("process_id:", s.PID) {
			return nil
		} else if strings.HasPrefix(line, "process_id:") || strings.HasPrefix(line, "-") {
			return fmt.Errorf("%.80q does not come from process %d", line, s.PID)
		}
	}
	return cmp.Or(lines.Err(), io.ErrUnexpectedEOF)
}
