package server

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/taograph/taograph/internal/core"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tenant"
)

type (
	byName struct {
		Name string `json:"name"`
	}
	byTenant struct {
		Tenant string `json:"tenant,omitzero"`
	}
	tenantList struct {
		Tenants []tenant.Info `json:"tenants"`
	}
	keyList struct {
		Keys []tenant.Key `json:"keys"`
	}
)

// manage defines a call of tao.Operator. One that changes something is logged, with who made it.
func manage[In, Out any, Req, Resp proto.Message](
	name string, role tenant.Role, e effect, summary string, from func(Req) In, run func(core.Service, context.Context, In) (Out, error), to func(Out) Resp,
) *call {
	t := task{name: name, role: role, effect: e, global: true}
	return define(t, summary, func(m Req, _ *fields) In { return from(m) }, func(ctx context.Context, s *Server, in In) (out Out, err error) {
		key, _ := keyOf(ctx) // now, since the call may revoke it
		err = s.handler.admin(ctx, t, func(ctx context.Context) error {
			return s.turns.run(ctx, ownTenant(ctx), func() (err error) {
				out, err = run(s.core, ctx, in)
				return err
			})
		})
		if err == nil && e == writes && key != nil {
			s.log.Info("changed", "call", name, "subject", subject(in, out), "key", key.ID)
		}
		return out, err
	}, to)
}

// subject names what a call of manage was on. It leaves out the rest, which may hold a secret.
func subject(parts ...any) string {
	for _, part := range parts {
		switch p := part.(type) {
		case byName:
			return p.Name
		case tenant.Info:
			return p.Name
		case tenant.Key:
			return p.ID
		}
	}
	return "limits"
}

func named[Req interface{ GetName() string }](m Req) byName { return byName{m.GetName()} }

func nothing[Req any](Req) struct{} { return struct{}{} }

var operatorCalls = []*call{
	manage("tenant_create", tenant.Operator, writes, "Add a tenant",
		func(m *pb.TenantCreateRequest) tenant.Spec {
			return tenant.Spec{Name: m.Name, Shards: int(m.Shards), Databases: m.Databases}
		},
		core.Service.TenantCreate,
		func(t tenant.Info) *pb.TenantCreateResponse { return &pb.TenantCreateResponse{Tenant: wire.Tenant(t)} }),
	manage("tenant_extend", tenant.Operator, writes, "Give a tenant one more database",
		func(m *pb.TenantExtendRequest) tenant.Extension {
			return tenant.Extension{Name: m.Name, Database: m.Database, Shards: int(m.Shards)}
		},
		core.Service.TenantExtend,
		func(t tenant.Info) *pb.TenantExtendResponse { return &pb.TenantExtendResponse{Tenant: wire.Tenant(t)} }),
	manage("tenant_move", tenant.Operator, writes, "Move or reshard one of a tenant's databases, while it is in use", wire.FromMove, core.Service.TenantMove,
		func(t tenant.Info) *pb.TenantMoveResponse { return &pb.TenantMoveResponse{Tenant: wire.Tenant(t)} }),
	manage("tenant_list", tenant.Operator, reads, "List the tenants", nothing[*pb.TenantListRequest],
		func(o core.Service, ctx context.Context, _ struct{}) (tenantList, error) {
			tenants, err := o.TenantList(ctx)
			return tenantList{tenants}, err
		},
		func(r tenantList) *pb.TenantListResponse {
			return &pb.TenantListResponse{Tenants: wire.Each(r.Tenants, wire.Tenant)}
		}),
	manage("tenant_set", tenant.Operator, writes, "Change a tenant's quotas", wire.FromTenantChange, core.Service.TenantSet,
		func(t tenant.Info) *pb.TenantSetResponse { return &pb.TenantSetResponse{Tenant: wire.Tenant(t)} }),
	manage("tenant_route", tenant.Operator, writes, "Have a cluster serve a tenant, or one of its edge types",
		func(m *pb.TenantRouteRequest) tenant.Route {
			return tenant.Route{Name: m.Name, Type: m.Type, Cluster: m.Cluster}
		},
		core.Service.TenantRoute,
		func(t tenant.Info) *pb.TenantRouteResponse { return &pb.TenantRouteResponse{Tenant: wire.Tenant(t)} }),
	clusterStatusCall,
	manage("tenant_suspend", tenant.Operator, writes, "Stop serving a tenant", named[*pb.TenantSuspendRequest],
		func(o core.Service, ctx context.Context, t byName) (tenant.Info, error) {
			return o.TenantSuspend(ctx, t.Name)
		},
		func(t tenant.Info) *pb.TenantSuspendResponse {
			return &pb.TenantSuspendResponse{Tenant: wire.Tenant(t)}
		}),
	manage("tenant_resume", tenant.Operator, writes, "Serve a suspended tenant again", named[*pb.TenantResumeRequest],
		func(o core.Service, ctx context.Context, t byName) (tenant.Info, error) {
			return o.TenantResume(ctx, t.Name)
		},
		func(t tenant.Info) *pb.TenantResumeResponse { return &pb.TenantResumeResponse{Tenant: wire.Tenant(t)} }),
	manage("tenant_delete", tenant.Operator, writes, "Remove a tenant for good, with its data and its keys", named[*pb.TenantDeleteRequest],
		func(o core.Service, ctx context.Context, t byName) (struct{}, error) {
			return struct{}{}, o.TenantDelete(ctx, t.Name)
		},
		func(struct{}) *pb.TenantDeleteResponse { return &pb.TenantDeleteResponse{} }),

	manage("key_create", tenant.Admin, writes, "Make a key, whose secret is given this once", wire.FromKeySpec, createKey,
		func(k tenant.Key) *pb.KeyCreateResponse { return &pb.KeyCreateResponse{Key: wire.Key(k)} }),
	manage("key_list", tenant.Admin, reads, "List the keys, without their secrets",
		func(m *pb.KeyListRequest) byTenant { return byTenant{m.Tenant} }, listKeys,
		func(r keyList) *pb.KeyListResponse { return &pb.KeyListResponse{Keys: wire.Each(r.Keys, wire.Key)} }),
	manage("key_revoke", tenant.Admin, writes, "End a key for good", func(m *pb.KeyRevokeRequest) byID { return byID{m.Id} }, revokeKey,
		func(k tenant.Key) *pb.KeyRevokeResponse { return &pb.KeyRevokeResponse{Key: wire.Key(k)} }),

	manage("limits_get", tenant.Operator, reads, "Get the limits that protect the databases", nothing[*pb.LimitsGetRequest],
		func(o core.Service, ctx context.Context, _ struct{}) (tenant.Limits, error) { return o.LimitsGet(ctx) },
		func(l tenant.Limits) *pb.LimitsGetResponse { return &pb.LimitsGetResponse{Limits: wire.Limits(l)} }),
	manage("limits_set", tenant.Operator, writes, "Change those limits", wire.FromLimitsChange, core.Service.LimitsSet,
		func(l tenant.Limits) *pb.LimitsSetResponse { return &pb.LimitsSetResponse{Limits: wire.Limits(l)} }),
}

