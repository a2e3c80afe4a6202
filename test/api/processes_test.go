package api

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testdb"
)

// Two stores opened on one database share nothing else, just as two processes would.

// deaf never polls the log in a test's lifetime, so only a token can make it catch up.
var deaf = taograph.Options{PollInterval: time.Hour}

func follow(from, to string) tao.AssocAdd { return tao.AssocAdd{From: from, Type: "follows", To: to} }

func TestAnotherProcessSeesAWrite(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testdb.MySQL(t)
	writer, polling, lagging := open(t, url, deaf), open(t, url, taograph.Options{}), open(t, url, deaf)
	prepare(ctx, t, writer)
	equal(t, count(ctx, t, polling, "a", "follows")+count(ctx, t, lagging, "a", "follows"), 0)

	token := must(writer.AssocAdd(ctx, follow("a", "b")))(t).Token
	eventually(t, "the cache follows the log", func() bool { return count(ctx, t, polling, "a", "follows") == 1 })
	equal(t, polling.Figures()[0].Misses, 1) // changed in place, not read again

	equal(t, count(ctx, t, lagging, "a", "follows"), 0)
	equal(t, must(lagging.AssocCount(ctx, tao.AssocCount{From: "a", Type: "follows", Consistency: tao.Consistency{Strong: true}}))(t), 1)
	equal(t, count(ctx, t, lagging, "a", "follows", token), 1)

	// A process reads its own write even when another's came just before, and also one that
	// changed nothing because the other had done the same.
	must(writer.AssocAdd(ctx, follow("a", "c")))(t)
	must(lagging.AssocAdd(ctx, follow("a", "d")))(t)
	equal(t, count(ctx, t, lagging, "a", "follows"), 3)
	must(writer.AssocAdd(ctx, follow("a", "e")))(t)
	equal(t, must(lagging.AssocAdd(ctx, follow("a", "e")))(t).Created, false)
	equal(t, count(ctx, t, lagging, "a", "follows"), 4)
}

func TestProcessOnAnOldSchemaIsTurnedBack(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testdb.MySQL(t)
	admin, old := open(t, url, deaf), open(t, url, deaf)
	prepare(ctx, t, admin)
	must(old.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "blocks", To: "b", Time: at(1)}))(t)

	must(admin.SchemaApply(ctx, graph.Schema{Edges: map[string]graph.EdgeType{"blocks": {Tombstones: graph.Duration(time.Hour)}}}))(t)
	must(old.AssocDelete(ctx, tao.AssocDelete{From: "a", Type: "blocks", To: "b", Time: at(2)}))(t)
	replayed := must(admin.AssocAdd(ctx, tao.AssocAdd{From: "a", Type: "blocks", To: "b", Time: at(1), IfNewer: true}))(t)
	equal(t, replayed.Created, false) // the delete left the tombstone that the new schema asks for

	must(admin.SchemaApply(ctx, graph.Schema{Vertices: map[string]graph.VertexType{"page": {}}}))(t)
	must(admin.ObjectAdd(ctx, tao.ObjectAdd{ID: "p", Type: "page"}))(t)
	equal(t, must(old.ObjectGet(ctx, tao.ObjectGet{ID: "p"}))(t).Type, "page")
}

func TestSixteenWritersInOppositeOrders(t *testing.T) {
	for name, database := range map[string]func(testing.TB) string{"mysql": testdb.MySQL, "mariadb": testdb.MariaDB} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, url := t.Context(), database(t)
			stores := make([]*taograph.DB, 16) // each with a committer of its own
			for i := range stores {
				stores[i] = open(t, url+"?connections=6", taograph.Options{})
			}
			prepare(ctx, t, stores[0])
			var writers sync.WaitGroup
			tokens := make([]tao.Token, len(stores))
			for w, s := range stores {
				writers.Go(func() {
					for round := range 12 {
						var calls []tao.Call
						for i := range 20 {
							from, to := fmt.Sprint("v", (i+round)%5), fmt.Sprint("v", i, "-", round/3)
							calls = append(calls, follow(from, to))
							if (i+w+round)%4 == 0 {
								calls[i] = tao.AssocDelete{From: to, Type: "followed_by", To: from}
							}
						}
						if w%2 == 1 {
							slices.Reverse(calls)
						}
						result, err := s.Batch(ctx, tao.Batch{Calls: calls, Atomic: true})
						if err == nil {
							_, err = s.AssocRange(ctx, tao.AssocRange{From: "v0", Type: "follows"})
						}
						tokens[w] = result.Token
						if err != nil {
							t.Error(err)
							return
						}
					}
				})
			}
			writers.Wait()
			want := must(stores[0].AssocRange(ctx, tao.AssocRange{From: "v0", Type: "follows", Consistency: tao.Consistency{Strong: true}}))(t)
			for _, s := range stores {
				got := must(s.AssocRange(ctx, tao.AssocRange{From: "v0", Type: "follows", Consistency: tao.Consistency{After: tokens}}))(t)
				equal(t, slices.Equal(got.Assocs, want.Assocs), true)
			}
		})
	}
}

