package server

import (
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/gremlin/graphbinary"
	"github.com/taograph/taograph/gremlin/graphson"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/message"
	"github.com/taograph/taograph/tenant"
)

var someID = uuid.NullUUID{UUID: uuid.MustParse("0b5e7a1c-3c0e-4d7f-9a51-6f1d2c3b4a59"), Valid: true}

func jsonRequest(args string) []byte {
	return []byte(`{"requestId":"` + someID.UUID.String() + `","op":"eval","processor":"","args":` + args + `}`)
}

func numbers(n int) gtype.Entry {
	list := make(gtype.List, n)
	for i := range list {
		list[i] = gtype.Int(i)
	}
	return entry("bindings", gtype.NewMap(entry("numbers", list)))
}

func TestGremlinSendsResultsInBatches(t *testing.T) {
	s := start(t).gremlin()
	sizes := func(n int, args ...gtype.Entry) (got []int) {
		s.sendScript("g.inject(numbers).unfold()", append(args, numbers(n))...)
		for {
			r := s.next()
			batch, _ := r.Data.(gtype.List)
			got = append(got, int(r.Status), len(batch))
			if r.Status != message.Partial {
				return got
			}
		}
	}
	assert.Equal(t, []int{204, 0}, sizes(0))
	assert.Equal(t, []int{200, 64}, sizes(64))
	assert.Equal(t, []int{206, 64, 200, 1}, sizes(65))
	assert.Equal(t, []int{206, 500, 200, 500}, sizes(1000, entry("batchSize", gtype.Int(500))))

	const bulked = "g.inject('a','a','a','b').barrier()"
	assert.Equal(t, "[a, a, a, b]", s.eval(bulked))
	s.sendBytecode(bulked)
	want := gtype.List{gtype.Traverser{Value: gtype.String("a"), Bulk: 3}, gtype.Traverser{Value: gtype.String("b"), Bulk: 1}}
	assert.Equal(t, want, s.last().Data)
	assert.Equal(t, "[]", s.eval("''"), "with which Java's driver tries a connection, and gets one empty string")
}

func TestGremlinAnswersInTheFormatOfTheRequest(t *testing.T) {
	s, request := start(t).gremlin(), jsonRequest(`{"gremlin":"g.inject(x)","bindings":{"x":7}}`)
	const typed, untyped = `"data":{"@type":"g:List","@value":[{"@type":"g:Int32","@value":7}]}`, `"data":[7]`
	for mediaType, want := range map[string]string{
		"": typed, graphson.MediaType: typed, "application/json": typed, graphson.MediaType + ";types=false": untyped,
	} {
		kind, frame := websocket.MessageBinary, framed(mediaType, request)
		if mediaType == "" {
			kind, frame = websocket.MessageText, request
		}
		s.write(kind, frame)
		gotKind, got, err := s.read()
		require.NoError(t, err)
		assert.Equal(t, kind, gotKind)
		assert.Contains(t, string(got), want)
	}
	console, err := graphbinary.AppendRequest(framed(graphbinary.MediaType+"-stringd", nil),
		message.Request{ID: someID, Op: "eval", Args: gtype.NewMap(entry("gremlin", gtype.String("g.inject([a:1])")))})
	require.NoError(t, err)
	s.write(websocket.MessageBinary, console)
	assert.Equal(t, gtype.List{gtype.String("{a=1}")}, s.last().Data)
}

