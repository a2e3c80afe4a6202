package server

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/internal/valid"
)

// These bound a slow client. They do not bound the work of a call, since check can take hours.
const (
	headerTimeout = 10 * time.Second
	bodyTimeout   = time.Minute
	replyTimeout  = time.Minute
	idleTimeout   = 2 * time.Minute
)

const (
	jsonMedia  = "application/json"
	linesMedia = "application/x-ndjson"
	fileMedia  = "application/octet-stream"
)

func (s *Server) serveCall(c *call) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := readBody(w, r)
		if err != nil {
			s.refuse(w, err)
			return
		}
		var reply any
		err = s.contain(func() (err error) {
			reply, err = c.serveJSON(r.Context(), s, body)
			return err
		})
		if err != nil {
			writeError(w, err)
			return
		}
		writeJSON(w, http.StatusOK, reply)
	}
}

func readBody(w http.ResponseWriter, r *http.Request) (b []byte, err error) {
	if r.URL.RawQuery != "" {
		return nil, fault.Invalid.Errorf("a call takes nothing after ? in its URL: put its fields in the JSON body")
	}
	if r.ContentLength > valid.MaxRequest {
		return nil, valid.ErrRequestTooLarge
	}
	body := http.MaxBytesReader(w, r.Body, valid.MaxRequest)
	switch coding := strings.ToLower(r.Header.Get("Content-Encoding")); coding {
	case "", "identity":
	case "gzip":
		body, err = gzip.NewReader(body)
		body = http.MaxBytesReader(w, body, valid.MaxRequest)
	default:
		return nil, fault.Invalid.Errorf("the Content-Encoding %s is not supported: use gzip or none", fault.Quote(coding))
	}
	if err == nil {
		b, err = io.ReadAll(body)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, valid.ErrRequestTooLarge
	} else if err != nil {
		return nil, fault.Invalid.Errorf("the body cannot be read: %w", err)
	}
	return b, nil
}

type errorReply struct {
	Code    fault.Code `json:"code"`
	Message string     `json:"message"`
}

// refuse answers a request that never became a call.
func (s *Server) refuse(w http.ResponseWriter, err error) { writeError(w, s.metrics.failed(err)) }

func writeError(w http.ResponseWriter, err error) {
	code := wire.CodeOf(err)
	wire.Advise(w.Header(), err)
	writeJSON(w, wire.Codes[code].HTTP, errorReply{code, err.Error()})
}

var encodingOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))

func writeJSON(w http.ResponseWriter, status int, reply any) {
	startReply(w)
	w.Header().Set("Content-Type", jsonMedia)
	w.WriteHeader(status)
	if json.MarshalEncode(jsontext.NewEncoder(w, encodingOptions), reply) != nil {
		panic(http.ErrAbortHandler) // breaks the connection, so that half a reply cannot pass for a whole
	}
}

func text(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		startReply(w)
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, body) // fails only if the client has gone
	}
}

func startReply(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(replyTimeout)) // fails only if the client has gone
}
