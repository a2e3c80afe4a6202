package op

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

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
	_, err := NewBody(tao.AssocFeed{Where: `{"a":1,"a":2}`})
	assert.ErrorContains(t, err, `duplicate object member name "a" within "/where"`)
}

func TestAnEmptyWhereIsNone(t *testing.T) {
	for _, where := range []tao.Props{"null", "{}", " { } "} {
		body, err := NewBody(tao.AssocFeed{From: "a", Where: where})
		require.NoError(t, err)
		got, err := Decode[tao.AssocFeed](body)
		require.NoError(t, err)
		assert.Equal(t, tao.AssocFeed{From: "a"}, got)
	}
}

func TestAReplyKeepsNoPageAlive(t *testing.T) {
	page := strings.Repeat("x", 1<<10)
	request, err := NewBody(tao.Traverse{})
	require.NoError(t, err)
	body, err := request.Reply(tao.Result{
		Page: tao.Page{Assocs: []tao.Assoc{{To: page[:2], Props: tao.Props(page[:2])}}}, Path: []string{page[:2]},
		Traversed: &graph.Traversed{Paths: [][]string{{page[:2]}}},
	})
	require.NoError(t, err)
	got, err := Decode[tao.Result](body)
	require.NoError(t, err)
	for _, text := range []string{got.Assocs[0].To, string(got.Assocs[0].Props), got.Path[0], got.Traversed.Paths[0][0]} {
		assert.Equal(t, "xx", text)
		assert.NotSame(t, unsafe.StringData(page), unsafe.StringData(text))
	}
}

// A size that is too small would let a frame outgrow its stream, and one that is too large would refuse a good request.
func TestTheSizeOfABodyIsAboutThatOfItsJSON(t *testing.T) {
	for _, request := range []tao.Call{
		tao.AssocUnion{Lists: make([]tao.List, 100), Limit: 5},
		tao.AssocUnion{Lists: slices.Repeat([]tao.List{{From: "user:1", Type: strings.Repeat("\x01\"", 500)}}, 100)},
		tao.Traverse{Traversal: graph.Traversal{Steps: slices.Repeat([]graph.Step{{Dedup: true}}, 100)}},
	} {
		body, err := NewBody(request)
		require.NoError(t, err)
		assert.GreaterOrEqual(t, body.Size(), len(body.JSON()))
		assert.Less(t, body.Size(), len(body.JSON())*5/4)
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
