package op

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao"
)

func TestARequestWithoutJSONIsRefusedInProcessToo(t *testing.T) {
	loop := &graph.Repeat{}
	loop.Steps = []graph.Step{{Repeat: loop}, {Repeat: loop}}
	for name, request := range map[string]tao.Call{
		"text":  tao.Traverse{Traversal: graph.From("a").Remember("\xff")},
		"where": tao.AssocFeed{Where: "{"},
		"time":  tao.AssocFeed{High: time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC)},
		"cycle": tao.Traverse{Traversal: graph.Traversal{Steps: loop.Steps}},
	} {
		_, err := NewBody(request)
		assert.ErrorIs(t, err, fault.Invalid, name)
	}
}

// The limit on a request keeps its frame within that of a stream.
func TestTheSizeOfABodyCoversItsJSON(t *testing.T) {
	for _, id := range []string{"", "user:1", strings.Repeat("\x01\"", 500)} {
		lists := make([]tao.List, 100)
		for i := range lists {
			lists[i].From = id
		}
		body, err := NewBody(tao.AssocUnion{Lists: lists, Limit: 5})
		require.NoError(t, err)
		assert.GreaterOrEqual(t, body.Size(), len(body.JSON()))
		assert.Less(t, body.Size(), 3*len(body.JSON()))
	}
}

func TestAReplyGoesAsItsRequestCame(t *testing.T) {
	want := tao.Result{Traversed: &graph.Traversed{IDs: []string{}}}
	body, err := ReceivedBody("{}").Reply(want)
	require.NoError(t, err)
	assert.JSONEq(t, `{"traversed":{"ids":[]}}`, body.JSON())
	got, err := Decode[tao.Result](body)
	require.NoError(t, err)
	assert.Equal(t, want, got)
	_, err = Decode[tao.Traverse](ReceivedBody(`{"later":1}`))
	assert.ErrorIs(t, err, fault.Invalid)
	_, err = Decode[tao.Traverse](nil)
	assert.ErrorIs(t, err, fault.Invalid)
}

func TestOnlyARepeatHasTheSameHash(t *testing.T) {
	hash := func(id string) uint64 {
		body, err := NewBody(tao.Traverse{Traversal: graph.From(id).Out("follows")})
		require.NoError(t, err)
		return body.Hash()
	}
	first := hash("a")
	assert.Equal(t, first, hash("a"))
	assert.NotEqual(t, first, hash("b"))
}
