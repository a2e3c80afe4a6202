package op

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/list"
	"github.com/taograph/taograph/tao"
)

func packedPage(include *tao.Include, counts []uint64, linked []bool) *Body {
	w := NewPageWriter(include)
	e := list.Edge{Place: list.Place{Time: 1, Peer: list.JoinPeer("b", "k")}, Updated: 2, Version: 3, Props: `{"n":1}`}
	w.Add("a", "likes", &e, &tao.Object{Type: "post", Version: 4, Props: `{"m":2}`}, counts, linked)
	return w.End("next")
}

func TestAPackedPageComesBackWholeOrNotAtAll(t *testing.T) {
	text := packedPage(&tao.Include{Object: true, Counts: []string{"x", "y"}, Linked: make([]tao.List, 2)}, []uint64{0, 300}, []bool{false, true}).text
	page, err := unpackPage(text)
	require.NoError(t, err)
	require.Equal(t, tao.Page{NextCursor: "next", Assocs: []tao.Assoc{{
		From: "a", Type: "likes", To: "b", Key: "k", Time: time.UnixMicro(1).UTC(), UpdateTime: time.UnixMicro(2).UTC(), Version: 3, Props: `{"n":1}`,
		Included: &tao.Included{
			Object: &tao.Object{ID: "b", Type: "post", Version: 4, Props: `{"m":2}`},
			Counts: map[string]int64{"x": 0, "y": 300}, Linked: []bool{false, true},
		},
	}}}, page)
	for n := range len(text) {
		_, err := unpackPage(text[:n])
		require.Error(t, err, "cut to %d bytes", n)
	}
	_, err = unpackPage(pageMark + "\xff\xff\xff\xff" + text[5:])
	require.Error(t, err)
}

func TestAPageGoesToAnOlderClientAsJSON(t *testing.T) {
	body, err := ReceivedBody("{}").ReplyUnpacked(packedPage(nil, nil, nil))
	require.NoError(t, err)
	require.JSONEq(t, `{"next_cursor":"next","assocs":[{"from":"a","type":"likes","to":"b","key":"k","props":{"n":1},"version":3,
		"time":"1970-01-01T00:00:00.000001Z","update_time":"1970-01-01T00:00:00.000002Z"}]}`, body.JSON())
}
