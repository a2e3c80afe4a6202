package route

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao/op"
)

// oneNode is a router with the node behind it, which has a log and keeps the last request.
type oneNode struct {
	t      *testing.T
	router *Router
	head   kcv.Position
	last   op.Request
}

func newOneNode(t *testing.T) *oneNode {
	n := &oneNode{t: t, head: kcv.Position{Log: 1}}
	n.router = New(Options{Self: Member{Cluster: MainCluster}, Local: n, ReadYourWrites: true})
	return n
}

func (n *oneNode) Run(_ context.Context, r *op.Request, results []op.Result) error {
	n.last = *r
	if slices.ContainsFunc(r.After, func(t kcv.Token) bool { return t.Merge(n.head.Token()) != n.head.Token() }) {
		return fault.TokenLost.New("lost")
	}
	if r.Writes() {
		n.head.Seq++
		results[0] = op.Result{Token: n.head.Token(), ID: r.Calls[0].ID}
	}
	return nil
}

func (n *oneNode) run(r op.Request) error {
	return n.router.Run(n.t.Context(), &r, make([]op.Result, len(r.Calls)))
}

// carried runs calls, and returns the tokens that reached the node.
func (n *oneNode) carried(calls ...op.Call) []kcv.Token {
	require.NoError(n.t, n.run(op.Request{Calls: calls}))
	return n.last.After
}

var (
	addAB  = op.Call{Kind: calls.Named("assoc_add").Kind, ID: "a", To: "b"}
	countA = op.Call{Kind: calls.Named("assoc_count").Kind, ID: "a"}
	countB = op.Call{Kind: calls.Named("assoc_count").Kind, ID: "b"}
	countC = op.Call{Kind: calls.Named("assoc_count").Kind, ID: "c"}
)

func TestAReadCarriesTheTokenOfAWriteThatItMayMiss(t *testing.T) {
	for name, c := range map[string]struct {
		write op.Call
		reads []op.Call
	}{
		"the list":               {addAB, []op.Call{countA}},
		"the inverse":            {addAB, []op.Call{countB}},
		"a traversal":            {addAB, []op.Call{{Kind: calls.Named("traverse").Kind}}},
		"an object":              {op.Call{Kind: calls.Named("object_add").Kind, ID: "a"}, []op.Call{{Kind: calls.Named("object_get").Kind, ID: "a"}}},
		"a neighbour's list":     {op.Call{Kind: calls.Named("object_delete").Kind, ID: "a"}, []op.Call{countC}},
		"a batch that has reads": {addAB, []op.Call{{Kind: calls.Named("object_update").Kind, ID: "c"}, countA}},
	} {
		t.Run(name, func(t *testing.T) {
			n := newOneNode(t)
			n.carried(c.write)
			written := n.head.Token()
			assert.Equal(t, c.reads[0].Kind.Writes(), n.router.IsLocal(&op.Request{Calls: c.reads}))
			assert.Equal(t, []kcv.Token{written}, n.carried(c.reads...))
			assert.Empty(t, n.carried(c.reads[len(c.reads)-1]), "the node is known to have it")
		})
	}
}

func TestAReadOfOtherIDsCarriesAndAllocatesNothing(t *testing.T) {
	n := newOneNode(t)
	n.carried(addAB)
	assert.Empty(t, n.carried(countC))
	read := &op.Request{Calls: []op.Call{countC}}
	assert.Zero(t, testing.AllocsPerRun(100, func() { n.router.IsLocal(read) }))
}

func TestAReadWithNoRoomForATokenIsStrong(t *testing.T) {
	n := newOneNode(t)
	n.carried(addAB)
	require.NoError(t, n.run(op.Request{Calls: []op.Call{countA}, After: make([]kcv.Token, valid.MaxTokens)}))
	assert.True(t, n.last.Strong)
}

func TestOnlyACallersOwnLostTokenFailsItsRead(t *testing.T) {
	n := newOneNode(t)
	for range 3 {
		n.carried(addAB)
	}
	lost := n.head.Token()
	n.head.Seq = 0
	assert.ErrorIs(t, n.run(op.Request{Calls: []op.Call{countA}, After: []kcv.Token{lost}}), fault.TokenLost)
	assert.Empty(t, n.carried(countA))

	n.carried(addAB)
	assert.Equal(t, []kcv.Token{n.head.Token()}, n.carried(countA), "though its number is below the lost one's")
}
