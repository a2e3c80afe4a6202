package server

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao/op"
)

var varying = regexp.MustCompile(`"(token|update_time|as_of|created)":"[^"]+"`)

func assertError(t *testing.T, got reply, status int, code fault.Code, message string) {
	t.Helper()
	var e calls.Failure
	require.NoError(t, json.Unmarshal([]byte(got.body), &e, json.RejectUnknownMembers(true)), got.body)
	assert.Equal(t, status, got.status, got.body)
	assert.Equal(t, code, e.Code)
	assert.Contains(t, e.Message, message)
	assert.Less(t, len(e.Message), 700)
	assert.NotRegexp(t, `\bGo\b|(tao|graph|server|time|kcv)\.[A-Za-z]|json:|jsontext`, e.Message)
	assert.Equal(t, "application/json", got.header.Get("Content-Type"))
	assert.Equal(t, "nosniff", got.header.Get("X-Content-Type-Options"))
}

// assertDescribed holds the fields of a reply to what /openapi.json says of them.
func (r *running) assertDescribed(call, body string) {
	r.t.Helper()
	var document struct {
		Components struct {
			Schemas map[string]struct {
				Properties map[string]jsontext.Value `json:"properties"`
				Required   []string                  `json:"required"`
			} `json:"schemas"`
		} `json:"components"`
	}
	require.NoError(r.t, json.Unmarshal([]byte(r.do("GET", "/openapi.json", "").body), &document))
	var fields map[string]jsontext.Value
	require.NoError(r.t, json.Unmarshal([]byte(body), &fields))
	got := slices.Collect(maps.Keys(fields))
	described := document.Components.Schemas[calls.Named(call).Title()+"Response"]
	assert.Subset(r.t, slices.Collect(maps.Keys(described.Properties)), got, call)
	assert.Subset(r.t, got, described.Required, call)
}

func TestJSONReplies(t *testing.T) {
	const noQuotas = `"quotas":{"reads_per_second":0,"writes_per_second":0,"stored_bytes":0,"connections":0,"cache_bytes":0}`
	s := start(t)
	const (
		in     = "/v1/tenants/acme/"
		list   = `"from":"a","type":"follows"`
		assocs = `"assocs":[{"from":"a","type":"follows","to":"b","time":"2024-05-01T10:00:00.000001Z","props":{"n":9223372036854775807},"update_time":_,"version":1}]`
		acme   = `{"name":"acme","state":"active","shards":1,"databases":[],"created":_,` + noQuotas + `}`
	)
	for _, step := range []struct{ path, body, want string }{
		{"/v1/tenant_create", `{"name":"acme"}`, acme},
		{"/v1/tenant_list", ``, `{"tenants":[` + acme + `,{"name":"default","state":"active","shards":1,"databases":[],"created":_,` + noQuotas + `}]}`},
		{in + "stats", " \n", `{"vertices":{},"edges":{}}`},
		{in + "schema_apply", `{"vertices":{"user":{}},"edges":{"follows":{"tombstones":"1h"},"blocks":{}}}`, ""},
		{in + "schema_apply", `{"vertices":{"user":{}}}`, `{"changes":[]}`},
		{in + "schema_get", `{}`, `{"vertices":{"user":{}},"edges":{"blocks":{},"follows":{"tombstones":"1h0m0s"}}}`},
		{in + "assoc_count", `{` + list + `}`, `{"count":0}`},
		{in + "assoc_range", `{` + list + `}`, `{"assocs":[],"next_cursor":""}`},
		{in + "assoc_add", `{` + list + `,"to":"b","time":"2024-05-01T12:00:00.000001+02:00","props":{"n": 9223372036854775807}}`, `{"token":_,"created":true}`},
		{in + "assoc_get", `{` + list + `,"to":["x","b"],"strong":true,"after":[]}`, `{` + assocs + `}`},
		{in + "assoc_time_range", `{` + list + `,"low":"2024-01-01T00:00:00Z","high":null}`, `{` + assocs + `,"next_cursor":""}`},
		{in + "assoc_change_type", `{` + list + `,"to":"b","new_type":"blocks"}`, `{"token":_}`},
		{in + "assoc_delete", `{"from":"a","type":"blocks","to":"b"}`, `{"token":_,"deleted":true}`},
		{in + "object_add", `{"id":"a","type":"user"}`, `{"id":"a","token":_}`},
		{in + "object_update", `{"id":"a","props":{"name":"<Ada>"}}`, `{"token":_}`},
		{in + "check", ``, `{"vertices":1,"edges":0,"problems":[]}`},
		{in + "object_get", `{"id":"a"}`, ""},
		{in + "object_delete", `{"id":"a"}`, `{"token":_,"deleted":true}`},
		{in + "batch", `{"calls":[]}`, `{"results":[],"token":""}`},
		{
			in + "batch", `{"calls":[{"assoc_add":{` + list + `,"to":"c"}},{"object_get":{"id":"a"}},{"assoc_count":{` + list + `}}]}`,
			`{"results":[{"token":_,"created":true},{"code":"not_found","message":"there is no object with that id"},{"count":1}],"token":_}`,
		},
		{"/v1/tenants/default/assoc_count", `{` + list + `}`, `{"count":0}`},
	} {
		got := s.do(http.MethodPost, step.path, step.body, "Content-Type", "application/x-www-form-urlencoded")
		require.Equal(t, http.StatusOK, got.status, "%s: %s", step.path, got.body)
		if step.want != "" {
			assert.Equal(t, step.want+"\n", varying.ReplaceAllString(got.body, `"$1":_`), step.path)
		}
		s.assertDescribed(path.Base(step.path), got.body)
	}
}

