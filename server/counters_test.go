package server

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/status"

	"github.com/taograph/taograph/internal/rpc/pb"
)

func TestSumsAndTheIndexOfARequirementCrossBothProtocols(t *testing.T) {
	s, ctx := start(t), t.Context()
	api := pb.NewTaographClient(s.grpc())
	s.post("schema_apply", `{"vertices":{"counter":{}},"edges":{"pinned":{}}}`)
	s.post("object_add", `{"id":"a","type":"counter"}`)
	assert.Contains(t, s.post("object_update", `{"id":"a","increment":{"n":9007199254740992}}`).body, `"values":{"n":9007199254740992}`)
	updated, err := api.ObjectUpdate(ctx, &pb.ObjectUpdateRequest{Id: "a", Increment: `{"n":1}`})
	require.NoError(t, err)
	assert.Equal(t, `{"n":9007199254740993}`, updated.GetValues())

	assert.Contains(t, s.post("batch", `{"require":[{"from":"a","type":"pinned","count_below":0}],"calls":[]}`).body, `"requirement":0`)
	assert.NotContains(t, s.post("object_add", `{"id":"a","type":"counter"}`).body, `"requirement"`)
	_, err = api.Batch(ctx, &pb.BatchRequest{Require: []*pb.Requirement{{From: "a", Type: "pinned", CountBelow: new(int64(0))}}})
	assert.Equal(t, new(int64(0)), status.Convert(err).Details()[0].(*pb.Error).Requirement)
}
