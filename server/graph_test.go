package server

import (
	"github.com/go-json-experiment/json"

	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tao"
)

const (
	fullSchema = `{"vertices":{"user":{"properties":{"tags":{"type":"string","cardinality":"set"}},` +
		`"indexes":[{"name":"by_age","on":["age"],"unique":true,"ordered":true}]}},` +
		`"edges":{"knows":{"tombstones":"3600s","filters":["rank"],"rankings":[{"list":"knows"}]},"owns":{"from":"user","to":"user"},` +
		`"paid":{"multiplicity":"multi","properties":{"sum":{"type":"int","required":true}}}}}`
	noon = `"time":"2024-05-01T12:00:00Z"`
	ab   = `{"from":"a","type":"knows","to":"b",` + noon + `,"props":{"rank":2},"update_time":_,"version":2}`
	ac   = `{"from":"a","type":"knows","to":"c",` + noon + `,"props":{"rank":1},"update_time":_,"version":3}`
	bc   = `{"from":"b","type":"knows","to":"c",` + noon + `,"props":{},"update_time":_,"version":1}`
	paid = `{"from":"c","type":"paid","to":"d","key":"k",` + noon + `,"props":{"sum":5},"update_time":_,"version":1}`
	ann  = `{"id":"a","type":"user","props":{"age":31},"version":_}`
	both = `{"lists":[{"from":"a","type":"knows"},{"from":"b","type":"knows"}]}`
)

