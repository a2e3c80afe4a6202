package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/faultnet"
	"github.com/taograph/taograph/test/testcluster"
	"github.com/taograph/taograph/test/testdb"
)

// The subtests share three MySQL servers, and the last one kills the primary.
func TestOnReplicatingServers(t *testing.T) {
	t.Parallel()
	r := testdb.Replicated(t, 2, false)
	for _, sub := range []struct {
		name string
		test func(*testing.T, *testdb.Replication, string)
	}{
		{"a replica answers only for the rows that it has caught up on", replicaServesUnchangedRows},
		{"a stalled replica leaves nothing stale", stalledReplicaLeavesNothingStale},
		{"a region sees its own writes first, and others' with their data", regionSeesItsOwnWritesFirst},
		{"a region joins with its own writes", regionJoinsShowItsOwnWrites},
		{"a region runs Gremlin, and sees its writes", regionRunsGremlin},
		{"a region's watch reads the primary's log", regionWatchesThePrimary},
		{"a region that is cut off reads on", cutOffRegionReadsOn},
		{"a region that is too far behind stops", laggingRegionStops},
		{"counters and caps hold across regions", countersAndCapsHoldAcrossRegions},
		{"a region sees a ban take a user's posts", regionSeesACascade},
		{"a region's cluster agrees with the model", regionAgreesWithModel},
		{"a region agrees with the model of expiry", regionAgreesWithTheModelOfExpiry},
		{"a region ranks from its replica", regionRanksFromItsReplica},
		{"a region follows a rename and a drop", regionFollowsChangesOfTypes},
		{"a region follows a tenant that moves", regionFollowsAMove},
		{"keys hold in a region, and strangers stay out", keysHoldInARegion},
		{"a promoted region has every acknowledged write", promotedRegionHasEveryWrite},
	} {
		t.Run(sub.name, func(t *testing.T) { sub.test(t, r, r.Database(t)) })
	}
}

// stall stops a replica once it has all that has been committed.
func stall(t *testing.T, r *testdb.Replication, n *testdb.Node) (resume func()) {
	r.CatchUp(t, n)
	n.StopApplying(t)
	resume = sync.OnceFunc(func() { n.StartApplying(t) })
	t.Cleanup(resume)
	return resume
}

func replicaReads(db *taograph.DB) uint64 { return db.Figures()[0].ReplicaReads }

// useReplica returns once a miss has been answered by one.
func useReplica(t *testing.T, db *taograph.DB) {
	eventually(t, "a replica takes a miss", func() bool {
		return count(t.Context(), t, db, fmt.Sprint(rand.Int()), "follows") == 0 && replicaReads(db) > 0
	})
}

func replicaServesUnchangedRows(t *testing.T, r *testdb.Replication, database string) {
	ctx, writer := t.Context(), open(t, r.Nodes[0].URL(database), taograph.Options{})
	prepare(ctx, t, writer)
	var calls []tao.Call
	for i := range 50 {
		must(writer.AssocAdd(ctx, follow(fmt.Sprint("old", i), "x")))(t)
		calls = append(calls, tao.AssocCount{From: fmt.Sprint("old", i), Type: "follows"})
	}
	// Neither a replica that is away nor one of another store is any trouble.
	other := r.Nodes[0].URL(r.Database(t))
	prepare(ctx, t, open(t, other, taograph.Options{}))
	stall(t, r, r.Nodes[1])
	away := testdb.NewProxy(t, r.Nodes[2].URL(database))
	away.SetDown(true)

	// On a busy machine the replica may take too long, and be passed over.
	eventually(t, "all but the changed row, and a few that share its slot, come from the replica", func() bool {
		reader := open(t, r.Nodes[0].URL(database), taograph.Options{Replicas: []string{away.URL(), r.Nodes[1].URL("not_yet"), other, r.Nodes[1].URL(database)}})
		useReplica(t, reader)
		token, before := must(writer.AssocAdd(ctx, follow("old0", fmt.Sprint(rand.Int()))))(t).Token, replicaReads(reader)
		calls[0] = tao.AssocCount{From: "old0", Type: "follows", Consistency: tao.Consistency{After: []tao.Token{token}}}
		results := must(reader.Batch(ctx, tao.Batch{Calls: calls}))(t).Results
		equal(t, results[0].Count, count(ctx, t, writer, "old0", "follows"))
		for _, result := range results[1:] {
			equal(t, result.Count, 1)
		}
		return replicaReads(reader) >= before+40
	})
}