func TestBadJSONChangesNothing(t *testing.T) {
	s := start(t)
	const (
		edge = `"from":"a","type":"follows","to":"b"`
		add  = `{"assoc_add":{` + edge + `}}`
	)
	for _, c := range []struct{ call, body, message string }{
		{"assoc_add", `{` + edge + `,"wieght":1}`, `the field "wieght" is unknown: the fields here are from, type, to, time, props,`},
		{"assoc_add", `{"From":"a"}`, `the field "From" is unknown`},
		{"assoc_add", `{"` + strings.Repeat("x", 1<<20) + `":1}`, `is unknown`},
		{"assoc_add", `{` + edge + `,"to":"c"}`, `the field "to" is given twice`},
		{"assoc_add", `{` + edge + `,"props":{"a":1,"a":2}}`, `the field "props.a" is given twice`},
		{"assoc_add", `{"from":"` + "\xff" + `"}`, `the field "from" is not valid JSON at byte 9: invalid UTF-8`},
		{"assoc_add", `{"from":"\ud800"}`, `the field "from" is not valid JSON`},
		{"assoc_add", `{` + edge + `} {}`, `after top-level value`},
		{"assoc_add", `{` + edge, `it ends too soon`},
		{"assoc_add", `from=a&to=b`, `the body must be a JSON object`},
		{"assoc_add", `[]`, `the body must be a JSON object`},
		{"assoc_add", `null`, `the body must be a JSON object`},
		{"assoc_add", `{"from":7}`, `the field "from" must be a string`},
		{"assoc_add", `{` + edge + `,"time":1714560000}`, `the field "time" must be a time in RFC 3339`},
		{"assoc_add", `{` + edge + `,"time":"2024-05-01"}`, `the field "time" must be a time in RFC 3339`},
		{"assoc_add", `{` + edge + `,"if_absent":"yes"}`, `the field "if_absent" must be true or false`},
		{"assoc_add", `{` + edge + `,"props":"{}"}`, `props must be a JSON object`},
		{"assoc_add", `{` + edge + `,"props":` + strings.Repeat("[", 1e5), `nested past the limit of 64`},
		{"assoc_add", ``, `from is missing`},
		{"assoc_range", `{"limit":"5"}`, `the field "limit" must be a whole number`},
		{"assoc_range", `{"limit":1.5}`, `the field "limit" must be a whole number`},
		{"assoc_range", `{"limit":99999999999999999999}`, `the field "limit" must be a whole number`},
		{"assoc_range", `{"after":["nonsense"]}`, `the field "after[0]": the token "nonsense" is damaged`},
		{"assoc_range", `{"after":[1]}`, `the field "after[0]" must be a string`},
		{"assoc_range", `{"after":"t"}`, `the field "after" must be a list`},
		{"assoc_get", `{` + edge + `}`, `the field "to" must be a list`},
		{"assoc_get", `{"to":["a",2]}`, `the field "to[1]" must be a string`},
		{"assoc_get", `{"to":["a",]}`, `not valid JSON`},
		{"assoc_get", `{"to":[` + strings.Repeat(`"a",`, 1e5), `past the limit of 6000`},
		{"assoc_add?strong=true", `{` + edge + `}`, `nothing after ?`},
		{"assoc_update", `{` + edge + `,"key":1}`, `the field "key" must be a string`},
		{"assoc_intersect", `{"lists":[{"form":"a"}]}`, `the field "lists[0].form" is unknown: the fields here are from, type`},
		{"assoc_union", `{"lists":[` + strings.Repeat(`{},`, 1e5), `the field "lists": the list is past the limit`},
		{"assoc_difference", `{}`, `lists`},
		{"assoc_feed", `{"via":["follows"]}`, `the field "via" must be a string`},
		{"assoc_count", `{"from":"a","type":"follows","where":"x"}`, `where must be a JSON object`},
		{"object_find", `{"scan":1}`, `the field "scan" must be true or false`},
		{"object_hide", `{}`, `id is missing`},
		{"object_unhide", `{}`, `id is missing`},
		{"object_purge", `{}`, `id is missing`},
		{"traverse", `{"steps":[{"repeat":{"steps":[{"ot":[]}]}}]}`, `the field "steps[0].repeat.steps[0].ot" is unknown: the fields here are out, in,`},
		{"traverse", `{"steps":[{"has":"user"}]}`, `the field "steps[0].has" must be a JSON object`},
		{"traverse", `{"steps":[` + strings.Repeat(`{},`, 1e5), `limit of 100 steps`},
		{"traverse", strings.Repeat(`{"steps":[{"repeat":`, 200) + `{}` + strings.Repeat(`}]}`, 200), `limit of 100 steps`},
		{"traverse", strings.Repeat(`{"steps":[{"repeat":`, 1e5), `nested past the limit`},
		{"shortest_path", `{"timeout":5}`, `the field "timeout" must be a duration`},
		{"batch", `{"require":[{"absnt":true}],"calls":[` + add + `]}`, `the field "require[0].absnt" is unknown`},
		{"index_drop", `{"name":"x"}`, `the fields here are type, index`},
		{"job_wait", `{"id":1}`, `the field "id" must be a string`},
		{"job_cancel", `{"job":"x"}`, `the field "job" is unknown`},
		{"watch", `{"after":"nonsense"}`, `the field "after": the token "nonsense" is damaged`},
		{"watch", `{"after":["nonsense"]}`, `the field "after[0]": the token`},
		{"watch", `{"after":1}`, `the field "after" must be a list`},
		{"object_export", `{}`, `id is missing`},
		{"export_edges", `{"type":"likes"}`, `likes`},
		{"export_graph", `{"type":"user"}`, `the field "type" is unknown`},
		{"backup", `{"file":"x"}`, `the field "file" is unknown`},
		{"restore", `{}`, `backup`},
		{"restore?force=true", ``, `only replace=true`},
		{"stats", `{"type":"user"}`, `the field "type" is unknown: the fields here are none`},
		{"schema_apply", `{"edges":{"x":{"tombstones":"a week"}}}`, `the field "edges.x.tombstones": "a week" is not a duration`},
		{"schema_apply", `{"edges":{"x":{"invers":"y"}}}`, `the field "edges.x.invers" is unknown: the fields here are inverse,`},
		{"schema_apply", `{"edges":["x"]}`, `the field "edges" must be a JSON object`},
		{"batch", `{"calls":[` + add + `,{}]}`, `the field "calls[1]": it must name exactly one call`},
		{"batch", `{"calls":[` + add + `,null]}`, `the field "calls[1]": it must name exactly one call`},
		{"batch", `{"calls":[{"assoc_add":{` + edge + `},"object_get":{"id":"a"}}]}`, `holds one call`},
		{"batch", `{"calls":[` + add + `,{"batch":{"calls":[]}}]}`, `the field "calls[1].batch": a batch can hold only assoc_add,`},
		{"batch", `{"calls":[` + add + `,{"assoc_count":{"form":"a"}}]}`, `the field "calls[1].assoc_count.form" is unknown: the fields here are from, type, where,`},
		{"batch", `{"calls":[` + add + `,{"assoc_count":7}]}`, `the field "calls[1].assoc_count" must be a JSON object`},
		{"batch", `{"calls":[` + add + `,{"assoc_count"`, `it ends too soon`},
		{"batch", `{"calls":` + add + `}`, `the field "calls" must be a list`},
	} {
		t.Run(c.message, func(t *testing.T) {
			assertError(t, s.post(c.call, c.body), http.StatusBadRequest, fault.Invalid, c.message)
		})
	}
	assert.JSONEq(t, `{"vertices":0,"edges":0,"problems":[]}`, s.post("check", "").body)
}

