package httpapi

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/taograph/taograph/gremlin"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/tao"
)

// timeoutHeader says how long the caller will wait. A proxy may keep its own connection open after the caller has gone.
const timeoutHeader = "Taograph-Timeout"

// withTimeout returns the context of a request, which ends with its caller's wait.
func withTimeout(r *http.Request) (context.Context, context.CancelFunc, error) {
	text := r.Header.Get(timeoutHeader)
	if text == "" {
		return r.Context(), func() {}, nil
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return nil, nil, fault.Invalid.Errorf("the header %s is %s, and must be a duration above zero, such as 500ms",
			timeoutHeader, fault.Quote(text))
	}
	ctx, cancel := context.WithTimeout(r.Context(), timeout)
	return ctx, cancel, nil
}

// unlessLate returns err, unless the timeout has cut the call short. Then nothing can be said of a write.
func unlessLate(ctx context.Context, c *calls.Call, request, reply any, err error) error {
	if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return err
	}
	batch, _ := reply.(calls.BatchReply)
	if err == nil && !slices.ContainsFunc(batch.Results, func(o calls.Outcome) bool { return o.Err != nil }) {
		return nil
	}
	if mayWrite(c, request) {
		return fault.OutcomeUnknown.Errorf("the call took longer than its %s: a write may or may not have happened", timeoutHeader)
	}
	return fault.Unavailable.Errorf("the call took longer than its %s", timeoutHeader)
}

func mayWrite(c *calls.Call, request any) bool {
	switch r := request.(type) {
	case *calls.BatchRequest:
		return slices.ContainsFunc(r.Calls, func(m calls.Member) bool { return mayWrite(m.Row, m.Request) })
	case *tao.Gremlin:
		return gremlin.MayWrite(r.Query)
	}
	return c.Writes()
}
