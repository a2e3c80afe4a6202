package main

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/migrate"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testdb"
)

// application is callers that each own a list, and so know what it must hold.
type application struct {
	t      *testing.T
	lists  [4]map[string]tao.Props
	rounds [4]atomic.Int64
	stop   func()
}

func startApplication(t *testing.T, s migrate.Assocs) *application {
	a := &application{t: t}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	a.stop = func() { cancel(); running.Wait() }
	t.Cleanup(a.stop)
	for w := range a.lists {
		a.lists[w] = map[string]tao.Props{}
		running.Go(func() {
			for r := rand.New(rand.NewPCG(1, uint64(w))); ctx.Err() == nil && a.round(s, w, r); a.rounds[w].Add(1) {
				time.Sleep(20 * time.Millisecond)
			}
		})
	}
	return a
}

func (a *application) round(s migrate.Assocs, w int, r *rand.Rand) bool {
	ctx, list, from, to := a.t.Context(), a.lists[w], fmt.Sprint("user:", w), fmt.Sprint("user:", r.IntN(25))
	var err error
	switch props := tao.Props(fmt.Sprintf(`{"note":"%d"}`, r.Int())); {
	case list[to] == "":
		_, err = s.AssocAdd(ctx, tao.AssocAdd{From: from, Type: "follows", To: to, Props: props})
		list[to] = props
	case r.IntN(2) == 0:
		_, err = s.AssocUpdate(ctx, tao.AssocUpdate{From: from, Type: "follows", To: to, Props: props})
		list[to] = props
	default:
		_, err = s.AssocDelete(ctx, tao.AssocDelete{From: to, Type: "followed_by", To: from})
		delete(list, to)
	}
	return assert.NoError(a.t, err) && a.agrees(s, w)
}

func (a *application) agrees(s migrate.Assocs, w int) bool {
	page, err := s.AssocRange(a.t.Context(), tao.AssocRange{From: fmt.Sprint("user:", w), Type: "follows"})
	got := map[string]tao.Props{}
	for _, e := range page.Assocs {
		got[e.To] = e.Props
	}
	return assert.NoError(a.t, err) && (maps.Equal(a.lists[w], got) || assert.Equal(a.t, a.lists[w], got))
}

// work returns once each caller has made some more calls.
func (a *application) work() {
	for w := range a.rounds {
		goal := a.rounds[w].Load() + 10
		require.Eventually(a.t, func() bool { return a.rounds[w].Load() >= goal || a.t.Failed() }, time.Minute, 10*time.Millisecond)
	}
	require.False(a.t, a.t.Failed())
}

// These are the steps of docs/migration.md.
func TestATableIsMigratedUnderTrafficThroughKills(t *testing.T) {
	t.Parallel()
	ctx, table := t.Context(), migrate.Table{
		URL: testdb.MySQL(t), Name: "follows", Columns: "from=follower_id,to=followee_id,time=created_at,note", Deleted: "deleted_at", FromPrefix: "user:", ToPrefix: "user:",
	}
	o := newOldTable(t, table.URL, `CREATE TABLE follows (id BIGINT AUTO_INCREMENT PRIMARY KEY, follower_id BIGINT UNSIGNED NOT NULL, followee_id BIGINT UNSIGNED NOT NULL,
			created_at DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP, note VARCHAR(50), deleted_at DATETIME, UNIQUE (follower_id, followee_id), KEY (followee_id));
		INSERT INTO follows (follower_id, followee_id) WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999) SELECT 100 + i DIV 3, 100 + i FROM n`,
		"--table", table.Name, "--columns", table.Columns, "--deleted", table.Deleted, "--from-prefix", "user:", "--to-prefix", "user:", "--inverse", "followed_by")
	graph, err := client.Dial(o.flags[1], client.Options{})
	require.NoError(t, err)
	defer graph.Close()
	proxy, err := migrate.Open(ctx, table, graph, migrate.Options{Type: "follows", Inverse: "followed_by", Patience: time.Minute})
	require.NoError(t, err)
	defer proxy.Close()
	app := startApplication(t, proxy)

	// Another program still writes to the table itself.
	legacy, stopLegacy := context.WithCancel(ctx)
	var writing sync.WaitGroup
	defer writing.Wait()
	defer stopLegacy()
	writing.Go(func() {
		for r := rand.New(rand.NewPCG(2, 0)); legacy.Err() == nil; time.Sleep(20 * time.Millisecond) {
			_, err := o.db.Exec(fmt.Sprintf([]string{
				"INSERT IGNORE INTO follows (follower_id, followee_id) VALUES (%d, 7)", "DELETE FROM follows WHERE followee_id = %d",
				"UPDATE IGNORE follows SET follower_id = follower_id + 1 WHERE followee_id = %d", "UPDATE follows SET note = RAND() WHERE followee_id = %d",
			}[r.IntN(4)], 100+r.IntN(1000)))
			assert.NoError(t, err)
		}
	})

	var follower *exec.Cmd
	kill := func() {
		require.NoError(t, follower.Process.Kill())
		require.EqualError(t, follower.Wait(), "signal: killed")
	}
	start := func(more ...string) {
		follower = taographProcess(t, slices.Concat(o.flags, []string{"import", "mysql", "--follow"}, o.with(more...))...)
		require.NoError(t, follower.Start())
	}
	await := func(saved string) {
		require.Eventually(t, func() bool {
			object, _ := graph.ObjectGet(ctx, tao.ObjectGet{ID: "import.mysql/follows"})
			return strings.Contains(string(object.Props), saved)
		}, time.Minute, 10*time.Millisecond)
	}
	step := func(phase migrate.Phase) {
		require.NoError(t, proxy.SetPhase(phase))
		app.work()
	}
	verify := func() { require.Contains(t, o.ok("import mysql --verify", o.args...), "0 differences in ") }

	start("--rate", "10")
	await(`"key"`)
	kill()
	start()
	await(`"followed"`)
	step(migrate.WriteBoth)
	kill()
	app.work()
	start()
	verify()

	o.sql("SET sql_log_bin = 0; INSERT INTO follows (follower_id, followee_id) VALUES (5000, 5001); SET sql_log_bin = 1")
	o.ok("assoc add user:6000 follows user:6001")
	require.Contains(t, o.run("import mysql --verify", o.args...).stdout, "\n2 differences in ")
	require.Contains(t, o.ok("import mysql --repair", o.args...), ", 2 repaired")

	step(migrate.CompareReads)
	step(migrate.ServeGraph)
	step(migrate.CompareReads)
	step(migrate.ServeGraph)
	stopLegacy()
	writing.Wait()
	verify()

	// The follower is late for the last step, with changes that the application then overwrites in taograph alone.
	kill()
	app.work()
	step(migrate.GraphOnly)
	o.sql("INSERT INTO follows (follower_id, followee_id) VALUES (7000, 7001)")
	start()
	require.Eventually(t, func() bool { return o.ok("assoc count user:7000 follows") == "1\n" }, time.Minute, 50*time.Millisecond)
	kill()
	app.work()
	app.stop()
	for w := range app.lists {
		app.agrees(graph, w)
	}
	stats := proxy.Stats()
	assert.Positive(t, stats.Agreed)
	assert.Empty(t, stats.Samples)
	o.ok("check")
}
