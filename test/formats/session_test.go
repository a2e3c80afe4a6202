package formats

import (
	"context"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/graph/types"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// session is an open store, and one tenant of it.
type session struct {
	*taograph.DB
	t   *testing.T
	ctx context.Context
}

func open(t *testing.T, store string) session {
	db, err := taograph.Open(t.Context(), store, options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return session{db, t, t.Context()}
}

func (s session) in(name string) session {
	s.ctx = tenant.With(s.ctx, name)
	return s
}

// write commits each call by itself, and returns the last token.
func (s session) write(calls ...tao.Call) (token tao.Token) {
	s.t.Helper()
	for _, call := range calls {
		result, err := s.Do(s.ctx, call)
		require.NoError(s.t, err, "%+v", call)
		token = result.Token
	}
	return token
}

// page returns the ids at the far ends of a page, and its cursor.
func (s session) page(call tao.Call) (ids []string, cursor string) {
	s.t.Helper()
	result, err := s.Do(s.ctx, call)
	require.NoError(s.t, err, "%+v", call)
	for _, assoc := range result.Assocs {
		ids = append(ids, assoc.To)
	}
	for _, object := range result.Objects {
		ids = append(ids, object.ID)
	}
	return ids, result.NextCursor
}

func (s session) requireIDs(call tao.Call, want ...string) {
	s.t.Helper()
	ids, _ := s.page(call)
	require.Equal(s.t, want, ids, "%+v", call)
}

func (s session) requireCount(call tao.AssocCount, want int) {
	s.t.Helper()
	n, err := s.AssocCount(s.ctx, call)
	require.NoError(s.t, err, "%+v", call)
	require.EqualValues(s.t, want, n, "%+v", call)
}

func (s session) requireRefused(call tao.Call, want error) {
	s.t.Helper()
	_, err := s.Do(s.ctx, call)
	require.ErrorIs(s.t, err, want, "%+v", call)
}

// requireSound runs the integrity checks on every tenant.
func (s session) requireSound() {
	for _, info := range must(s.TenantList(s.ctx)) {
		ctx := s.in(info.Name).ctx
		require.Empty(s.t, must(s.Check(ctx)).Problems, info.Name)
		require.Empty(s.t, must(s.Catalog().Check(ctx)).Problems, info.Name)
		require.Empty(s.t, must(s.CheckCaches(ctx)).Problems, info.Name)
	}
}

// requireUpgraded waits for the upgrade, and finds no edge left as format 1 kept it in any tenant's first database.
func (s session) requireUpgraded() {
	require.NoError(s.t, s.Upgrade(s.ctx, nil))
	require.False(s.t, s.Service().Registry().Upgrading())
	for _, info := range must(s.TenantList(s.ctx)) {
		db := must(s.KCV(s.in(info.Name).ctx))
		require.True(s.t, must(types.Load(s.ctx, db)).Upgraded(), info.Name)
		for c, err := range db.Scan(s.ctx, layout.EdgeStore, "", "") {
			if err != nil || list.Cell(c).Unconverted() {
				s.t.Fatalf("the row %q of %s is not converted: %v", c.Key, info.Name, err)
			}
		}
	}
}

func after(token tao.Token) tao.Consistency { return tao.Consistency{After: []tao.Token{token}} }

// day is a time in the data set, with microseconds.
func day(n int) time.Time { return time.Date(2024, time.January, n, 12, 0, 0, 123_456_000, time.UTC) }

func decode[T any](text []byte) (v T) {
	err := json.Unmarshal(text, &v, json.RejectUnknownMembers(true))
	return must(v, err)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
