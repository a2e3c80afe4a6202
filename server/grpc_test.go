package server

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tao"
)

func addCall(m *pb.AssocAddRequest) *pb.Call { return &pb.Call{Call: &pb.Call_AssocAdd{AssocAdd: m}} }

func TestUnaryCalls(t *testing.T) {
	ctx, rpc := t.Context(), pb.NewTaographClient(start(t).grpc())
	_, err := rpc.TenantCreate(ctx, &pb.TenantCreateRequest{Name: "acme"})
	require.NoError(t, err)
	schema := &pb.SchemaApplyRequest{Tenant: "acme"}
	wire.ToProto(testSchema, schema)
	_, err = rpc.SchemaApply(ctx, schema)
	require.NoError(t, err)

	const props = `{"n":9223372036854775807}`
	at := time.Date(2024, 5, 1, 12, 0, 0, 1000, time.UTC)
	added, err := rpc.AssocAdd(ctx, &pb.AssocAddRequest{Tenant: "acme", From: "a", Type: "follows", To: "b", Time: timestamppb.New(at), Props: props})
	require.NoError(t, err)
	assert.True(t, added.Created)
	page, err := rpc.AssocRange(ctx, &pb.AssocRangeRequest{Tenant: "acme", From: "b", Type: "followed_by", After: []string{added.Token}})
	require.NoError(t, err)
	require.Len(t, page.Assocs, 1)
	var got tao.Assoc
	require.NoError(t, wire.FromProto(page.Assocs[0], &got))
	assert.Equal(t, tao.Assoc{From: "b", Type: "followed_by", To: "a", Time: at, Props: props, UpdateTime: got.UpdateTime, Version: 1}, got)

	count, err := rpc.AssocCount(ctx, &pb.AssocCountRequest{From: "a", Type: "follows"})
	require.NoError(t, err)
	assert.Zero(t, count.Count, "the default tenant is another")

	batch, err := rpc.Batch(ctx, &pb.BatchRequest{Tenant: "acme", Calls: []*pb.Call{
		addCall(&pb.AssocAddRequest{From: "a", Type: "follows", To: "c"}),
		{Call: &pb.Call_ObjectGet{ObjectGet: &pb.ObjectGetRequest{Id: "a"}}},
		{Call: &pb.Call_AssocCount{AssocCount: &pb.AssocCountRequest{Tenant: "acme", From: "a", Type: "follows"}}},
	}})
	require.NoError(t, err)
	require.Len(t, batch.Results, 3)
	assert.NotEmpty(t, batch.Token)
	assert.Equal(t, batch.Token, batch.Results[0].GetAssocAdd().GetToken())
	assert.Equal(t, "not_found", batch.Results[1].GetError().GetCode())
	assert.EqualValues(t, 2, batch.Results[2].GetAssocCount().GetCount())
}

// nested returns a traversal of so many steps, each inside the one before.
func nested(steps int) *pb.TraverseRequest {
	step := &pb.Step{Out: []string{"follows"}}
	for range steps - 1 {
		step = &pb.Step{Repeat: &pb.Repeat{Steps: []*pb.Step{step}, Times: 1}}
	}
	return &pb.TraverseRequest{Start: []string{"a"}, Steps: []*pb.Step{step}}
}

func TestEachTraversalMayHaveTheMostSteps(t *testing.T) {
	s := start(t)
	s.post("assoc_add", `{"from":"a","type":"follows","to":"b"}`)
	call := &pb.Call{Call: &pb.Call_Traverse{Traverse: nested(valid.MaxSteps)}}
	got, err := pb.NewTaographClient(s.grpc()).Batch(t.Context(), &pb.BatchRequest{Calls: []*pb.Call{call, call}})
	require.NoError(t, err)
	assert.Equal(t, []string{"b"}, got.Results[1].GetTraverse().GetIds())
	var traversal tao.Traverse
	require.NoError(t, wire.FromProto(nested(valid.MaxSteps), &traversal))
	body, err := json.Marshal(traversal)
	require.NoError(t, err)
	assert.JSONEq(t, `{"ids":["b"],"count":1,"visited":1}`, s.post("traverse", string(body)).body)
}

