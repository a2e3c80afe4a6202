package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/system"
	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/tenant"
)

// catalogScale is the size of the catalog workload.
type catalogScale struct {
	tables  [2]int // in the two catalogues that it compares
	samples int    // tables that each call is timed on
	wide    int    // columns of the wide table
	pool    int64  // MySQL's buffer pool, unless the settings give one
}

// catalogCall is what a row of catalog measured.
type catalogCall struct {
	Call    string `json:"call"`
	Tables  int    `json:"tables,omitempty"`
	Columns int    `json:"columns,omitempty"` // of the wide table
	Rows    int    `json:"rows,omitempty"`    // that it was stored in

	RowsPerColumn float64 `json:"rows_per_column,omitempty"` // in the whole catalogue, as loaded
	// These divide the median latency by that of the smaller catalogue, or of the plain insert.
	VsSmall float64 `json:"vs_small,omitempty"`
	VsPlain float64 `json:"vs_plain,omitempty"`
}

func (c catalogCall) String() string {
	if c.Columns > 0 {
		return fmt.Sprintf("%s, %d columns", c.Call, c.Columns)
	}
	return fmt.Sprintf("%s, %d tables", c.Call, c.Tables)
}

func (c catalogCall) notes() (notes []string) {
	if c.Tables > 0 {
		notes = append(notes, fmt.Sprintf("%d tables take %s rows a column.", c.Tables, figure(c.RowsPerColumn)))
	}
	if c.VsSmall > 0 {
		notes = append(notes, fmt.Sprintf("%s: p50 is %s times the smaller catalogue's.", c, figure(c.VsSmall)))
	}
	if c.VsPlain > 0 {
		notes = append(notes, fmt.Sprintf("%s: p50 is %s times that of a plain insert of its %d rows.", c, figure(c.VsPlain), c.Rows))
	}
	return notes
}

const (
	loaders = 3
	// loadEntities is about how many entities are loaded in one call.
	loadEntities = 4000
	// tablesPerServer is how many tables a server is asked about before it is replaced. Over many more, the
	// smaller catalogue's cold calls would find their neighbours in the cache.
	tablesPerServer = 25
	// warmUps are the first tables on each server. They are not timed, since they open the tenant and connections.
	warmUps    = 5
	wideRounds = 3
)

// catalogLab is the catalog workload's own server.
type catalogLab struct {
	*lab
	server *system.Catalog
}

// site is a tenant that holds a warehouse.
type site struct {
	gen.Warehouse
	tenant        string
	rowsPerColumn float64
}

func (l *lab) catalog(ctx context.Context, _ workload) (rows []row, err error) {
	if err := l.only(); err != nil {
		return nil, err
	}
	binary, err := l.build()
	if err != nil {
		return nil, err
	}
	c := catalogLab{lab: l}
	if c.server, err = system.StartCatalog(ctx, binary, cmp.Or(l.settings.Pool, l.pool)); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, c.server.Close()) }()

	wide, err := c.wideTable(ctx)
	if err != nil {
		return nil, fmt.Errorf("wide table: %w", err)
	}
	var sites [2]site
	for i, name := range []string{"small", "large"} {
		sites[i] = site{Warehouse: gen.Warehouse{Seed: l.seed, Tables: l.tables[i]}, tenant: name}
		if err := c.load(ctx, &sites[i]); err != nil {
			return nil, fmt.Errorf("load: %w", err)
		}
	}
	if err := c.server.WaitIdle(ctx); err != nil {
		return nil, err
	}
	for i, p := range probes {
		l.log.Info("measuring", "call", p.name)
		measured, err := c.measure(ctx, p, sites, rand.New(rand.NewPCG(l.seed, uint64(i))))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.name, err)
		}
		rows = append(rows, measured...)
	}
	l.log.Info("checking the smaller catalogue")
	return append(rows, wide...), c.check(tenant.With(ctx, sites[0].tenant))
}

func (c catalogLab) check(ctx context.Context) error {
	report, err := c.server.API().Check(ctx)
	if err == nil && len(report.Problems) > 0 {
		err = fmt.Errorf("its check finds that %s", report.Problems[0])
	}
	return err
}

// open creates a tenant with the databases of the tables up to last.
func (c catalogLab) open(ctx context.Context, name string, last int) (context.Context, error) {
	ctx = tenant.With(ctx, name)
	if err := c.server.AddTenant(ctx, name); err != nil {
		return nil, err
	}
	return ctx, create(ctx, c.server.API(), gen.Databases(last))
}

func (c catalogLab) load(ctx context.Context, s *site) error {
	ctx, err := c.open(ctx, s.tenant, 2*s.Tables)
	if err != nil {
		return err
	}
	if err := c.loadEach(ctx, "tables", s.Tables, func(i int) []catalog.Entity { return s.Table(i, gen.Columns, "") }); err != nil {
		return err
	}
	if err := c.loadEach(ctx, "jobs", s.Tables, func(i int) []catalog.Entity { return []catalog.Entity{s.Job("load", i)} }); err != nil {
		return err
	}
	rows, err := c.server.CountRows(ctx)
	s.rowsPerColumn = float64(rows) / float64(s.Tables*gen.Columns)
	c.log.Info("loaded", "tables", s.Tables, "rows", rows, "rows_per_column", figure(s.rowsPerColumn))
	return err
}

