package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testdb"
)

func countError(ctx context.Context, s tao.API, from string) error {
	_, err := s.AssocCount(ctx, tao.AssocCount{From: from, Type: "follows"})
	return err
}

func TestAProcessThatIsCutOffStopsAnswering(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testdb.MySQL(t)
	proxy := testdb.NewProxy(t, url)
	writer, brief, lasting := open(t, url, taograph.Options{}), open(t, proxy.URL(), taograph.Options{MaxStaleness: time.Second}), open(t, proxy.URL(), taograph.Options{})
	prepare(ctx, t, writer)
	must(writer.AssocAdd(ctx, follow("a", "b")))(t)
	served := remote(t, brief)
	eventually(t, "the count is cached", func() bool { return countError(ctx, served, "a") == nil })
	equal(t, count(ctx, t, lasting, "a", "follows"), 1)

	proxy.SetDown(true)
	must(writer.AssocDelete(ctx, tao.AssocDelete{From: "a", Type: "follows", To: "b"}))(t)
	says := func(err error, words string) bool {
		return errors.Is(err, tao.ErrUnavailable) && strings.Contains(err.Error(), words)
	}
	eventually(t, "the cache is not used", func() bool { return says(countError(ctx, brief, "a"), "no news from the database") })
	eventually(t, "no caller is judged", func() bool { return says(countError(ctx, served, "a"), "cannot judge keys") })
	_, err := brief.Reader(ctx)
	wantError(t, err, tao.ErrUnavailable)
	equal(t, count(ctx, t, lasting, "a", "follows"), 1)

	proxy.SetDown(false)
	eventually(t, "the server answers again", func() bool {
		n, err := served.AssocCount(ctx, tao.AssocCount{From: "a", Type: "follows"})
		require.False(t, err == nil && n != 0, "it served the deleted edge")
		return err == nil
	})
}

func TestTheCacheOutlastsAnOutageJustAfterAWrite(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testdb.MySQL(t)
	proxy := testdb.NewProxy(t, url)
	other, db := open(t, url, deaf), open(t, proxy.URL(), deaf)
	prepare(ctx, t, other)
	must(db.AssocAdd(ctx, follow("kept", "x")))(t)
	equal(t, count(ctx, t, db, "kept", "follows")+count(ctx, t, db, "written", "follows"), 1)
	must(other.AssocAdd(ctx, follow("elsewhere", "x")))(t) // which db has to read before it can apply its own

	committed := false
	proxy.Once(func(packet []byte) bool {
		if committed {
			proxy.SetDown(true)
		}
		committed = committed || bytes.HasSuffix(packet, []byte(";COMMIT")) && !bytes.Contains(packet, []byte("NOWAIT")) // which fails
		return false
	}, testdb.DropRequest)
	must(db.AssocAdd(ctx, follow("written", "x")))(t)
	equal(t, count(ctx, t, db, "kept", "follows"), 1)
	wantError(t, countError(ctx, db, "written"), tao.ErrUnavailable) // and not the count from before the write
}

func TestRetentionBelongsToTheStore(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testdb.MySQL(t)
	retention := func(s store) time.Duration {
		return time.Duration(must(s.LimitsGet(ctx))(t).LogRetentionMillis) * time.Millisecond
	}
	first := open(t, url, taograph.Options{})
	prepare(ctx, t, first)
	for i := range 5 {
		must(first.AssocAdd(ctx, follow("a", fmt.Sprint(i))))(t)
	}
	log := must(first.KCV(ctx))(t)
	oldest := func() uint64 { return must(log.Before(ctx, time.Time{}))(t).Seq }

	shortRetention := open(t, url, taograph.Options{LogRetention: time.Millisecond})
	equal(t, count(ctx, t, shortRetention, "a", "follows"), 5)
	equal(t, retention(shortRetention), 24*time.Hour)
	equal(t, retention(open(t, url, taograph.Options{LogRetention: 72 * time.Hour})), 72*time.Hour)
	equal(t, retention(first), 72*time.Hour)
	equal(t, oldest(), 0)

	operator := remote(t, open(t, url, taograph.Options{}))
	_, err := operator.LimitsSet(ctx, tenant.LimitsChange{LogRetentionMillis: new(int64(1))})
	wantError(t, err, tao.ErrInvalid, "log_retention_ms")
	must(operator.LimitsSet(ctx, tenant.LimitsChange{LogRetentionMillis: new(int64(1000))}))(t)
	equal(t, retention(operator), time.Second)
	eventually(t, "the processes that run trim by the new retention", func() bool { return oldest() > 0 })
}

