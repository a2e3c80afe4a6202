package gremlinapi

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/message"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/server/internal/dispatch"
)

// With SASL, a driver sends requests before its key. The first is answered with a challenge, and they all wait, not yet
// decoded, for the key. Only one is challenged, since Java's driver can answer no second.

const (
	// maxWaitingBytes bounds the requests that wait, each of which counts as at least headBytes.
	maxWaitingBytes = 2 << 20
	// maxLoginBytes bounds the message that has the key.
	maxLoginBytes = 4 << 10
)

var errTooMuchWaiting = fault.TooLarge.Errorf("a socket may send %d MiB before its key: start with one small request, "+
	"or send the key in an Authorization header", maxWaitingBytes>>20)

// login is a socket's way to a key. Once it has one, it never takes another.
type login struct {
	hasKey  bool
	address string
	// deadline closes the socket. It is nil while the key is valid.
	deadline   *time.Timer
	challenged bool

	waiting []*incoming
	bytes   int
	lease   *memory.Lease // of those that wait
}

// end stops the deadline, and drops the requests that wait.
func (l *login) end() {
	if l.deadline != nil {
		l.deadline.Stop()
	}
	l.deadline = nil
	l.drop()
}

func (l *login) drop() {
	l.lease.Close()
	l.waiting, l.bytes, l.lease = nil, 0, nil
}

// checkKey returns why the socket's key is not valid now, or nil.
func (s *socket) checkKey() error {
	_, err := dispatch.Key(s.caller)
	if errors.Is(err, fault.Unauthenticated) && s.login.deadline == nil {
		s.login.deadline = time.AfterFunc(s.timeouts.Anonymous, func() {
			s.close(websocket.StatusPolicyViolation, "the socket has no valid key")
		})
	}
	return err
}

func (s *socket) receiveAnonymous(in *incoming) {
	lease := s.anonymous.Lease(s.login.address)
	defer lease.Close()
	ctx := memory.With(s.open, lease)
	body, err := s.read(ctx, in, maxWaitingBytes, func([]byte) error { return nil })
	if errors.Is(err, fault.TooLarge) {
		err = errTooMuchWaiting
	}
	if err == nil && len(body) <= maxLoginBytes && bytes.Contains(body, []byte(opAuthentication)) {
		if m, err := s.decode(ctx, in.format, body); err == nil && m.Op == opAuthentication {
			in.id = m.ID
			s.authenticate(in.replyTo, m)
			return
		}
	}
	if err == nil {
		err = s.keepWaiting(in)
	}
	if err != nil {
		lease.Close()
		s.refuseUnread(in, withStatus{s.dispatcher.Metrics.Failed(err), message.MalformedRequest})
	}
}

func (s *socket) keepWaiting(in *incoming) error {
	l, size := &s.login, max(len(in.head), headBytes)
	if l.bytes+size > maxWaitingBytes {
		return errTooMuchWaiting
	}
	if l.lease == nil {
		l.lease = s.anonymous.Lease(l.address)
	}
	if err := l.lease.TryTake(size); err != nil {
		return err
	}
	in.head = bytes.Clone(in.head) // without its spare room
	in.id = in.format.requestID(in.head)
	l.waiting, l.bytes = append(l.waiting, in), l.bytes+size
	if !l.challenged {
		l.challenged = true
		l.deadline.Reset(s.timeouts.Challenge)
	}
	if len(l.waiting) == 1 {
		s.respond(in.replyTo, message.Response{Status: message.Authenticate, Message: "this server needs a key, as the password"})
	}
	return nil
}

// authenticate answers the requests that wait. Some drivers give the message with the key an id of its own, which gets no answer.
func (s *socket) authenticate(from replyTo, m message.Request) {
	waiting := s.login.waiting
	caller, err := s.identify(m)
	if err != nil {
		err = s.dispatcher.Metrics.Failed(err)
		if len(waiting) == 0 {
			s.refuse(from, err)
		}
		for _, in := range waiting {
			s.refuse(in.replyTo, err)
		}
		s.login.drop()
		return
	}
	s.caller, s.login.hasKey = caller, true
	s.login.deadline.Stop()
	if len(waiting) == 0 {
		s.respond(from, message.Response{Status: message.NoContent})
	}
	for _, in := range waiting {
		s.start(in)
	}
	s.login.end()
}

// identify reads SASL PLAIN: an identity that is ignored, a user's name and a password, with NUL between them.
func (s *socket) identify(m message.Request) (context.Context, error) {
	if mechanism := m.Arg("saslMechanism"); mechanism != nil && !gtype.Equal(mechanism, gtype.String("PLAIN")) {
		return nil, fault.Unauthenticated.Errorf("the only SASL mechanism is PLAIN, with a key as the password")
	}
	var plain []byte
	switch sasl := m.Arg("sasl").(type) {
	case gtype.String:
		plain, _ = base64.StdEncoding.DecodeString(string(sasl)) // what is left of it has no valid key
	case gtype.Binary:
		plain = []byte(sasl)
	}
	parts := strings.Split(string(plain), "\x00")
	if len(parts) != 3 {
		return nil, fault.Unauthenticated.Errorf("the argument sasl must be SASL PLAIN in base64, with a key as the password")
	}
	user, password := strings.ReplaceAll(parts[1], ":", "_"), parts[2]
	caller := s.dispatcher.Identify(s.open, "Basic "+base64.StdEncoding.EncodeToString([]byte(user+":"+password)))
	_, err := dispatch.Key(caller)
	return caller, err
}
