package mysql

import (
	"cmp"
	"container/list"
	"database/sql"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/taograph/taograph/kcv"
)

const (
	defaultQueue = 4096
	defaultWait  = 2 * time.Second
	// longWait is the least that a snapshot or a read of the log may wait.
	longWait = 10 * time.Second

	logConnections = 2
	minShare       = 2 // a backup reads while it holds a snapshot
)

// pools divides a database's connections among kinds of call, and among namespaces.
type pools struct {
	readers, writers pool
	// logReaders are kept back for the log, so that a flood of reads or writes cannot
	// make caches stale.
	logReaders pool

	defaultQueries int
	// resizing is taken before mu, and held while connections are closed.
	resizing sync.Mutex

	mu        sync.Mutex // guards what follows, and all that pools, queues and accounts count
	limits    kcv.Limits
	accounts  map[string]*account
	snapshots map[*snapshot]bool // the long ones that are open
}

// pool is the connections for one kind of call.
type pool struct {
	db *sqlx.DB
	quota
	ready list.List // the queues that have waiters, in the order of their turns
}

// quota counts the calls that hold connections, of a pool or of a share of one.
type quota struct {
	limit   int
	running int
	long    int // of those running, the snapshots
}

// overdue counts the snapshots that are left over from a higher limit. They count
// against no other call, or lowering a limit would stop all reads until they end.
func (q *quota) overdue() int { return max(0, q.long-q.limit/2) }

func (q *quota) admits(long bool) bool {
	return q.running-q.overdue() < q.limit && (!long || q.long < q.limit/2)
}

func (q *quota) add(n int, long bool) {
	q.running += n
	if long {
		q.long += n
	}
}

// account is what a Backend remembers of a namespace.
type account struct {
	reads, snapshots, writes, logReads *queue
	readShare                          int // as SetShare gave it

	queries, retries atomic.Uint64
	dropped          atomic.Bool
}

func newPools(c config, h *hosts) *pools {
	p := &pools{defaultQueries: c.connections, accounts: map[string]*account{}, snapshots: map[*snapshot]bool{}}
	open := func(writer bool, idle time.Duration) *sqlx.DB {
		db := sqlx.NewDb(sql.OpenDB(connector{h, writer}), "mysql")
		db.SetConnMaxIdleTime(idle)
		return db
	}
	p.readers.db = open(false, time.Minute)
	p.logReaders.db = open(false, time.Minute)
	p.writers.db = open(true, c.writerIdle/2) // hangs up before the server does
	p.SetLimits(kcv.Limits{})
	return p
}

func (p *pools) newAccount() *account {
	a, reads := new(account), new(quota)
	a.reads = &queue{pools: p, pool: &p.readers, account: a, share: reads}
	a.snapshots = &queue{pools: p, pool: &p.readers, account: a, share: reads, long: true}
	a.writes = &queue{pools: p, pool: &p.writers, account: a, share: new(quota)}
	a.logReads = &queue{pools: p, pool: &p.logReaders, account: a, share: new(quota)}
	return a
}

// accountOf gives all who open a namespace one account, so that its share is not doubled.
func (p *pools) accountOf(namespace string) *account {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.accounts[namespace] == nil {
		p.accounts[namespace] = p.newAccount()
	}
	return p.accounts[namespace]
}

// forget makes the drivers of a namespace fail, and lets the name start afresh.
func (p *pools) forget(namespace string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if a := p.accounts[namespace]; a != nil {
		a.dropped.Store(true)
		delete(p.accounts, namespace)
	}
}

// SetLimits implements kcv.Pooled. Calls that hold a connection keep it, and those
// that wait keep their place and their deadline.
func (p *pools) SetLimits(l kcv.Limits) {
	l.Queries = max(kcv.MinQueries, cmp.Or(max(0, l.Queries), p.defaultQueries))
	l.Queue = cmp.Or(max(0, l.Queue), defaultQueue)
	l.Wait = cmp.Or(max(0, l.Wait), defaultWait)
	p.mu.Lock()
	p.limits = l
	p.writers.limit = l.Queries / 3
	p.logReaders.limit = logConnections
	p.readers.limit = l.Queries - p.writers.limit - p.logReaders.limit
	p.mu.Unlock()
	p.resize(&p.readers)
	p.resize(&p.writers)
	p.resize(&p.logReaders)
}

// resize closes the idle connections past a pool's limit, and admits whom it has room for.
func (p *pools) resize(one *pool) {
	p.resizing.Lock()
	defer p.resizing.Unlock()
	p.mu.Lock()
	limit, overdue := one.limit, one.overdue()
	p.mu.Unlock()
	one.db.SetMaxOpenConns(limit + overdue)
	one.db.SetMaxIdleConns(limit)
	p.mu.Lock()
	defer p.mu.Unlock()
	one.dispatch()
}

// Limits implements kcv.Pooled.
func (p *pools) Limits() kcv.Limits {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.limits
}

// SetShare implements kcv.Pooled.
func (p *pools) SetShare(namespace string, connections int) {
	a := p.accountOf(namespace)
	p.mu.Lock()
	defer p.mu.Unlock()
	a.readShare = max(0, connections)
	p.readers.dispatch()
}

// Load implements kcv.Pooled.
func (p *pools) Load(namespace string) kcv.Load {
	p.mu.Lock()
	defer p.mu.Unlock()
	a := p.accounts[namespace]
	if a == nil {
		return kcv.Load{}
	}
	return kcv.Load{
		Queries: a.queries.Load(), Retries: a.retries.Load(),
		Running: a.reads.share.running + a.writes.share.running + a.logReads.share.running,
		Waiting: a.queued() + a.logReads.waiters.Len(),
	}
}

// queued counts the waiters that Limits.Queue bounds.
func (a *account) queued() int {
	return a.reads.waiters.Len() + a.snapshots.waiters.Len() + a.writes.waiters.Len()
}
