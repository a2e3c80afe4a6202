package chaos

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/tao"
)

var schema = graph.Schema{
	Vertices: map[string]graph.VertexType{"thing": {}},
	Edges:    map[string]graph.EdgeType{"has": {Inverse: "of"}},
}

var epoch = time.Now()

func now() time.Duration { return time.Since(epoch) }

// caller is a client that turns events into calls.
type caller struct {
	name string
	*client.Client

	mu  sync.Mutex
	own uint64 // the latest of its writes, which the client adds to each read
}

// A key's name says what it is.
const (
	objectKey = "object"
	edgeKey   = "edge"
	listKey   = "list"
)

func (e *event) call(after tao.Token) tao.Call {
	fresh, requestID := tao.Consistency{Strong: e.strong}, ""
	if !after.IsZero() {
		fresh.After = []tao.Token{after}
	}
	if e.retriable {
		requestID = string(e.verb) + e.value
	}
	props, object := tao.Props(`{"v":"`+e.value+`"}`), strings.HasPrefix(e.key, objectKey)
	switch {
	case e.verb == set && object:
		return tao.ObjectAdd{ID: e.key, Type: "thing", Props: props, Replace: true, RequestID: requestID}
	case e.verb == set:
		return tao.AssocAdd{From: e.key, Type: "has", To: "value", Props: props, RequestID: requestID}
	case e.verb == add:
		return tao.AssocAdd{From: e.key, Type: "has", To: e.value, RequestID: requestID}
	case e.verb == remove:
		return tao.AssocDelete{From: e.key, Type: "has", To: e.value, RequestID: requestID}
	case e.verb == get && object:
		return tao.ObjectGet{ID: e.key, Consistency: fresh}
	case e.verb == get:
		return tao.AssocGet{From: e.key, Type: "has", To: []string{"value"}, Consistency: fresh}
	case e.verb == list:
		return tao.AssocRange{From: e.key, Type: "has", Limit: 6000, Consistency: fresh}
	}
	return tao.AssocCount{From: e.key, Type: "has", Consistency: fresh}
}

// run makes the calls in one request, and fills in how each went. It returns the token of their writes.
func (c *caller) run(ctx context.Context, after tao.Token, events ...*event) tao.Token {
	var batch tao.Batch
	c.mu.Lock()
	for _, e := range events {
		e.caller, e.seq, e.start = c.name, max(c.own, seqOf(after)), now()
		batch.Calls = append(batch.Calls, e.call(after))
	}
	c.mu.Unlock()
	reply, err := c.Batch(ctx, batch)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.own = max(c.own, seqOf(reply.Token))
	for i, e := range events {
		e.end, e.err = now(), err
		if err == nil {
			e.take(reply.Results[i])
		}
	}
	return reply.Token
}

func (e *event) take(r tao.Result) {
	if e.verb == get && errors.Is(r.Err, tao.ErrNotFound) { // which is the empty value
		return
	}
	e.err = r.Err
	if e.err != nil {
		return
	}
	switch e.verb {
	case set, add, remove:
		e.seq, e.repeated = seqOf(r.Token), (e.verb == add && !r.Created) || (e.verb == remove && !r.Deleted)
	case get:
		props := r.Object.Props
		if len(r.Assocs) > 0 {
			props = r.Assocs[0].Props
		}
		e.value = strings.TrimSuffix(strings.TrimPrefix(string(props), `{"v":"`), `"}`)
	case list:
		for _, a := range r.Assocs {
			e.edges = append(e.edges, a.To)
		}
	case count:
		e.count = int(r.Count)
	}
}

// answer is what a read returned, in a form to compare.
func (e *event) answer() string {
	return fmt.Sprint(e.verb, " ", e.key, ": ", e.value, e.edges, e.count)
}

// seqOf relies on the tenant's having one log.
func seqOf(t tao.Token) (seq uint64) {
	for p := range t.Positions() {
		seq = p.Seq
	}
	return seq
}

// readsOf returns the reads that show all of some keys.
func readsOf(strong bool, keys ...string) (reads []*event) {
	for _, key := range keys {
		if strings.HasPrefix(key, listKey) {
			reads = append(reads, &event{verb: list, key: key, strong: strong}, &event{verb: count, key: key, strong: strong})
		} else {
			reads = append(reads, &event{verb: get, key: key, strong: strong})
		}
	}
	return reads
}
