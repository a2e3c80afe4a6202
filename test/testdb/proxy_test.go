package testdb

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"strings"
	"testing"
	"testing/iotest"
)

// rig is an empty table t, reached directly and by one connection through a proxy.
type rig struct {
	proxy   *Proxy
	direct  *sql.DB
	proxied *sql.DB
	conn    *sql.Conn
}

func withRig(t *testing.T, test func(*testing.T, rig)) {
	onBoth(t, func(t *testing.T, database func(testing.TB) string) {
		url := database(t)
		r := rig{proxy: NewProxy(t, url), direct: SQL(t, url)}
		r.proxied = SQL(t, r.proxy.URL()+"?multiStatements=true")
		exec(t, r.direct, "CREATE TABLE t (n INT PRIMARY KEY)")
		var err error
		if r.conn, err = r.proxied.Conn(t.Context()); err != nil {
			t.Fatal(err)
		}
		defer r.conn.Close()
		test(t, r)
	})
}

func contains(text string) func([]byte) bool {
	return func(packet []byte) bool { return bytes.Contains(packet, []byte(text)) }
}

// fail runs a statement that the fault must hit.
func (r rig) fail(t *testing.T, statement string, f Fault) {
	t.Helper()
	fired := r.proxy.Once(contains(statement), f)
	exec(t, r.conn, "DO 'no match'")
	if _, err := r.conn.ExecContext(t.Context(), statement); err == nil {
		t.Fatalf("%s succeeded", statement)
	}
	select {
	case <-fired:
	default:
		t.Fatal("the client saw the fault before its channel was closed")
	}
}

func (r rig) wantRows(t *testing.T, query string, want int) {
	t.Helper()
	if got := number(t, r.direct, query); got != want {
		t.Fatalf("%s = %d, want %d", query, got, want)
	}
}

func (r rig) wantLocked(t *testing.T) {
	t.Helper()
	_, err := r.direct.Exec("SELECT n FROM t FOR UPDATE NOWAIT")
	if err == nil || !strings.Contains(strings.ToLower(err.Error()), "lock") {
		t.Fatalf("locking the table gives %v, want it held by the open transaction", err)
	}
}

const (
	committed   = "SELECT COUNT(*) FROM t"
	lockingRead = "SELECT COUNT(*) FROM t FOR UPDATE" // waits for open transactions to end
)

func TestDropRequest(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		exec(t, r.conn, "BEGIN; INSERT INTO t VALUES (1)")
		r.fail(t, "COMMIT", DropRequest)
		r.wantRows(t, lockingRead, 0)

		exec(t, r.proxied, "BEGIN; INSERT INTO t VALUES (1); COMMIT") // the fault is used up
		r.wantRows(t, committed, 1)
	})
}

func TestDropReplyWaitsForEveryStatement(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		// The first result leaves the server long before the commit.
		r.fail(t, "BEGIN; SELECT REPEAT('x', 1000000); DO SLEEP(0.2); INSERT INTO t VALUES (1); COMMIT", DropReply)
		r.wantRows(t, committed, 1)
	})
}

func TestDelayRequest(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		exec(t, r.conn, "BEGIN; INSERT INTO t VALUES (1)")
		r.fail(t, "COMMIT", DelayRequest)
		r.proxy.SetDown(true)
		r.wantRows(t, committed, 0)
		r.wantLocked(t)
		r.proxy.Release()
		r.wantRows(t, committed, 1)
	})
}

func TestFreeze(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		exec(t, r.conn, "BEGIN")
		fired := r.proxy.Once(contains("INSERT"), Freeze)
		ctx, giveUp := context.WithCancel(t.Context())
		defer giveUp()
		result := make(chan error)
		go func() {
			_, err := r.conn.ExecContext(ctx, "INSERT INTO t VALUES (1)")
			result <- err
		}()
		<-fired
		r.direct.SetMaxOpenConns(1)
		exec(t, r.direct, "SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED")
		for number(t, r.direct, "SELECT COUNT(*) FROM t") == 0 {
			continue // until the insert has reached the server
		}

		giveUp()
		if err := <-result; !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v, want the client still waiting when it gave up", err)
		}
		r.wantLocked(t)
		r.proxy.SetDown(true)
		r.wantRows(t, lockingRead, 0)
	})
}

func TestSetDown(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		r.proxy.SetDown(true)
		if r.conn.PingContext(t.Context()) == nil {
			t.Error("an open connection survived")
		}
		if r.proxied.Ping() == nil {
			t.Error("a new connection got through")
		}
		r.proxy.SetDown(false)
		exec(t, r.proxied, "DO 1")
	})
}

func TestServerCloseReachesClient(t *testing.T) {
	withRig(t, func(t *testing.T, r rig) {
		_, _ = r.conn.ExecContext(t.Context(), "KILL CONNECTION_ID()") // the two servers answer differently
		if r.conn.PingContext(t.Context()) == nil {
			t.Error("the connection survived")
		}
	})
}

// Only MySQL's default max_allowed_packet has room for more than one frame.
func TestPacketOfManyFrames(t *testing.T) {
	p := NewProxy(t, MySQL(t))
	db := SQL(t, p.URL())
	query := "SELECT LENGTH('" + strings.Repeat("x", maxFrame) + "')"
	if got := number(t, db, query); got != maxFrame {
		t.Errorf("the server saw %d bytes, want %d", got, maxFrame)
	}
	p.Once(func(packet []byte) bool { return string(packet[1:]) == query }, DropRequest)
	if _, err := db.Exec(query); err == nil {
		t.Error("the whole packet did not match")
	}
}

func TestPacketThatFillsItsFrame(t *testing.T) {
	frames := append([]byte{0xff, 0xff, 0xff, 0}, make([]byte, maxFrame)...)
	frames = append(frames, 0, 0, 0, 1)
	p, err := readPacket(iotest.HalfReader(bytes.NewReader(append(frames, quit.frames...))))
	if err != nil || len(p.payload) != maxFrame || !bytes.Equal(p.frames, frames) {
		t.Errorf("read %d bytes of payload in %d, %v; want %d in %d", len(p.payload), len(p.frames), err, maxFrame, len(frames))
	}
}
