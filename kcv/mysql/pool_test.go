package mysql_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/taograph/taograph/internal/localdb"
	"github.com/taograph/taograph/internal/testdb"
	"github.com/taograph/taograph/kcv"
)

func TestIdleTransactionOutlivesWaitTimeout(t *testing.T) {
	t.Parallel()
	for name, kind := range map[string]localdb.Kind{"MySQL": localdb.MySQL, "MariaDB": localdb.MariaDB} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			servers[name](t) // skips, aloud, a server that is turned off
			server, err := localdb.Start(t.Context(), kind, "--wait-timeout=1")
			check(t, err)
			t.Cleanup(func() { check(t, server.Stop()) })
			database, err := localdb.CreateDatabase(t.Context(), server.URL)
			check(t, err)
			p := start(t, database.URL+"?writer_idle=1s")
			p.add("k")

			tx := p.Begin()
			_, _, err = tx.Get(t.Context(), row("k"), "c")
			check(t, errors.Join(err, tx.Mutate(set("k", "2"))))
			snapshot, err := p.Snapshot(t.Context())
			check(t, err)
			defer snapshot.Close()
			p.wantCount("k", 1)

			// Until the server has hung up on all but the snapshot.
			others := "SELECT COUNT(*) FROM information_schema.processlist WHERE db = '" + database.Name + "'"
			for deadline := time.Now().Add(time.Minute); count(t, server.URL, others) > 1; time.Sleep(50 * time.Millisecond) {
				equal(t, "out of time", time.Now().After(deadline), false)
			}
			_, _, err = tx.Get(t.Context(), row("other"), "c")
			check(t, err)
			_, err = tx.Commit(t.Context())
			check(t, err)
			p.wantCount("k", 2)
			then, err := snapshot.Head(t.Context())
			check(t, err)
			equal(t, "the snapshot's head", then.Seq, 1)
		})
	}
}

// Of 11 connections, 6 are for reads, 3 for writes and 2 for the log.
const (
	smallPool             = "?connections=11"
	readShare, writeShare = 4, 2
	readersOfSmallPool    = 6
)

func holdSnapshots(t *testing.T, p process, n int) {
	for range n {
		s, err := p.Snapshot(t.Context())
		check(t, err)
		t.Cleanup(func() { check(t, s.Close()) })
	}
}

// briefly is the context of a call that can only wait, however long it is given.
func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func TestOneNamespaceCannotTakeAllConnections(t *testing.T) {
	b := connect(t, testdb.MySQL(t)+smallPool+"&writer_idle=1h")
	greedy, again := openNamespace(t, b, "greedy", kcv.Options{}), openNamespace(t, b, "greedy", kcv.Options{})
	modest := openNamespace(t, b, "modest", kcv.Options{})
	first := greedy.head()
	greedy.add("k")

	holdSnapshots(t, greedy, readShare)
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
		_, err := p.Read(briefly(t), kcv.Query{Row: row("k")})
		fails(t, err, context.DeadlineExceeded)
		_, err = p.Update(briefly(t), func(tx *kcv.Tx) error { return tx.Mutate(set("k", "9")) })
		fails(t, err, context.DeadlineExceeded)
	}

	modest.add("k")
	modest.wantCount("k", 1)
	holdSnapshots(t, modest, readersOfSmallPool-readShare)
	records, err := greedy.Log(t.Context(), first, 10)
	check(t, err)
	equal(t, "records read with every reader taken", len(records), 1)

	close(release)
	for range writeShare {
		check(t, await(t, "a writer", done))
	}
}

func TestLostReplyWithEveryReaderTaken(t *testing.T) {
	proxy := testdb.NewProxy(t, testdb.MySQL(t))
	b := connect(t, proxy.URL()+smallPool)
	p, other := openNamespace(t, b, "n", kcv.Options{}), openNamespace(t, b, "other", kcv.Options{})
	holdSnapshots(t, p, readShare)
	holdSnapshots(t, other, readersOfSmallPool-readShare)
	fired := proxy.Once(isCommit, testdb.DropReply)
	equal(t, "number of the commit", p.add("k").Seq, 1)
	await(t, "the fault", fired)
}
