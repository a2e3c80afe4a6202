package formats

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testdb"
)

var (
	starEdges = flag.Int("upgrade.edges", 10_000, "the length of the list that is upgraded under load; try 1000000, with -timeout 1h")
	// With these, the test binary is a server that is to be killed.
	victimStore = flag.String("victim.store", "", "serve this store, and run no test")
	victimSteps = flag.Int("victim.steps", 0, "die after so many steps of a job; 0 for never")
)

const starSchema = `
vertices: {user: {}}
edges:
  follows: {inverse: followed_by, filters: [status], tombstones: 24h}
  buys:    {inverse: bought_by, tombstones: 24h, databases: [0, 1]}
`

// serveUntilKilled dies just after a commit, which it has yet to acknowledge.
func serveUntilKilled() {
	ctx, log := context.Background(), slog.New(slog.NewTextHandler(os.Stderr, nil))
	db := must(taograph.Open(ctx, *victimStore, taograph.Options{Logger: log}))
	s := must(server.Listen(db, server.Options{HTTP: "127.0.0.1:0", GRPC: "127.0.0.1:0", Logger: log}))
	log.Info("serving", "http", s.HTTPAddr(), "grpc", s.GRPCAddr())
	var steps atomic.Int64
	must(db.KCV(ctx)).Notify(func(r kcv.Record) {
		isStep := slices.ContainsFunc(r.Changes, func(c kcv.Change) bool { return c.Key == "jobs" })
		if isStep && steps.Add(1) == int64(*victimSteps) {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		}
	})
	panic(s.Serve(ctx))
}

func spawnVictim(t *testing.T, url string, steps int) served {
	return spawnServer(t, must(os.Executable()), "-victim.store="+url, fmt.Sprint("-victim.steps=", steps))
}

// fanState is what the model holds of one id. The zero fanState has nothing.
type fanState struct {
	status        string // of its edge to star
	buys, isUser  bool
	unfollowed    bool // whether each edge has a tombstone
	stoppedBuying bool
}

// writer changes some fans of its own, through whichever server is current, and holds each to its model.
type writer struct {
	t       *testing.T
	current *atomic.Pointer[served]
	writes  *atomic.Int64
}

// call repeats a call until it works. Each write can be made twice.
func (w writer) call(name, format string, args ...any) []byte {
	for start := time.Now(); !w.t.Failed(); time.Sleep(20 * time.Millisecond) {
		reply, err := w.current.Load().post(name, format, args...)
		if err == nil || !assert.Less(w.t, time.Since(start), waitTimeout, err) {
			return reply
		}
	}
	return nil
}

func (w writer) change(id string, f *fanState, choice int) {
	switch choice {
	case 0, 1:
		f.status, f.unfollowed = statusOf(choice), false
		w.call("assoc_add", `{"from":%q,"type":"follows","to":"star","props":{"status":%q}}`, id, f.status)
	case 2:
		f.status, f.unfollowed = "", true
		w.call("assoc_delete", `{"from":%q,"type":"follows","to":"star"}`, id)
	case 3:
		f.buys, f.stoppedBuying = true, false
		w.call("assoc_add", `{"from":%q,"type":"buys","to":"star"}`, id)
	case 4:
		f.buys, f.stoppedBuying = false, true
		w.call("assoc_delete", `{"from":%q,"type":"buys","to":"star"}`, id)
	case 5:
		f.isUser = true
		w.call("object_add", `{"id":%q,"type":"user","replace":true}`, id)
	}
	w.writes.Add(1)

	var got struct {
		Assocs []struct {
			Props struct {
				Status string `json:"status"`
			} `json:"props"`
		} `json:"assocs"`
	}
	reply := w.call("assoc_get", `{"from":"star","type":"followed_by","to":[%q],"strong":true}`, id)
	if w.t.Failed() {
		return
	}
	var status string
	if assert.NoError(w.t, json.Unmarshal(reply, &got)) && len(got.Assocs) > 0 {
		status = got.Assocs[0].Props.Status
	}
	assert.Equal(w.t, f.status, status, id)
}

// startLoad returns the model, which is complete once stop has returned.
func startLoad(t *testing.T, current *atomic.Pointer[served], writes *atomic.Int64) (model map[string]*fanState, stop func()) {
	const writers, fansEach, maxWrites = 4, 50, 200_000
	model = map[string]*fanState{}
	var stopped atomic.Bool
	var running sync.WaitGroup
	for n := range writers {
		var ids []string
		for i := range fansEach {
			number := (i*writers + n) * (*starEdges / (writers * fansEach))
			ids = append(ids, fan(number))
			model[fan(number)] = &fanState{status: statusOf(number)}
		}
		defer running.Go(func() { // once the model has all its keys
			w, random := writer{t, current, writes}, rand.New(rand.NewPCG(17, uint64(n)))
			for !stopped.Load() && !t.Failed() && writes.Load() < maxWrites {
				id := ids[random.IntN(len(ids))]
				w.change(id, model[id], random.IntN(6))
			}
		})
	}
	stop = func() {
		stopped.Store(true)
		running.Wait()
	}
	t.Cleanup(stop)
	return model, stop
}

