package server

import (
	"context"
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/message"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/tenant"
)

func padding(bytes int) gtype.Entry {
	return entry("padding", gtype.String(strings.Repeat("x", bytes)))
}

func TestGremlinAsksForAKey(t *testing.T) {
	r := start(t)
	key := r.newKey(tenant.Write)
	s := r.gremlin()
	first, second := s.sendScript("g.addV('user')"), s.sendScript("g.addV('user')")
	challenge := s.next()
	require.Equal(t, message.Authenticate, challenge.Status)
	require.Equal(t, first, challenge.ID)
	s.sendKey("a guess")
	s.refused(first, message.Unauthorized, "unauthenticated", "key")
	s.refused(second, message.Unauthorized, "unauthenticated", "key")
	s.refused(s.sendScript("g.V()", padding(3<<20)), message.MalformedRequest, "too_large", "before its key")
	assert.Zero(t, r.db.Service().Memory().Used(), "a stranger takes nothing from the tenants")

	ids := []uuid.NullUUID{s.sendScript("g.V().count()", padding(1<<20)), s.sendScript("g.V().count()")}
	require.Equal(t, message.Authenticate, s.next().Status)
	s.sendKey(key.Secret)
	one, other := s.next(), s.next()
	assert.ElementsMatch(t, ids, []uuid.NullUUID{one.ID, other.ID})
	assert.Equal(t, gtype.List{gtype.Long(0)}, one.Data)

	basic := r.gremlin("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("ann:"+key.Secret)))
	assert.Equal(t, "[0]", basic.eval("g.V().count()"))
	_, status := r.dialGremlin("/gremlin", "Authorization", "Bearer guess")
	assert.Equal(t, http.StatusUnauthorized, status)

	r.newKey(tenant.Operator)
	running := basic.sendScript(endless, noTimeout)
	r.awaitMemory("it runs", func(used int64) bool { return used > 0 })
	_, err := r.db.KeyRevoke(t.Context(), key.ID)
	require.NoError(t, err)
	s.refused(s.sendScript("g.V()"), message.Unauthorized, "unauthenticated", "revoked")
	basic.refused(running, message.Unauthorized, "unauthenticated", "revoked")
}

func TestGremlinClosesASocketThatGivesNoKey(t *testing.T) {
	silent := start(t, func(s *Server) { s.gremlinTimeouts.Anonymous = time.Millisecond })
	silent.newKey(tenant.Read)
	_, _, err := silent.gremlin().read()
	assert.Equal(t, websocket.StatusPolicyViolation, websocket.CloseStatus(err))

	challenged := start(t, func(s *Server) { s.gremlinTimeouts.Challenge = time.Millisecond })
	challenged.newKey(tenant.Read)
	s := challenged.gremlin()
	s.sendScript("g.V()")
	for err = nil; err == nil; {
		_, _, err = s.read()
	}
	assert.Equal(t, websocket.StatusPolicyViolation, websocket.CloseStatus(err))
}

func TestGremlinAnswersManyRequestsOfASocketAtOnce(t *testing.T) {
	r := start(t)
	s := r.gremlin()
	s.sendScript(endless, noTimeout)
	const many = 600
	sent := make(chan uuid.NullUUID, many)
	go func() {
		for range many {
			sent <- s.sendScript("g.inject(1)")
		}
	}()
	pending := map[uuid.NullUUID]int{}
	for range many {
		got := s.next()
		require.Equal(t, message.Success, got.Status, got.Message)
		pending[got.ID]--
		pending[<-sent]++
	}
	for _, n := range pending {
		require.Zero(t, n)
	}
}

func TestAGremlinCallerWhoLeavesStopsTheWork(t *testing.T) {
	r := start(t)
	// The second is more than a socket may have unanswered, so the server is no longer reading it.
	for query, n := range map[string]int{endless: 1, billionsOfResults: 300} {
		s := r.gremlin()
		for range n {
			s.sendScript(query, noTimeout)
		}
		r.awaitMemory("they run", func(used int64) bool { return used >= int64(min(n, 256)*memory.CallBytes) })
		require.NoError(t, s.CloseNow())
		r.awaitNoMemory()
	}

	queued := r.gremlin().inSession("s")
	for range 300 { // and nothing is being written to it either
		queued.sendScript(endless, noTimeout)
	}
	r.awaitMemory("they wait", func(used int64) bool { return used >= 256*memory.CallBytes })
	require.NoError(t, queued.CloseNow())
	r.awaitNoMemory()

	ctx, leave := context.WithCancel(t.Context())
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+r.HTTPAddr()+"/gremlin",
		strings.NewReader(`{"gremlin":"`+endless+`","evaluationTimeout":0}`))
	require.NoError(t, err)
	go r.http.Do(post) //nolint:errcheck // it gets no reply
	r.awaitMemory("it runs", func(used int64) bool { return used > 0 })
	leave()
	r.awaitNoMemory()
}