func TestBatchLimit(t *testing.T) {
	s := start(t)
	const count = `{"assoc_count":{"from":"a","type":"follows"}}`
	full := `{"calls":[` + strings.Repeat(count+",", valid.MaxBatch-1) + count
	assert.Equal(t, valid.MaxBatch, strings.Count(s.post("batch", full+"]}").body, `{"count":0}`))
	// What follows the limit is not JSON, and is never looked at.
	assertError(t, s.post("batch", full+",{ nonsense"), http.StatusRequestEntityTooLarge, fault.TooLarge, "limit of 10000 calls")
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

func TestGzip(t *testing.T) {
	s := start(t)
	body := gzipped(t, `{"from":"a","type":"follows"}`)
	assert.JSONEq(t, `{"count":0}`, s.post("assoc_count", body, "Content-Encoding", "gzip").body)
	assertError(t, s.post("assoc_count", body[:len(body)-1], "Content-Encoding", "gzip"), 400, fault.Invalid, "the body cannot be read")
	assertError(t, s.post("assoc_count", `{"from":"not compressed"}`, "Content-Encoding", "gzip"), 400, fault.Invalid, "gzip")
	assertError(t, s.post("assoc_count", body, "Content-Encoding", "br"), 400, fault.Invalid, "use gzip or none")
	bomb := strings.Repeat(gzipped(t, strings.Repeat(" ", 1<<20)), valid.MaxRequest>>20+1)
	assertError(t, s.post("assoc_count", bomb, "Content-Encoding", "gzip"), 413, fault.TooLarge, "64 MiB")
}

func TestLargeBodyIsRefusedUnread(t *testing.T) {
	conn, err := net.Dial("tcp", start(t).HTTPAddr())
	require.NoError(t, err)
	defer conn.Close()
	_, err = fmt.Fprintf(conn, "POST /v1/tenants/default/batch HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", valid.MaxRequest+1)
	require.NoError(t, err)
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer resp.Body.Close()
	assert.Equal(t, http.StatusRequestEntityTooLarge, resp.StatusCode)
}

func TestRoutes(t *testing.T) {
	s := start(t)
	assert.Contains(t, s.do("GET", "/", "").body, "<title>taograph</title>")
	assertError(t, s.do("GET", "/v2", ""), 404, fault.NotFound, `no route "/v2"`)
	assertError(t, s.do("POST", "/v1/tenants//stats", ""), 404, fault.NotFound, "no route")
	assertError(t, s.post("assoc_list", ""), 404, fault.NotFound, "its calls are assoc_add,")
	assertError(t, s.post("tenant_list", ""), 404, fault.NotFound, "a tenant has no call")
	assertError(t, s.do("POST", "/v1/tenants/nobody/stats", ""), 404, fault.NotFound, "no tenant nobody")
	assertError(t, s.do("POST", "/v1/tenants/a%2Fb/stats", ""), 400, fault.Invalid, "the tenant name")
	assertError(t, s.do("POST", "/metrics", ""), 405, fault.Invalid, "takes GET")
	got := s.do("GET", "/v1/tenants/default/stats", "")
	assertError(t, got, 405, fault.Invalid, "takes POST")
	assert.Equal(t, "POST", got.header.Get("Allow"))
}

func TestGuards(t *testing.T) {
	s := start(t)
	const add = `{"from":"a","type":"follows","to":"b"}`
	for _, header := range [][]string{
		{"Host", "rebound.test"}, {"Host", "localhost.rebound.test:7420"}, {"Host", "127.0.0.1.rebound.test"},
		{"Origin", "http://page.test"}, {"Origin", "null"}, {"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"},
	} {
		assertError(t, s.post("assoc_add", add, header...), 403, fault.Forbidden, "")
	}
	assertError(t, s.do("GET", "/metrics", "", "Host", "rebound.test"), 403, fault.Forbidden, "use localhost")
	for _, header := range [][]string{{"Host", "LOCALHOST"}, {"Host", "[::1]:7420"}, {"Origin", "http://" + s.HTTPAddr()}, {"Sec-Fetch-Site", "same-origin"}} {
		assert.JSONEq(t, `{"count":0}`, s.post("assoc_count", `{"from":"a","type":"follows"}`, header...).body)
	}
}

// failAsAsked fails a call with the code that is its id.
var failAsAsked = intercept(func(_ context.Context, r *op.Request) error { return fault.Code(r.Calls[0].ID).Errorf("as asked") })

func TestHTTPStatuses(t *testing.T) {
	s := start(t, failAsAsked)
	for code, status := range map[fault.Code]int{
		fault.Invalid: 400, fault.Forbidden: 403, fault.NotFound: 404, fault.Conflict: 409, fault.TokenLost: 409, fault.TooLarge: 413,
		fault.Overloaded: 429, fault.Internal: 500, fault.Corrupt: 500, fault.Unavailable: 503, fault.OutcomeUnknown: 504,
	} {
		got := s.post("object_get", `{"id":"`+string(code)+`"}`)
		assertError(t, got, status, code, "as asked")
		assert.Equal(t, status == 429, got.header.Get("Retry-After") != "")
	}
	assertError(t, s.post("object_get", `{"id":"unheard_of"}`), 500, fault.Internal, "as asked")
}
