package binlog

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/oldtable"
)

const (
	heartbeat = time.Second
	// silence is after how long a connection counts as lost.
	silence = 30 * time.Second
	// eventsAhead bounds the memory of a reader that is behind.
	eventsAhead = 256
)

// Touch says that a pair's rows were changed by a commit.
type Touch struct {
	oldtable.Pair
	Table *oldtable.Table
	At    time.Time // by the server's clock
}

// Reader reads the log as a replica does.
type Reader struct {
	// Position is the end of the last transaction that Next has returned all of.
	Position Position
	// Committed is the time of the latest transaction that it has begun.
	Committed time.Time

	source   *oldtable.Source
	syncer   *replication.BinlogSyncer
	streamer *replication.BinlogStreamer
	within   bool // a transaction
	begun    bool // whether that has more than one statement
}

// Open fails at once if the log cannot be read from there.
func Open(ctx context.Context, s *oldtable.Source, from Position) (*Reader, error) {
	login, err := s.Login(ctx)
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(s.Config.Addr) // which dburl joined
	number, _ := strconv.ParseUint(port, 10, 16)
	config := replication.BinlogSyncerConfig{
		ServerID: 1<<31 + rand.Uint32N(1<<31), Host: host, Port: uint16(number), User: login.User, Password: login.Passwd, TLSConfig: login.TLS,
		HeartbeatPeriod: heartbeat, ReadTimeout: silence, DisableRetrySync: true, VerifyChecksum: true, EventCacheCount: eventsAhead,
		Logger: slog.New(slog.DiscardHandler),
		RowsEventDecodeFunc: func(e *replication.RowsEvent, data []byte) error {
			at, err := e.DecodeHeader(data)
			if err != nil || !s.Has(string(e.Table.Schema), string(e.Table.Table)) {
				return err
			}
			return e.DecodeData(at, data)
		},
	}
	r := &Reader{Position: from, source: s, syncer: replication.NewBinlogSyncer(config)}
	if r.streamer, err = r.syncer.StartSync(mysql.Position{Name: from.File, Pos: from.Offset}); err == nil {
		_, err = r.streamer.GetEvent(ctx) // which only names the file
	}
	if err != nil {
		r.Close()
		return nil, r.explain(err)
	}
	return r, nil
}

// Within reports whether it has read only a part of a transaction.
func (r *Reader) Within() bool { return r.within }

// Close ends the connection.
func (r *Reader) Close() { r.syncer.Close() }

func (r *Reader) explain(err error) error {
	e, fromServer := errors.AsType[*mysql.MyError](err)
	switch {
	case oldtable.Interrupted(err):
		return err
	case fromServer && e.Code == mysql.ER_MASTER_FATAL_ERROR_READING_BINLOG:
		return fault.Conflict.Errorf("the binary log has been purged or reset since %s (%s): raise binlog_expire_logs_seconds, %s", r.Position, e.Message, startAgain)
	case fromServer && (e.Code == mysql.ER_ACCESS_DENIED_ERROR || e.Code == mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR):
		return errGrant(r.source, e)
	}
	return fault.Unavailable.Errorf("the binary log of %s cannot be read: %v", r.source.Config.Addr, err)
}

// Next reads one event, which mostly touches nothing. It may be called again after wait has ended it.
func (r *Reader) Next(ctx, wait context.Context) ([]Touch, error) {
	e, err := r.streamer.GetEvent(wait)
	if err != nil {
		return nil, r.explain(err)
	}
	touches, err := r.take(ctx, e)
	if err != nil {
		return nil, err
	}
	switch body := e.Event.(type) {
	case *replication.RotateEvent:
		r.Position = Position{string(body.NextLogName), uint32(body.Position)}
	case *replication.HeartbeatEvent:
	default:
		if !r.within && e.Header.LogPos > r.Position.Offset {
			r.Position.Offset = e.Header.LogPos
		}
	}
	return touches, nil
}

func (r *Reader) take(ctx context.Context, e *replication.BinlogEvent) (touches []Touch, _ error) {
	switch body := e.Event.(type) {
	case *replication.GTIDEvent: // which starts every transaction, with or without GTIDs
		r.within, r.begun, r.Committed = true, false, time.UnixMicro(int64(body.ImmediateCommitTimestamp)).UTC()
	case *replication.GtidTaggedLogEvent:
		return r.take(ctx, &replication.BinlogEvent{Event: &body.GTIDEvent})
	case *replication.XIDEvent:
		r.within = false
	case *replication.QueryEvent:
		return nil, r.takeStatement(string(body.Query), string(body.Schema))
	case *replication.RowsEvent:
		return r.takeRows(ctx, body)
	case *replication.TransactionPayloadEvent:
		for _, inner := range body.Events {
			more, err := r.take(ctx, inner)
			if touches = append(touches, more...); err != nil {
				return nil, err
			}
		}
	default:
		r.within = r.within && e.Header.EventType != replication.XA_PREPARE_LOG_EVENT
	}
	return touches, nil
}

func (r *Reader) takeStatement(statement, schema string) error {
	if statement == "BEGIN" || strings.HasPrefix(statement, "XA START") || strings.HasSuffix(statement, "START TRANSACTION") {
		r.begun = true
		return nil
	}
	if !r.begun || statement == "COMMIT" || statement == "ROLLBACK" {
		r.within = false
	}
	return judge(statement, schema, r.source.Has)
}

func (r *Reader) takeRows(ctx context.Context, e *replication.RowsEvent) (touches []Touch, _ error) {
	schema, name := string(e.Table.Schema), string(e.Table.Table)
	if !r.source.Has(schema, name) {
		return nil, nil
	}
	if r.source.Table(schema, name) == nil { // it may have been made since
		if err := r.source.Reload(ctx); err != nil {
			return nil, err
		} else if err := r.source.Indexed(); err != nil {
			return nil, err
		}
	}
	t := r.source.Table(schema, name)
	if t == nil || t.Width != int(e.ColumnCount) {
		return nil, fault.Conflict.Errorf("%s.%s has been altered or dropped, or the user may not read all of it, so following has stopped: %s", schema, name, startAgain)
	}
	ends := t.Ends()
	for i, image := range e.Rows {
		if slices.Contains(e.SkippedColumns[i], ends[0]) || slices.Contains(e.SkippedColumns[i], ends[1]) {
			return nil, fault.Conflict.Errorf("a change of %s was logged without its ids, so following has stopped: keep binlog_row_image at FULL in every session, %s", t, startAgain)
		}
		if p, ok := t.PairIn(image); ok {
			touches = append(touches, Touch{p, t, r.Committed})
		}
	}
	return touches, nil
}