func stalledReplicaLeavesNothingStale(t *testing.T, r *testdb.Replication, database string) {
	const writers, rounds = 6, 60
	ctx, url := t.Context(), r.Nodes[0].URL(database)
	prepare(ctx, t, open(t, url, taograph.Options{}))
	r.CatchUp(t, r.Nodes[1:]...)
	tiny := taograph.Options{CacheBytes: 2 << 10, Replicas: []string{r.Nodes[1].URL(database), r.Nodes[2].URL(database)}}
	dbs := []*taograph.DB{open(t, url, tiny), open(t, url, tiny)}
	useReplica(t, dbs[0])
	useReplica(t, dbs[1])
	stall(t, r, r.Nodes[2])

	// Each list only grows, and a cache that has shown a length never shows less.
	var shown [2][writers]atomic.Int64
	read := func(which, list int, least int64, after ...tao.Token) {
		least = max(least, shown[which][list].Load())
		n, err := dbs[which].AssocCount(ctx, tao.AssocCount{From: fmt.Sprint("list", list), Type: "follows", Consistency: tao.Consistency{After: after}})
		if err != nil || n < least {
			t.Errorf("list %d has %d edges in cache %d, after %d: %v", list, n, which, least, err)
		}
		if len(after) > 0 {
			shown[which][list].Store(least)
		}
	}
	var callers sync.WaitGroup
	for w := range writers {
		callers.Go(func() {
			for i := range rounds {
				added, err := dbs[i%2].AssocAdd(ctx, follow(fmt.Sprint("list", w), fmt.Sprint(w, "-", i)))
				if err != nil {
					t.Error(err)
					return
				}
				read(i/2%2, w, int64(i+1), added.Token)
				for j := range 4 { // which evicts
					_, _ = dbs[j%2].AssocCount(ctx, tao.AssocCount{From: fmt.Sprint(w, i, j, strings.Repeat("x", 300)), Type: "follows"})
					read(j%2, (w+j)%writers, 0)
				}
			}
		})
	}
	callers.Wait()
	equal(t, replicaReads(dbs[0])+replicaReads(dbs[1]) > 2, true)
	for _, db := range dbs {
		equal(t, fmt.Sprint(must(db.CheckCaches(ctx))(t).Problems), "[]")
		for w := range writers {
			eventually(t, "the cache converges", func() bool { return count(ctx, t, db, fmt.Sprint("list", w), "follows") == rounds })
		}
	}
}

// running is a server, and a client of it.
type running struct {
	*client.Client
	*server.Server
	stop func()
}

func listen(db *taograph.DB, region *server.Region) (*server.Server, error) {
	return server.Listen(db, server.Options{HTTP: "127.0.0.1:0", GRPC: "127.0.0.1:0", Region: region, Logger: slog.New(slog.DiscardHandler)})
}

func serve(t *testing.T, db *taograph.DB, region *server.Region) running {
	s := running{Server: must(listen(db, region))(t)}
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- s.Serve(ctx) }()
	s.stop = sync.OnceFunc(func() {
		stop()
		if <-stopped != nil {
			t.Error("the server failed")
		}
	})
	t.Cleanup(s.stop)
	s.Client = s.dial(t, "")
	return s
}

