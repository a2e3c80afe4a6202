package server

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/server/internal/dispatch"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// watchLines starts a watch. Its result returns the next line that is not a later mark, or "" at a clean end.
func (r *running) watchLines(body string) (next func() string) {
	resp, err := r.http.Post("http://"+r.HTTPAddr()+"/v1/tenants/default/watch", "", strings.NewReader(body))
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _ = resp.Body.Close() })
	require.Equal(r.t, "application/x-ndjson", resp.Header.Get("Content-Type"))
	require.Equal(r.t, "no", resp.Header.Get("X-Accel-Buffering"))
	lines, first := bufio.NewReader(resp.Body), true
	return func() string {
		for {
			line, err := lines.ReadString('\n')
			if !errors.Is(err, io.EOF) {
				require.NoError(r.t, err)
			}
			if first || !strings.Contains(line, `"changes":[]`) {
				first = false
				return line
			}
		}
	}
}

func TestWatchOverHTTP(t *testing.T) {
	s := start(t)
	live := s.watchLines("")
	var mark graph.Commit
	line := live()
	require.NoError(t, json.Unmarshal([]byte(line), &mark))
	assert.Regexp(t, `^{"token":"[^"]+","time":"[^"]+","changes":\[\]}\n$`, line)

	s.post("assoc_add", `{"from":"b","type":"followed_by","to":"a",`+noon+`}`)
	commit := live()
	assert.Contains(t, steady(commit),
		`"changes":[{"kind":"assoc_put","assoc":{"from":"a","type":"follows","to":"b",`+noon+`,"props":{},"update_time":_,"version":1}}]}`+"\n")
	for _, after := range []string{`"%s"`, `["%s"]`} {
		resumed := s.watchLines(`{"after":` + fmt.Sprintf(after, mark.Token) + `}`)
		resumed()
		assert.Equal(t, commit, resumed())
	}
	s.post("object_hide", `{"id":"b"}`)
	filtered := s.watchLines(`{"types":["followed_by"],"since":"2000-01-01T00:00:00Z"}`)
	filtered()
	assert.Equal(t, commit, filtered())
	assert.Contains(t, filtered(), `"version":1},"cause":"hide"}]}`)
	assert.Contains(t, live(), "object_hide")
	assert.Contains(t, live(), "assoc_delete")
	assertError(t, s.post("watch", `{"types":["folows"]}`), http.StatusBadRequest, fault.Invalid, "folows")
	assertError(t, s.post("watch", `{"after":"`+someToken.String()+`"}`), http.StatusConflict, fault.TokenLost, "")

	require.NoError(t, s.stop())
	assert.JSONEq(t, `{"code":"unavailable","message":"the server is stopping"}`, live())
	assert.Empty(t, live())
}

// bulk returns a commit of so many associations with 60 KiB each, which do not compress away.
func bulk(edges int) tao.Batch {
	b := tao.Batch{Atomic: true}
	for i := range edges {
		pad := make([]byte, 45<<10)
		_, _ = rand.Read(pad) // never fails
		props, _ := graph.MarshalProps(map[string][]byte{"pad": pad})
		b.Calls = append(b.Calls, tao.AssocAdd{From: strconv.Itoa(i), Type: "blocks", To: "b", Props: props})
	}
	return b
}

func TestLargeCommitComesInParts(t *testing.T) {
	s := start(t)
	ctx := t.Context()
	parts, err := pb.NewTaographClient(s.grpc()).Watch(ctx, &pb.WatchRequest{})
	require.NoError(t, err)
	mark, err := parts.Recv()
	require.NoError(t, err)
	const edges = 100
	written, err := s.db.Batch(ctx, bulk(edges))
	require.NoError(t, err)
	for changes := 0; changes < edges; {
		part, err := parts.Recv()
		require.NoError(t, err)
		if changes += len(part.Changes); changes == edges {
			assert.Equal(t, written.Token.String(), part.Token)
		} else if changes > 0 {
			assert.Empty(t, part.Token)
		}
	}

	after, err := kcv.ParseToken(mark.Token)
	require.NoError(t, err)
	firstCommit := func(a tao.Admin) (commit graph.Commit) {
		for commit, err = range a.Watch(ctx, after) {
			if require.NoError(t, err); len(commit.Changes) > 0 {
				break
			}
		}
		return commit
	}
	assert.Equal(t, firstCommit(s.db), firstCommit(s.client()))

	require.NoError(t, s.stop())
	for err == nil {
		_, err = parts.Recv()
	}
	assert.EqualError(t, wire.FromStatus(err), "the server is stopping")
}