func TestCachesStayTrueUnderConcurrentFillsAndWrites(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testdb.MySQL(t)
	small := taograph.Options{CacheBytes: 3 << 10, ListEdges: 20, PollInterval: time.Millisecond}
	a, b := open(t, url, small), open(t, url, small)
	prepare(ctx, t, a)
	stores := []store{a, b, remote(t, a), remote(t, b)}
	var callers sync.WaitGroup
	for w := range 8 {
		callers.Go(func() {
			for i := range 60 {
				hub, fan, adds := fmt.Sprint("hub", i%3), fmt.Sprint("fan", w, "-", i%30), i < 30 || i%2 == 0
				var write tao.Call = tao.AssocDelete{From: fan, Type: "follows", To: hub}
				if adds {
					write = tao.AssocAdd{From: fan, Type: "follows", To: hub, Time: at(i * w % 17)}
				}
				written, err := stores[w%4].Do(ctx, write)
				var got []tao.Assoc
				if err == nil {
					after := tao.Consistency{After: []tao.Token{written.Token}}
					got, err = stores[(w+i)%4].AssocGet(ctx, tao.AssocGet{From: hub, Type: "followed_by", To: []string{fan}, Consistency: after})
				}
				if err != nil || (len(got) == 1) != adds {
					t.Errorf("after %+v a read with its token gave %v, %v", write, got, err)
					return
				}
			}
		})
	}
	callers.Wait()
	for _, s := range stores {
		eventually(t, "the counts converge", func() bool {
			return count(ctx, t, s, "hub0", "followed_by")+count(ctx, t, s, "hub1", "followed_by")+count(ctx, t, s, "hub2", "followed_by") == 8*15
		})
	}
}

func TestLostReplyToCommitAppliesOnce(t *testing.T) {
	t.Parallel()
	ctx, proxy := t.Context(), testdb.NewProxy(t, testdb.MySQL(t))
	db := open(t, proxy.URL(), deaf)
	prepare(ctx, t, db)
	equal(t, count(ctx, t, db, "a", "follows"), 0)
	fired := proxy.Once(func(packet []byte) bool { return bytes.HasSuffix(packet, []byte("COMMIT")) }, testdb.DropReply)
	equal(t, must(db.AssocAdd(ctx, follow("a", "b")))(t).Created, true) // a blind retry would say false
	<-fired
	equal(t, count(ctx, t, db, "a", "follows"), 1)
}

func TestCachedReadsGoOnWithoutTheDatabase(t *testing.T) {
	t.Parallel()
	ctx, proxy := t.Context(), testdb.NewProxy(t, testdb.MySQL(t))
	db := open(t, proxy.URL(), taograph.Options{})
	s := remote(t, db)
	prepare(ctx, t, s)
	must(s.AssocAdd(ctx, follow("a", "b")))(t)
	equal(t, count(ctx, t, s, "a", "follows"), 1)

	proxy.SetDown(true)
	equal(t, count(ctx, t, s, "a", "follows"), 1)
	_, err := s.AssocCount(ctx, tao.AssocCount{From: "uncached", Type: "follows"})
	wantError(t, err, tao.ErrUnavailable, "out of service")
	_, err = s.AssocAdd(ctx, follow("a", "c"))
	wantError(t, err, tao.ErrUnavailable)

	proxy.SetDown(false)
	must(s.AssocAdd(ctx, follow("a", "d")))(t)
	equal(t, peers(must(s.AssocRange(ctx, tao.AssocRange{From: "a", Type: "follows"}))(t).Assocs), "d,b")
}

// A restore, like the promotion of a replica that was behind, puts other commits at positions
// that were already used.
func TestForkedHistoryFlushesCachesAndVoidsTokens(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testdb.MySQL(t)
	db, raw := open(t, url, deaf), testdb.SQL(t, url+"?multiStatements=true")
	prepare(ctx, t, db)
	kept := must(db.AssocAdd(ctx, follow("a", "kept")))(t).Token
	must(raw.ExecContext(ctx, `CREATE TABLE edges AS SELECT * FROM default_edgestore; CREATE TABLE log AS SELECT * FROM default_tx_log`))(t)
	lost := must(db.AssocAdd(ctx, follow("a", "lost")))(t).Token
	list := func(after tao.Token) (string, error) {
		page, err := db.AssocRange(ctx, tao.AssocRange{From: "a", Type: "follows", Consistency: tao.Consistency{After: []tao.Token{after}}})
		return peers(page.Assocs), err
	}
	equal(t, must(list(lost))(t), "lost,kept")

	must(raw.ExecContext(ctx, `DELETE FROM default_edgestore; INSERT INTO default_edgestore SELECT * FROM edges;
		DELETE FROM default_tx_log; INSERT INTO default_tx_log SELECT * FROM log`))(t)
	other := must(open(t, url, deaf).AssocAdd(ctx, follow("a", "other")))(t).Token

	equal(t, must(list(other))(t), "other,kept")
	equal(t, must(list(kept))(t), "other,kept")
	_, err := list(lost)
	wantError(t, err, tao.ErrTokenLost, "restored or failed over")
}

