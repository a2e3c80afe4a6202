package meta

import (
	"context"
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/taograph/taograph/internal/clock"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/tenant/quota"
)

const (
	// pollInterval bounds how long a change takes to reach every process. A poll is one query,
	// however many tenants there are.
	pollInterval = time.Second
	pollTimeout  = 10 * time.Second
	// maxBacklog is the backlog past which reading the table is cheaper than reading its log.
	maxBacklog = 256
)

// view is the Meta table as of a position of its log, or later. It never changes, so calls are
// judged without a lock, and without the database.
type view struct {
	at kcv.Position
	settings
	tenants map[string]entry
	keys    map[string]*keyRecord
	routes  map[string]map[string]string // of the tenants that have any

	log        logSettings
	logChanged chan struct{} // is closed when a view with another log is published
}

type entry struct {
	tenantRecord
	meter *quota.Meter // the same one for as long as the ID is
	err   error        // if the row cannot be read, which leaves the other tenants in service
}

func (r *Registry) poll(ctx context.Context) {
	for failing := false; ; {
		if !clock.Sleep(ctx, r.clock, min(pollInterval, r.maxStaleness/4)) {
			return
		}
		brief, cancel := clock.WithTimeout(ctx, r.clock, pollTimeout)
		err := r.refresh(brief, 0)
		if err == nil && !r.Replica() {
			r.ResumeMoves(brief, moveLease)
		}
		cancel()
		if err != nil && !failing && ctx.Err() == nil {
			r.log.Warn("the Meta table cannot be read, so keys and quotas stay as they last were, until max_staleness",
				"max_staleness", r.maxStaleness, "error", err)
		} else if err == nil && failing {
			r.log.Info("the Meta table can be read again")
		}
		failing = err != nil
	}
}

// refresh returns once the view has all that was committed before the call. Callers share a round
// that begins after they came, and at least pace after the one before.
func (r *Registry) refresh(ctx context.Context, pace time.Duration) error {
	came := r.clock.Now()
	select {
	case r.refreshing <- struct{}{}:
		defer func() { <-r.refreshing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if r.lastRound.After(came) {
		return r.lastErr
	}
	r.clock.Sleep(pace - r.clock.Since(r.lastRound))
	began := r.clock.Now()
	err := r.advance(ctx)
	if err == nil {
		r.syncedAt.Store(&began)
	}
	if ctx.Err() == nil {
		r.lastRound, r.lastErr = began, err
	}
	return err
}

func (r *Registry) advance(ctx context.Context) error {
	old := r.view.Load()
	head, err := r.db.Head(ctx)
	if err != nil || head == old.at {
		return err
	}
	next, err := r.readChanges(ctx, old, head)
	if next == nil && err == nil {
		next, err = r.scan(ctx, head)
	}
	if err == nil {
		r.publish(old, next)
	}
	return err
}

// readChanges reads the rows that the log names. It returns nil if the log cannot tell which they are.
func (r *Registry) readChanges(ctx context.Context, old *view, head kcv.Position) (*view, error) {
	if old.at == (kcv.Position{}) {
		return nil, nil
	}
	records, err := r.db.Log(ctx, old.at, maxBacklog)
	if err != nil && !errors.Is(err, kcv.ErrHistoryLost) && !errors.Is(err, kcv.ErrTrimmed) {
		return nil, err
	}
	if len(records) == 0 || records[len(records)-1].Position.Seq < head.Seq {
		return nil, nil
	}
	var queries []kcv.Query
	for _, record := range records {
		for _, c := range record.Changes {
			queries = append(queries, kcv.Query{Row: c.Row, Slice: kcv.Column("")})
		}
	}
	results, err := r.db.Read(ctx, queries...)
	next := &view{
		at:       records[len(records)-1].Position,
		settings: old.settings,
		log:      old.log,
		tenants:  maps.Clone(old.tenants),
		keys:     maps.Clone(old.keys),
	}
	for i := 0; i < len(results) && err == nil; i++ {
		err = next.set(queries[i].Key, results[i].Header.Data)
	}
	return next, err
}

func (r *Registry) scan(ctx context.Context, head kcv.Position) (*view, error) {
	next := &view{at: head, tenants: map[string]entry{}, keys: map[string]*keyRecord{}}
	for c, err := range r.db.Scan(ctx, store, "", "") {
		if err == nil {
			err = next.set(c.Key, c.Value)
		}
		if err != nil {
			return nil, err
		}
	}
	return next, nil
}

func (v *view) set(key, data string) (err error) {
	if name, ok := strings.CutPrefix(key, tenantPrefix); ok {
		var e entry
		e.tenantRecord, e.err = decode[tenantRecord](key, data)
		v.tenants[name] = e
		if data == "" {
			delete(v.tenants, name)
		}
	} else if id, ok := strings.CutPrefix(key, keyPrefix); ok {
		k, unreadable := decode[keyRecord](key, data)
		v.keys[id] = &k
		if data == "" || unreadable != nil {
			delete(v.keys, id)
		}
	} else if key == settingsKey {
		v.settings, err = decode[settings](key, data)
	} else if key == logKey {
		v.log, err = decode[logSettings](key, data)
	}
	return err
}

// publish closes the tenants that are gone before it shows their successors, so that the keys of a new
// tenant never meet the cache of an old one.
func (r *Registry) publish(old, next *view) {
	// A server that faces the network must not open up because the table was rewound.
	next.Keyed = next.Keyed || old.Keyed
	for name, was := range old.tenants {
		if next.tenants[name].ID != was.ID && was.meter != nil {
			was.meter.Set(tenant.Deleting, tenant.Quotas{})
		}
	}
	next.routes = map[string]map[string]string{}
	for name, e := range next.tenants {
		if e.Routes != nil {
			next.routes[name] = e.Routes
		}
		if e.meter != nil || e.err != nil {
			continue
		}
		if was := old.tenants[name]; was.ID == e.ID {
			e.meter = was.meter
		} else {
			e.meter = quota.New(name, r.clock)
		}
		e.meter.Set(e.State, e.Quotas)
		next.tenants[name] = e
	}
	next.logChanged = old.logChanged
	if next.log != old.log {
		next.logChanged = make(chan struct{})
		defer close(old.logChanged)
	}
	r.view.Store(next)
	r.tuneAll()
}
