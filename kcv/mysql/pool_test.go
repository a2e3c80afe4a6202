package mysql_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/test/testdb"
)

// Of 11 connections, 6 are for reads, 3 for writes and 2 for the log.
const (
	smallPool             = "?connections=11"
	readShare, writeShare = 4, 2
	readersOfSmallPool    = 6
)

func snapshotOf(t *testing.T, p process) *kcv.Snapshot {
	t.Helper()
	s, err := p.Snapshot(t.Context())
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// holdReaders takes n connections as slow reads would.
func holdReaders(t *testing.T, p process, n int) (held []*kcv.Snapshot) {
	t.Helper()
	for range n {
		s, err := p.BriefSnapshot(t.Context())
		check(t, err)
		t.Cleanup(func() { check(t, s.Close()) })
		held = append(held, s)
	}
	return held
}

// briefly is the context of a call that can only wait, however long it is given.
func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func (p process) tryRead(ctx context.Context) error {
	_, err := p.Read(ctx, kcv.Query{Row: row("k")})
	return err
}

// until waits for a condition. Its deadline only turns a hang into a failure.
func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

// enqueue starts a call, and returns once it is waiting for a connection.
func enqueue(t *testing.T, b *mysql.Backend, namespace string, call func(context.Context) error) <-chan error {
	t.Helper()
	before, done := b.Load(namespace).Waiting, make(chan error, 1)
	go func() { done <- call(t.Context()) }()
	until(t, "a call to queue", func() bool { return b.Load(namespace).Waiting > before })
	return done
}

func wantRefusal(t *testing.T, err error) {
	t.Helper()
	fails(t, err, kcv.ErrOverloaded)
	mentions(t, err, "slow down, or raise the limit with `taograph limits set`")
	by, after := fault.RefusalOf(err)
	equal(t, "guard", by, fault.ByQueue)
	equal(t, "retry after", after, time.Second)
}

func TestLimitsAndTheirDefaults(t *testing.T) {
	b := connect(t, testdb.MySQL(t)+smallPool)
	defaults := kcv.Limits{Queries: 11, Queue: 4096, Wait: 2 * time.Second}
	for given, want := range map[kcv.Limits]kcv.Limits{
		{}:                                 defaults,
		{Queries: -1, Queue: -1, Wait: -1}: defaults,
		{Queries: 1, Queue: 1, Wait: 1}:    {Queries: kcv.MinQueries, Queue: 1, Wait: 1},
	} {
		b.SetLimits(given)
		equal(t, "limits", b.Limits(), want)
	}
}

func TestOneNamespaceCannotTakeAllConnections(t *testing.T) {
	b := connect(t, testdb.MySQL(t)+smallPool+"&writer_idle=1h")
	greedy, again := openNamespace(t, b, "greedy", kcv.Options{}), openNamespace(t, b, "greedy", kcv.Options{})
	modest := openNamespace(t, b, "modest", kcv.Options{})
	first := greedy.head()
	greedy.add("k")

	holdReaders(t, greedy, readShare)
	holding, release, done := make(chan bool, writeShare), make(chan bool), make(chan error, writeShare)
	for i := range writeShare {
		go func() {
			_, err := greedy.Write(t.Context(), rows(fmt.Sprint(i)), func(*kcv.Locked) (kcv.Batch, error) {
				holding <- true
				select {
				case <-release:
				case <-t.Context().Done():
				}
				return kcv.Batch{}, nil
			})
			done <- err
		}()
		await(t, "a writer", holding)
	}
	for _, p := range []process{greedy, again} {
		fails(t, p.tryRead(briefly(t)), context.DeadlineExceeded)
		_, err := p.Update(briefly(t), func(tx *kcv.Tx) error { return tx.Mutate(set("k", "9")) })
		fails(t, err, context.DeadlineExceeded)
	}
	equal(t, "running", b.Load("greedy").Running, readShare+writeShare)
	equal(t, "waiting", b.Load("greedy").Waiting, 0)

	modest.add("k")
	modest.wantCount("k", 1)
	holdReaders(t, modest, readersOfSmallPool-readShare)
	records, err := greedy.Log(t.Context(), first, 10)
	check(t, err)
	equal(t, "records read with every reader taken", len(records), 1)

	close(release)
	for range writeShare {
		check(t, await(t, "a writer", done))
	}
}

func TestWaitAndQueueAreBounded(t *testing.T) {
	b := connect(t, testdb.MySQL(t)+smallPool)
	b.SetShare("flood", 1) // which counts as 2
	flood, quiet := openNamespace(t, b, "flood", kcv.Options{}), openNamespace(t, b, "quiet", kcv.Options{})
	holdReaders(t, flood, 2)
	held := holdReaders(t, quiet, readShare)

	b.SetLimits(kcv.Limits{Wait: time.Millisecond})
	wantRefusal(t, flood.tryRead(t.Context()))

	b.SetLimits(kcv.Limits{Wait: time.Hour, Queue: 2})
	waiters := []<-chan error{enqueue(t, b, "flood", flood.tryRead), enqueue(t, b, "flood", flood.tryRead)}
	wantRefusal(t, flood.tryRead(t.Context()))
	_, err := flood.Snapshot(t.Context())
	wantRefusal(t, err)
	flood.add("k") // which need not wait

	theirs := enqueue(t, b, "quiet", quiet.tryRead)
	check(t, held[0].Close())
	check(t, await(t, "the neighbour", theirs))
	equal(t, "waiting", b.Load("flood").Waiting, 2)
	b.SetShare("flood", 3)
	for _, done := range waiters {
		check(t, await(t, "a waiter", done))
	}
}

func TestWaitersKeepTheirOrderAndNamespacesTakeTurns(t *testing.T) {
	b := connect(t, testdb.MySQL(t)+"?connections=6")
	processes := map[string]process{}
	for _, name := range []string{"a", "b", "holder"} {
		processes[name] = openNamespace(t, b, name, kcv.Options{})
	}
	held := holdReaders(t, processes["holder"], 2)
	var order []string // written by whoever has the one free connection
	var waiters []<-chan error
	for _, call := range []string{"a1", "a2", "a3", "a4", "b1", "b2"} {
		waiters = append(waiters, enqueue(t, b, call[:1], func(ctx context.Context) error {
			s, err := processes[call[:1]].BriefSnapshot(ctx)
			if err != nil {
				return err
			}
			order = append(order, call)
			return s.Close()
		}))
	}
	check(t, held[0].Close())
	for _, done := range waiters {
		check(t, await(t, "a waiter", done))
	}
	equal(t, "order", strings.Join(order, " "), "a1 b1 a2 b2 a3 a4")
}

func TestSnapshotsTakeHalfAtMost(t *testing.T) {
	b := connect(t, testdb.MySQL(t)+smallPool)
	p, q := openNamespace(t, b, "p", kcv.Options{}), openNamespace(t, b, "q", kcv.Options{})
	b.SetLimits(kcv.Limits{Wait: time.Nanosecond}) // snapshots wait longer
	snapshot := func(p process) func(context.Context) error {
		return func(ctx context.Context) error {
			s, err := p.Snapshot(ctx)
			if err != nil {
				return err
			}
			return s.Close()
		}
	}
	snapshotOf(t, p)
	last := snapshotOf(t, p)
	fails(t, snapshot(p)(briefly(t)), context.DeadlineExceeded) // half its share
	snapshotOf(t, q)
	waiter := enqueue(t, b, "q", snapshot(q)) // half the readers

	check(t, errors.Join(p.tryRead(t.Context()), q.tryRead(t.Context())))
	check(t, holdReaders(t, q, 1)[0].Close())
	check(t, last.Close())
	check(t, await(t, "a snapshot", waiter))
}

func TestLimitChangesWithCallsUnderWay(t *testing.T) {
	url := testdb.MySQL(t)
	b := connect(t, url+"?connections=6")
	p := openNamespace(t, b, "n", kcv.Options{})
	connections := func() int {
		return count(t, url, "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()")
	}
	held := holdReaders(t, p, 2)
	waiter := enqueue(t, b, "n", p.tryRead)
	b.SetLimits(kcv.Limits{Queries: 32, Wait: time.Minute})
	check(t, await(t, "a read", waiter))

	held = append(held, holdReaders(t, p, 7)...)
	snapshots := []*kcv.Snapshot{snapshotOf(t, p), snapshotOf(t, p), snapshotOf(t, p), snapshotOf(t, p)}
	for _, s := range held[:5] {
		check(t, s.Close())
	}
	b.SetLimits(generousLimits)
	fails(t, p.tryRead(briefly(t)), context.DeadlineExceeded)
	for _, s := range held[5:] {
		_, err := s.Head(t.Context())
		check(t, errors.Join(err, s.Close()))
	}
	check(t, p.tryRead(t.Context())) // snapshots from before do not stop all reads
	for _, s := range snapshots {
		check(t, s.Close())
	}
	until(t, "all but two readers to hang up", func() bool { return connections() <= 2 })
}

func TestNoConnectionIsLostToChangesAndTimeouts(t *testing.T) {
	b := connect(t, testdb.MySQL(t))
	processes := []process{openNamespace(t, b, "a", kcv.Options{}), openNamespace(t, b, "b", kcv.Options{})}
	var wg sync.WaitGroup
	for worker := range 16 {
		wg.Go(func() {
			for i := range 30 {
				p := processes[worker%2]
				var err error
				switch (worker + i) % 5 {
				case 0:
					b.SetLimits(kcv.Limits{Queries: 6 + i%3*3, Queue: 5, Wait: time.Duration(i) * 100 * time.Microsecond})
					b.SetShare("a", i%4)
				case 1:
					var s *kcv.Snapshot
					ctx, cancel := context.WithCancel(t.Context())
					time.AfterFunc(5*time.Millisecond, cancel)
					if s, err = p.Snapshot(ctx); err == nil {
						err = s.Close()
					}
				case 2:
					_, err = p.tryAdd(fmt.Sprint(worker))
				default:
					err = p.tryRead(t.Context())
				}
				if err != nil && !errors.Is(err, kcv.ErrOverloaded) && !errors.Is(err, context.Canceled) {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	for _, name := range []string{"a", "b"} {
		equal(t, "calls left in "+name, b.Load(name).Running+b.Load(name).Waiting, 0)
	}
	b.SetLimits(kcv.Limits{Queries: 11, Wait: time.Nanosecond})
	holdReaders(t, processes[1], readShare)
	holdReaders(t, processes[0], readersOfSmallPool-readShare)
}

func TestLoadCountsQueriesAndRetries(t *testing.T) {
	proxy := testdb.NewProxy(t, testdb.MySQL(t))
	b := connect(t, proxy.URL())
	equal(t, "load before opening", b.Load("n"), kcv.Load{})
	p := openNamespace(t, b, "n", kcv.Options{})
	want := b.Load("n")
	p.add("k")
	proxy.Once(holds("FOR UPDATE"), testdb.DropReply)
	p.add("k")
	p.wantCount("k", 2)
	want.Queries, want.Retries = want.Queries+4, want.Retries+1
	equal(t, "load", b.Load("n"), want)

	check(t, kcv.Drop(t.Context(), b, "n"))
	equal(t, "load after a drop", b.Load("n"), kcv.Load{})
}

func TestLostReplyWithEveryReaderTakenAndTheQueueFull(t *testing.T) {
	proxy := testdb.NewProxy(t, testdb.MySQL(t))
	b := connect(t, proxy.URL()+smallPool)
	p, other := openNamespace(t, b, "n", kcv.Options{}), openNamespace(t, b, "other", kcv.Options{})
	holdReaders(t, p, readShare)
	holdReaders(t, other, readersOfSmallPool-readShare)
	b.SetLimits(kcv.Limits{Queue: 1, Wait: time.Hour})
	enqueue(t, b, "n", p.tryRead)
	wantRefusal(t, p.tryRead(t.Context()))
	fired := proxy.Once(isCommit, testdb.DropReply)
	equal(t, "number of the commit", p.add("k").Seq, 1)
	await(t, "the fault", fired)
}

func TestUnreadSnapshotsGiveWayToANamespaceWithFewer(t *testing.T) {
	b := connect(t, testdb.MySQL(t)+smallPool)
	processes := map[string]process{}
	for _, name := range []string{"p", "q", "r", "t"} {
		processes[name] = openNamespace(t, b, name, kcv.Options{})
	}
	var unread []*kcv.Snapshot
	for _, name := range []string{"p", "q", "r"} { // half the readers
		unread = append(unread, snapshotOf(t, processes[name]))
	}
	_, err := processes["p"].Snapshot(briefly(t))
	fails(t, err, context.DeadlineExceeded) // nobody has more than p
	_, err = unread[0].Head(t.Context())
	check(t, err)

	_, err = snapshotOf(t, processes["t"]).Head(t.Context())
	check(t, err)
	for i, s := range unread {
		if _, err := s.Head(t.Context()); i == 1 { // which had paused for longest
			fails(t, err, kcv.ErrOverloaded)
			mentions(t, err, "another tenant waited")
		} else {
			check(t, err)
		}
	}
}