func TestALostTokenStaysLostOnceTheLogIsTrimmed(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testdb.MySQL(t)
	raw, before := testdb.SQL(t, url), open(t, url, deaf)
	prepare(ctx, t, before)
	kept := must(before.AssocAdd(ctx, follow("a", "kept")))(t).Token
	each := func(format string) {
		for _, table := range []string{"default_edgestore", "default_tx_log"} {
			must(raw.Exec(fmt.Sprintf(format, table)))(t)
		}
	}
	each("CREATE TABLE saved_%[1]s AS SELECT * FROM %[1]s")
	lost := must(before.AssocAdd(ctx, follow("a", "lost")))(t).Token
	each("DELETE FROM %s")
	each("INSERT INTO %[1]s SELECT * FROM saved_%[1]s")

	after := open(t, url, deaf)
	for i := range 3 {
		must(after.AssocAdd(ctx, follow("a", fmt.Sprint(i))))(t)
	}
	require.NoError(t, must(after.KCV(ctx))(t).Trim(ctx, time.Now().Add(time.Hour)))
	must(after.TenantMove(ctx, tenant.Move{Name: tenant.Default, Shards: 2}))(t)
	eventually(t, "the move ends", func() bool { return !must(after.TenantList(ctx))(t)[0].Move.Running() })

	reader := open(t, url, deaf)
	equal(t, count(ctx, t, reader, "a", "follows", kept), 4)
	_, err := reader.AssocCount(ctx, tao.AssocCount{From: "a", Type: "follows", Consistency: tao.Consistency{After: []tao.Token{lost}}})
	wantError(t, err, tao.ErrTokenLost)
}

func TestNoDatabasePasswordIsStored(t *testing.T) {
	t.Parallel()
	main, own := testdb.MySQL(t), testdb.MySQL(t)
	ctx, db, safe := tenant.With(t.Context(), "acme"), open(t, main, deaf), testdb.WithPasswordFile(t, own)
	refused := func(_ tenant.Info, err error) { wantError(t, err, tao.ErrInvalid, "password_file") }
	refused(db.TenantCreate(ctx, tenant.Spec{Name: "acme", Databases: []string{own}}))
	must(db.TenantCreate(ctx, tenant.Spec{Name: "acme"}))(t)
	refused(db.TenantExtend(ctx, tenant.Extension{Name: "acme", Database: own}))
	refused(db.TenantMove(ctx, tenant.Move{Name: "acme", Database: own}))
	must(db.TenantMove(ctx, tenant.Move{Name: "acme", Database: safe}))(t)
	eventually(t, "the move ends", func() bool { return !must(db.TenantList(ctx))(t)[0].Move.Running() })
	refused(db.TenantMove(ctx, tenant.Move{Name: "acme", Database: own, Repoint: true}))

	// Format 1 stored the URL as it was given: for the tenant's place, and for its last move.
	raw := testdb.SQL(t, main)
	must(raw.Exec("UPDATE taograph_meta SET g_value = REPLACE(g_value, ?, ?)", safe, own))(t)
	stored := func() (n int) {
		require.NoError(t, raw.QueryRow("SELECT COUNT(*) FROM taograph_meta WHERE LOCATE(?, g_value)", own).Scan(&n))
		return n
	}
	equal(t, stored(), 1)
	log := new(testdb.Log)
	upgraded := must(taograph.Open(ctx, main, taograph.Options{Logger: log.Logger()}))(t)
	t.Cleanup(func() { require.NoError(t, upgraded.Close()) })
	require.Contains(t, log.String(), "--repoint")
	prepare(ctx, t, upgraded)
	must(upgraded.AssocAdd(ctx, follow("a", "b")))(t)

	must(upgraded.TenantMove(ctx, tenant.Move{Name: "acme", Database: safe, Repoint: true}))(t)
	equal(t, stored(), 0)
	equal(t, count(ctx, t, open(t, main, deaf), "a", "follows"), 1)
}

func TestOnlyOperatorsSeeWhyATenantsDatabaseFails(t *testing.T) {
	t.Parallel()
	main, proxy := testdb.MySQL(t), testdb.NewProxy(t, testdb.WithPasswordFile(t, testdb.MySQL(t)))
	ctx := tenant.With(t.Context(), "acme")
	must(open(t, main, deaf).TenantCreate(ctx, tenant.Spec{Name: "acme", Databases: []string{proxy.URL()}}))(t)
	proxy.SetDown(true)
	s := remote(t, open(t, main, deaf))
	err := countError(ctx, s, "a")
	wantError(t, err, tao.ErrUnavailable, "cannot be opened")
	require.NotContains(t, err.Error(), "127.0.0.1")
	_, err = s.TenantCreate(ctx, tenant.Spec{Name: "other", Databases: []string{proxy.URL()}})
	wantError(t, err, tao.ErrUnavailable, "127.0.0.1")
}
