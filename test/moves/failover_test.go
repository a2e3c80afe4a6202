package moves

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/test/testdb"
)

// The steps share three servers, and use them up.
func TestFailover(t *testing.T) {
	t.Parallel()
	r := testdb.Replicated(t, 2, true)
	for _, step := range []struct {
		name string
		run  func(*testing.T, *testdb.Replication)
	}{
		{"two writable hosts are refused", twoWritableHosts},
		{"a demoted host answers nothing as current", demotion},
		{"commits that wait for a replica are an outage", stuckCommits},
		{"one name is followed to the new primary", failoverBehindOneName},
		{"one name is followed from a frozen primary", frozenBehindOneName},
		{"a reply that is lost as the name moves leaves the outcome unknown", lostReplyBehindOneName},
		{"semi-synchronous replication loses nothing", losslessFailovers},
		{"lost writes are told", lossyFailover},
	} {
		require.True(t, t.Run(step.name, func(t *testing.T) { step.run(t, r) }))
	}
}

func twoWritableHosts(t *testing.T, r *testdb.Replication) {
	url := r.URL(r.Database(t))
	r.Nodes[1].Exec(t, "SET GLOBAL read_only = OFF")
	defer r.Nodes[1].Demote(t)
	require.ErrorContains(t, failure(mysql.Open(t.Context(), url)), "are writable at once")
}

func demotion(t *testing.T, r *testdb.Replication) {
	ctx, url := t.Context(), r.URL(r.Database(t))
	row := kcv.Row{Store: "s", Key: "k"}
	openWith := func(open func() (*mysql.Backend, error)) *kcv.DB {
		b, err := open()
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, b.Close()) })
		db, err := kcv.Open(ctx, b, "n", kcv.Options{})
		require.NoError(t, err)
		require.NoError(t, db.OpenStore(ctx, "s"))
		return db
	}
	calls := map[string]func(*kcv.DB) error{
		"head": func(db *kcv.DB) error { return failure(db.Head(ctx)) },
		"read": func(db *kcv.DB) error { return failure(db.Read(ctx, kcv.Query{Row: row})) },
		"scan": func(db *kcv.DB) (err error) {
			for _, err = range db.Scan(ctx, "s", "", "") {
			}
			return err
		},
		"snapshot": func(db *kcv.DB) error {
			s, err := db.Snapshot(ctx)
			if err != nil {
				return err
			}
			return s.Close()
		},
		"write": func(db *kcv.DB) error {
			return failure(db.Update(ctx, func(tx *kcv.Tx) error {
				return tx.Mutate(kcv.Mutation{Row: row, Put: []kcv.Entry{{Column: "c"}}})
			}))
		},
	}
	dbs := map[string]*kcv.DB{} // so that each call is the first of its process to meet the demotion
	for name, call := range calls {
		dbs[name] = openWith(func() (*mysql.Backend, error) { return mysql.Open(ctx, url) })
		require.NoError(t, call(dbs[name]))
	}
	r.CatchUp(t, r.Nodes[1:]...)
	r.Primary().Demote(t)
	for name, call := range calls {
		err := call(dbs[name])
		require.ErrorIs(t, err, kcv.ErrUnavailable, name)
		require.ErrorContains(t, err, "no database host is writable", name)
	}
	require.NoError(t, calls["read"](openWith(func() (*mysql.Backend, error) { return mysql.OpenReplica(ctx, url) })))

	r.Promote(t, r.Nodes[1])
	for name, call := range calls {
		eventually(t, name+" to reach the new primary", func() bool { return call(dbs[name]) == nil })
	}
}

func losslessFailovers(t *testing.T, r *testdb.Replication) {
	url := r.URL(r.Database(t))
	l := startLoad(t.Context(), t, open(t, url), open(t, url), true)
	r.Primary().Demote(t)
	r.CatchUp(t, r.Nodes[0], r.Nodes[2])
	r.Promote(t, r.Nodes[2])
	l.advance()

	// Only one replica acknowledges, so it is the one to promote. It has applied none of the last writes.
	r.Nodes[1].StopReceiving(t)
	r.Nodes[0].StopApplying(t)
	l.advance()
	r.Primary().Kill(t)
	r.Promote(t, r.Nodes[0])
	l.finish()
}

func lossyFailover(t *testing.T, r *testdb.Replication) {
	r.SetSemiSync(t, false)
	ctx, url := t.Context(), r.URL(r.Database(t))
	db := open(t, url)
	require.NoError(t, failure(db.SchemaApply(ctx, schema)))
	follow := func(to string) (tao.Consistency, error) {
		w, err := db.AssocAdd(ctx, tao.AssocAdd{From: "ada", Type: "follows", To: to})
		return tao.Consistency{After: []tao.Token{w.Token}}, err
	}
	cached := func(c tao.Consistency, want ...string) bool {
		got, err := followed(ctx, db, "ada", c)
		return err == nil && slices.Equal(got, want)
	}
	kept, err := follow("kept")
	require.NoError(t, err)
	r.CatchUp(t, r.Nodes[1])
	r.Nodes[1].StopReceiving(t)
	lost, err := follow("lost")
	require.NoError(t, err)
	require.True(t, cached(lost, "kept", "lost"))

	r.Primary().Kill(t)
	r.Promote(t, r.Nodes[1])
	var later tao.Consistency // which takes the number of the lost commit
	eventually(t, "a write to the new primary", func() bool { later, err = follow("later"); return err == nil })
	eventually(t, "the cache to agree", func() bool { return cached(tao.Consistency{}, "kept", "later") })
	require.ErrorIs(t, failure(followed(ctx, db, "ada", lost)), tao.ErrTokenLost)
	require.True(t, cached(kept, "kept", "later"))
	require.True(t, cached(later, "kept", "later"))
	requireSound(ctx, t, db)
}
