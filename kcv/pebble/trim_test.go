package pebble

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/kcv"
)

func TestACommitThatACopyLacksIsKnownAfterATrim(t *testing.T) {
	ctx, dir, saved := t.Context(), t.TempDir(), t.TempDir()
	with := func(dir string, fn func(db *kcv.DB, write func() kcv.Position)) {
		b, err := Open(dir)
		require.NoError(t, err)
		defer func() { require.NoError(t, b.Close()) }()
		db, err := kcv.Open(ctx, b, "n", kcv.Options{})
		require.NoError(t, err)
		require.NoError(t, db.OpenStore(ctx, "s"))
		fn(db, func() kcv.Position {
			at, err := db.Update(ctx, func(tx *kcv.Tx) error {
				return tx.Mutate(kcv.Mutation{Row: kcv.Row{Store: "s", Key: "k"}, Put: []kcv.Entry{{Column: "c"}}})
			})
			require.NoError(t, err)
			return at
		})
	}
	var before, lost kcv.Position
	with(dir, func(_ *kcv.DB, write func() kcv.Position) { before = write() })
	require.NoError(t, os.CopyFS(saved, os.DirFS(dir)))
	with(dir, func(_ *kcv.DB, write func() kcv.Position) { lost = write() })
	with(saved, func(db *kcv.DB, write func() kcv.Position) {
		after := write()
		for range 2 {
			write()
			require.NoError(t, db.Trim(ctx, time.Now().Add(time.Hour)))
		}
		require.ErrorIs(t, db.Verify(ctx, before), kcv.ErrTrimmed)
		require.ErrorIs(t, db.Verify(ctx, after), kcv.ErrTrimmed)
		require.ErrorIs(t, db.Verify(ctx, lost), kcv.ErrHistoryLost)
	})
}
