package gremlinapi

import (
	"bytes"
	"context"
	"io"
	"time"

	"github.com/coder/websocket"

	"github.com/taograph/taograph/gremlin/message"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/server/internal/decode"
	"github.com/taograph/taograph/tenant"
)

// headBytes is how much of a message is read before it has memory. That is enough to tell its sender why it was refused.
const headBytes = 1 << 10

// incoming is a message that is being read.
type incoming struct {
	replyTo
	// head is its start, after the media type. rest is nil once all has been read.
	head     []byte
	headRead bool
	rest     io.Reader
	// unsupported is why its format cannot be read.
	unsupported error
}

// reading bounds the time that a client takes over a message, until the result is called.
func (s *socket) reading() (done func() bool) { return time.AfterFunc(s.timeouts.Stall, s.cancel).Stop }

func (in *incoming) readHead() {
	if in.headRead {
		return
	}
	in.head, in.headRead = make([]byte, headBytes), true
	n, err := io.ReadFull(in.rest, in.head)
	in.head = in.head[:n]
	if err != nil { // if the socket broke, the request is cut short and cannot be decoded
		in.rest = nil
	}
	if in.kind == websocket.MessageBinary {
		in.format, in.head, in.unsupported = cutMediaType(in.head)
	}
}

// read returns the whole message, for which it first takes memory from the lease of ctx.
func (s *socket) read(ctx context.Context, in *incoming, limit int64, precheck func([]byte) error) (body []byte, err error) {
	defer s.reading()()
	in.readHead()
	if in.unsupported != nil {
		return nil, in.unsupported
	}
	if in.rest == nil {
		return in.head, memory.From(ctx).Take(ctx, memory.Request(len(in.head)))
	}
	body, err = decode.Body(ctx, io.LimitReader(io.MultiReader(bytes.NewReader(in.head), in.rest), limit+1), -1, precheck)
	if err == nil && int64(len(body)) > limit {
		return nil, valid.ErrRequestTooLarge
	} else if err == nil {
		in.head, in.rest = body, nil
	}
	return body, err
}

func (s *socket) readRequest(ctx context.Context, in *incoming) (*request, error) {
	body, err := s.read(ctx, in, valid.MaxRequest, func([]byte) error {
		return s.dispatcher.Precheck(ctx, tenant.From(ctx), []*calls.Call{Call})
	})
	var m message.Request
	if err == nil {
		m, err = s.decode(ctx, in.format, body)
	}
	in.id = m.ID
	if err != nil {
		return nil, withStatus{err, message.MalformedRequest}
	}
	r, err := readRequest(m, in.format, s.driver, tenant.From(ctx))
	if err != nil {
		return nil, withStatus{err, message.InvalidArguments}
	}
	return r, nil
}

func (h *Handler) decode(ctx context.Context, f format, body []byte) (m message.Request, err error) {
	err = h.dispatcher.Recover(false, func() (err error) {
		m, err = f.decode(ctx, body)
		return err
	})
	return m, err
}

// refuseUnread drops what is left of a message, and then answers it. A client may read nothing until it has sent it all.
func (s *socket) refuseUnread(in *incoming, why error) {
	done := s.reading()
	in.readHead()
	if in.rest != nil {
		if _, err := io.Copy(io.Discard, in.rest); err != nil {
			s.cancel()
		}
	}
	done()
	if !in.id.Valid {
		in.id = in.format.requestID(in.head)
	}
	s.refuse(in.replyTo, why)
}