// dial returns a client that knows no token.
func (s running) dial(t *testing.T, key string) *client.Client {
	c := must(client.Dial(s.GRPCAddr(), client.Options{Key: key}))(t)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func (s running) page(t *testing.T, path string) string {
	reply := must(http.Get("http://" + s.HTTPAddr() + path))(t) //nolint:bodyclose // on the next line
	defer reply.Body.Close()
	return string(must(io.ReadAll(reply.Body))(t))
}

func (s running) lag(t *testing.T) float64 {
	return must(strconv.ParseFloat(regexp.MustCompile(`\ntaograph_region_lag_seconds (\S+)`).FindStringSubmatch(s.page(t, "/metrics"))[1], 64))(t)
}

func openReplica(t *testing.T, url string, replicas ...string) *taograph.DB {
	db := must(taograph.OpenReplica(t.Context(), url, taograph.Options{Replicas: replicas, Logger: slog.New(slog.DiscardHandler)}))(t)
	t.Cleanup(func() { equal(t, db.Close(), nil) })
	return db
}

// twoRegions has the further one read the first replica.
func twoRegions(t *testing.T, r *testdb.Replication, database string) (primary, further running, between faultnet.Link) {
	primary = serve(t, open(t, r.Nodes[0].URL(database), taograph.Options{}), nil)
	between = must(faultnet.To(primary.GRPCAddr()))(t)
	t.Cleanup(between.Close)
	r.CatchUp(t, r.Nodes[1])
	return primary, serve(t, openReplica(t, r.Nodes[1].URL(database)), &server.Region{Primary: between.Addr()}), between
}

func regionSeesItsOwnWritesFirst(t *testing.T, r *testdb.Replication, database string) {
	ctx := t.Context()
	primary, further, _ := twoRegions(t, r, database)
	resume, reader := stall(t, r, r.Nodes[1]), further.dial(t, "")
	prepare(ctx, t, further) // of a tenant whose tables the replica has yet to see
	equal(t, count(ctx, t, reader, "a", "follows"), 0)
	resume()

	resume = stall(t, r, r.Nodes[1])
	equal(t, count(ctx, t, reader, "a", "follows")+count(ctx, t, reader, "c", "follows"), 0)
	must(further.AssocAdd(ctx, follow("a", "b")))(t)
	made := must(further.ObjectAdd(ctx, tao.ObjectAdd{Type: "user"}))(t)
	equal(t, count(ctx, t, reader, "a", "follows"), 1)     // which was cached
	equal(t, count(ctx, t, reader, "b", "followed_by"), 1) // and which was not
	equal(t, must(reader.ObjectGet(ctx, tao.ObjectGet{ID: made.ID}))(t).Type, "user")

	elsewhere := must(primary.AssocAdd(ctx, follow("c", "d")))(t).Token
	equal(t, count(ctx, t, reader, "c", "follows"), 0)
	equal(t, count(ctx, t, reader, "c", "follows", elsewhere), 1)
	equal(t, must(reader.AssocCount(ctx, tao.AssocCount{From: "c", Type: "follows", Consistency: tao.Consistency{Strong: true}}))(t), 1)
	equal(t, count(ctx, t, reader, "c", "follows"), 0) // so nothing was cached ahead of the replica
	eventually(t, "the region says that it is behind", func() bool { return further.lag(t) > 0.2 })

	resume()
	eventually(t, "the write arrives", func() bool { return count(ctx, t, reader, "c", "follows") == 1 && further.lag(t) == 0 })
	asked := must(primary.Usage(ctx))(t).Reads
	equal(t, count(ctx, t, further, "a", "follows", elsewhere)+count(ctx, t, reader, "b", "followed_by"), 2)
	equal(t, must(primary.Usage(ctx))(t).Reads, asked)

	foreign := open(t, folder(t), taograph.Options{})
	prepare(ctx, t, foreign)
	lost := tao.Consistency{After: []tao.Token{must(foreign.AssocAdd(ctx, follow("a", "b")))(t).Token}}
	wantError(t, failure(reader.AssocCount(ctx, tao.AssocCount{From: "a", Type: "follows", Consistency: lost})), tao.ErrTokenLost)
}

func regionWatchesThePrimary(t *testing.T, r *testdb.Replication, database string) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	primary, further, _ := twoRegions(t, r, database)
	prepare(ctx, t, primary)
	stall(t, r, r.Nodes[1])
	first := must(further.AssocAdd(ctx, follow("a", "b")))(t).Token
	second := must(further.AssocAdd(ctx, follow("a", "c")))(t).Token
	for commit, err := range further.Watch(ctx, first) {
		equal(t, err, nil)
		if len(commit.Changes) > 0 {
			equal(t, commit.Token, second)
			return
		}
	}
	t.Error("the watch ended before the commit")
}

func cutOffRegionReadsOn(t *testing.T, r *testdb.Replication, database string) {
	ctx := t.Context()
	primary, further, between := twoRegions(t, r, database)
	prepare(ctx, t, primary)
	must(primary.AssocAdd(ctx, follow("a", "b")))(t)
	resume, reader := stall(t, r, r.Nodes[1]), further.dial(t, "")
	own := must(further.AssocAdd(ctx, follow("a", "c")))(t).Token

	equal(t, between.Cut(), nil)
	wantError(t, failure(further.AssocAdd(ctx, follow("x", "y"))), tao.ErrOutcomeUnknown)
	wantError(t, failure(further.AssocAdd(ctx, follow("x", "y"))), tao.ErrUnavailable, "primary region", "behind")
	equal(t, count(ctx, t, reader, "a", "follows"), 1)
	equal(t, must(reader.Stats(ctx))(t).Edges["follows"], 1)
	wantError(t, failure(reader.AssocCount(ctx, tao.AssocCount{From: "a", Type: "follows", Consistency: tao.Consistency{After: []tao.Token{own}}})), tao.ErrUnavailable)
	equal(t, further.lag(t) > 3, true)
	equal(t, regexp.MustCompile(`^ok\ncut off from the primary region, and up to [\d.]+ s behind it\n$`).MatchString(further.page(t, "/readyz")), true)
	equal(t, strings.Contains(fmt.Sprint(must(reader.ClusterStatus(ctx))(t).Problems), "cut off"), true)

	between.Heal()
	eventually(t, "writes work again", func() bool { return failure(further.AssocAdd(ctx, follow("x", "y"))) == nil })
	equal(t, count(ctx, t, reader, "a", "follows"), 2)
	resume()
}

