package binlog

import (
	"cmp"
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

// Touched is what an event may have changed.
type Touched struct {
	Pairs []oldtable.Pair
	// Left and Reached are the ids that a foreign key may have taken rows from, and brought rows to.
	Left, Reached []oldtable.End
	// Anywhere is set if one may have deleted rows of any id.
	Anywhere bool
}

// Options say what a Reader is to tell of.
type Options struct {
	// Cascades, unless nil, has the parents whose changes count too.
	Cascades *oldtable.Cascades
	// Replica dates a commit by when the primary made it. A replica may apply it after much later writes to taograph.
	Replica bool
}

// Reader reads the log as a replica does.
type Reader struct {
	// Position is the end of the last transaction that Next has returned all of.
	Position Position
	// Committed is the time of the latest transaction that it has begun, by the server's clock.
	Committed time.Time
	// Outdated is set once the foreign keys may have changed. Open a new Reader from Position, with new Options.
	Outdated bool

	o        Options
	source   *oldtable.Source
	syncer   *replication.BinlogSyncer
	streamer *replication.BinlogStreamer
	within   bool // a transaction
	begun    bool // whether that has more than one statement
}

// Open fails at once if the log cannot be read from there.
func Open(ctx context.Context, s *oldtable.Source, from Position, o Options) (*Reader, error) {
	o.Cascades = cmp.Or(o.Cascades, new(oldtable.Cascades))
	login, err := s.Login(ctx)
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(s.Config.Addr) // which dburl joined
	number, _ := strconv.ParseUint(port, 10, 16)
	config := replication.BinlogSyncerConfig{
		ServerID: 1<<31 + rand.Uint32N(1<<31), Host: host, Port: uint16(number),
		User: login.User, Password: login.Passwd, TLSConfig: login.TLS,
		HeartbeatPeriod: heartbeat, ReadTimeout: silence, DisableRetrySync: true, VerifyChecksum: true, EventCacheCount: eventsAhead,
		Logger: slog.New(slog.DiscardHandler),
		RowsEventDecodeFunc: func(e *replication.RowsEvent, data []byte) error {
			at, err := e.DecodeHeader(data)
			schema, table := string(e.Table.Schema), string(e.Table.Table)
			cascades := e.Type() != replication.EnumRowsEventTypeInsert && o.Cascades.Has(schema, table)
			if err != nil || !s.Has(schema, table) && !cascades {
				return err
			}
			return e.DecodeData(at, data)
		},
	}
	r := &Reader{Position: from, o: o, source: s, syncer: replication.NewBinlogSyncer(config)}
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
		return fault.Conflict.Errorf("the binary log has been purged or reset since %s (%s): raise binlog_expire_logs_seconds, %s",
			r.Position, e.Message, StartAgain)
	case fromServer && (e.Code == mysql.ER_ACCESS_DENIED_ERROR || e.Code == mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR):
		return errGrant(r.source, e)
	}
	return fault.Unavailable.Errorf("the binary log of %s cannot be read: %v", r.source.Config.Addr, err)
}

