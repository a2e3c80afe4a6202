package stream

import (
	"context"
	"errors"
	"sync"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
	"github.com/taograph/taograph/tenant"
)

// Memory is an op.Runner whose reads show its own writes: it adds their token to each.
type Memory struct {
	next   op.Runner
	mu     sync.RWMutex
	tokens map[string]kcv.Token // by tenant
}

// Remember returns a Memory in front of next.
func Remember(next op.Runner) *Memory { return &Memory{next: next, tokens: map[string]kcv.Token{}} }

// Run implements op.Runner.
func (m *Memory) Run(ctx context.Context, r *op.Request, results []op.Result) error {
	writes := r.Writes()
	r.Own = kcv.Token{}
	if !writes || r.Reads() {
		m.mu.RLock()
		r.Own = m.tokens[r.Tenant]
		m.mu.RUnlock()
	}
	err := m.next.Run(ctx, r, results)
	if errors.Is(err, fault.TokenLost) && !r.Own.IsZero() {
		m.dropLost(ctx, r)
	} else if writes && err == nil {
		m.remember(r.Tenant, results)
	}
	return err
}

// Forget drops the token of a tenant.
func (m *Memory) Forget(tenantName string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.tokens, tenantName)
}

// dropLost drops the client's token if that is the one that is lost, so that lost history is reported
// once and does not fail every later read. Where the caller gave tokens too, a read without them tells.
func (m *Memory) dropLost(ctx context.Context, r *op.Request) {
	if len(r.After) == 0 {
		m.Forget(r.Tenant)
		return
	}
	_, _ = calls.NewAPI(m).ObjectGet(tenant.With(ctx, r.Tenant), tao.ObjectGet{ID: "-"})
}

func (m *Memory) remember(tenantName string, results []op.Result) {
	m.mu.Lock()
	defer m.mu.Unlock()
	own := m.tokens[tenantName]
	for i := range results {
		if t := results[i].Token; !t.IsZero() && t != own {
			own = own.Merge(t)
			m.tokens[tenantName] = own
		}
	}
}
