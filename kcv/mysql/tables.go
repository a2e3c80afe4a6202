package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/taograph/taograph/internal/fault"
)

// storeTable is a table that holds a shard of a store.
type storeTable struct {
	name, store string
	shard       int
}

// tableSuffix matches what follows a namespace in a table's name: a store, and perhaps a shard.
var tableSuffix = regexp.MustCompile(`^([a-z][a-z0-9]*(?:_[a-z][a-z0-9]*)*)(?:_(0|[1-9][0-9]{0,2}))?$`)

// lookalikes returns the tables that have the namespace's prefix and our columns, less
// the prefix. The database may hold other programs' tables under any name.
func (d *driver) lookalikes(ctx context.Context) (suffixes []string, hasLog bool, err error) {
	var names []string
	err = d.reads.db.SelectContext(ctx, &names, "SELECT table_name FROM information_schema.columns WHERE table_schema = DATABASE()"+
		" AND table_name LIKE '"+d.namespace+"|_%' ESCAPE '|' AND column_name = 'g_column'")
	for _, name := range names {
		if suffix, ok := strings.CutPrefix(name, d.namespace+"_"); ok && suffix == "tx_log" {
			hasLog = true
		} else if ok { // LIKE may ignore case
			suffixes = append(suffixes, suffix)
		}
	}
	return suffixes, hasLog, err
}

// among returns the lookalikes whose names fit the namespace's layout.
func (d *driver) among(suffixes []string) (tables []storeTable) {
	for _, suffix := range suffixes {
		if m := tableSuffix.FindStringSubmatch(suffix); m != nil && m[1] != "tx_log" && (m[2] == "") == (d.shards == 1) {
			if shard, _ := strconv.Atoi(cmp.Or(m[2], "0")); shard < d.shards {
				tables = append(tables, storeTable{d.namespace + "_" + suffix, m[1], shard})
			}
		}
	}
	return tables
}

func (d *driver) storeTables(ctx context.Context) ([]storeTable, error) {
	suffixes, hasLog, err := d.lookalikes(ctx)
	if err == nil && !hasLog {
		err = callerError{d.errDropped()}
	}
	return d.among(suffixes), err
}

// quoted lists tables' names, none of which needs escaping.
func quoted(tables []storeTable, quote string) string {
	names := make([]string, len(tables))
	for i, t := range tables {
		names[i] = quote + t.name + quote
	}
	return strings.Join(names, ",")
}

// Stores goes by the last shard, as OpenStore does.
func (d *driver) Stores(ctx context.Context) (names []string, err error) {
	var tables []storeTable
	err = d.run(ctx, d.reads, func() (err error) {
		tables, err = d.storeTables(ctx)
		return err
	})
	for _, t := range tables {
		if t.shard == d.shards-1 {
			names = append(names, t.store)
		}
	}
	return names, err
}

// Size gives the pages that InnoDB has set aside for the stores. Left alone, it counts
// them only once a tenth of a table has changed, and MySQL caches that for a day.
// ANALYZE samples a few pages, and renews both.
func (d *driver) Size(ctx context.Context) (size int64, err error) {
	analyse := "ANALYZE NO_WRITE_TO_BINLOG TABLE "
	if d.mariaDB { // which can be set up to read every row, for statistics of its own
		analyse = "SET STATEMENT use_stat_tables = NEVER FOR " + analyse
	}
	err = d.run(ctx, d.reads, func() error {
		tables, err := d.storeTables(ctx)
		if err != nil || len(tables) == 0 {
			return err
		}
		var reports []struct {
			Table string `db:"Table"`
			Op    string `db:"Op"`
			Kind  string `db:"Msg_type"`
			Text  string `db:"Msg_text"`
		}
		if !d.replica { // which goes by the figures that it has
			err = d.reads.db.SelectContext(ctx, &reports, analyse+quoted(tables, "`"))
		}
		if err != nil {
			return err
		}
		for _, r := range reports {
			if strings.EqualFold(r.Kind, "error") {
				detail := fault.Unavailable.Errorf("measure %s in %s: %s", r.Table, d.name, r.Text)
				return callerError{d.conceal(fault.Unavailable, "the database could not measure a table", detail)}
			}
		}
		return d.reads.db.GetContext(ctx, &size, "SELECT COALESCE(SUM(data_length + index_length), 0) FROM information_schema.tables"+
			" WHERE table_schema = DATABASE() AND table_name IN ("+quoted(tables, "'")+")")
	})
	return size, err
}

// dropWaitSeconds is short, since every other call on the tables waits behind a DROP.
const dropWaitSeconds = 2

// Drop implements kcv.Backend. One statement locks all the tables before it drops any,
// so a Drop that has to give up changes nothing. The log goes last: while it stands it
// says which tables are the namespace's, and without it none are.
func (b *Backend) Drop(ctx context.Context, namespace string) error {
	if err := b.checkWritable(); err != nil {
		return err
	}
	d := b.newDriver(namespace, b.own)
	err := d.run(ctx, d.reads, func() error {
		suffixes, hasLog, err := d.lookalikes(ctx)
		if err != nil || !hasLog {
			return err
		}
		l, err := d.readLayout(ctx)
		if number(err) == errNoTable { // another process came first
			return nil
		} else if err != nil && !errors.Is(err, sql.ErrNoRows) { // a log that was never filled has no stores
			return err
		}
		d.shards = l.shards
		return d.dropTables(ctx, slices.Concat(d.among(suffixes), []storeTable{{name: namespace + "_tx_log"}}))
	})
	if err == nil {
		b.forget(namespace)
	}
	return err
}

func (d *driver) dropTables(ctx context.Context, tables []storeTable) error {
	conn, err := d.reads.db.Connx(ctx)
	if err != nil {
		return err
	}
	defer discard(conn) // with its setting
	drop := fmt.Sprintf("SET SESSION lock_wait_timeout = %d; DROP TABLE IF EXISTS %s", dropWaitSeconds, quoted(tables, "`"))
	_, err = conn.ExecContext(ctx, drop)
	if number(err) == errLockTimeout {
		return callerError{fault.Conflict.Errorf("%s cannot be dropped while an export, "+
			"a backup or another transaction has its tables open: let that end, and try again", d.namespace)}
	}
	return err
}
