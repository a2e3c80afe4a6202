package meta

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/taograph/taograph/internal/clock"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/lazy"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/tenant/quota"
)

// refreshTimeout is how long a call waits to read the table before it goes by what is known.
const refreshTimeout = 2 * time.Second

var validName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,31}$`)

// Dialer opens the database that a URL names.
type Dialer func(ctx context.Context, url string) (kcv.Backend, error)

// Registry is one process's copy of a store's Meta table. It is safe for concurrent use, and several processes may
// share the store.
type Registry struct {
	main      kcv.Backend
	db        *kcv.DB
	databases *lazy.Map[kcv.Backend]
	replicas  atomic.Pointer[replicas]
	log       *slog.Logger
	clock     clockwork.Clock
	created   bool // whether this process set the store up

	maxStaleness time.Duration
	lag          atomic.Pointer[func() time.Duration] // of a further region

	view       atomic.Pointer[view]
	refreshing chan struct{} // holds a value during a round, and guards the next two
	lastRound  time.Time     // when that began
	lastErr    error
	syncedAt   atomic.Pointer[time.Time] // when the last round that worked began

	tuning sync.Mutex
	caps   map[string]int // the queries that each database's URL allows
	nodes  atomic.Int64   // that share them

	moves moves

	cancel  context.CancelFunc
	polling sync.WaitGroup
}

// Options are for Open.
type Options struct {
	Logger *slog.Logger
	// MaxStaleness is DefaultMaxStaleness unless it is positive.
	MaxStaleness time.Duration
	// Clock is the real one if nil.
	Clock clockwork.Clock
}

// Open opens the Meta table in main, and creates it and the default tenant if they are missing. dial
// opens the databases of tenants that have their own.
func Open(ctx context.Context, main kcv.Backend, dial Dialer, o Options) (*Registry, error) {
	db, err := kcv.Open(ctx, main, namespace, kcv.Options{})
	if err != nil {
		return nil, err
	}
	if err := db.OpenStore(ctx, store); err != nil {
		return nil, err
	}
	r := &Registry{
		main:         main,
		db:           db,
		databases:    lazy.NewMap(dial),
		log:          o.Logger,
		clock:        clock.OrReal(o.Clock),
		maxStaleness: cmp.Or(max(o.MaxStaleness, 0), DefaultMaxStaleness),
		refreshing:   make(chan struct{}, 1),
		caps:         map[string]int{},
	}
	r.view.Store(&view{logChanged: make(chan struct{})})
	r.replicas.Store(&replicas{backends: lazy.NewMap(dial)})
	// Reading comes before any write, so that a store of a newer format is left untouched.
	if err := r.refresh(ctx, 0); err != nil {
		return nil, err
	}
	if e, exists := r.view.Load().tenants[tenant.Default]; exists {
		err = e.err
	} else if _, err = r.Create(ctx, tenant.Spec{Name: tenant.Default}); errors.Is(err, fault.Conflict) {
		err = r.refresh(ctx, 0)
	} else {
		r.created = true
	}
	if err != nil {
		return nil, err
	}
	r.warnOfPasswords()
	ctx, r.cancel = context.WithCancel(context.Background())
	r.moves.ctx = ctx
	r.polling.Go(func() { r.poll(ctx) })
	return r, nil
}

// Close closes the databases that r dialled, but not the main one. The moves that it runs are left to others.
func (r *Registry) Close() (err error) {
	r.cancel()
	r.polling.Wait()
	r.moves.wait()
	for _, b := range append(r.databases.Close(), r.replicas.Load().backends.Close()...) {
		err = errors.Join(err, b.Close())
	}
	return err
}

// Ping reports whether the database of the Meta table answers.
func (r *Registry) Ping(ctx context.Context) error {
	_, err := r.db.Head(ctx)
	return err
}

// Ready returns why this process should be sent no calls, as far as the main database tells.
func (r *Registry) Ready(ctx context.Context) error {
	if err := cmp.Or(r.Ping(ctx), r.Stale()); err != nil {
		return err
	}
	if main, ok := r.main.(kcv.Monitored); ok && !r.Replica() {
		return main.Writable(ctx)
	}
	return nil
}

// Knows reports, without the database, whether there is such a tenant.
func (r *Registry) Knows(name string) bool {
	_, ok := r.view.Load().tenants[name]
	return ok
}

// Tenant is an open tenant. Once its meter's state is Deleting, it is of no more use.
type Tenant struct {
	*Databases
	Meter *quota.Meter
}

// OpenTenant returns a tenant, whose databases are opened as they are needed.
func (r *Registry) OpenTenant(ctx context.Context, name string) (Tenant, error) {
	if err := checkName(name); err != nil {
		return Tenant{}, err
	}
	// Opening makes the tables that are missing, which must not happen to a tenant that is gone.
	wait := ctx
	if r.Knows(name) {
		var cancel context.CancelFunc
		wait, cancel = clock.WithTimeout(ctx, r.clock, refreshTimeout)
		defer cancel()
	}
	stale := r.refresh(wait, 0)
	e, exists := r.view.Load().tenants[name]
	switch {
	case !exists:
		return Tenant{}, cmp.Or(stale, noTenant(name))
	case e.err != nil:
		return Tenant{}, e.err
	case e.State == tenant.Deleting:
		return Tenant{}, beingDeleted(name)
	}
	return Tenant{r.databasesOf(name, e.ID), e.meter}, nil
}

func (r *Registry) backend(ctx context.Context, url string) (kcv.Backend, error) {
	if url == "" {
		return r.main, nil
	}
	b, err := r.databases.Get(ctx, url)
	if err != nil {
		return nil, r.conceal(ctx, err)
	}
	r.tune(url, b)
	return b, nil
}

// conceal is for a database that could not be opened, which is no fault of a tenant's callers.
func (r *Registry) conceal(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return err
	}
	r.log.Error("a tenant's database cannot be opened", "error", err)
	return fault.Unavailable.Conceal(err, "the tenant's database cannot be opened: the log has the details")
}

func checkName(name string) error {
	if !validName.MatchString(name) {
		return fault.Invalid.Errorf("the tenant name %s is not 1 to 32 lower-case letters, digits and hyphens, starting with a letter",
			fault.Quote(name))
	}
	if name == namespace {
		return fault.Invalid.Errorf("the tenant name %s is reserved: choose another", name)
	}
	return nil
}

func noTenant(name string) error {
	return fault.NotFound.Errorf("there is no tenant %s: make it with taograph tenant create", name)
}

func beingDeleted(name string) error {
	return fault.NotFound.Errorf("the tenant %s is being deleted: if that was cut off, finish it with taograph tenant delete", name)
}
