package graph

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/graph/lookup"
)

func TestInAndNeReadOnlyWhatTheyNeedOfALongList(t *testing.T) {
	p := social(t)
	p.do(numbered(3000, func(i int) Op {
		props := Props(fmt.Sprintf(`{"status":%d}`, min(i, 5)))
		return PutEdge{From: "a", Type: "follows", To: fmt.Sprint(i), Time: time.UnixMicro(int64(i + 1)), Props: props}
	})...)
	reader, read := p.counted()
	for where, want := range map[Props]string{`{"status":{"in":[1,5]}}`: "2996", `{"status":{"ne":5}}`: "5"} {
		q, err := reader.query(t.Context(), lookup.Count, List{From: "a", Type: "follows", Where: where})
		ok(t, err)
		a, err := lookup.ReadCompound(t.Context(), read, q)
		ok(t, err)
		prints(t, a.Count, want)
	}
	require.Zero(t, read.edges)

	q, err := reader.query(t.Context(), lookup.Range, List{From: "a", Type: "follows", Where: `{"status":{"in":[1,3]}}`})
	ok(t, err)
	q.Limit = 10
	a, err := lookup.ReadCompound(t.Context(), read, q)
	ok(t, err)
	n, _ := a.Edges.Len()
	require.Equal(t, 2, n)
	require.Less(t, read.edges, 300)
}
