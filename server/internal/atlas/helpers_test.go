package atlas_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/test/testdb"
)

// client calls a server that has a store of its own, and checks that store when the test ends.
type client struct {
	t    *testing.T
	db   *taograph.DB
	base string
	http *http.Client
}

func start(t *testing.T) *client {
	t.Helper()
	t.Parallel()
	db, err := taograph.Open(t.Context(), t.TempDir(), taograph.Options{})
	require.NoError(t, err)
	s, err := server.Listen(db, server.Options{
		HTTP: "127.0.0.1:0", GRPC: "127.0.0.1:0", Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
	})
	require.NoError(t, err)
	ctx, stop := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- s.Serve(ctx) }()
	c := &client{t, db, "http://" + s.HTTPAddr(), &http.Client{Transport: &http.Transport{}}}
	t.Cleanup(func() {
		defer db.Close()
		c.http.CloseIdleConnections()
		stop()
		require.NoError(t, <-served)
		report, err := db.Catalog().Check(context.Background())
		require.NoError(t, err)
		require.Empty(t, report.Problems)
		report, err = db.Check(context.Background())
		require.NoError(t, err)
		require.Empty(t, report.Problems)
	})
	return c
}

type reply struct {
	t      *testing.T
	status int
	body   string
}

// do takes "METHOD PATH", where a path without a leading slash is under /api/atlas/v2, and headers
// as pairs of name and value.
func (c *client) do(call, body string, headers ...string) reply {
	c.t.Helper()
	method, path, _ := strings.Cut(call, " ")
	if path[0] != '/' {
		path = "/api/atlas/v2/" + path
	}
	req, err := http.NewRequestWithContext(c.t.Context(), method, c.base+path, strings.NewReader(body))
	require.NoError(c.t, err)
	req.SetBasicAuth("ada", "secret")
	req.Header.Set("Content-Type", "application/json; charset=UTF-8")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := c.http.Do(req)
	require.NoError(c.t, err)
	defer resp.Body.Close()
	b, err := io.ReadAll(resp.Body)
	require.NoError(c.t, err)
	return reply{c.t, resp.StatusCode, string(b)}
}

func (c *client) ok(call, body string, headers ...string) reply {
	c.t.Helper()
	r := c.do(call, body, headers...)
	require.Equal(c.t, http.StatusOK, r.status, "%s: %s", call, r.body)
	return r
}

func (c *client) get(path string) reply {
	c.t.Helper()
	return c.ok("GET "+path, "")
}

func (c *client) noContent(call, body string) {
	c.t.Helper()
	r := c.do(call, body)
	require.Equal(c.t, http.StatusNoContent, r.status, "%s: %s", call, r.body)
}

// refused returns the message. The status has to be the one in the code.
func (c *client) refused(code, call, body string, headers ...string) string {
	c.t.Helper()
	r := c.do(call, body, headers...)
	require.Equal(c.t, []string{"ATLAS-" + code}, r.all("errorCode"), "%s: %s", call, r.body)
	require.Equal(c.t, code[:3], strconv.Itoa(r.status))
	return r.one("errorMessage")
}

// all returns the values at a dotted path, in which * is every item or member.
func (r reply) all(path string) []string {
	r.t.Helper()
	level := make([]any, 1)
	require.NoError(r.t, json.Unmarshal([]byte(r.body), &level[0]), r.body)
	for step := range strings.SplitSeq(path, ".") {
		var next []any
		for _, node := range level {
			switch node := node.(type) {
			case map[string]any:
				for key, v := range node {
					if step == "*" || step == key {
						next = append(next, v)
					}
				}
			case []any:
				for i, v := range node {
					if step == "*" || step == strconv.Itoa(i) {
						next = append(next, v)
					}
				}
			}
		}
		level = next
	}
	var texts []string
	for _, v := range level {
		if v != nil {
			texts = append(texts, fmt.Sprint(v))
		}
	}
	return texts
}

func (r reply) one(path string) string {
	r.t.Helper()
	values := r.all(path)
	require.Len(r.t, values, 1, "%s in %s", path, r.body)
	return values[0]
}

// has asserts the values at a path, in any order.
func (r reply) has(path string, want ...string) reply {
	r.t.Helper()
	require.ElementsMatch(r.t, want, r.all(path), "%s in %.3000s", path, r.body)
	return r
}

func (r reply) inOrder(path string, want ...string) reply {
	r.t.Helper()
	require.Equal(r.t, want, r.all(path), "%s in %.3000s", path, r.body)
	return r
}

// dataSet creates one named NAME@test, and returns its guid.
func (c *client) dataSet(name string) string {
	c.t.Helper()
	body := fmt.Sprintf(`{"entity": {"typeName": "DataSet", "attributes": {"name": %q, "qualifiedName": %q}}}`, name, name+"@test")
	return c.ok("POST entity/", body).one("guidAssignments.*")
}

func (c *client) process(name, input, output string) string {
	c.t.Helper()
	return c.ok("POST entity/",
		fmt.Sprintf(`{"entity": {"typeName": "Process", "guid": "-1", "attributes": {"name": %q, "qualifiedName": %[1]q,
		"inputs": [{"guid": %q}], "outputs": [{"guid": %q}]}}}`, name, input, output)).one("guidAssignments.-1")
}

func (c *client) defineTags() {
	c.t.Helper()
	c.ok("POST types/typedefs/", `{"classificationDefs": [
		{"name": "PII", "attributeDefs": [{"name": "level", "typeName": "int", "isOptional": true}]},
		{"name": "Email", "superTypes": ["PII"]}, {"name": "Top Secret"}]}`)
}

func publicFile(t *testing.T, name string) string {
	t.Helper()
	b, err := os.ReadFile(testdb.PublicData(t, name))
	require.NoError(t, err)
	return string(b)
}

func gzipped(t *testing.T, text string) string {
	var b bytes.Buffer
	w, err := gzip.NewWriterLevel(&b, gzip.BestSpeed)
	require.NoError(t, err)
	_, err = io.WriteString(w, text)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return b.String()
}
