package server

import (
	"context"
	"encoding/base64"
	"net/http"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/gremlin/graphbinary"
	"github.com/taograph/taograph/gremlin/graphson"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/message"
	"github.com/taograph/taograph/tenant"
)

// giveUp is how long a test of Gremlin waits for what should come at once.
const giveUp = 30 * time.Second

// gremlinSocket is a client that shows each message.
type gremlinSocket struct {
	*websocket.Conn
	t *testing.T
	// session, unless empty, is that of its requests.
	session string
}

// dialGremlin takes headers as pairs of name and value. It returns the status of a refusal.
func (r *running) dialGremlin(path string, headers ...string) (_ *gremlinSocket, status int) {
	o := &websocket.DialOptions{HTTPHeader: http.Header{}, HTTPClient: r.http}
	for i := 0; i < len(headers); i += 2 {
		o.HTTPHeader.Set(headers[i], headers[i+1])
	}
	o.Host = o.HTTPHeader.Get("Host")
	conn, response, err := websocket.Dial(r.t.Context(), "ws://"+r.HTTPAddr()+path, o) //nolint:bodyclose // Dial does
	require.NotNil(r.t, response, err)
	if err != nil {
		return nil, response.StatusCode
	}
	conn.SetReadLimit(-1)
	r.t.Cleanup(func() { _ = conn.CloseNow() })
	return &gremlinSocket{Conn: conn, t: r.t}, response.StatusCode
}

func (r *running) gremlin(headers ...string) *gremlinSocket {
	r.t.Helper()
	s, status := r.dialGremlin("/gremlin", headers...)
	require.Equal(r.t, http.StatusSwitchingProtocols, status)
	return s
}

func (s *gremlinSocket) inSession(name string) *gremlinSocket {
	return &gremlinSocket{Conn: s.Conn, t: s.t, session: name}
}

func entry(name string, v gtype.Value) gtype.Entry {
	return gtype.Entry{Key: gtype.String(name), Value: v}
}

func alias(source string) gtype.Entry {
	return entry("aliases", gtype.NewMap(entry("g", gtype.String(source))))
}

func framed(mediaType string, body []byte) []byte {
	return append(append([]byte{byte(len(mediaType))}, mediaType...), body...)
}

func (s *gremlinSocket) write(kind websocket.MessageType, data []byte) {
	s.t.Helper()
	require.NoError(s.t, s.Write(s.t.Context(), kind, data))
}

func (s *gremlinSocket) send(op string, args ...gtype.Entry) uuid.NullUUID {
	s.t.Helper()
	r := message.Request{ID: uuid.NullUUID{UUID: uuid.New(), Valid: true}, Op: op, Args: gtype.NewMap(args...)}
	if s.session != "" {
		r.Processor = "session"
		r.Args.Put(gtype.String("session"), gtype.String(s.session))
	}
	frame, err := graphbinary.AppendRequest(framed(graphbinary.MediaType, nil), r)
	require.NoError(s.t, err)
	s.write(websocket.MessageBinary, frame)
	return r.ID
}

func (s *gremlinSocket) sendScript(query string, args ...gtype.Entry) uuid.NullUUID {
	s.t.Helper()
	return s.send("eval", append(args, entry("gremlin", gtype.String(query)))...)
}

func (s *gremlinSocket) sendBytecode(query string, args ...gtype.Entry) uuid.NullUUID {
	s.t.Helper()
	script, err := gremlin.Parse(query, nil, gtype.V38)
	require.NoError(s.t, err)
	return s.send("bytecode", append(args, entry("gremlin", script[0]))...)
}

func (s *gremlinSocket) sendKey(secret string) {
	s.t.Helper()
	s.send("authentication", entry("sasl", gtype.String(base64.StdEncoding.EncodeToString([]byte("\x00ann\x00"+secret)))))
}

func (s *gremlinSocket) read() (websocket.MessageType, []byte, error) {
	ctx, cancel := context.WithTimeout(s.t.Context(), giveUp)
	defer cancel()
	return s.Read(ctx)
}

// next returns the next response, in either format.
func (s *gremlinSocket) next() message.Response {
	s.t.Helper()
	_, data, err := s.read()
	require.NoError(s.t, err)
	decode := graphbinary.DecodeResponse
	if data[0] == '{' {
		decode = graphson.DecodeResponse
	}
	r, err := decode(s.t.Context(), data)
	require.NoError(s.t, err)
	return r
}

// last returns the last response to a request, with the results of them all.
func (s *gremlinSocket) last() message.Response {
	s.t.Helper()
	var all gtype.List
	for {
		r := s.next()
		batch, _ := r.Data.(gtype.List)
		all = append(all, batch...)
		if r.Status != message.Partial {
			r.Data = all
			return r
		}
	}
}

// eval returns the results of a script as text.
func (s *gremlinSocket) eval(query string, args ...gtype.Entry) string {
	s.t.Helper()
	id := s.sendScript(query, args...)
	r := s.last()
	require.Equal(s.t, id, r.ID)
	require.Contains(s.t, []message.Status{message.Success, message.NoContent}, r.Status, r.Message)
	return gtype.Text(r.Data)
}

// refused requires that the next request to end has failed.
func (s *gremlinSocket) refused(id uuid.NullUUID, status message.Status, code, text string) {
	s.t.Helper()
	r := s.last()
	require.Contains(s.t, r.Message, text)
	require.Equal(s.t, status, r.Status, r.Message)
	require.Equal(s.t, id, r.ID)
	got, _ := r.Attributes.Get(gtype.String("code"))
	require.Equal(s.t, gtype.String(code), got, r.Message)
}

func (r *running) awaitMemory(what string, done func(used int64) bool) {
	r.t.Helper()
	require.Eventually(r.t, func() bool { return done(r.db.Service().Memory().Used()) }, giveUp, time.Millisecond, what)
}

func (r *running) awaitNoMemory() {
	r.t.Helper()
	r.awaitMemory("all memory is given back", func(used int64) bool { return used == 0 })
}

func (r *running) newKey(role tenant.Role) tenant.Key {
	r.t.Helper()
	key, err := r.db.KeyCreate(r.t.Context(), tenant.KeySpec{Role: role})
	require.NoError(r.t, err)
	return key
}

const (
	// endless runs until it is stopped, and has no results.
	endless = "g.inject(1).repeat(identity()).until(is(2))"
	// billionsOfResults has one traverser, with a bulk of 2^40.
	billionsOfResults = "g.inject('a').repeat(union(identity(),identity()).barrier()).times(40)"
)

// noTimeout leaves a request to end in some other way.
var noTimeout = entry("evaluationTimeout", gtype.Int(0))
