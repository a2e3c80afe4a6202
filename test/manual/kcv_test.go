package manual

import (
	"context"
	"iter"
	"log/slog"
	"testing"
	"time"

	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/kcvtest"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/kcv/pebble"
)

// docs/kcv.md and kcv/example_test.go.

var (
	row      = kcv.Row{Store: text, Key: text}
	slice    = kcv.Slice{Start: text, End: text, Reverse: flag, Limit: number}
	query    = kcv.Query{Row: row, Slice: slice}
	mutation = kcv.Mutation{Row: row, Put: []kcv.Entry{{Column: text, Value: text}}, Delete: texts}
	position kcv.Position
)

// Opening
func _(logger *slog.Logger) {
	onDisk := *reply(pebble.Open(text))
	onMySQL := *reply(mysql.Open(ctx, text))
	alike(&onMySQL, reply(mysql.OpenReplica(ctx, text)), reply(mysql.OpenWith(ctx, text, mysql.Options{Logger: logger})))
	succeeds(onMySQL.Writable(ctx))
	succeeds(onDisk.Close())

	db := *reply(kcv.Open(ctx, onDisk, text, kcv.Options{Shards: number, Log: position.Log}))
	are[*kcv.DB](&db)
	succeeds(db.OpenStore(ctx, text))
	succeeds(kcv.Drop(ctx, onMySQL, text))
}

// Reads
func _(db *kcv.DB) {
	results := *reply(db.Read(ctx, query, query))
	are[[]kcv.Entry](&results[0].Entries)
	are[uint64](&results[0].Header.Version)
	placed, at, err := db.ReadAt(ctx, query)
	are[kcv.Position](&at)
	succeeds(err)

	cell := item(db.Scan(ctx, text, text, text))
	are[string](&cell.Key, &cell.Column, &cell.Value, item(db.Keys(ctx, text, text, text, slice)))
	are[int64](reply(db.Size(ctx)))
	are[[]string](reply(db.Stores(ctx)))

	s := *reply(db.Snapshot(ctx))
	alike(&s, reply(db.BriefSnapshot(ctx)))
	alike(&results, &placed, reply(s.Read(ctx, query)))
	alike(cell, item(s.Scan(ctx, text, text, text)))
	are[string](item(s.Keys(ctx, text, text, text, slice)))
	are[kcv.Position](reply(s.Head(ctx)))
	succeeds(s.Close())
}

// Transactions
func _(db *kcv.DB) {
	are[kcv.Position](reply(db.Update(ctx, func(tx *kcv.Tx) error { return tx.Mutate(mutation, mutation) })))

	tx := db.Begin()
	value, found, err := tx.Get(ctx, row, text)
	text, flag = value, found
	succeeds(err)
	alike(reply(db.Read(ctx, query)), reply(tx.Read(ctx, query)))
	succeeds(tx.Expect(row, text, text))
	succeeds(tx.ExpectAbsent(row, text))
	are[kcv.Position](reply(tx.Commit(ctx)))

	are[kcv.Position](reply(db.Write(ctx, []kcv.Row{row}, func(locked *kcv.Locked) (kcv.Batch, error) {
		alike(reply(db.Read(ctx, query)), reply(locked.Read(ctx, query)))
		change := kcv.Change{Mutation: mutation, Erase: flag, Note: text}
		are[uint64](&change.Header.Version)
		are[string](&change.Header.Data)
		return kcv.Batch{Changes: []kcv.Change{change}, Note: text, Epoch: uint64(1), NextEpoch: flag}, nil
	})))
}

var _ = []error{
	kcv.ErrInvalid, kcv.ErrTooLarge, kcv.ErrNotFound, kcv.ErrConflict, kcv.ErrEpoch, kcv.ErrOverloaded, kcv.ErrUnavailable,
	kcv.ErrOutcomeUnknown, kcv.ErrCorrupt, kcv.ErrTrimmed, kcv.ErrHistoryLost,
}

// The log
func _(db *kcv.DB) {
	are[kcv.Position](reply(db.Head(ctx)), reply(db.Before(ctx, when)))
	records := *reply(db.Log(ctx, position, number))
	are[[]kcv.Record](&records)
	are[uint64](&records[0].Position.Seq)
	are[string](&records[0].Note, &records[0].Changes[0].Key)
	are[[]kcv.Entry](&records[0].Changes[0].Put)
	succeeds(db.Trim(ctx, when))
	succeeds(db.Verify(ctx, position))

	saved = position.Token().Merge(saved)
	saved = *reply(kcv.ParseToken(saved.String()))
}

// Limits
func _() {
	var pool kcv.Pooled = *reply(mysql.Open(ctx, text))
	pool.SetLimits(kcv.Limits{Queries: number, Queue: number, Wait: time.Second})
	pool.SetShare(text, number)
	load := pool.Load(text)
	are[uint64](&load.Queries, &load.Retries)
	are[int](&load.Running, &load.Waiting)
}

// Another back end. Users implement these interfaces, so a new method breaks them as a lost one does.
type (
	backend interface {
		Open(context.Context, string, kcv.Options) (kcv.Driver, error)
		Drop(context.Context, string) error
		Close() error
	}
	rawReader interface {
		Head(context.Context) (kcv.Position, error)
		Slices(context.Context, []kcv.Query) ([][]kcv.Entry, error)
		Scan(context.Context, string, string, string) iter.Seq2[kcv.Cell, error]
	}
	rawSnapshot interface {
		rawReader
		Close() error
	}
	driver interface {
		rawReader
		OpenStore(context.Context, string) error
		Stores(context.Context) ([]string, error)
		Size(context.Context) (int64, error)
		SlicesAt(context.Context, []kcv.Query) ([][]kcv.Entry, kcv.Position, error)
		Snapshot(context.Context, bool) (kcv.RawSnapshot, error)
		Write(context.Context, []kcv.Row, kcv.Compute) (kcv.Receipt, error)
		Records(context.Context, uint64, int) ([]kcv.RawRecord, error)
		Locate(context.Context, uint64) (kcv.RawRecord, bool, error)
		Trim(context.Context, uint64) error
	}
	history interface {
		Lost(context.Context, kcv.Position) (bool, error)
	}
)

var (
	_, _ = kcv.Backend(backend(nil)), backend(kcv.Backend(nil))
	_, _ = kcv.Driver(driver(nil)), driver(kcv.Driver(nil))
	_, _ = kcv.RawSnapshot(rawSnapshot(nil)), rawSnapshot(kcv.RawSnapshot(nil))
	_, _ = kcv.History(history(nil)), history(kcv.History(nil))
)

// What a driver is given, and gives back.
func _(t *testing.T, b kcv.Backend, d kcv.Driver, compute kcv.Compute) {
	plan := reply(compute(texts, d.Slices))
	are[string](&plan.Record, &plan.Rows[0].Header)
	are[time.Time](&plan.Time)
	are[uint64](&plan.Epoch)
	are[bool](&plan.NextEpoch)
	are[int](&plan.Rows[0].Index)
	are[[]string](&plan.Rows[0].Delete)
	are[[]kcv.Entry](&plan.Rows[0].Put)
	use(kcv.Receipt{Position: position, Previous: kcv.Position{Log: position.Log, Seq: position.Seq, Commit: position.Commit}})
	use(kcv.RawRecord{Seq: position.Seq, Commit: position.Commit, Time: when, Body: text}, kcv.Cell{Key: text, Entry: kcv.Entry{}})

	are[*kcv.DB](new(kcv.NewDB(d)))
	kcvtest.Run(t, func(*testing.T) kcv.Backend { return b })
}