// Next reads one event, which mostly touches nothing. It may be called again after wait has ended it.
func (r *Reader) Next(ctx, wait context.Context) (touched Touched, _ error) {
	e, err := r.streamer.GetEvent(wait)
	if err != nil {
		return touched, r.explain(err)
	}
	if err := r.take(ctx, e, &touched); err != nil {
		return Touched{}, err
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
	return touched, nil
}

func (r *Reader) take(ctx context.Context, e *replication.BinlogEvent, into *Touched) error {
	switch body := e.Event.(type) {
	case *replication.GTIDEvent: // which starts every transaction, with or without GTIDs
		micros := body.ImmediateCommitTimestamp
		if r.o.Replica {
			micros = cmp.Or(body.OriginalCommitTimestamp, micros)
		}
		r.within, r.begun, r.Committed = true, false, time.UnixMicro(int64(micros)).UTC()
	case *replication.GtidTaggedLogEvent:
		return r.take(ctx, &replication.BinlogEvent{Event: &body.GTIDEvent}, into)
	case *replication.XIDEvent:
		r.within = false
	case *replication.QueryEvent:
		return r.takeStatement(string(body.Query), string(body.Schema))
	case *replication.RowsEvent:
		return cmp.Or(r.takeRows(ctx, body, into), r.takeParentRows(body, into))
	case *replication.TransactionPayloadEvent:
		for _, inner := range body.Events {
			if err := r.take(ctx, inner, into); err != nil {
				return err
			}
		}
	default:
		r.within = r.within && e.Header.EventType != replication.XA_PREPARE_LOG_EVENT
	}
	return nil
}

func (r *Reader) takeStatement(statement, schema string) error {
	if statement == "BEGIN" || strings.HasPrefix(statement, "XA START") || strings.HasSuffix(statement, "START TRANSACTION") {
		r.begun = true
		return nil
	}
	if !r.begun || statement == "COMMIT" || statement == "ROLLBACK" {
		r.within = false
	}
	if err := checkStatement(statement, schema, r.o.Cascades.Has); err != nil && writes(statement) {
		return err
	} else if err != nil {
		r.Outdated = true
	}
	return checkStatement(statement, schema, r.source.Has)
}

func (r *Reader) takeRows(ctx context.Context, e *replication.RowsEvent, into *Touched) error {
	schema, name := string(e.Table.Schema), string(e.Table.Table)
	if !r.source.Has(schema, name) {
		return nil
	}
	if r.source.Table(schema, name) == nil { // it may have been made since
		if err := r.source.Reload(ctx); err != nil {
			return err
		} else if err := r.source.Indexed(); err != nil {
			return err
		}
		r.Outdated = true
	}
	t := r.source.Table(schema, name)
	if t == nil || t.Width != int(e.ColumnCount) {
		return fault.Conflict.Errorf("%s.%s has been altered or dropped, or the user may not read all of it, so following has stopped: %s",
			schema, name, StartAgain)
	}
	ends := t.Ends()
	for i, image := range e.Rows {
		if slices.Contains(e.SkippedColumns[i], ends[0]) || slices.Contains(e.SkippedColumns[i], ends[1]) {
			return errWithoutIDs(t.Name)
		}
		if p, ok := t.PairIn(image); ok {
			into.Pairs = append(into.Pairs, p)
		}
	}
	return nil
}

func (r *Reader) takeParentRows(e *replication.RowsEvent, into *Touched) error {
	table := oldtable.Name{Schema: string(e.Table.Schema), Table: string(e.Table.Table)}
	if e.Type() == replication.EnumRowsEventTypeInsert || !r.o.Cascades.Has(table.Schema, table.Table) {
		return nil
	}
	if e.Type() == replication.EnumRowsEventTypeDelete && r.o.Cascades.DeletesAnywhere(table) {
		into.Anywhere = true
		return nil
	}
	for i := 0; i < len(e.Rows); i++ {
		before := oldtable.Image{Values: e.Rows[i], Skipped: e.SkippedColumns[i]}
		var after *oldtable.Image
		if e.Type() != replication.EnumRowsEventTypeDelete {
			i++
			after = &oldtable.Image{Values: e.Rows[i], Skipped: e.SkippedColumns[i]}
		}
		left, reached, complete := r.o.Cascades.Changed(table, before, after)
		if !complete {
			return errWithoutIDs(table)
		}
		into.Left, into.Reached = append(into.Left, left...), append(into.Reached, reached...)
	}
	return nil
}

func errWithoutIDs(table oldtable.Name) error {
	return fault.Conflict.Errorf("a change of %s was logged without its ids, so following has stopped: "+
		"keep binlog_row_image at FULL in every session, %s", table, StartAgain)
}