func laggingRegionStops(t *testing.T, r *testdb.Replication, database string) {
	ctx, db := t.Context(), open(t, r.Nodes[0].URL(database), taograph.Options{})
	prepare(ctx, t, db)
	primary := serve(t, db, nil)
	key := must(db.KeyCreate(ctx, tenant.KeySpec{Role: tenant.Read}))(t)
	resume := stall(t, r, r.Nodes[1])
	replica := must(taograph.OpenReplica(ctx, r.Nodes[1].URL(database), taograph.Options{MaxStaleness: time.Second, Logger: slog.New(slog.DiscardHandler)}))(t)
	t.Cleanup(func() { equal(t, replica.Close(), nil) })
	reader := serve(t, replica, &server.Region{Primary: primary.GRPCAddr()}).dial(t, key.Secret)
	eventually(t, "the key works", func() bool { return countError(ctx, reader, "a") == nil })

	must(db.KeyRevoke(ctx, key.ID))(t)
	eventually(t, "the region refuses", func() bool { return strings.Contains(fmt.Sprint(countError(ctx, reader, "a")), "behind the primary") })
	resume()
	eventually(t, "it knows of the revocation", func() bool { return errors.Is(countError(ctx, reader, "a"), tao.ErrUnauthenticated) })
}

func regionAgreesWithModel(t *testing.T, r *testdb.Replication, database string) {
	own := r.Database(t)
	primary := serve(t, open(t, r.Nodes[0].URL(database), taograph.Options{}), nil)
	ctx := spread(t, primary, r.Nodes[0].URL(own), tenant.MainDatabase)
	r.CatchUp(t, r.Nodes[1:]...)
	c := testcluster.New(t, r.Nodes[1].URL(database))
	c.Replicas = []string{r.Nodes[2].URL(database), r.Nodes[2].URL(own)}
	c.Options = func(o *server.Options) { o.Region = &server.Region{Primary: primary.GRPCAddr()} }
	router, caches := c.Serve(2)
	run := &run{T: t, Rand: rand.New(rand.NewPCG(*seed, 7)), stores: []store{c.Client(router), c.Client(caches[0])}, model: newModel(), long: 30}
	run.model.databases = spreadTypes
	run.all(ctx)

	// Whichever node has an id, it knows of a write that went through another.
	stall(t, r, r.Nodes[1])
	stall(t, r, r.Nodes[2])
	reader := c.Client(router)
	for i := range 8 {
		must(run.stores[0].AssocAdd(ctx, follow(fmt.Sprint("late", i), "x")))(t)
		equal(t, count(ctx, t, reader, fmt.Sprint("late", i), "follows"), 1)
	}
	report := must(reader.CheckCaches(ctx))(t)
	equal(t, fmt.Sprint(report.Caches, report.Entries > 0, report.Problems), "2 true []")
}

func regionFollowsAMove(t *testing.T, r *testdb.Replication, database string) {
	ctx, destination := t.Context(), r.Database(t)
	primary := serve(t, open(t, r.Nodes[0].URL(database), taograph.Options{}), nil)
	r.CatchUp(t, r.Nodes[1])
	further := serve(t, openReplica(t, r.Nodes[1].URL(database), r.Nodes[2].URL(destination)), &server.Region{Primary: primary.GRPCAddr()})
	prepare(ctx, t, further)
	must(primary.TenantMove(ctx, tenant.Move{Name: tenant.Default, Database: testdb.WithPasswordFile(t, r.Nodes[0].URL(destination)), Shards: 2}))(t)
	var edges int64
	eventually(t, "the move ends", func() bool {
		edges++
		must(further.AssocAdd(ctx, follow("a", fmt.Sprint(edges))))(t)
		equal(t, count(ctx, t, further, "a", "follows"), edges)
		time.Sleep(20 * time.Millisecond)
		return must(primary.TenantList(ctx))(t)[0].Move.State == tenant.MoveDone
	})
	r.CatchUp(t, r.Nodes[1:]...)
	primary.stop()
	equal(t, count(ctx, t, further, fmt.Sprint(edges), "followed_by"), 1) // which no cache has
	eventually(t, "the checks run here", func() bool { return failure(further.Check(ctx)) == nil })
}

