// Package quota holds one tenant to its quotas within a process.
package quota

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tenant"
)

const (
	// maxOwed keeps one large traversal from shutting its tenant out for minutes.
	maxOwed = 10 * time.Second
	forever = 100 * 365 * 24 * time.Hour
)

// Cost is what a request asks for.
type Cost struct {
	Reads, Writes int
	// Grows is set if it may add data.
	Grows bool
	// Inspects is set if it only looks at the tenant as a whole, which a suspension allows.
	Inspects bool
}

// Meter admits the requests of one tenant, and counts them. It is safe for concurrent use.
type Meter struct {
	name          string
	clock         clockwork.Clock
	epoch         time.Time // from which rates count
	rules         atomic.Pointer[rules]
	reads, writes flow
	stored        atomic.Int64
	refused       atomic.Int64

	mu       sync.Mutex
	listener func(tenant.State, tenant.Quotas)
}

type flow struct {
	bucket
	count atomic.Int64
}

// rules has its refusals ready made, so that a flood costs little to refuse.
type rules struct {
	tenant.Quotas
	state                       tenant.State
	closed                      error // unless active
	tooManyReads, tooManyWrites error
}

// New returns the meter of an active tenant without quotas, whose rates go by c.
func New(name string, c clockwork.Clock) *Meter {
	m := &Meter{name: name, clock: c, epoch: c.Now()}
	m.rules.Store(&rules{state: tenant.Active})
	return m
}

// now reads the monotonic clock alone, where Now would read the wall clock too.
func (m *Meter) now() time.Duration { return m.clock.Since(m.epoch) }

// Set changes the rules. A new rate starts without debt.
func (m *Meter) Set(state tenant.State, q tenant.Quotas) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := &rules{
		Quotas:        q,
		state:         state,
		tooManyReads:  m.tooMany(fault.ByReads, q.ReadsPerSecond, 0),
		tooManyWrites: m.tooMany(fault.ByWrites, q.WritesPerSecond, 0),
	}
	switch state {
	case tenant.Active:
	case tenant.Suspended:
		r.closed = fault.Forbidden.Refuse(fault.BySuspension, 0,
			"the tenant %s is suspended: an operator can resume it with taograph tenant resume", m.name)
	default:
		r.closed = fault.NotFound.Errorf("the tenant %s has been deleted", m.name)
	}
	old := m.rules.Swap(r)
	if old.ReadsPerSecond != q.ReadsPerSecond {
		m.reads.paid.Store(0)
	}
	if old.WritesPerSecond != q.WritesPerSecond {
		m.writes.paid.Store(0)
	}
	if m.listener != nil {
		m.listener(state, q)
	}
}

// Follow calls fn with the rules, now and whenever they are set. It replaces the fn before.
func (m *Meter) Follow(fn func(tenant.State, tenant.Quotas)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.listener = fn
	r := m.rules.Load()
	fn(r.state, r.Quotas)
}

// State returns the tenant's state.
func (m *Meter) State() tenant.State { return m.rules.Load().state }

// Quotas returns the tenant's quotas.
func (m *Meter) Quotas() tenant.Quotas { return m.rules.Load().Quotas }

// Closed returns why the tenant is not served, or nil.
func (m *Meter) Closed() error { return m.rules.Load().closed }

// SetStored tells m how many bytes the tenant has stored.
func (m *Meter) SetStored(bytes int64) { m.stored.Store(bytes) }

// Admit is Check and, unless that refuses, Charge.
func (m *Meter) Admit(c Cost) error {
	err := m.Check(c)
	if err == nil {
		m.Charge(c)
	}
	return err
}

// Check returns why a request may not run now, or nil.
func (m *Meter) Check(c Cost) error {
	err := m.check(m.rules.Load(), c)
	if err != nil {
		m.refused.Add(int64(c.Reads + c.Writes))
	}
	return err
}

// CheckRoom returns why a request that is running may not add data, or nil.
func (m *Meter) CheckRoom() error {
	err := m.check(m.rules.Load(), Cost{Grows: true})
	if err != nil {
		m.refused.Add(1)
	}
	return err
}

func (m *Meter) check(r *rules, c Cost) error {
	if r.closed != nil && (!c.Inspects || r.state != tenant.Suspended) {
		return r.closed
	}
	if c.Grows && r.StoredBytes > 0 && m.stored.Load() >= r.StoredBytes {
		return fault.StorageFull.Refuse(fault.ByStorage, time.Minute,
			"the tenant %s has stored about %d bytes, and its quota is %d: "+
				"delete some data, or have an operator raise it with taograph tenant set",
			m.name, m.stored.Load(), r.StoredBytes)
	}
	if c.Reads > 0 && r.ReadsPerSecond > 0 {
		if err := m.checkRate(&m.reads, fault.ByReads, r.ReadsPerSecond, r.tooManyReads); err != nil {
			return err
		}
	}
	if c.Writes > 0 && r.WritesPerSecond > 0 {
		return m.checkRate(&m.writes, fault.ByWrites, r.WritesPerSecond, r.tooManyWrites)
	}
	return nil
}

func (m *Meter) checkRate(f *flow, by fault.Guard, perSecond int64, soon error) error {
	switch wait := f.wait(m.now()); {
	case wait == 0:
		return nil
	case wait <= time.Second:
		return soon
	default:
		return m.tooMany(by, perSecond, wait)
	}
}

func (m *Meter) tooMany(by fault.Guard, perSecond int64, wait time.Duration) error {
	wait = wait.Truncate(time.Second) + time.Second
	return fault.Overloaded.Refuse(by, wait,
		"the tenant %s is past its quota of %d %s a second: try again in %v, or have an operator raise it with taograph tenant set",
		m.name, perSecond, by, wait)
}

// Charge counts a request that runs.
func (m *Meter) Charge(c Cost) { m.spend(c, forever) }

// Owe counts work that a request turned out to need.
func (m *Meter) Owe(c Cost) { m.spend(c, maxOwed) }

func (m *Meter) spend(c Cost, limit time.Duration) {
	r := m.rules.Load()
	m.count(&m.reads, c.Reads, r.ReadsPerSecond, limit)
	m.count(&m.writes, c.Writes, r.WritesPerSecond, limit)
}

func (m *Meter) count(f *flow, calls int, perSecond int64, limit time.Duration) {
	if calls == 0 {
		return
	}
	f.count.Add(int64(calls))
	if perSecond > 0 {
		f.spend(m.now(), calls, perSecond, limit)
	}
}

// Usage returns the figures that m has.
func (m *Meter) Usage() tenant.Usage {
	return tenant.Usage{StoredBytes: m.stored.Load(), Reads: m.reads.count.Load(), Writes: m.writes.count.Load(), Refused: m.refused.Load()}
}
