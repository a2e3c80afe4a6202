package mysql_test

import (
	"context"
	"errors"
	"testing"

	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/test/testdb"
)

// onBothProxied gives test a process behind a proxy, and one that is not.
func onBothProxied(t *testing.T, options string, test func(t *testing.T, proxy *testdb.Proxy, p, direct process)) {
	onBoth(t, func(t *testing.T, url string) {
		proxy := testdb.NewProxy(t, url)
		direct := start(t, url)
		direct.add("k")
		test(t, proxy, start(t, proxy.URL()+options), direct)
	})
}

func TestLostPacketAppliesOnce(t *testing.T) {
	onBothProxied(t, "", func(t *testing.T, proxy *testdb.Proxy, p, direct process) {
		var heard []kcv.Position
		defer p.Notify(func(r kcv.Record) { heard = append(heard, r.Position) })()
		writes := 0
		for _, step := range []func([]byte) bool{holds("FOR UPDATE"), holds("g_column >="), isCommit} {
			for _, fault := range []testdb.Fault{testdb.DropRequest, testdb.DropReply} {
				fired := proxy.Once(step, fault)
				at := p.add("k")
				await(t, "the fault", fired)
				writes++
				direct.wantCount("k", 1+writes)
				equal(t, "position", at, direct.head())
				equal(t, "notices", len(heard), writes)
				equal(t, "position heard", heard[writes-1], at)
			}
		}
	})
}

func TestLostReplyIsFoundAmongOtherCommits(t *testing.T) {
	onBothProxied(t, "", func(t *testing.T, proxy *testdb.Proxy, p, direct process) {
		others := make(chan error, 2)
		before(proxy, ";COMMIT", func() { others <- <-direct.addLater("other") })
		before(proxy, "PROCESSLIST", func() { others <- <-direct.addLater("k") })
		proxy.Once(isCommit, testdb.DropReply)
		at := p.add("k")
		check(t, errors.Join(await(t, "a rival", others), await(t, "a rival", others)))
		equal(t, "number of the commit", at.Seq, 3)
		check(t, direct.Verify(t.Context(), at))
		direct.wantCount("k", 3)
	})
}

// A record that is not in the log may have been there.
func TestLostReplyAndTrimmedRecord(t *testing.T) {
	onBothProxied(t, "", func(t *testing.T, proxy *testdb.Proxy, p, direct process) {
		trimmed := make(chan error, 1)
		before(proxy, "PROCESSLIST", func() {
			trimmed <- errors.Join(<-direct.addLater("other"), direct.Trim(t.Context(), farFuture))
		})
		proxy.Once(isCommit, testdb.DropReply)
		_, err := p.tryAdd("k")
		check(t, await(t, "the trim", trimmed))
		fails(t, err, kcv.ErrOutcomeUnknown)
		direct.wantCount("k", 2)
	})
}

// The commit arrives only after its writer has begun to look for it.
func TestDelayedCommitAppliesOnce(t *testing.T) {
	onBothProxied(t, "", func(t *testing.T, proxy *testdb.Proxy, p, direct process) {
		delayed := proxy.Once(isCommit, testdb.DelayRequest)
		looks := 0
		lookedAgain := proxy.Once(func(packet []byte) bool {
			if holds("PROCESSLIST")(packet) || holds("FOR UPDATE")(packet) {
				looks++
			}
			return looks == 3 // the write's own lock, then two looks or a retry's locks
		}, testdb.DropRequest)
		done := p.addLater("k")
		await(t, "the commit", delayed)
		await(t, "a second look", lookedAgain)
		direct.wantCount("k", 1)
		proxy.Release()
		check(t, await(t, "the write", done))
		direct.wantCount("k", 2)
	})
}

func TestCommitDelayedPastWriterIdle(t *testing.T) {
	t.Parallel()
	onBothProxied(t, "?writer_idle=1s", func(t *testing.T, proxy *testdb.Proxy, p, direct process) {
		delayed := proxy.Once(isCommit, testdb.DelayRequest)
		p.add("k")
		await(t, "the commit", delayed)
		proxy.Release()
		direct.wantCount("k", 2)
	})
}

func TestServerLostDuringCommit(t *testing.T) {
	t.Parallel()
	onBothProxied(t, "?writer_idle=1s", func(t *testing.T, proxy *testdb.Proxy, p, direct process) {
		before(proxy, "PROCESSLIST", func() { proxy.SetDown(true) })
		proxy.Once(holds("PROCESSLIST"), testdb.DropRequest)
		proxy.Once(isCommit, testdb.DropReply)
		_, err := p.tryAdd("k")
		fails(t, err, kcv.ErrOutcomeUnknown)
		equal(t, "it also counts as safe to retry", errors.Is(err, kcv.ErrUnavailable), false)
		direct.wantCount("k", 2)

		_, err = p.tryAdd("k")
		fails(t, err, kcv.ErrUnavailable)
		_, err = p.Read(t.Context(), kcv.Query{Row: row("k")})
		fails(t, err, kcv.ErrUnavailable)

		proxy.SetDown(false)
		p.add("k")
		p.wantCount("k", 3)
	})
}

func TestCommitOutlivesItsContext(t *testing.T) {
	onBothProxied(t, "", func(t *testing.T, proxy *testdb.Proxy, p, direct process) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		before(proxy, ";COMMIT", cancel)
		_, err := p.Write(ctx, rows("k"), func(l *kcv.Locked) (kcv.Batch, error) { return p.increments(l, "k") })
		check(t, err)
		fails(t, ctx.Err(), context.Canceled)
		direct.wantCount("k", 2)
	})
}

func TestReadSurvivesALostConnection(t *testing.T) {
	onBothProxied(t, "", func(t *testing.T, proxy *testdb.Proxy, p, _ process) {
		for _, n := range []int{1, 600} { // one statement, and several
			queries := make([]kcv.Query, n)
			for i := range queries {
				queries[i].Row = row("k")
			}
			fired := proxy.Once(holds("g_column >="), testdb.DropReply)
			results, err := p.Read(t.Context(), queries...)
			check(t, err)
			await(t, "the fault", fired)
			equal(t, "columns", len(results[n-1].Entries), 1)
		}
	})
}

// The frozen process thaws only after its rival has committed.
func TestFrozenWithRowLocks(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T, url string) {
		p, rival := start(t, url+"?writer_idle=1s"), start(t, url+"?writer_idle=1s")
		p.add("k")
		frozen := false
		_, err := p.Write(t.Context(), rows("k"), func(l *kcv.Locked) (kcv.Batch, error) {
			b, err := p.increments(l, "k")
			if !frozen {
				frozen = true
				rival.add("k")
			}
			return b, err
		})
		check(t, err)
		p.wantCount("k", 3)
	})
}

// With writer_idle at an hour, any lock that stayed would stay for good.
func TestFrozenAfterSendingItsCommit(t *testing.T) {
	onBothProxied(t, "?writer_idle=1h", func(t *testing.T, proxy *testdb.Proxy, p, direct process) {
		frozen := proxy.Once(holds("UPDATE `n_tx_log`"), testdb.Freeze)
		done := p.addLater("k")
		await(t, "the freeze", frozen)
		direct.add("k")
		direct.wantCount("k", 3)

		proxy.SetDown(true)
		proxy.SetDown(false)
		check(t, await(t, "the thawed write", done))
		direct.wantCount("k", 3)
	})
}