// The feed is left before the fork, and so meets no gap: only the fill knew of the commit that was lost.
func TestAFillFromLostHistoryIsDropped(t *testing.T) {
	t.Parallel()
	for _, laterCommits := range []int{0, 1, 2} {
		ctx, url := t.Context(), testdb.MySQL(t)
		writer, raw := open(t, url, deaf), testdb.SQL(t, url+"?multiStatements=true")
		prepare(ctx, t, writer)
		reader := open(t, url, deaf)
		equal(t, count(ctx, t, reader, "awake", "follows"), 0)
		must(raw.ExecContext(ctx, `CREATE TABLE log AS SELECT * FROM default_tx_log`))(t)
		must(writer.AssocAdd(ctx, follow("a", "lost")))(t)
		equal(t, count(ctx, t, reader, "a", "follows"), 1)

		must(raw.ExecContext(ctx, `DELETE FROM default_edgestore; DELETE FROM default_tx_log; INSERT INTO default_tx_log SELECT * FROM log`))(t)
		for i := range laterCommits {
			must(writer.AssocAdd(ctx, follow("x", fmt.Sprint(i))))(t)
		}
		must(reader.Reader(ctx))(t) // which polls
		eventually(t, "the entry is dropped", func() bool { return count(ctx, t, reader, "a", "follows") == 0 })
		equal(t, reader.Figures()[0].HistoryLost, 1)
	}
}

func TestLogTrimmedUnderACache(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testdb.MySQL(t)
	writer, reader := open(t, url, deaf), open(t, url, deaf)
	prepare(ctx, t, writer)
	equal(t, count(ctx, t, reader, "a", "follows"), 0)
	old := must(writer.AssocAdd(ctx, follow("a", "b")))(t).Token
	must(writer.AssocAdd(ctx, follow("x", "y")))(t)
	must(writer.AssocAdd(ctx, follow("x", "z")))(t)
	if err := must(writer.KCV(ctx))(t).Trim(ctx, time.Now().Add(time.Hour)); err != nil {
		t.Fatal(err)
	}
	equal(t, count(ctx, t, reader, "a", "follows", old), 1)
}

func TestLogIsTrimmedToItsRetention(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testdb.MySQL(t)
	db, raw := open(t, url, taograph.Options{LogRetention: time.Millisecond}), testdb.SQL(t, url)
	prepare(ctx, t, db)
	for i := range 5 {
		must(db.AssocAdd(ctx, follow("a", fmt.Sprint(i))))(t)
	}
	eventually(t, "only the last record is left", func() bool {
		var records int
		return raw.QueryRowContext(ctx, "SELECT COUNT(*) FROM default_tx_log WHERE g_key = 'r'").Scan(&records) == nil && records == 1
	})
}

func TestTenantInADatabaseOfItsOwn(t *testing.T) {
	t.Parallel()
	main, own := testdb.MySQL(t), testdb.WithPasswordFile(t, testdb.MariaDB(t))
	ctx := tenant.With(t.Context(), "big")
	db := open(t, main, deaf)
	info := must(db.TenantCreate(ctx, tenant.Spec{Name: "big", Shards: 2, Databases: []string{own}}))(t)
	equal(t, strings.Contains(info.Databases[0], own[strings.Index(own, "@"):]), true)
	prepare(ctx, t, db)
	must(db.AssocAdd(ctx, follow("a", "b")))(t)
	equal(t, count(ctx, t, open(t, main, deaf), "b", "followed_by"), 1)

	tables := func(url string) (names string) {
		query := `SELECT COALESCE(GROUP_CONCAT(table_name ORDER BY table_name), '') FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name LIKE 'big%'`
		if err := testdb.SQL(t, url).QueryRowContext(ctx, query).Scan(&names); err != nil {
			t.Fatal(err)
		}
		return names
	}
	equal(t, tables(main), "")
	equal(t, tables(own), "big_edgestore_0,big_edgestore_1,big_graphindex_0,big_graphindex_1,big_system_properties_0,big_system_properties_1,big_tx_log")

	// Another store cannot take over that data by naming the same tenant and database.
	_, err := open(t, folder(t), deaf).TenantCreate(ctx, tenant.Spec{Name: "big", Shards: 2, Databases: []string{own}})
	wantError(t, err, tao.ErrConflict, "already holds data")
}
