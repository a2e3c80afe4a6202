package system

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/bench/internal/proc"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

const (
	vertexType     = "user"
	edgeType       = "follows"
	inverseType    = "followed_by"
	retypedType    = "muted"
	retypedInverse = "muted_by"
)

var schema = graph.Schema{
	Vertices: map[string]graph.VertexType{vertexType: {}},
	Edges:    map[string]graph.EdgeType{edgeType: {Inverse: inverseType}, retypedType: {Inverse: retypedInverse}},
}

// Taograph is taograph serve on a MySQL, used through the Go client.
type Taograph struct {
	*database
	sharesDatabase bool // whether the database is another's to close
	binary         string
	process        *process
	client         *client.Client
	sockets        gremlinPool
	tenant         string // whose cache it reports on; if empty, everyone's
}

// StartTaograph starts a MySQL and a server, and applies the schema.
func StartTaograph(ctx context.Context, binary string, s Settings) (*Taograph, error) {
	d, err := startDatabase(ctx, s.Pool)
	if err != nil {
		return nil, err
	}
	return startTaographOn(ctx, d, binary, s, schema)
}

// startTaographOn takes over the database, and closes it if it fails.
func startTaographOn(ctx context.Context, d *database, binary string, s Settings, types graph.Schema) (*Taograph, error) {
	t := &Taograph{database: d, binary: binary}
	var flags []string
	if s.LogRetention > 0 {
		flags = []string{"--log-retention", s.LogRetention.String()}
	}
	if err := t.startOn(ctx, d.URL, s.Cache, flags...); err != nil {
		return nil, errors.Join(err, d.close())
	}
	if _, err := t.client.SchemaApply(ctx, types); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// WithCache starts a second server on the same database, with a cache of whole KiB.
func (t *Taograph) WithCache(ctx context.Context, bytes int64) (*Taograph, error) {
	second := &Taograph{database: t.database, sharesDatabase: true, binary: t.binary}
	if err := second.start(ctx, bytes); err != nil {
		return nil, err
	}
	return second, nil
}

func (t *Taograph) start(ctx context.Context, cacheBytes int64) error {
	return t.startOn(ctx, t.URL, cacheBytes)
}

func (t *Taograph) startOn(ctx context.Context, store string, cacheBytes int64, flags ...string) (err error) {
	if t.process, err = serve(ctx, t.binary, store, anyPort, cacheBytes, flags...); err != nil {
		return err
	}
	if t.client, err = client.Dial(t.process.grpc, client.Options{}); err != nil {
		t.process.kill()
	}
	return err
}

func formatID(id int64) string { return strconv.FormatInt(id, 10) }

func typeOf(l gen.List) string {
	return [...]string{edgeType, inverseType, retypedType, retypedInverse}[linkType(l)-1]
}

func taoCall(op gen.Op) tao.Call {
	id, typ, fresh := formatID(op.ID), typeOf(op.List), tao.Consistency{Strong: op.Stored}
	switch op.Kind {
	case gen.Range:
		return tao.AssocRange{From: id, Type: typ, Limit: op.Limit, Consistency: fresh}
	case gen.TimeRange:
		return tao.AssocTimeRange{
			From: id, Type: typ, High: time.UnixMicro(op.High), Low: time.UnixMicro(op.Low), Limit: op.Limit, Consistency: fresh,
		}
	case gen.Get:
		return tao.AssocGet{From: id, Type: typ, To: []string{formatID(op.Peer)}, Consistency: fresh}
	case gen.Count:
		return tao.AssocCount{From: id, Type: typ, Consistency: fresh}
	case gen.Object:
		return tao.ObjectGet{ID: id, Consistency: fresh}
	case gen.Add:
		return tao.AssocAdd{From: id, Type: typ, To: formatID(op.Peer), Time: time.UnixMicro(op.Time), Props: tao.Props(op.Data)}
	case gen.Update:
		return tao.AssocUpdate{From: id, Type: typ, To: formatID(op.Peer), Time: time.UnixMicro(op.Time), Props: tao.Props(op.Data)}
	case gen.Delete:
		return tao.AssocDelete{From: id, Type: typ, To: formatID(op.Peer)}
	case gen.ChangeType:
		return tao.AssocChangeType{From: id, Type: typ, To: formatID(op.Peer), NewType: retypedType}
	case gen.AddObject:
		return tao.ObjectAdd{ID: id, Type: vertexType, Props: tao.Props(op.Data)}
	case gen.UpdateObject:
		return tao.ObjectUpdate{ID: id, Props: tao.Props(op.Data)}
	case gen.DeleteObject:
		return tao.ObjectDelete{ID: id}
	}
	return nil
}

func decodeTao(r *tao.Result, a *gen.Answer) error {
	a.Count, a.Data = r.Count, string(r.Object.Props)
	for i := range r.Assocs {
		e := &r.Assocs[i]
		peer, err := strconv.ParseInt(e.To, 10, 64)
		if err != nil {
			return err
		}
		a.Entries = append(a.Entries, gen.Entry{Peer: peer, Time: e.Time.UnixMicro(), Data: string(e.Props)})
	}
	return unlessMissing(r.Err)
}

// unlessMissing takes a missing edge or vertex for an empty answer, as the peers do. The checks tell whether it should be there.
func unlessMissing(err error) error {
	if errors.Is(err, tao.ErrNotFound) {
		return nil
	}
	return err
}

// Do implements [System].
func (t *Taograph) Do(ctx context.Context, ops []gen.Op, answers []gen.Answer) error {
	return do(ctx, t.client, ops, answers)
}

func do(ctx context.Context, api tao.API, ops []gen.Op, answers []gen.Answer) error {
	if len(ops) == 1 {
		result, err := api.Do(ctx, taoCall(ops[0]))
		if err != nil {
			return unlessMissing(err)
		}
		return decodeTao(&result, &answers[0])
	}
	calls := make([]tao.Call, len(ops))
	for i, op := range ops {
		calls[i] = taoCall(op)
	}
	reply, err := api.Batch(ctx, tao.Batch{Calls: calls})
	if err != nil {
		return err
	}
	for i := range ops {
		if err := decodeTao(&reply.Results[i], &answers[i]); err != nil {
			return err
		}
	}
	return nil
}

// Load implements [System].
func (t *Taograph) Load(ctx context.Context, vertices []gen.Vertex, edges []gen.Edge) error {
	var calls []tao.Call
	for _, v := range vertices {
		calls = append(calls, tao.ObjectAdd{ID: formatID(v.ID), Type: vertexType, Props: tao.Props(v.Data)})
	}
	for _, e := range edges {
		calls = append(calls, taoCall(e.Add()))
	}
	return t.commit(ctx, calls)
}

func (t *Taograph) commit(ctx context.Context, calls []tao.Call) error {
	for chunk := range slices.Chunk(calls, loadBatch) {
		if _, err := t.client.Batch(ctx, tao.Batch{Calls: chunk, Atomic: true}); err != nil {
			return err
		}
	}
	return nil
}

// Audit implements [System].
func (t *Taograph) Audit(ctx context.Context, edges int64) error {
	switch report, err := t.client.Check(ctx); {
	case err != nil:
		return err
	case len(report.Problems) > 0:
		return fmt.Errorf("its check finds that %s", report.Problems[0])
	case report.Edges != edges:
		return fmt.Errorf("it holds %d edges, not %d", report.Edges, edges)
	}
	return nil
}

// CatchUp has the server take in what another has written, and compares its cache with MySQL.
func (t *Taograph) CatchUp(ctx context.Context) error {
	report, err := t.client.CheckCaches(ctx)
	if err == nil && len(report.Problems) > 0 {
		return fmt.Errorf("the check of its cache finds that %s", report.Problems[0])
	}
	return err
}

// Counters implements [System].
func (t *Taograph) Counters(ctx context.Context) (Counters, error) {
	cache, err := t.Metrics(ctx)
	if err != nil {
		return Counters{}, err
	}
	c, err := t.counters(ctx)
	c.Hits, c.Misses = cache.Hits, cache.Misses
	return c, err
}

// LogRows counts those of the default tenant's log.
func (t *Taograph) LogRows(ctx context.Context) (rows int64, err error) {
	t.asked.Add(1)
	err = t.admin.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+tenant.Default+logSuffix).Scan(&rows)
	return rows, err
}

// Server is the server's process, without MySQL's.
func (t *Taograph) Server() proc.Group { return proc.Group{t.process.cmd.Process.Pid} }

// Processes implements [System].
func (t *Taograph) Processes() proc.Group { return proc.Group{t.process.cmd.Process.Pid, t.server.PID} }

// Close implements [System].
func (t *Taograph) Close() error {
	t.sockets.close()
	err := t.client.Close()
	t.process.kill()
	if t.sharesDatabase {
		return err
	}
	return errors.Join(err, t.close())
}