// script is calls in order, with their replies over HTTP. The replies over gRPC are the same, but
// for what protobuf leaves out, unless one is given.
var script = []struct{ call, body, want, overGRPC string }{
	{"job_list", `{}`, `{"jobs":[]}`, ""},
	{"export_graph", `{}`, `{"elements":[]}`, ""},
	{"export_edges", `{"type":"knows"}`, `{"assocs":[]}`, ""},
	{"object_export", `{"id":"a"}`, `{"elements":[]}`, ""},
	{"assoc_intersect", both, `{"assocs":[],"next_cursor":""}`, ""},
	{"assoc_feed", `{"from":"a","via":"knows","type":"knows"}`, `{"assocs":[],"next_cursor":""}`, ""},
	{"assoc_top", `{"type":"knows"}`, `{"top":[],"as_of":_}`, ""},
	{"object_find", `{"type":"user","where":{"age":31}}`, `{"objects":[],"next_cursor":""}`, ""},
	{"traverse", `{"start":["a"],"steps":[{"out":["knows"]}]}`, `{"ids":[],"count":0,"visited":0}`, ""},
	{"traverse", `{"start":["a"],"steps":[{"out":["knows"]}],"return":"paths"}`, `{"paths":[],"count":0,"visited":0}`, ""},
	{"traverse", `{"start":["a"],"steps":[{"out":["knows"]}],"return":"rank"}`, `{"ranks":[],"count":0,"visited":0}`, ""},
	{"shortest_path", `{"from":"a","to":"c","out":["knows"]}`, `{"path":[]}`, ""},

	{"assoc_add", `{"from":"a","type":"knows","to":"b",` + noon + `,"request_id":"1"}`, `{"token":_,"created":true}`, ""},
	{"assoc_add", `{"from":"a","type":"knows","to":"b",` + noon + `,"request_id":"1"}`, `{"token":_,"created":true}`, ""},
	{"assoc_update", `{"from":"a","type":"knows","to":"b","props":{"rank":2}}`, `{"token":_}`, ""},
	{"assoc_add", `{"from":"a","type":"knows","to":"c",` + noon + `,"props":{"rank":1}}`, `{"token":_,"created":true}`, ""},
	{"assoc_add", `{"from":"c","type":"paid","to":"d","key":"k",` + noon + `,"props":{"sum":5}}`, `{"token":_,"created":true,"key":"k"}`, ""},
	{"object_add", `{"id":"a","type":"user"}`, `{"id":"a","token":_}`, ""},
	{"object_add", `{"id":"a","type":"user","props":{"age":31},"replace":true}`, `{"id":"a","token":_}`, ""},
	{"object_update", `{"id":"a"}`, `{"token":_}`, ""},
	{"batch", guarded, `{"results":[{"token":_,"created":true}],"token":_}`, `{"results":[{"assoc_add":{"token":_,"created":true}}],"token":_}`},
	{"batch", guarded, `{"results":[{"token":_,"created":true}],"token":_}`, `{"results":[{"assoc_add":{"token":_,"created":true}}],"token":_}`},
	{"batch", `{"require":[{"id":"a","absent":true}],"calls":[{"object_delete":{"id":"a"}}]}`, `conflict`, ""},

	{"assoc_get", `{"from":"c","type":"paid","to":["d"],"key":"k"}`, `{"assocs":[` + paid + `]}`, ""},
	{"assoc_count", `{"from":"a","type":"knows","where":{"rank":1}}`, `{"count":1}`, ""},
	{"assoc_range", `{"from":"a","type":"knows","order_by":"rank"}`, `{"assocs":[` + ac + `,` + ab + `],"next_cursor":""}`, ""},
	{"assoc_range", `{"from":"a","type":"knows","order_by":"rank","descending":true}`, `{"assocs":[` + ab + `,` + ac + `],"next_cursor":""}`, ""},
	{"assoc_time_range", `{"from":"a","type":"knows","where":{"rank":2}}`, `{"assocs":[` + ab + `],"next_cursor":""}`, ""},
	{"assoc_intersect", both, `{"assocs":[` + ac + `],"next_cursor":""}`, ""},
	{"assoc_union", both, `{"assocs":[` + ab + `,` + ac + `],"next_cursor":""}`, ""},
	{"assoc_difference", both, `{"assocs":[` + ab + `],"next_cursor":""}`, ""},
	{"assoc_feed", `{"from":"a","via":"knows","type":"knows"}`, `{"assocs":[` + bc + `],"next_cursor":""}`, ""},
	{"assoc_top", `{"type":"knows"}`, `{"top":[{"id":"a","count":2},{"id":"b","count":1}],"as_of":_}`, ""},
	{"object_find", `{"type":"user","where":{"age":{"gt":30}}}`, `{"objects":[` + ann + `],"next_cursor":""}`, ""},
	{
		"traverse", `{"start":["a"],"steps":[{"repeat":{"steps":[{"out":["knows"]}],"emit":true,"times":2}}],"return":"rank","timeout":"60s"}`,
		`{"ranks":[{"id":"c","paths":2},{"id":"b","paths":1}],"count":3,"visited":3}`, "",
	},
	{
		"traverse", `{"start":["a"],"steps":[{"out":["knows"],"where":{"rank":1}}],"return":"paths"}`,
		`{"paths":[["a","c"]],"count":1,"visited":2}`, `{"paths":[{"ids":["a","c"]}],"count":1,"visited":2}`,
	},
	{"shortest_path", `{"from":"a","to":"d","out":["knows","paid"]}`, `{"path":["a","c","d"]}`, ""},
	{
		"batch", `{"calls":[{"shortest_path":{"from":"c","to":"b","in":["knows"]}}]}`,
		`{"results":[{"path":["c","b"]}],"token":""}`, `{"results":[{"shortest_path":{"path":["c","b"]}}]}`,
	},
	{"export_edges", `{"type":"paid"}`, `{"assocs":[` + paid + `]}`, ""},
	{"export_graph", `{}`, `{"elements":[{"object":` + ann + `},{"assoc":` + ab + `},{"assoc":` + ac + `},{"assoc":` + bc + `},{"assoc":` + paid + `}]}`, ""},

	{"object_hide", `{"id":"d"}`, `{"token":_}`, ""},
	{"assoc_count", `{"from":"c","type":"paid"}`, `{"count":0}`, ""},
	{"object_export", `{"id":"d"}`, `{"elements":[{"assoc":` + paid + `,"hidden":true}]}`, ""},
	{"object_unhide", `{"id":"d"}`, `{"token":_}`, ""},
	{"assoc_delete", `{"from":"c","type":"paid","to":"d","key":"k"}`, `{"token":_,"deleted":true}`, ""},
	{"object_purge", `{"id":"a"}`, `{"token":_,"deleted":true}`, ""},
	{"object_export", `{"id":"a"}`, `{"elements":[]}`, ""},
	{"index_drop", `{"type":"user","index":"by_age"}`, `{}`, ""},
	{"object_find", `{"type":"user","where":{"age":31}}`, `invalid_argument`, ""},
	{"job_wait", `{"id":"none"}`, `not_found`, ""},
	{"job_cancel", `{"id":"none"}`, `not_found`, ""},
	{"load_begin", `{"type":"knows"}`, `conflict`, ""},
	{"load_part", `{"job":"none","number":1,"halves":"AAFhAWIAAA=="}`, `not_found`, ""},
	{"load_end", `{"job":"none","abandon":true}`, `not_found`, ""},
}

