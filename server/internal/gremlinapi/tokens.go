package gremlinapi

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/server/internal/dispatch"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// tokenLifetime is far longer than any cache or replica that is in service lags.
const tokenLifetime = time.Hour

// owner is a key at work on a tenant.
type owner struct{ key, tenant string }

func ownerOf(ctx context.Context) owner {
	o := owner{tenant: tenant.From(ctx)}
	if key, err := dispatch.Key(ctx); err == nil {
		o.key = key.ID
	}
	return o
}

// lastWrites lets clients read their own writes, since drivers know nothing of tokens. It goes by key and not by socket:
// a driver has a pool of those, and another for each transaction.
type lastWrites struct {
	mu     sync.Mutex
	tokens map[owner]lastWrite
	swept  time.Time
}

type lastWrite struct {
	token tao.Token
	at    time.Time
}

func (l *lastWrites) of(o owner) tao.Token {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.tokens[o].token
}

func (l *lastWrites) add(o owner, token tao.Token) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if l.tokens == nil {
		l.tokens = map[owner]lastWrite{}
	}
	l.tokens[o] = lastWrite{l.tokens[o].token.Merge(token), now}
	if now.Sub(l.swept) > tokenLifetime {
		l.swept = now
		maps.DeleteFunc(l.tokens, func(_ owner, w lastWrite) bool { return now.Sub(w.at) > tokenLifetime })
	}
}

func (l *lastWrites) forget(o owner) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.tokens, o)
}

// wrote keeps a token, unless the server is on its own: then its cache shows each write at once.
func (h *Handler) wrote(ctx context.Context, token tao.Token) {
	if !token.IsZero() && (h.dispatcher.Node != nil || h.dispatcher.Region != nil) {
		h.tokens.add(ownerOf(ctx), token)
	}
}

// run runs a request that is a transaction of its own.
func (h *Handler) run(ctx context.Context, out *results) (token tao.Token, err error) {
	defer func() { h.wrote(ctx, token) }()
	o := ownerOf(ctx)
	last := h.tokens.of(o)
	if last.IsZero() || out.Writes() { // which reads the database
		return h.dispatcher.Gremlin(ctx, out.Request, nil, out.add)
	}
	started := false
	token, err = h.dispatcher.Gremlin(ctx, out.Request, []tao.Token{last}, func(batch []gtype.Traverser) error {
		started = true
		return out.add(batch)
	})
	if started || !errors.Is(err, fault.TokenLost) {
		return token, err
	}
	h.tokens.forget(o) // the tenant has been restored or made again, and the client could never get past this
	return h.dispatcher.Gremlin(ctx, out.Request, nil, out.add)
}
