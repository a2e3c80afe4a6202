package sdk

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

// proxy stands before a server, and does to each request what a test in another language has asked for.
//
//	PUT /NAME        takes a list of faults, one for each coming request. Later ones pass
//	GET /NAME        gives the requests so far
//	/NAME/...        is the server
//
// The faults:
//
//	pass
//	drop_request     closes the connection
//	drop_reply       does so after the server has answered
//	lines N          does so after N lines of the reply
//	until TEXT       does so after the line that holds the text
//	hang             waits until the client closes it
//	freeze           is hang, for every later request too
//	overloaded N     refuses, with a Retry-After
//	unavailable      refuses
//	doubtful_member  answers a batch of one call with outcome_unknown, after the server has run it
//	bad_gateway      answers as a proxy does whose server has gone
type proxy struct {
	upstream string
	client   *http.Client

	mu     sync.Mutex
	routes map[string]*route
}

type route struct {
	faults   []string
	requests []*request
}

type request struct {
	Call    string `json:"call"`
	Body    string `json:"body"`
	Timeout string `json:"timeout"`
	At      int64  `json:"at_ms"`
	// Gone is set once the client has closed the connection of a request that hung.
	Gone bool `json:"gone"`
}

func startProxy(t *testing.T, upstream string, config *tls.Config) (url string) {
	p := &proxy{upstream: upstream, client: &http.Client{Transport: &http.Transport{TLSClientConfig: config}}, routes: map[string]*route{}}
	mux := http.NewServeMux()
	mux.HandleFunc("PUT /{name}", p.script)
	mux.HandleFunc("GET /{name}", p.report)
	mux.HandleFunc("/{name}/{path...}", p.serve)
	s := httptest.NewServer(mux)
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
		p.client.CloseIdleConnections()
	})
	return s.URL
}

func (p *proxy) script(w http.ResponseWriter, r *http.Request) {
	next := new(route)
	if err := json.UnmarshalRead(r.Body, &next.faults); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.routes[r.PathValue("name")] = next
}

func (p *proxy) report(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = json.MarshalWrite(w, p.routes[r.PathValue("name")].requests) // fails only if the test has gone
}

// next notes a request, and returns its fault. A probe of health has none of its own.
func (p *proxy) next(r *http.Request, body []byte) (fault string, noted *request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	route := p.routes[r.PathValue("name")]
	noted = &request{Call: path.Base(r.URL.Path), Timeout: r.Header.Get("Taograph-Timeout"), At: time.Now().UnixMilli()}
	noted.Body = strings.ToValidUTF8(string(body), "?")
	if len(route.faults) > 0 && route.faults[0] == "freeze" {
		return "hang", noted
	}
	if noted.Call == "healthz" {
		return "pass", noted
	}
	route.requests = append(route.requests, noted)
	if len(route.faults) > 0 {
		fault, route.faults = route.faults[0], route.faults[1:]
	}
	return fault, noted
}

func (p *proxy) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	fault, noted := p.next(r, body)
	fault, argument, _ := strings.Cut(fault, " ")
	switch fault {
	case "drop_request":
		panic(http.ErrAbortHandler)
	case "hang":
		<-r.Context().Done()
		p.mu.Lock()
		defer p.mu.Unlock()
		noted.Gone = true
	case "overloaded":
		w.Header().Set("Retry-After", argument)
		http.Error(w, `{"code":"overloaded","message":"too many"}`, http.StatusTooManyRequests)
	case "unavailable":
		http.Error(w, `{"code":"unavailable","message":"the server is stopping"}`, http.StatusServiceUnavailable)
	case "bad_gateway":
		http.Error(w, "<h1>Bad Gateway</h1>", http.StatusBadGateway)
	case "doubtful_member":
		p.forward(httptest.NewRecorder(), r, body, -1, "")
		_, _ = io.WriteString(w, `{"results":[{"code":"outcome_unknown","message":"the commit was lost"}],"token":""}`)
	case "drop_reply":
		p.forward(w, r, body, 0, "")
	case "lines":
		lines, _ := strconv.Atoi(argument)
		p.forward(w, r, body, lines, "")
	default:
		p.forward(w, r, body, -1, argument)
	}
}

// forward passes on so many lines of the reply, or all if that is negative, and none after one that holds last.
func (p *proxy) forward(w http.ResponseWriter, r *http.Request, body []byte, lines int, last string) {
	out, err := http.NewRequestWithContext(r.Context(), r.Method, p.upstream+"/"+r.PathValue("path"), bytes.NewReader(body))
	if err != nil {
		panic(err)
	}
	out.Header, out.URL.RawQuery = r.Header, r.URL.RawQuery
	reply, err := p.client.Do(out)
	if err != nil || lines == 0 {
		panic(http.ErrAbortHandler)
	}
	defer reply.Body.Close()
	maps.Copy(w.Header(), reply.Header)
	w.WriteHeader(reply.StatusCode)
	for in := bufio.NewReader(reply.Body); lines != 0; lines-- {
		line, err := in.ReadBytes('\n')
		_, _ = w.Write(line) // if the client has gone, the next read fails
		_ = http.NewResponseController(w).Flush()
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil || last != "" && bytes.Contains(line, []byte(last)) {
			break
		}
	}
	panic(http.ErrAbortHandler)
}
