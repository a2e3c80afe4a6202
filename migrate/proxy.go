package migrate

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/oldtable"
	"github.com/taograph/taograph/tao"
)

// Assocs is the calls that one table can answer. A [Proxy] has them, and so has every [tao.API]: an
// application that is written against it ends its migration by dropping the proxy. It never gains a
// method.
type Assocs interface {
	AssocAdd(context.Context, tao.AssocAdd) (tao.Written, error)
	AssocUpdate(context.Context, tao.AssocUpdate) (tao.Written, error)
	AssocDelete(context.Context, tao.AssocDelete) (tao.Written, error)
	AssocGet(context.Context, tao.AssocGet) ([]tao.Assoc, error)
	AssocRange(context.Context, tao.AssocRange) (tao.Page, error)
	AssocTimeRange(context.Context, tao.AssocTimeRange) (tao.Page, error)
	AssocCount(context.Context, tao.AssocCount) (int64, error)
}

// Options say what a Proxy stands for.
type Options struct {
	// Type is the edge type that the table was imported as. Inverse, unless empty, is the name of its inverse.
	Type, Inverse string
	// Phase is the one to start in.
	Phase Phase
	// TableOf names the table of a family that has an id's rows as from: TABLE or DATABASE.TABLE.
	TableOf func(from string) string
	// Fixed has the values, by column, that a new row needs besides, such as those that Table.Where asks for.
	Fixed map[string]string
	// Patience is how long a call waits for taograph while the old table can do without it: 2 seconds if zero.
	Patience time.Duration
	// Connections is the most that it opens to the old table: 16 if zero.
	Connections int
}

// Proxy answers calls on one edge type from the old table, from taograph, or from both. It is safe for
// concurrent use. Its calls go to the tenant that their context names.
type Proxy struct {
	o      Options
	source *oldtable.Source
	old    Assocs // for reads
	graph  Assocs
	phase  atomic.Int32
	// tenants has each that a call has named, and whether its cut-over is recorded.
	tenants sync.Map

	ctx       context.Context // has the values of Open's, and ends with Close
	cancel    context.CancelFunc
	comparing chan struct{} // holds a value for each comparison under way

	mu    sync.Mutex
	stats Stats
}

var _, _ Assocs = (*Proxy)(nil), tao.API(nil)

// Open connects to the old table. graph is a client.Client or a taograph.DB, which it neither calls yet nor closes.
func Open(ctx context.Context, table Table, graph Assocs, o Options) (*Proxy, error) {
	if !o.Phase.known() {
		return nil, errPhase(o.Phase.String())
	} else if o.Type == "" || o.Type == o.Inverse {
		return nil, fault.Invalid.Errorf("a proxy needs the edge type that the table was imported as, and another name for any inverse")
	}
	source, err := oldtable.Open(ctx, oldtable.Spec(table))
	if err != nil {
		return nil, err
	}
	if err = source.Writable(ctx, o.Fixed); err == nil && len(source.Tables) > 1 && o.TableOf == nil {
		err = fault.Invalid.Errorf("%s is a family of %d tables: say which has an id's rows, with TableOf", table.Name, len(source.Tables))
	}
	if err != nil {
		_ = source.DB.Close() // it has done no work
		return nil, err
	}
	o.Patience, o.Connections = cmp.Or(max(0, o.Patience), 2*time.Second), cmp.Or(max(0, o.Connections), 16)
	source.DB.SetMaxOpenConns(o.Connections)
	source.DB.SetMaxIdleConns(o.Connections)
	p := &Proxy{o: o, source: source, graph: graph, comparing: make(chan struct{}, maxComparisons)}
	p.old = calls.NewAPI(oldtable.Lists{Source: source, Inverse: o.Inverse, TableOf: p.tableOf})
	p.ctx, p.cancel = context.WithCancel(context.WithoutCancel(ctx))
	p.phase.Store(int32(o.Phase))
	return p, nil
}

// Close ends the comparisons under way, and the connections to the old table.
func (p *Proxy) Close() error {
	p.cancel()
	return p.source.DB.Close()
}

func (p *Proxy) tableOf(from string) (*oldtable.Table, error) {
	if p.o.TableOf == nil {
		return p.source.Tables[0], nil
	}
	name := p.o.TableOf(from)
	schema, table, qualified := strings.Cut(name, ".")
	if !qualified {
		schema, table = p.source.Config.DBName, name
	}
	if t := p.source.Table(schema, table); t != nil {
		return t, nil
	}
	return nil, fault.Invalid.Errorf("the table %s, of the id %s, is not of the family %s",
		fault.Quote(name), fault.Quote(from), p.source.Name)
}

func (p *Proxy) checkType(edgeType string) error {
	if edgeType != p.o.Type && (edgeType != p.o.Inverse || edgeType == "") {
		return fault.Invalid.Errorf("the proxy is for the edge type %s, not %s", p.o.Type, fault.Quote(edgeType))
	}
	return nil
}