func TestGremlinHoldsResultsBackForASlowReader(t *testing.T) {
	r := startWith(t, taograph.Options{MemoryBytes: memory.MinLimit})
	s := r.gremlin()
	s.sendScript(billionsOfResults+".constant(text)", noTimeout, entry("bindings", gtype.NewMap(entry("text", padding(50_000).Value))))
	for read := 0; read < 3*memory.MinLimit; {
		_, frame, err := s.read()
		require.NoError(t, err)
		require.Greater(t, len(frame), 50_000, "%q", frame)
		require.Less(t, r.db.Service().Memory().Used(), int64(4<<20))
		read += len(frame)
	}

	stalling := start(t, func(s *Server) { s.gremlinTimeouts.Stall = time.Second })
	s = stalling.gremlin()
	s.sendScript(billionsOfResults, noTimeout, entry("batchSize", gtype.Int(30_000)))
	require.Equal(t, message.Partial, s.next().Status)
	stalling.awaitNoMemory()
}

func TestGremlinKeepsToTheMemoryBudget(t *testing.T) {
	r := startWith(t, taograph.Options{MemoryBytes: memory.MinLimit})
	s := r.gremlin()
	s.refused(s.sendScript("g.V()", padding(5<<20)), message.MalformedRequest, "too_large", "memory")
	s.refused(s.sendScript("g.V()", entry("padding", make(gtype.List, 1<<20))), message.MalformedRequest, "too_large", "memory")
	// One value, of which the traversal itself holds only a two-hundredth.
	text := entry("bindings", gtype.NewMap(entry("text", padding(100_000).Value), numbers(200).Value.(*gtype.Map).Entries()[0]))
	s.refused(s.sendScript("g.inject(numbers).unfold().constant(text).fold()", text), message.EvaluationError, "too_large", "memory")
	got := r.do(http.MethodPost, "/gremlin", `{"gremlin":"`+billionsOfResults+`.constant('`+strings.Repeat("x", 1000)+`')"}`)
	assert.Equal(t, http.StatusRequestEntityTooLarge, got.status, got.body)
	assert.Equal(t, "[0]", s.eval("g.V().count()", padding(1<<20)))
	r.awaitNoMemory()
}

func TestAStopAnswersGremlinsRequestsAndThenClosesItsSockets(t *testing.T) {
	r := start(t)
	idle, busy := r.gremlin(), r.gremlin()
	const results = 1 << 9
	busy.sendScript("g.inject(text).repeat(union(identity(),identity()).barrier()).times(9)",
		entry("bindings", gtype.NewMap(entry("text", padding(50_000).Value))))
	first := busy.next()
	require.Equal(t, message.Partial, first.Status)
	go r.stop() //nolint:errcheck // the cleanup does

	_, _, err := idle.read()
	assert.Equal(t, websocket.StatusGoingAway, websocket.CloseStatus(err))
	rest := busy.last()
	assert.Equal(t, message.Success, rest.Status)
	assert.Equal(t, results, len(first.Data.(gtype.List))+len(rest.Data.(gtype.List)))
	_, _, err = busy.read()
	assert.Equal(t, websocket.StatusGoingAway, websocket.CloseStatus(err))

	cutting := start(t, func(s *Server) { s.stopTimeout = time.Millisecond })
	cutting.gremlin().sendScript(endless, noTimeout)
	cutting.awaitMemory("it runs", func(used int64) bool { return used > 0 })
	require.NoError(t, cutting.stop())
	cutting.awaitNoMemory()
}
