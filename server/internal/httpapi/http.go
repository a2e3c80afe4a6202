package httpapi

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/server/internal/decode"
	"github.com/taograph/taograph/tenant"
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

// serve answers a call of any form, within its memory and its caller's timeout.
func (a *adapter) serve(c *calls.Call, w http.ResponseWriter, r *http.Request) {
	ctx, cancel, err := withTimeout(r)
	if err != nil {
		a.refuse(w, err)
		return
	}
	defer cancel()
	lease := a.Lease(ctx, tenant.From(ctx))
	defer lease.Close()
	r = r.WithContext(memory.With(ctx, lease))
	switch c.Form {
	case calls.Unary, calls.Catalog:
		a.serveCall(c, w, r)
	case calls.Restore:
		a.serveRestore(c, w, r)
	default:
		a.serveDownload(c, w, r)
	}
}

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
	if err := unlessLate(r.Context(), c, request, reply, err); err != nil {
		writeError(w, err)
		return
	}
	writeJSON(w, http.StatusOK, reply)
}

// readRequest decodes a body, or else refuses it.
func (a *adapter) readRequest(c *calls.Call, w http.ResponseWriter, r *http.Request) (request any, ok bool) {
	var body []byte
	err := errQuery
	if r.URL.RawQuery == "" {
		body, err = a.readBody(c, w, r)
	}
	if err == nil {
		err = a.Recover(false, func() (err error) {
			request, err = decode.JSON(r.Context(), c, body)
			return err
		})
	}
	if err != nil {
		memory.From(r.Context()).Close()
		refuseUnread(w, r, a.Unread(r.Context(), tenant.From(r.Context()), err))
	}
	return request, err == nil
}

var errQuery = fault.Invalid.Errorf("a call takes nothing after ? in its URL: put its fields in the JSON body")

// readBody reads within the lease of r's context.
func (a *adapter) readBody(c *calls.Call, w http.ResponseWriter, r *http.Request) (b []byte, err error) {
	if r.ContentLength > valid.MaxRequest {
		return nil, valid.ErrRequestTooLarge
	}
	body, length := http.MaxBytesReader(w, r.Body, valid.MaxRequest), r.ContentLength
	switch coding := strings.ToLower(r.Header.Get("Content-Encoding")); coding {
	case "", "identity":
	case "gzip":
		if body, err = gzip.NewReader(body); err != nil {
			return nil, fault.Invalid.Errorf("the body cannot be read: %w", err)
		}
		length = -1
	default:
		return nil, fault.Invalid.Errorf("the Content-Encoding %s is not supported: use gzip or none", fault.Quote(coding))
	}
	ctx := r.Context()
	b, err = decode.Body(ctx, body, length, func(head []byte) error {
		return a.Precheck(ctx, tenant.From(ctx), decode.CallsInJSON(c, head))
	})
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, valid.ErrRequestTooLarge
	}
	return b, err
}

// refuseUnread answers a request whose body may still be coming. Many clients read no reply until they have sent it all,
// and would see only a broken connection. So after a refusal that is worth retrying, the rest is read and dropped.
func refuseUnread(w http.ResponseWriter, r *http.Request, err error) {
	control := http.NewResponseController(w)
	if by, _ := fault.RefusalOf(err); by == "" || control.EnableFullDuplex() != nil {
		writeError(w, err)
		return
	}
	code := wire.CodeOf(err)
	reply, _ := json.Marshal(calls.Failure{Code: code, Message: err.Error()}, wire.ReplyJSON) // two strings
	reply = append(reply, '\n')
	startReply(w)
	wire.Advise(w.Header(), err)
	w.Header().Set("Content-Type", jsonMedia)
	w.Header().Set("Content-Length", strconv.Itoa(len(reply))) // so that the reply is whole before the handler returns
	w.WriteHeader(wire.Codes[code].HTTP)
	if _, err := w.Write(reply); err == nil && control.Flush() == nil {
		_, _ = io.CopyN(io.Discard, r.Body, valid.MaxRequest) // fails only if the client has stopped sending
	}
}

// refuse answers a request that never became a call.
func (a *adapter) refuse(w http.ResponseWriter, err error) { writeError(w, a.Metrics.Failed(err)) }

func writeError(w http.ResponseWriter, err error) {
	code := wire.CodeOf(err)
	wire.Advise(w.Header(), err)
	writeJSON(w, wire.Codes[code].HTTP, calls.Failure{Code: code, Message: err.Error(), Requirement: fault.RequirementOf(err)})
}

var encoders = sync.Pool{New: func() any { return &calls.ReplyEncoder{Options: wire.ReplyJSON} }}

func writeJSON(w http.ResponseWriter, status int, reply any) {
	startReply(w)
	w.Header().Set("Content-Type", jsonMedia)
	e := encoders.Get().(*calls.ReplyEncoder)
	defer encoders.Put(e)
	out := &lateStatus{w: w, status: status}
	rest, err := e.Encode(out, reply)
	if !out.started { // which spares a reply of some length the system calls of its chunks
		w.Header().Set("Content-Length", strconv.Itoa(len(rest)))
	}
	if err == nil {
		_, err = out.Write(rest)
	}
	if err != nil {
		panic(http.ErrAbortHandler) // breaks the connection, so that half a reply cannot pass for a whole
	}
}

// lateStatus sends a status with the first write.
type lateStatus struct {
	w       http.ResponseWriter
	status  int
	started bool
}

func (l *lateStatus) Write(b []byte) (int, error) {
	if !l.started {
		l.started = true
		l.w.WriteHeader(l.status)
	}
	return l.w.Write(b)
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