func TestGremlinRefusesABadRequestAndGoesOn(t *testing.T) {
	r := start(t)
	s := r.gremlin()
	header := append(append([]byte{0x81}, someID.UUID[:]...), "\x00\x00\x00\x04eval\x00\x00\x00\x00"...)
	for _, c := range []struct {
		frame      []byte
		id         uuid.NullUUID
		code, text string
	}{
		{nil, uuid.NullUUID{}, "invalid_argument", "starts with the length of its media type"},
		{framed("application/vnd.gremlin-v2.0+json", jsonRequest("{}")), someID, "invalid_argument", "use GraphBinary 1"},
		{framed(graphson.MediaType, jsonRequest("{")), someID, "invalid_argument", "JSON"},
		{framed(graphson.MediaType, jsonRequest(strings.Repeat("[", 100_000))), someID, "too_large", "nested past"},
		{
			framed(graphson.MediaType, jsonRequest(`{"x":{"@type":"janusgraph:RelationIdentifier","@value":{}}}`)),
			someID, "invalid_argument", "the id of an edge is a string",
		},
		{framed(graphbinary.MediaType, append(header, 0x7f, 0xff, 0xff, 0xff)), someID, "invalid_argument", "declares a size"},
	} {
		s.write(websocket.MessageBinary, c.frame)
		s.refused(c.id, message.MalformedRequest, c.code, c.text)
	}
	invalid := func(id uuid.NullUUID, text string) { s.refused(id, message.InvalidArguments, "invalid_argument", text) }
	invalid(s.send("eval"), "lacks the argument gremlin")
	invalid(s.send("bytecode"), "lacks the argument gremlin")
	invalid(s.send("bytecode", entry("gremlin", gtype.Int(1))), "must be bytecode")
	invalid(s.send("gather"), `the op "gather"`)
	invalid(s.send("close"), "processor session")
	invalid(s.sendScript("g.V()", entry("batchSize", gtype.Int(0))), "batchSize")
	invalid(s.sendScript("g.V()", entry("evaluationTimeout", gtype.String("soon"))), "evaluationTimeout")
	invalid(s.sendScript("g.V()", entry("language", gtype.String("cypher"))), `the language "cypher"`)
	invalid(s.sendScript("g.V()", entry("materializeProperties", gtype.String("some"))), "all or tokens")
	invalid(s.sendScript("g.V()", entry("bindings", gtype.NewMap(gtype.Entry{Key: gtype.Int(1)}))), "must be strings")
	invalid(s.sendScript("g.V()", entry("aliases", gtype.NewMap(entry("h", gtype.String("g"))))), "always g")

	s.refused(s.sendScript("g.V("), message.EvaluationError, "invalid_argument", "line 1, column 5")
	s.refused(s.sendScript("g.V()", alias("nobody")), message.EvaluationError, "not_found", "nobody")
	s.refused(s.sendBytecode("g.inject(1).fail('no good')"), message.FailStep, "invalid_argument", "no good")
	s.refused(s.sendScript(endless, entry("evaluationTimeout", gtype.Int(20))), message.Timeout, "too_large", "20ms")
	s.refused(s.sendScript(billionsOfResults, entry("evaluationTimeout", gtype.Int(200))), message.Timeout, "too_large", "repeated")
	assert.Equal(t, "[1]", s.eval("g.inject(1)"))
	r.awaitNoMemory()
}

func TestGremlinGoesByTheDriver(t *testing.T) {
	r := start(t)
	r.gremlin().eval("g.addV('user').property(id,'ann').property('age',30)")
	first := func(userAgent, query string, args ...gtype.Entry) gtype.Value {
		s := r.gremlin("User-Agent", userAgent)
		s.sendScript(query, args...)
		got := s.last()
		require.Equal(t, message.Success, got.Status, got.Message)
		return got.Data.(gtype.List)[0]
	}
	const date, java37, python38 = "g.inject('2020-01-02').asDate()", "app Gremlin-Java.3.7.3 17", "app Gremlin-Python.3.8.0 3.12"
	assert.IsType(t, gtype.DateTime{}, first("curl/8", date))
	assert.IsType(t, gtype.DateTime{}, first(python38, date))
	assert.IsType(t, gtype.Date(0), first(java37, date))
	assert.IsType(t, gtype.Date(0), first("", date, entry("userAgent", gtype.String(java37))))

	const tree = "g.V('ann').tree()"
	assert.IsType(t, &gtype.Tree{}, first(java37, tree))
	assert.IsType(t, &gtype.Map{}, first(python38, tree))

	properties := func(userAgent string, args ...gtype.Entry) int {
		return len(first(userAgent, "g.V('ann')", args...).(*gtype.DetachedVertex).Properties)
	}
	assert.Equal(t, 1, properties(java37))
	assert.Zero(t, properties(java37, entry("materializeProperties", gtype.String("tokens"))))
	assert.Zero(t, properties("app Gremlin-Python.3.6.4 3.9"))

	s := r.gremlin()
	s.send("bytecode", entry("gremlin", gtype.Anonymous(gtype.NewInstruction("V"), gtype.NewInstruction("none"))))
	assert.Equal(t, message.NoContent, s.last().Status, "iterate() before 3.8")
}

func TestGremlinFindsItsTenant(t *testing.T) {
	r := start(t)
	_, err := r.db.TenantCreate(t.Context(), tenant.Spec{Name: "acme"})
	require.NoError(t, err)
	acme, _ := r.dialGremlin("/t/acme/gremlin")
	acme.eval("g.addV('shop').property(id,'one')", alias("g"))
	plain := r.gremlin()
	assert.Equal(t, "[]", plain.eval("g.V()", alias("g")))
	assert.Equal(t, "[v[one]]", plain.eval("g.V()", alias("acme")))
	assert.Equal(t, "[]", acme.eval("g.V()", alias("default")))

	key, err := r.db.KeyCreate(t.Context(), tenant.KeySpec{Tenant: "acme", Role: tenant.Read})
	require.NoError(t, err)
	own := r.gremlin("Authorization", "Bearer "+key.Secret)
	assert.Equal(t, "[v[one]]", own.eval("g.V()", alias("g")))
	own.refused(own.sendScript("g.V()", alias("default")), message.Forbidden, "forbidden", "belongs to the tenant acme")
	own.refused(own.inSession("s").sendScript("g.V()", alias("default")), message.Forbidden, "forbidden", "belongs to the tenant acme")
	own.refused(own.sendScript("g.V().drop()"), message.Forbidden, "forbidden", "role write")
	plain.sendScript("g.V()")
	assert.Equal(t, message.Authenticate, plain.last().Status, "now that the store has a key")
}