func collect[T any](t *testing.T, items iter.Seq2[T, error]) (all []T) {
	for item, err := range items {
		require.NoError(t, err)
		all = append(all, item)
	}
	return all
}

func TestClientExportsWhatTheStoreDoes(t *testing.T) {
	s := startFull(t)
	ctx, c := tenant.With(t.Context(), "acme"), s.client()
	_, err := c.Batch(ctx, tao.Batch{Atomic: true, Calls: []tao.Call{
		tao.ObjectAdd{ID: "a", Type: "user"},
		tao.AssocAdd{From: "a", Type: "paid", To: "b", Props: `{"sum":1}`},
		tao.AssocAdd{From: "a", Type: "knows", To: "c"},
		tao.AssocDelete{From: "a", Type: "knows", To: "d", IfNewer: true, Time: time.Now()},
	}})
	require.NoError(t, err)
	_, err = c.ObjectHide(ctx, tao.ObjectHide{ID: "c"})
	require.NoError(t, err)
	held := collect(t, c.ObjectExport(ctx, "a"))
	assert.Len(t, held, 4)
	assert.Equal(t, collect(t, s.db.ObjectExport(ctx, "a")), held)
	assert.Equal(t, collect(t, s.db.ExportGraph(ctx)), collect(t, c.ExportGraph(ctx)))
}

func TestBackupAndRestore(t *testing.T) {
	s := start(t)
	ctx, c := t.Context(), s.client()
	_, err := s.db.Batch(ctx, bulk(20))
	require.NoError(t, err)
	want := s.post("export_graph", "").body
	for _, name := range []string{"one", "two"} {
		_, err = c.TenantCreate(ctx, tenant.Spec{Name: name})
		require.NoError(t, err)
	}

	overHTTP := s.post("backup", "")
	assert.Equal(t, "application/octet-stream", overHTTP.header.Get("Content-Type"))
	one := tenant.With(ctx, "one")
	broken := errors.New("the disk broke")
	_, err = c.Restore(one, io.MultiReader(strings.NewReader(overHTTP.body), iotest.ErrReader(broken)), graph.RestoreOptions{})
	require.ErrorIs(t, err, broken)
	_, err = c.Restore(one, strings.NewReader(strings.Repeat("x", 1<<20)), graph.RestoreOptions{})
	require.ErrorIs(t, err, tao.ErrInvalid)
	_, err = c.Restore(one, strings.NewReader(overHTTP.body), graph.RestoreOptions{})
	require.NoError(t, err)
	_, err = c.Restore(one, strings.NewReader(overHTTP.body), graph.RestoreOptions{})
	require.ErrorIs(t, err, tao.ErrConflict)
	info, err := c.Restore(one, strings.NewReader(overHTTP.body), graph.RestoreOptions{Replace: true})
	require.NoError(t, err)
	assert.EqualValues(t, len(overHTTP.body), info.Bytes)

	var saved strings.Builder
	info, err = c.Backup(one, &saved)
	require.NoError(t, err)
	require.Greater(t, saved.Len(), 2*wire.Chunk)
	require.NotZero(t, info.Token)
	assert.Equal(t, info.Token.String(), s.do("POST", "/v1/tenants/one/backup", "").header.Get("Taograph-Token"))
	const two = "/v1/tenants/two/"
	assertError(t, s.do("POST", two+"restore", saved.String()[:saved.Len()-1]), http.StatusBadRequest, fault.Invalid, "")
	assert.Equal(t, fmt.Sprintf(`{"time":%q,"rows":%d,"bytes":%d}`+"\n", info.Time.Format(time.RFC3339Nano), info.Rows, saved.Len()),
		s.do("POST", two+"restore", saved.String()).body)
	assertError(t, s.do("POST", two+"restore?replace=false", saved.String()), http.StatusConflict, fault.Conflict, "has data")
	assert.Equal(t, http.StatusOK, s.do("POST", two+"restore?replace=true", saved.String()).status)
	versions := regexp.MustCompile(`"version":\d+`) // which rise when data is replaced
	assert.Equal(t, versions.ReplaceAllString(want, ""), versions.ReplaceAllString(s.do("POST", two+"export_graph", "").body, ""))
}

func TestStopEndsAWait(t *testing.T) {
	s := start(t)
	err := s.dispatcher.Serve(s.dispatcher.Identify(t.Context(), ""), calls.Named("job_wait"), nil, func(ctx context.Context, _ calls.Store) error {
		require.NoError(t, s.stop())
		<-ctx.Done()
		return ctx.Err()
	})
	assert.ErrorIs(t, err, dispatch.ErrStopping)
}
