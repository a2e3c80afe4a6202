package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/taograph/taograph/internal/enc"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
)

// format versions the tables of a namespace. It is the first byte of its layout.
const format = 1

var defaultSharder = kcv.Sharder{
	Name:  "xxhash64",
	Shard: func(key string, shards int) int { return int(xxhash.Sum64String(key) % uint64(shards)) },
}

var _ kcv.Optimistic = (*driver)(nil)

// driver is one namespace.
type driver struct {
	*Backend
	*account

	namespace string
	log       string // the log's table, quoted
	logID     uint64
	replaced  atomic.Bool // whether the log has been seen with another id
	shards    int
	sharder   kcv.Sharder

	series  series
	cache   writeCache
	newRows newRows
	sharing sharing

	moving    bool // whether it is a mover's, which no stage turns away
	firstSeen atomic.Pointer[freezeSeen]
}

func (b *Backend) newDriver(namespace string, a *account) *driver {
	return &driver{Backend: b, account: a, namespace: namespace, log: "`" + namespace + "_tx_log`"}
}

// Open implements kcv.Backend.
func (b *Backend) Open(ctx context.Context, namespace string, o kcv.Options) (kcv.Driver, error) {
	d := b.newDriver(namespace, b.accountOf(namespace))
	d.shards, d.sharder = cmp.Or(o.Shards, 1), o.Sharder
	if d.sharder.Shard == nil {
		d.sharder = defaultSharder
	}
	var l layout
	err := d.run(ctx, d.reads, func() (err error) {
		l, err = d.readLayout(ctx)
		if number(err) == errNoTable || errors.Is(err, sql.ErrNoRows) {
			if d.replica {
				return d.errNotArrived(namespace)
			}
			if o.Log != 0 {
				return callerError{&kcv.GoneError{Err: fault.NotFound.Errorf("the database has no table %s", d.log)}}
			}
			if err = d.createLog(ctx); err == nil {
				l, err = d.readLayout(ctx)
			}
		}
		if err == nil {
			var h head
			h, err = d.readHead(ctx, d.reads.db)
			d.logID = h.Log
			if !d.replica {
				d.cache.restart(h)
			}
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case o.Log != 0 && o.Log != d.logID:
		return nil, &kcv.GoneError{Err: fault.NotFound.Errorf("the table %s is another log than the one expected", d.log)}
	case o.Shards != 0 && o.Shards != l.shards:
		return nil, fault.Conflict.Errorf("%s is stored in %d shards, not %d", namespace, l.shards, o.Shards)
	case l.sharder != d.sharder.Name:
		return nil, fault.Conflict.Errorf("%s was placed by the shard function %s, not %s", namespace, l.sharder, d.sharder.Name)
	}
	d.shards = l.shards
	return d, nil
}

type layout struct {
	shards  int
	sharder string
}

func (d *driver) encodeLayout() string {
	return string(enc.AppendString(binary.AppendUvarint([]byte{format}, uint64(d.shards)), d.sharder.Name))
}

func (d *driver) readLayout(ctx context.Context) (layout, error) {
	var stored string
	if err := d.reads.db.GetContext(ctx, &stored, "SELECT g_value FROM "+d.log+" WHERE g_key = 'l' AND g_column = ''"); err != nil {
		return layout{}, err
	}
	r := enc.NewReader(stored)
	if f := r.Byte(); f > format {
		return layout{}, callerError{fault.Invalid.Errorf("%s is stored in format %d, and this release reads up to %d: use a newer release",
			d.namespace, f, format)}
	}
	l := layout{int(r.Uvarint()), r.Text()}
	if !r.Done() || l.shards < 1 || l.shards > kcv.MaxShards {
		return layout{}, callerError{fault.Corrupt.Errorf("the layout in %s is damaged", d.log)}
	}
	return l, nil
}

// createLog may race another process: the loser's rows are refused as duplicates,
// and the retry finds the winner's.
func (d *driver) createLog(ctx context.Context) error {
	if err := d.createTable(ctx, d.log); err != nil {
		return err
	}
	first := head{Position: kcv.Position{Log: rand.Uint64(), Commit: rand.Uint64()}, epoch: 1}
	var s statement
	s.insertInto(d.log).cell("h", "", first.encode()).sql(",").cell("l", "", d.encodeLayout()).sql(",")
	s.cell("r", bigEndian(0)+stamp(first.Commit, time.Now(), 0), "")
	_, err := d.reads.db.ExecContext(ctx, s.String())
	return err
}

func (d *driver) createTable(ctx context.Context, table string) error {
	_, err := d.reads.db.ExecContext(ctx, fmt.Sprintf(`CREATE TABLE IF NOT EXISTS %s (
		id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT,
		g_key VARBINARY(%d) NOT NULL,
		g_column VARBINARY(%d) NOT NULL,
		g_value LONGBLOB NOT NULL,
		PRIMARY KEY (g_key, g_column),
		KEY (id)
	) ENGINE=InnoDB ROW_FORMAT=DYNAMIC`, table, kcv.MaxKey, kcv.MaxColumn))
	return err
}

// OpenStore looks before it creates, so that opening needs no CREATE grant and
// writes nothing to the binary log. The last shard is made last.
func (d *driver) OpenStore(ctx context.Context, name string) error {
	return d.run(ctx, d.reads, func() error {
		_, err := d.reads.db.ExecContext(ctx, "SELECT 1 FROM "+d.table(name, d.shards-1)+" LIMIT 0")
		if number(err) != errNoTable {
			return err
		}
		if d.replica {
			return d.errNotArrived("the store " + name + " of " + d.namespace)
		}
		if _, err := d.readHead(ctx, d.reads.db); err != nil { // a dropped namespace gets no new tables
			return err
		}
		for shard := range d.shards {
			if err := d.createTable(ctx, d.table(name, shard)); err != nil {
				return err
			}
		}
		return nil
	})
}

// table returns a quoted name. kcv admits no name that needs escaping.
func (d *driver) table(store string, shard int) string {
	if d.shards == 1 || store == logStore {
		return "`" + d.namespace + "_" + store + "`"
	}
	return "`" + d.namespace + "_" + store + "_" + strconv.Itoa(shard) + "`"
}

func (d *driver) tablesOf(store string) []string {
	tables := make([]string, d.shards)
	for shard := range tables {
		tables[shard] = d.table(store, shard)
	}
	return tables
}

// group is the items that live in one table.
type group struct {
	table string
	items []int
}

// byTable groups n items by their rows' tables, in the order in which every writer
// locks tables. Items keep their order within a group.
func (d *driver) byTable(n int, row func(i int) kcv.Row) []group {
	type place struct {
		store string
		shard int
	}
	at := map[place]int{}
	var groups []group
	var last place
	g := -1
	for i := range n {
		r := row(i)
		p := place{store: r.Store}
		if d.shards > 1 && r.Store != logStore {
			p.shard = d.sharder.Shard(r.Key, d.shards)
		}
		if g < 0 || p != last {
			var known bool
			g, known = at[p]
			if !known {
				g = len(groups)
				at[p] = g
				groups = append(groups, group{d.table(p.store, p.shard), make([]int, 0, (n-i)/d.shards)})
			}
			last = p
		}
		groups[g].items = append(groups[g].items, i)
	}
	slices.SortFunc(groups, func(a, b group) int { return cmp.Compare(a.table, b.table) })
	return groups
}

// run calls attempt in the retry loop, with the right to one of l's connections.
func (d *driver) run(ctx context.Context, l *queue, attempt func() error) error {
	if err := d.enter(ctx, l); err != nil {
		return err
	}
	defer l.leave()
	return d.retry(ctx, d.account, attempt)
}

// enter waits for a connection, and fails if the namespace is gone by then.
func (d *driver) enter(ctx context.Context, l *queue) error {
	if err := l.enter(ctx); err != nil {
		return err
	}
	err := d.checkAlive()
	if err != nil {
		l.leave()
	}
	return err
}

func (d *driver) checkAlive() error {
	if d.dropped.Load() || d.replaced.Load() {
		return d.errDropped()
	}
	return nil
}

func (d *driver) errDropped() error {
	return &kcv.GoneError{Err: fault.NotFound.Errorf("%s has been dropped from its database since it was opened", d.namespace)}
}