func keysHoldInARegion(t *testing.T, r *testdb.Replication, database string) {
	ctx, db := t.Context(), open(t, r.Nodes[0].URL(database), taograph.Options{})
	prepare(ctx, t, db)
	key := func(role tenant.Role) string { return must(db.KeyCreate(ctx, tenant.KeySpec{Role: role}))(t).Secret }
	reader, writer, operator := key(tenant.Read), key(tenant.Write), key(tenant.Operator)
	r.CatchUp(t, r.Nodes[1])
	replica := openReplica(t, r.Nodes[1].URL(database))
	wantError(t, failure(listen(replica, &server.Region{Primary: "127.0.0.1:1"})), tao.ErrUnavailable, "start one there")
	wantError(t, failure(listen(db, &server.Region{Primary: "127.0.0.1:1"})), tao.ErrInvalid, "OpenReplica")
	wantError(t, failure(replica.AssocAdd(ctx, follow("a", "b"))), tao.ErrUnavailable, "takes no writes")
	wantError(t, failure(replica.AssocCount(ctx, tao.AssocCount{From: "a", Type: "follows", Consistency: tao.Consistency{Strong: true}})), tao.ErrUnavailable, "strong")

	primary, further, _ := twoRegions(t, r, database)
	wantError(t, failure(further.AssocAdd(ctx, follow("a", "b"))), tao.ErrUnauthenticated)
	wantError(t, failure(further.dial(t, reader).AssocAdd(ctx, follow("a", "b"))), tao.ErrForbidden)
	must(further.dial(t, writer).AssocAdd(ctx, follow("a", "b")))(t)
	wantError(t, failure(further.dial(t, operator).KeyCreate(ctx, tenant.KeySpec{Role: tenant.Read})), tao.ErrUnavailable, "primary region")
	wantError(t, failure(further.dial(t, operator).TenantCreate(ctx, tenant.Spec{Name: "new"})), tao.ErrUnavailable, "primary region")

	pass := must(replica.Service().Registry().RegionPass(ctx))(t)
	wantError(t, failure(primary.dial(t, pass).KeyCreate(ctx, tenant.KeySpec{Role: tenant.Operator})), tao.ErrForbidden)
	wantError(t, failure(further.dial(t, pass).SchemaGet(ctx)), tao.ErrForbidden, "itself in a further region")
	stranger := serve(t, open(t, folder(t), taograph.Options{}), nil)
	wantError(t, failure(stranger.dial(t, pass).SchemaGet(ctx)), tao.ErrUnauthenticated, "different stores")
}

// These are the steps of docs/regions.md.
func promotedRegionHasEveryWrite(t *testing.T, r *testdb.Replication, database string) {
	ctx := t.Context()
	r.Nodes[2].StopReceiving(t) // so that it is the region's replica that acknowledges
	r.SetSemiSync(t, true)
	primary, further, _ := twoRegions(t, r, database)
	extend(t, primary, schemaFile)
	var acknowledged sync.Map
	var n atomic.Int64
	var writers sync.WaitGroup
	for w := range 4 {
		writers.Go(func() {
			for i := 0; ; i++ {
				to := fmt.Sprint(w, "-", i)
				added, err := []running{primary, further}[w%2].AssocAdd(ctx, follow("a", to))
				if err != nil {
					return
				}
				acknowledged.Store(to, added.Token)
				n.Add(1)
			}
		})
	}
	eventually(t, "writes are under way", func() bool { return n.Load() > 100 })
	r.Nodes[0].Kill(t)
	writers.Wait()
	primary.stop()
	r.Promote(t, r.Nodes[1])
	further.stop()

	promoted := serve(t, open(t, r.Nodes[1].URL(database), taograph.Options{}), nil)
	r.CatchUp(t, r.Nodes[2])
	third := serve(t, openReplica(t, r.Nodes[2].URL(database)), &server.Region{Primary: promoted.GRPCAddr()})
	prepare(ctx, t, third)
	for to, token := range acknowledged.Range {
		get := tao.AssocGet{From: "a", Type: "follows", To: []string{to.(string)}, Consistency: tao.Consistency{After: []tao.Token{token.(tao.Token)}}}
		equal(t, peers(must(third.AssocGet(ctx, get))(t)), to.(string))
	}
	must(third.AssocAdd(ctx, follow("b", "c")))(t)
	equal(t, count(ctx, t, promoted, "c", "followed_by"), 1)
}