func TestGremlinKeepsOtherOriginsOut(t *testing.T) {
	r := start(t)
	for _, headers := range [][]string{
		{"Origin", "https://pages.example"},
		{"Origin", "null"},
		{"Origin", "http://127.0.0.1:1"},
		{"Sec-Fetch-Site", "cross-site"},
		{"Host", "pages.example", "Origin", "http://pages.example"},
	} {
		_, status := r.dialGremlin("/gremlin", headers...)
		assert.Equal(t, http.StatusForbidden, status, headers)
		for _, path := range []string{"/gremlin", "/"} {
			assert.Equal(t, http.StatusForbidden, r.do(http.MethodPost, path, `{"gremlin":"g.addV('user')"}`, headers...).status, headers)
		}
	}
	assert.Equal(t, http.StatusMethodNotAllowed, r.do(http.MethodGet, "/gremlin?gremlin=g.addV('user')", "").status)
	assert.Equal(t, "[0]", r.gremlin("Origin", "http://"+r.HTTPAddr()).eval("g.V().count()"), "as Java's driver sends it")
}

func TestGremlinByPost(t *testing.T) {
	r := start(t)
	post := func(path, body string, headers ...string) reply { return r.do(http.MethodPost, path, body, headers...) }
	got := post("/gremlin", `{"gremlin":"g.addV('user').property(id,name).property('age',30).id()","bindings":{"name":"ann"}}`)
	require.Equal(t, http.StatusOK, got.status, got.body)
	assert.Equal(t, "application/json", got.header.Get("Content-Type"))
	assert.Contains(t, got.body, `"data":{"@type":"g:List","@value":["ann"]}`)
	assert.Contains(t, got.body, `"token"`)

	untyped := []string{"Accept", "text/html, " + graphson.MediaType + ";types=false"}
	for _, path := range []string{"/", "/gremlin", "/t/default/gremlin"} {
		assert.Contains(t, post(path, `{"gremlin":"g.V().elementMap()","aliases":{"g":"g"}}`, untyped...).body,
			`"data":[{"id":"ann","label":"user","age":30}]`)
	}
	assert.Contains(t, post("/gremlin", `{"gremlin":"g.E()"}`, untyped...).body, `"code":200,"attributes":{}},"result":{"data":[]`)

	for _, prefix := range [][]byte{nil, framed(graphbinary.MediaType, nil)} {
		request := message.Request{ID: someID, Op: "eval", Args: gtype.NewMap(entry("gremlin", gtype.String("g.V().count()")))}
		body, err := graphbinary.AppendRequest(prefix, request)
		require.NoError(t, err)
		got = post("/gremlin", string(body), "Content-Type", graphbinary.MediaType, "Accept", graphbinary.MediaType)
		response, err := graphbinary.DecodeResponse(t.Context(), []byte(got.body))
		require.NoError(t, err)
		assert.Equal(t, someID, response.ID)
		assert.Equal(t, gtype.List{gtype.Long(1)}, response.Data)
	}

	for body, want := range map[string]string{
		``: "JSON", `[]`: "must be an object", `{}`: "lacks the argument gremlin", `{"gremlin":"g.V("}`: "column 5",
		`{"op":"eval","processor":"session","args":{"session":"s","gremlin":"g.V()"}}`: "needs a WebSocket",
	} {
		got = post("/gremlin", body)
		assert.Equal(t, http.StatusBadRequest, got.status, body)
		assert.Contains(t, got.body, want)
	}
	assert.Contains(t, post("/gremlin", `{"gremlin":"g.V()"}`, "Accept", "application/vnd.gremlin-v1.0+json").body, "not supported")
	assert.Equal(t, http.StatusNotFound, post("/t/nobody/gremlin", `{"gremlin":"g.V()"}`).status)
	assert.Regexp(t, `calls_total\{call="gremlin",tenant="default"\} [1-9]`, r.do(http.MethodGet, "/metrics", "").body)

	key := r.newKey(tenant.Read)
	assert.Equal(t, http.StatusUnauthorized, post("/gremlin", `{"gremlin":"g.V()"}`).status)
	assert.Equal(t, http.StatusOK, post("/gremlin", `{"gremlin":"g.V()"}`, "Authorization", "Bearer "+key.Secret).status)
	assert.Equal(t, http.StatusForbidden, post("/gremlin", `{"gremlin":"g.V().drop()"}`, "Authorization", "Bearer "+key.Secret).status)
	r.awaitNoMemory()
}
