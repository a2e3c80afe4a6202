package server

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/message"
	"github.com/taograph/taograph/tenant"
)

const (
	commitScript, rollbackScript = "g.tx().commit()", "g.tx().rollback()"
	allIDs                       = "g.V().id().order()"
)

func addUser(id string) string { return "g.addV('user').property(id,'" + id + "')" }

func TestAGremlinSessionIsATransaction(t *testing.T) {
	r := start(t)
	outside := r.gremlin()
	s := outside.inSession("one")
	s.eval(addUser("ann"))
	assert.Equal(t, "[ann]", s.eval(allIDs))
	assert.Equal(t, "[]", outside.eval(allIDs))
	assert.Equal(t, "[]", outside.inSession("other").eval(allIDs))
	namesake := r.gremlin().inSession("one")
	assert.Equal(t, "[]", namesake.eval(allIDs), "a session belongs to its socket")
	namesake.eval(rollbackScript)
	s.sendBytecode(commitScript)
	require.Equal(t, message.NoContent, s.last().Status)
	assert.Equal(t, "[ann]", outside.eval(allIDs))

	s.eval(addUser("rolled back"))
	s.eval(rollbackScript)
	managed := entry("manageTransaction", gtype.Bool(true))
	s.eval(addUser("bob"), managed)
	assert.Equal(t, "[ann, bob]", outside.eval(allIDs))
	s.eval(addUser("cy"))
	s.eval(addUser("di"), managed)
	s.eval(addUser("failed"))
	s.refused(s.sendScript("g.inject(1).fail()", managed), message.FailStep, "invalid_argument", "fail()")
	s.eval(commitScript)
	s.eval(addUser("closed"))
	for range 2 {
		s.send("close")
		require.Equal(t, message.NoContent, s.last().Status)
	}
	s.eval(commitScript)
	assert.Equal(t, "[ann, bob, cy, di]", outside.eval(allIDs))
	s.refused(s.sendScript(allIDs, alias("acme")), message.EvaluationError, "invalid_argument", "open another")

	r.newKey(tenant.Operator)
	key := r.newKey(tenant.Write)
	id := s.sendScript(allIDs)
	require.Equal(t, message.Authenticate, s.next().Status)
	s.sendKey(key.Secret)
	s.refused(id, message.Forbidden, "forbidden", "before the socket had its key")
}

func TestAGremlinSessionRunsItsRequestsInOrder(t *testing.T) {
	s := start(t).gremlin().inSession("s")
	const n = 50
	for i := range n {
		s.sendScript(addUser(fmt.Sprint(i)) + ".V().count()")
	}
	for i := range n {
		require.Equal(t, gtype.List{gtype.Long(i + 1)}, s.last().Data)
	}
}

func TestAGremlinTransactionThatLostAPartCannotCommit(t *testing.T) {
	r := start(t)
	s := r.gremlin().inSession("s")
	for _, closed := range []bool{true, false} {
		s.eval(addUser("ann"))
		if closed {
			require.NoError(t, s.CloseNow())
		}
		s = r.gremlin().inSession("s")
		s.eval(addUser("bob"))
		s.refused(s.sendScript(commitScript), message.EvaluationError, "conflict", "lost with another socket")
	}
	s.eval(addUser("cy"))
	s.eval(commitScript)
	assert.Equal(t, "[cy]", s.eval(allIDs))

	r = start(t, func(s *Server) { s.gremlinTimeouts.Session = time.Millisecond })
	s = r.gremlin().inSession("s")
	s.eval(addUser("ann"))
	require.Eventually(t, func() bool {
		s.sendScript(allIDs)
		return s.last().Status != message.Success
	}, giveUp, 10*time.Millisecond)
	s.refused(s.sendScript(addUser("bob")), message.EvaluationError, "conflict", "idle for too long")
	s.eval(rollbackScript)
	s.eval(addUser("cy") + ".iterate();" + commitScript)
	assert.Equal(t, "[cy]", s.eval(allIDs))
}

func TestASocketHasFewSessions(t *testing.T) {
	s := start(t).gremlin()
	for i := range 16 {
		s.inSession(fmt.Sprint(i)).eval(allIDs)
	}
	s.refused(s.inSession("more").sendScript(allIDs), message.TooManyRequests, "overloaded", "limit of 16 sessions")
	s.inSession("0").send("close")
	require.Equal(t, message.NoContent, s.last().Status)
	s.inSession("more").eval(allIDs)
}