// keysOf returns the tenant whose keys a call is on: the one asked for, or else the caller's own. Only
// for an operator can that be "", which is all.
func keysOf(ctx context.Context, asked string) (string, error) {
	name := cmp.Or(asked, ownTenant(ctx))
	return name, may(callerOf(ctx), tenant.Admin, name)
}

func createKey(o core.Service, ctx context.Context, spec tenant.KeySpec) (_ tenant.Key, err error) {
	if spec.Role == tenant.Operator {
		err = may(callerOf(ctx), tenant.Operator, "")
	} else {
		spec.Tenant, err = keysOf(ctx, spec.Tenant)
	}
	if err == nil {
		spec.Expires, err = expiryWithin(ctx, spec.Expires)
	}
	if err != nil {
		return tenant.Key{}, err
	}
	return o.KeyCreate(ctx, spec)
}

// expiryWithin keeps a caller from outliving its own key through one that it makes.
func expiryWithin(ctx context.Context, asked time.Time) (time.Time, error) {
	own, err := keyOf(ctx)
	switch {
	case err != nil || own.Expires.IsZero():
		return asked, err
	case asked.IsZero():
		return own.Expires, nil
	case asked.After(own.Expires):
		return asked, fault.Forbidden.Refuse(fault.ByRole, 0, "the key that makes this call expires at %s, and can make none that lasts longer: ask for less, or leave the expiry out", own.Expires.Format(time.RFC3339))
	}
	return asked, nil
}

func listKeys(o core.Service, ctx context.Context, asked byTenant) (list keyList, _ error) {
	name, err := keysOf(ctx, asked.Tenant)
	if err == nil {
		list.Keys, err = o.KeyList(ctx, name)
	}
	return list, err
}

func revokeKey(o core.Service, ctx context.Context, key byID) (tenant.Key, error) {
	name, err := keysOf(ctx, "")
	if err != nil {
		return tenant.Key{}, err
	}
	return o.Registry().RevokeKey(ctx, key.ID, name)
}
