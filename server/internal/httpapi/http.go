package httpapi

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/server/internal/decode"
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

// serveCall answers a call that has a JSON body and one reply.
func (a *adapter) serveCall(c *calls.Call, w http.ResponseWriter, r *http.Request) {
	request, ok := a.readRequest(c, w, r)
	if !ok {
		return
	}
	var reply any
	err := a.Recover(true, func() (err error) {
		reply, err = a.Call(r.Context(), c, request)
		return err
	})
	if err != nil {
		writeError(w, err)
		return
	}
	writeJSON(w, http.StatusOK, reply)
}

// readRequest decodes a body, or else refuses it.
func (a *adapter) readRequest(c *calls.Call, w http.ResponseWriter, r *http.Request) (request any, ok bool) {
	body, err := readBody(w, r)
	if err == nil {
		err = a.Recover(false, func() (err error) {
			request, err = decode.JSON(c, body)
			return err
		})
	}
	if err != nil {
		a.refuse(w, err)
	}
	return request, err == nil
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

// refuse answers a request that never became a call.
func (a *adapter) refuse(w http.ResponseWriter, err error) { writeError(w, a.Metrics.Failed(err)) }

func writeError(w http.ResponseWriter, err error) {
	code := wire.CodeOf(err)
	wire.Advise(w.Header(), err)
	writeJSON(w, wire.Codes[code].HTTP, calls.Failure{Code: code, Message: err.Error()})
}

func writeJSON(w http.ResponseWriter, status int, reply any) {
	startReply(w)
	w.Header().Set("Content-Type", jsonMedia)
	w.WriteHeader(status)
	if json.MarshalEncode(jsontext.NewEncoder(w, wire.ReplyJSON), reply) != nil {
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
