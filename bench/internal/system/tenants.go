package system

import (
	"context"
	"errors"
	"fmt"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/proc"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/localdb"
)

// Host is a MySQL for one server after another.
type Host struct{ *database }

// StartHost starts a MySQL.
func StartHost(ctx context.Context) (*Host, error) {
	d, err := startDatabase(ctx, 0)
	if err != nil {
		return nil, err
	}
	return &Host{d}, nil
}

// Close stops the MySQL and removes its files.
func (h *Host) Close() error { return h.close() }

// Tenants is a server that asks for keys, with an operator's client. Its tenants share one database.
type Tenants struct {
	*Taograph
	store   string // the database's name
	clients []*client.Client
}

// Serve starts a server on a new database, and turns keys on.
func (h *Host) Serve(ctx context.Context, binary string) (*Tenants, error) {
	db, err := localdb.CreateDatabase(ctx, h.server.URL)
	if err != nil {
		return nil, err
	}
	s := &Tenants{Taograph: &Taograph{database: h.database, sharesDatabase: true, binary: binary}, store: db.Name}
	if err := s.startOn(ctx, db.URL, DefaultCache); err != nil {
		return nil, err
	}
	keyless := s.client
	key, err := keyless.KeyCreate(ctx, tenant.KeySpec{Role: tenant.Operator})
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	operator, err := client.Dial(s.process.grpc, client.Options{Key: key.Secret})
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.client, s.process.key = operator, key.Secret
	return s, keyless.Close()
}

// Add creates a tenant that has the schema. It is safe for concurrent use.
func (s *Tenants) Add(ctx context.Context, name string) error {
	_, err := s.client.TenantCreate(ctx, tenant.Spec{Name: name})
	if err == nil {
		_, err = s.client.SchemaApply(tenant.With(ctx, name), schema)
	}
	return err
}

// SetRates gives a tenant quotas of reads and of writes a second.
func (s *Tenants) SetRates(ctx context.Context, name string, reads, writes int64) error {
	_, err := s.client.TenantSet(ctx, tenant.Change{Name: name, ReadsPerSecond: &reads, WritesPerSecond: &writes})
	return err
}

// Tenant is one connection, with a key of one tenant. It ends with its server.
type Tenant struct{ own *Taograph }

// Connect makes a key for a tenant, and a client that presents it.
func (s *Tenants) Connect(ctx context.Context, name string) (Tenant, error) {
	key, err := s.client.KeyCreate(ctx, tenant.KeySpec{Role: tenant.Write, Tenant: name})
	if err != nil {
		return Tenant{}, err
	}
	c, err := client.Dial(s.process.grpc, client.Options{Key: key.Secret})
	if err != nil {
		return Tenant{}, err
	}
	s.clients = append(s.clients, c)
	return Tenant{&Taograph{database: s.database, process: s.process, client: c, tenant: name}}, nil
}

// Do runs one operation.
func (t Tenant) Do(ctx context.Context, op gen.Op) (gen.Answer, error) {
	var answers [1]gen.Answer
	err := t.own.Do(tenant.With(ctx, t.own.tenant), []gen.Op{op}, answers[:])
	return answers[0], err
}

// Counters has the tenant's own hits and misses, and everyone's statements.
func (t Tenant) Counters(ctx context.Context) (Counters, error) { return t.own.Counters(ctx) }

// Processes is the server's and MySQL's.
func (t Tenant) Processes() proc.Group { return t.own.Processes() }

// Connections counts those that the server has open to MySQL.
func (s *Tenants) Connections(ctx context.Context) (n int64, err error) {
	s.asked.Add(1)
	err = s.admin.QueryRowContext(ctx, "SELECT COUNT(*) FROM information_schema.processlist WHERE db = '"+s.store+"'").Scan(&n)
	return n, err
}

// CountHeld locks a tenant's edge table and calls run, which must call release to let MySQL answer. It
// returns how many statements named the table meanwhile, by MySQL's general log.
func (s *Tenants) CountHeld(ctx context.Context, name string, run func(release func() error) error) (queries int64, err error) {
	conn, err := s.admin.Conn(ctx)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	exec := func(statements ...string) error {
		for _, statement := range statements {
			s.asked.Add(1)
			if _, err := conn.ExecContext(context.WithoutCancel(ctx), statement); err != nil {
				return fmt.Errorf("%s: %w", statement, err)
			}
		}
		return nil
	}
	release, table := func() error { return exec("UNLOCK TABLES") }, name+"_"+layout.EdgeStore
	err = exec("TRUNCATE mysql.general_log", "LOCK TABLES `"+s.store+"`.`"+table+"` WRITE",
		"SET GLOBAL log_output = 'TABLE', GLOBAL general_log = ON")
	if err == nil {
		err = run(release)
	}
	if err = errors.Join(err, release(), exec("SET GLOBAL general_log = OFF")); err != nil {
		return 0, err
	}
	s.asked.Add(1)
	err = conn.QueryRowContext(ctx,
		"SELECT COUNT(*) FROM mysql.general_log WHERE command_type IN ('Query', 'Execute') AND INSTR(argument, '"+table+"')").Scan(&queries)
	return queries, err
}

// Close ends the clients and the server, and leaves the MySQL running.
func (s *Tenants) Close() (err error) {
	for _, c := range s.clients {
		err = errors.Join(err, c.Close())
	}
	return errors.Join(err, s.Taograph.Close())
}
