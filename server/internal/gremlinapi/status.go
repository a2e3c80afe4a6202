package gremlinapi

import (
	"errors"
	"strings"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/message"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tao"
)

// A timeout and the step fail() have a status of their own but no code, and only an error's code and its text pass
// between nodes. So they are known by their text.
const (
	timeoutText = "ran past its timeout"
	failText    = "fail()"
)

// withStatus is an error whose code would not tell what was wrong.
type withStatus struct {
	error
	status message.Status
}

func (e withStatus) Unwrap() error { return e.error }

func statusOf(err error) message.Status {
	code := wire.CodeOf(err)
	if e, ok := errors.AsType[withStatus](err); ok && (code == fault.Invalid || code == fault.TooLarge) {
		return e.status
	}
	switch {
	case code == fault.Unauthenticated:
		return message.Unauthorized
	case code == fault.Forbidden:
		return message.Forbidden
	case code == fault.Overloaded, code == fault.StorageFull:
		return message.TooManyRequests
	case code == fault.Unavailable, code == fault.TokenLost:
		return message.TemporaryError
	case code == fault.TooLarge && strings.Contains(err.Error(), timeoutText):
		return message.Timeout
	case code == fault.Invalid && strings.HasPrefix(err.Error(), failText):
		return message.FailStep
	case code == fault.Invalid, code == fault.TooLarge, code == fault.NotFound, code == fault.Conflict:
		return message.EvaluationError
	}
	return message.ServerError
}

// despite adds to an error that the request had committed by then. Its code never invites the client to send it again.
func despite(committed tao.Token, err error) error {
	code := wire.CodeOf(err)
	switch {
	case committed.IsZero():
		return err
	case code == fault.Overloaded, code == fault.Unavailable, code == fault.Conflict:
		code = fault.OutcomeUnknown
	}
	return code.New("a write has committed, but the request then failed: " + err.Error())
}

// outcome returns the last response to a request. Its attributes have our own code, and the token of a write, which an
// error may come with too.
func outcome(token tao.Token, err error) message.Response {
	r := message.Response{Status: message.Success, Attributes: new(gtype.Map)}
	if err != nil {
		err = despite(token, err)
		r.Status, r.Message = statusOf(err), strings.ToValidUTF8(err.Error(), "\uFFFD")
		r.Attributes.Put(gtype.String("code"), gtype.String(wire.CodeOf(err)))
		if _, wait := fault.RefusalOf(err); wait > 0 {
			r.Attributes.Put(gtype.String("retry_after_seconds"), gtype.Int(max(1, wait.Seconds())))
		}
	}
	if !token.IsZero() {
		r.Attributes.Put(gtype.String("token"), gtype.String(token.String()))
	}
	return r
}