func TestBulkUpgradeUnderLoadWithKills(t *testing.T) {
	t.Parallel()
	url := testdb.MySQL(t)
	command := releaseOn(t, "--store", url)
	command.ok("tenant extend default --database main")
	command.given(starSchema).ok("schema apply -")
	command.importStar(*starEdges)

	old := command.serve()
	var current atomic.Pointer[served]
	var writes atomic.Int64
	current.Store(&old)
	model, stopLoad := startLoad(t, &current, &writes)
	await(t, "the release has taken some writes", func() bool { return writes.Load() >= 300 })

	began := time.Now()
	for range 2 {
		victim := spawnVictim(t, url, *starEdges/5000)
		_, err := old.post("assoc_add", `{"from":"late","type":"follows","to":"star"}`)
		require.Regexp(t, "newer (release|format)", err) // as it meets the schema first, or a converted list
		current.Store(&victim)
		for victim.State() == nil { // which may take longer than await allows
			require.NotContains(t, must(victim.Output()), "the store is upgraded", "before the kill")
			time.Sleep(50 * time.Millisecond)
		}
		require.Equal(t, "signal: killed", victim.State().String())
	}
	last := spawnVictim(t, url, 0)
	current.Store(&last)
	s := open(t, url)
	require.NoError(t, s.Upgrade(s.ctx, nil))
	stopLoad()
	t.Logf("%d edges were upgraded in %v, beside %d writes", *starEdges, time.Since(began), writes.Load())

	s.requireUpgraded()
	s.requireModel(model)
	s.requireSound()
}

// requireModel compares all that the tenant holds on star, and its users, with the model.
func (s session) requireModel(model map[string]*fanState) {
	got := map[string]*fanState{}
	stateOf := func(id string) *fanState {
		if got[id] == nil {
			got[id] = &fanState{}
		}
		return got[id]
	}
	for e, err := range s.ObjectExport(s.ctx, "star") {
		require.NoError(s.t, err)
		switch f := stateOf(e.Edge.From); {
		case e.Edge.Type == "buys":
			f.buys, f.stoppedBuying = f.buys || !e.Deleted, f.stoppedBuying || e.Deleted
		case e.Deleted:
			f.unfollowed = true
		default:
			var props struct{ Status string }
			require.NoError(s.t, e.Edge.Props.Unmarshal(&props))
			f.status = props.Status
		}
	}
	users, _ := s.page(tao.ObjectFind{Find: graph.Find{Type: "user", Scan: true, Limit: 1000}})
	for _, id := range users {
		stateOf(id).isUser = true
	}
	require.Equal(s.t, *starEdges, len(got))
	muted := 0
	for i := range *starEdges {
		want := fanState{status: statusOf(i)}
		if f := model[fan(i)]; f != nil {
			want = *f
		}
		require.Equal(s.t, want, *stateOf(fan(i)), fan(i))
		if want.status == "muted" {
			muted++
		}
	}
	strong := tao.Consistency{Strong: true}
	s.requireCount(tao.AssocCount{From: "star", Type: "followed_by", Where: `{"status":"muted"}`, Consistency: strong}, muted)
}

// A call takes the first eight steps of its job, and the release is killed as it answers.
func TestBulkJobsThatTheReleaseLeftHalfDone(t *testing.T) {
	t.Parallel()
	const edges = 16_000
	const schema = "edges: {follows: {inverse: followed_by, filters: [status], tombstones: 24h}}"
	original := t.TempDir()
	command := releaseOn(t, "--store", original)
	command.given(schema).ok("schema apply -")
	command.importStar(edges)
	command.ok("assoc delete " + fan(edges-1) + " follows star")

	for _, c := range []struct {
		call, body string
		verify     func(session)
	}{
		{"schema_apply", `{"edges":{"follows":{"filters":["rank"]}}}`, func(s session) {
			s.requireCount(tao.AssocCount{From: "star", Type: "followed_by", Where: `{"rank":6}`}, edges/7)
		}},
		{"object_purge", `{"id":"star"}`, func(s session) {
			for c, err := range must(s.KCV(s.ctx)).Scan(s.ctx, "edgestore", "", "") {
				require.False(s.t, err != nil || strings.Contains(c.Key+c.Column+c.Value, "star"), "%q: %v", c.Key, err)
			}
		}},
	} {
		t.Run(c.call, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			require.NoError(t, os.CopyFS(folder, os.DirFS(original)))
			old := releaseOn(t, "--store", folder).serve()
			must(old.post(c.call, "%s", c.body))
			old.Kill()
			killed := time.Now()

			s := open(t, folder)
			jobs := must(s.JobList(s.ctx))
			require.Len(t, jobs, 2)
			job := must(s.JobWait(s.ctx, jobs[1].ID))
			require.Equal(t, graph.JobDone, job.State)
			require.True(t, job.Updated.After(killed), "the release had finished it")
			s.requireUpgraded()
			c.verify(s)
			s.requireSound()
		})
	}
}
