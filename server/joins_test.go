package server

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/rpc/pb"
)

func TestJoinsOverHTTPAndGRPC(t *testing.T) {
	s := start(t)
	s.post("batch", `{"atomic": true, "calls": [{"object_add": {"id": "b", "type": "user"}},
		{"assoc_add": {"from": "a", "type": "follows", "to": "b", "time": "2024-01-02T00:00:00Z"}},
		{"assoc_add": {"from": "a", "type": "follows", "to": "c", "time": "2024-01-01T00:00:00Z"}}]}`)
	const lists = `"lists": [{"from": "a", "type": "follows"}, {"from": "z", "type": "follows"}]`
	varying := regexp.MustCompile(`"from":"a","type":"follows",|,"(update_)?time":"[^"]+"|,"props":{}|,"version":\d+`)
	for _, c := range []struct{ call, body, want string }{
		{
			"assoc_range",
			`{"from": "a", "type": "follows", "include": {"object": true, "counts": ["follows"], "linked": [{"from": "z", "type": "follows"}]}}`,
			`{"next_cursor": "", "assocs": [{"to": "b", "object": {"id": "b", "type": "user"}, "counts": {"follows": 0}, "linked": [false]},
				{"to": "c", "counts": {"follows": 0}, "linked": [false]}]}`,
		},
		{"assoc_union", `{` + lists + `, "include": {}, "to_where": {}, "except": []}`, `{"next_cursor": "", "assocs": [{"to": "b"}, {"to": "c"}]}`},
		{"assoc_intersect", `{` + lists + `}`, `{"next_cursor": "", "assocs": []}`},
		{"assoc_intersect", `{` + lists + `, "count": true}`, `{"count": 0}`},
		{"batch", `{"calls": [{"assoc_union": {` + lists + `, "count": true}}]}`, `{"results": [{"count": 2}], "token": ""}`},
	} {
		assert.JSONEq(t, c.want, varying.ReplaceAllString(s.post(c.call, c.body).body, ""), c.body)
	}

	rpc, mine := pb.NewTaographClient(s.grpc()), &pb.List{From: "a", Type: "follows"}
	page, err := rpc.AssocRange(t.Context(), &pb.AssocRangeRequest{
		From: "a", Type: "follows", ToWhere: `{"flagged": {"ne": true}}`,
		Include: &pb.Include{Object: true, Counts: []string{"followed_by"}, Linked: []*pb.List{mine}},
	})
	require.NoError(t, err)
	require.Len(t, page.Assocs, 2)
	assert.Equal(t, "user", page.Assocs[0].Object.GetType())
	assert.Nil(t, page.Assocs[1].Object)
	assert.Equal(t, map[string]int64{"followed_by": 1}, page.Assocs[1].Counts)
	assert.Equal(t, []bool{true}, page.Assocs[1].Linked)
	counted, err := rpc.AssocDifference(t.Context(), &pb.AssocDifferenceRequest{Lists: []*pb.List{mine, mine}, Count: true})
	require.NoError(t, err)
	assert.Equal(t, new(int64(0)), counted.Count)
}
