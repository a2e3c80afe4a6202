package dispatch

import (
	"context"

	"github.com/go-json-experiment/json"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/peer"
	"github.com/taograph/taograph/internal/rpc/route"
)

// AnswerPeer answers what another node, another region or a client that routes asks.
func (d *Dispatcher) AnswerPeer(ctx context.Context, request []byte) ([]byte, error) {
	if len(request) < 2 || request[0] != peer.Format {
		return nil, fault.Invalid.Errorf("the request is damaged, or from another release")
	}
	switch kind := peer.Kind(request[1]); {
	case kind == peer.Ping:
		return nil, nil
	case kind == peer.Plan:
		return json.Marshal(d.planFor(OwnTenant(ctx)))
	case kind == peer.Wrote && callerOf(ctx).IsNode() && d.Region != nil:
		return nil, d.Region.Wrote(request[2:])
	case callerOf(ctx).IsNode(), callerOf(ctx).IsRegion() && (kind == peer.Behind || kind == peer.Heads):
		return d.Service.Answer(ctx, kind, request[2:])
	}
	return nil, errNotANode
}

var errNotANode = fault.Forbidden.Refuse(fault.ByRole, 0, "only a node of the cluster may ask that")

// planFor tells a tenant nothing of the others.
func (d *Dispatcher) planFor(own string) (plan route.Plan) {
	if d.Node != nil {
		plan = d.Node.Plan()
	}
	if routes := plan.Routes[own]; own != "" {
		plan.Routes = map[string]map[string]string{own: routes}
	}
	return plan
}