const guarded = `{"request_id":"2","require":[{"id":"a"},{"from":"b","type":"knows","to":"c","absent":true}],` +
	`"calls":[{"assoc_add":{"from":"b","type":"knows","to":"c",` + noon + `}}]}`

var (
	objectVersion = regexp.MustCompile(`("age":31},"version":)\d+`)
	objectField   = regexp.MustCompile(`"(props|where)":(\{(?:[^{}]|\{[^{}]*\})*\})`)
	textField     = regexp.MustCompile(`"(props|where)":("(?:[^"\\]|\\.)*")`)
	quotedNumber  = regexp.MustCompile(`"(count|visited|version|paths)":"(\d+)"`)
	asJSON        = strings.NewReplacer(":_", ":null", ",}", "}")
	emptyField    = regexp.MustCompile(`"\w+":(\[\]|""|0),?`)
)

// steady puts _ for what differs from run to run.
func steady(reply string) string {
	return objectVersion.ReplaceAllString(varying.ReplaceAllString(reply, `"$1":_`), `${1}_`)
}

func startFull(t *testing.T) *running {
	s := start(t)
	require.Equal(t, http.StatusOK, s.do(http.MethodPost, "/v1/tenant_create", `{"name":"acme"}`).status)
	got := s.do(http.MethodPost, "/v1/tenants/acme/schema_apply", fullSchema)
	require.Equal(t, http.StatusOK, got.status, got.body)
	return s
}

func TestScriptOverHTTP(t *testing.T) {
	s := startFull(t)
	for _, step := range script {
		got := s.do(http.MethodPost, "/v1/tenants/acme/"+step.call, step.body)
		if step.want[0] != '{' {
			assertError(t, got, wire.Codes[fault.Code(step.want)].HTTP, fault.Code(step.want), "")
			continue
		}
		assert.JSONEq(t, asJSON.Replace(step.want), asJSON.Replace(steady(got.body)), "%s %s", step.call, step.body)
		s.assertDescribed(step.call, got.body)
	}
}

// overGRPC makes a call from its HTTP body, and returns its first message as JSON.
func overGRPC(t *testing.T, conn *grpc.ClientConn, c *calls.Call, body string) (string, error) {
	request, response := wire.NewRequest(c), wire.NewResponse(c)
	body = objectField.ReplaceAllStringFunc(body, func(field string) string {
		name, object, _ := strings.Cut(field, ":")
		return name + ":" + strconv.Quote(object)
	})
	require.NoError(t, protojson.Unmarshal([]byte(body), request))
	request.ProtoReflect().Set(request.ProtoReflect().Descriptor().Fields().ByName("tenant"), protoreflect.ValueOf("acme"))
	replies, err := conn.NewStream(t.Context(), &grpc.StreamDesc{ServerStreams: true}, "/taograph.v1.Taograph/"+wire.Method(c))
	require.NoError(t, err)
	require.NoError(t, replies.SendMsg(request))
	if err := replies.RecvMsg(response); err != nil && !errors.Is(err, io.EOF) {
		return "", wire.FromStatus(err)
	}
	text := jsontext.Value(protojson.MarshalOptions{UseProtoNames: true}.Format(response))
	require.NoError(t, text.Compact())
	return textField.ReplaceAllStringFunc(quotedNumber.ReplaceAllString(string(text), `"$1":$2`), func(field string) string {
		name, quoted, _ := strings.Cut(field, ":")
		object, err := strconv.Unquote(quoted)
		require.NoError(t, err)
		return name + ":" + object
	}), nil
}