func TestBadUnaryRequestsChangeNothing(t *testing.T) {
	s := start(t)
	conn := s.grpc()
	edge := func() *pb.AssocAddRequest { return &pb.AssocAddRequest{From: "a", Type: "follows", To: "b"} }
	withField := func(number protowire.Number, value string) *pb.AssocAddRequest {
		m := edge()
		m.ProtoReflect().SetUnknown(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), value))
		return m
	}
	after := func(c *pb.Call) *pb.BatchRequest { return &pb.BatchRequest{Calls: []*pb.Call{addCall(edge()), c}} }
	for _, c := range []struct {
		request proto.Message
		code    fault.Code
		message string
	}{
		{withField(99, "x"), fault.Invalid, "the field 99 of AssocAddRequest is unknown"},
		{withField(4, "\xff"), fault.Invalid, "not UTF-8"},
		{&pb.AssocAddRequest{Time: &timestamppb.Timestamp{Nanos: -1}}, fault.Invalid, `the field "time" must be a time`},
		{&pb.AssocAddRequest{Props: strings.Repeat(" ", valid.MaxRequest)}, fault.TooLarge, "64 MiB"},
		{&pb.AssocCountRequest{After: []string{"nonsense"}}, fault.Invalid, "is damaged"},
		{&pb.AssocGetRequest{To: make([]string, 1e5)}, fault.Invalid, `the field "to": the list is past the limit of 6000`},
		{nested(valid.MaxSteps + 1), fault.Invalid, "limit of 100 steps"},
		{&pb.TraverseRequest{Timeout: &durationpb.Duration{Seconds: 1, Nanos: -1}}, fault.Invalid, `the field "timeout"`},
		{&pb.ObjectFindRequest{Type: "user", Where: "{"}, fault.Invalid, "where"},
		{&pb.AssocCountRequest{From: "a", Type: "follows", Where: "[]"}, fault.Invalid, "where must be a JSON object"},
		{&pb.WatchRequest{After: []string{"nonsense"}}, fault.Invalid, `the field "after"`},
		{&pb.ObjectExportRequest{}, fault.Invalid, "id is missing"},
		{&pb.BackupRequest{Tenant: "nobody"}, fault.NotFound, "no tenant nobody"},
		{&pb.RestoreRequest{Data: []byte("nonsense")}, fault.Invalid, "backup"},
		{&pb.StatsRequest{Tenant: "nobody"}, fault.NotFound, "no tenant nobody"},
		{after(addCall(withField(99, "x"))), fault.Invalid, "the field 99 of AssocAddRequest is unknown"},
		{after(&pb.Call{}), fault.Invalid, "calls[1]: it names no call"},
		{after(addCall(&pb.AssocAddRequest{Tenant: "acme"})), fault.Invalid, `calls[1]: its tenant "acme" is not that of the batch`},
		{&pb.BatchRequest{Calls: slices.Repeat([]*pb.Call{addCall(edge())}, valid.MaxBatch+1)}, fault.TooLarge, "limit of 10000 calls"},
	} {
		method := strings.TrimSuffix(string(proto.MessageName(c.request).Name()), "Request")
		err := wire.FromStatus(conn.Invoke(t.Context(), "/taograph.v1.Taograph/"+method, c.request, &pb.Error{}))
		assert.ErrorIs(t, err, c.code, c.message)
		assert.ErrorContains(t, err, c.message)
	}
	assert.JSONEq(t, `{"vertices":0,"edges":0,"problems":[]}`, s.post("check", "").body)
}

func TestGRPCStatuses(t *testing.T) {
	s := start(t, failAsAsked)
	rpc, c := pb.NewTaographClient(s.grpc()), s.client()
	for code, want := range map[fault.Code]codes.Code{
		fault.Invalid: codes.InvalidArgument, fault.TooLarge: codes.OutOfRange, fault.Forbidden: codes.PermissionDenied,
		fault.NotFound: codes.NotFound, fault.Conflict: codes.Aborted, fault.TokenLost: codes.FailedPrecondition,
		fault.Overloaded: codes.ResourceExhausted, fault.Unavailable: codes.Unavailable, fault.OutcomeUnknown: codes.Unknown,
		fault.Corrupt: codes.DataLoss, fault.Internal: codes.Internal,
	} {
		_, err := rpc.ObjectGet(t.Context(), &pb.ObjectGetRequest{Id: string(code)})
		assert.Equal(t, want, status.Code(err))
		assert.ErrorIs(t, wire.FromStatus(err), code)
		_, err = c.ObjectGet(t.Context(), tao.ObjectGet{ID: string(code)})
		assert.ErrorIs(t, err, code)
	}
}

func TestExportFitsDefaultMessageSize(t *testing.T) {
	s := start(t)
	const edges = 100
	props := tao.Props(`{"pad":"` + strings.Repeat("x", 60<<10) + `"}`)
	var b tao.Batch
	var want, got []string
	for i := range edges {
		want = append(want, fmt.Sprintf("%03d", i))
		b.Calls = append(b.Calls, tao.AssocAdd{From: want[i], Type: "blocks", To: "b", Props: props})
	}
	_, err := s.db.Batch(t.Context(), b)
	require.NoError(t, err)
	chunks, err := pb.NewTaographClient(s.grpc()).ExportEdges(t.Context(), &pb.ExportEdgesRequest{Type: "blocks"})
	require.NoError(t, err)
	for {
		chunk, err := chunks.Recv()
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		for _, a := range chunk.Assocs {
			got = append(got, a.From)
		}
	}
	assert.Equal(t, want, got)
}

func TestReflection(t *testing.T) {
	info, err := reflectionpb.NewServerReflectionClient(start(t).grpc()).ServerReflectionInfo(t.Context())
	require.NoError(t, err)
	ask := &reflectionpb.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: "taograph.v1.Taograph"}
	require.NoError(t, info.Send(&reflectionpb.ServerReflectionRequest{MessageRequest: ask}))
	r, err := info.Recv()
	require.NoError(t, err)
	assert.NotEmpty(t, r.GetFileDescriptorResponse().GetFileDescriptorProto())
}