// loadEach creates the entities of each number below n, and logs every tenth of the way.
func (c catalogLab) loadEach(ctx context.Context, what string, n int, entities func(int) []catalog.Entity) error {
	var done atomic.Int64
	began, step := time.Now(), loadEntities/len(entities(0))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(loaders)
	for from := 0; from < n && ctx.Err() == nil; from += step {
		group.Go(func() error {
			var bulk []catalog.Entity
			size := min(step, n-from)
			for i := range size {
				bulk = append(bulk, entities(from+i)...)
			}
			if err := create(ctx, c.server.API(), bulk); err != nil {
				return err
			}
			if now := int(done.Add(int64(size))); now*10/n > (now-size)*10/n {
				c.log.Info("loading", what, now, "of", n, "after", time.Since(began).Round(time.Second))
			}
			return nil
		})
	}
	return group.Wait()
}

// measure times a call on the same number of random tables of each site, which take turns. It gives
// the rows of the first touch and then, unless the call creates, those of a second.
func (c catalogLab) measure(ctx context.Context, p probe, sites [2]site, r *rand.Rand) (rows []row, err error) {
	names := []string{p.name + ", cold", p.name + ", warm"}
	if p.creates {
		names = []string{p.name}
	}
	timed := make([][2]timings, len(names))
	tables := [2][]int{r.Perm(sites[0].Tables), r.Perm(sites[1].Tables)}
	for n := 0; len(timed[0][0].rounds) < c.samples; n++ {
		into := timed
		if n%tablesPerServer < warmUps {
			into = make([][2]timings, len(names))
		}
		if n%tablesPerServer == 0 {
			if err := c.server.Restart(ctx); err != nil {
				return nil, err
			}
		}
		for _, i := range []int{n % 2, 1 - n%2} {
			for touch := range names {
				call := p.prepare(sites[i].Warehouse, tables[i][n], touch)
				ask := func() error { return call(tenant.With(ctx, sites[i].tenant), c.server.API()) }
				if err := c.time(ctx, &into[touch][i], ask); err != nil {
					return nil, fmt.Errorf("%s: %w", sites[i].Ref(tables[i][n]).QualifiedName, err)
				}
			}
		}
	}
	for touch, name := range names {
		for i, s := range sites {
			rows = append(rows,
				timed[touch][i].catalogRow(taograph, catalogCall{Call: name, Tables: s.Tables, RowsPerColumn: s.rowsPerColumn}))
		}
		small, large := rows[len(rows)-2], rows[len(rows)-1]
		large.Catalog.VsSmall = large.P50 / small.P50
	}
	return rows, nil
}

// time adds one call, as a round of its own.
func (c catalogLab) time(ctx context.Context, t *timings, call func() error) error {
	err := t.record(ctx, c.server, func() (int, error) { return 1, call() })
	if err == nil {
		t.latencies = append(t.latencies, t.rounds[len(t.rounds)-1].wall)
	}
	return err
}

func (t *timings) catalogRow(system string, call catalogCall) row {
	r := t.row("catalog", system)
	r.Catalog = &call
	return r
}

// wideTable times one table of many columns, and a plain insert of the very rows that it was stored in.
func (c catalogLab) wideTable(ctx context.Context) ([]row, error) {
	c.log.Info("measuring", "call", "wide table")
	var upsert, plain timings
	var added []system.Row
	for n := range wideRounds {
		ctx, err := c.open(ctx, fmt.Sprint("wide-", n), 0)
		if err != nil {
			return nil, err
		}
		before, err := c.server.Rows(ctx)
		if err != nil {
			return nil, err
		}
		entities := gen.Warehouse{Seed: c.seed}.Table(n, c.wide, "")
		if err := c.time(ctx, &upsert, func() error { return create(ctx, c.server.API(), entities) }); err != nil {
			return nil, err
		}
		if added, err = c.server.Rows(ctx); err != nil {
			return nil, err
		}
		added = slices.DeleteFunc(added, func(r system.Row) bool { return slices.Contains(before, r) })
		insert, err := c.server.PlainInsert(ctx, added)
		if err != nil {
			return nil, err
		}
		if err := errors.Join(c.time(ctx, &plain, insert), c.check(ctx)); err != nil {
			return nil, err
		}
	}
	call := catalogCall{Call: "wide table", Columns: c.wide, Rows: len(added)}
	rows := []row{upsert.catalogRow(taograph, call), plain.catalogRow(mysql, call)}
	rows[0].Catalog.VsPlain = rows[0].P50 / rows[1].P50
	addRatios(rows)
	return rows, nil
}