func TestScriptOverGRPC(t *testing.T) {
	conn := startFull(t).grpc()
	for _, step := range script {
		got, err := overGRPC(t, conn, calls.Named(step.call), step.body)
		if step.want[0] != '{' {
			assert.ErrorIs(t, err, fault.Code(step.want), step.call)
			continue
		}
		require.NoError(t, err, step.call)
		want := cmp.Or(step.overGRPC, emptyField.ReplaceAllString(step.want, ""))
		assert.JSONEq(t, asJSON.Replace(want), asJSON.Replace(steady(got)), "%s %s", step.call, step.body)
	}
}

func TestSchemaCrossesWhole(t *testing.T) {
	s := start(t)
	var schema graph.Schema
	require.NoError(t, json.Unmarshal([]byte(fullSchema), &schema))
	_, err := s.client().SchemaApply(t.Context(), schema)
	require.NoError(t, err)
	stored, err := s.db.SchemaGet(t.Context())
	require.NoError(t, err)
	assert.Equal(t, schema.Vertices, stored.Vertices)
	assert.Equal(t, schema.Edges["paid"], stored.Edges["paid"])
}

func TestJobs(t *testing.T) {
	s := start(t)
	ctx, c := t.Context(), s.client()
	_, err := c.ObjectAdd(ctx, tao.ObjectAdd{ID: "a", Type: "user", Props: `{"age":31}`})
	require.NoError(t, err)
	s.post("schema_apply", `{"vertices":{"user":{"indexes":[{"name":"by_age","on":["age"]}]}}}`)
	jobs, err := c.JobList(ctx)
	require.NoError(t, err)
	require.Len(t, jobs, 1)
	job, err := c.JobWait(ctx, jobs[0].ID)
	require.NoError(t, err)
	stored, err := s.db.JobWait(ctx, job.ID)
	require.NoError(t, err)
	assert.Equal(t, stored, job)

	want := fmt.Sprintf(`{"id":%q,"kind":"build_index","target":"user.by_age","state":"done","scanned":%d,"changed":1,"reason":"","created":_,"updated":%q}`,
		job.ID, job.Scanned, job.Updated.Format(time.RFC3339Nano))
	assert.Equal(t, `{"job":`+want+"}\n", steady(s.post("job_wait", `{"id":"`+job.ID+`"}`).body))
	assert.Equal(t, `{"jobs":[`+want+"]}\n", steady(s.post("job_list", ``).body))
	_, err = c.JobCancel(ctx, job.ID)
	assert.ErrorIs(t, err, tao.ErrConflict)
	require.NoError(t, c.IndexDrop(ctx, "user", "by_age"))
	_, err = c.ObjectFind(ctx, tao.ObjectFind{Find: graph.Find{Type: "user", Where: `{"age":31}`}})
	assert.ErrorIs(t, err, tao.ErrInvalid)
}

func TestAStatedZeroInJSONRemovesASetting(t *testing.T) {
	s := start(t)
	apply := func(settings string) reply { return s.post("schema_apply", `{"edges":{"sent":`+settings+`}}`) }
	for _, zero := range []string{`0`, `"0"`, `"0s"`} {
		apply(`{"tombstones":"1h","ttl":"1h"}`)
		for _, unstated := range []string{`null`, `{}`, `{"tombstones":null,"ttl":null}`} {
			assert.JSONEq(t, `{"changes":[]}`, apply(unstated).body)
		}
		assert.JSONEq(t, `{"changes":["removed tombstones from sent","removed ttl from sent"]}`, apply(`{"tombstones":`+zero+`,"ttl":`+zero+`}`).body)
	}
	assertError(t, apply(`{"tombstones":5}`), http.StatusBadRequest, fault.Invalid, `"edges.sent.tombstones" must be a duration`)
	assertError(t, apply(`{"tombstone":"1h"}`), http.StatusBadRequest, fault.Invalid, "one_way, tombstones, multiplicity")
}
