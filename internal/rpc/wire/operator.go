package wire

import (
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/tenant"
)

// Tenant returns t as a message.
func Tenant(t tenant.Info) *pb.Tenant {
	q := t.Quotas
	return &pb.Tenant{
		Name: t.Name, State: string(t.State), Shards: int64(t.Shards), Databases: t.Databases, Created: timestamppb.New(t.Created), Routes: t.Routes,
		Move: moveStatus(t.Move),
		Quotas: &pb.Quotas{
			ReadsPerSecond: q.ReadsPerSecond, WritesPerSecond: q.WritesPerSecond, StoredBytes: q.StoredBytes, Connections: q.Connections, CacheBytes: q.CacheBytes,
		},
	}
}

// FromTenant undoes Tenant.
func FromTenant(m *pb.Tenant) tenant.Info {
	q := m.GetQuotas()
	return tenant.Info{
		Name: m.GetName(), State: tenant.State(m.GetState()), Shards: int(m.GetShards()), Databases: m.GetDatabases(), Created: fromTimeIfSet(m.GetCreated()),
		Routes: m.GetRoutes(), Move: fromMoveStatus(m.GetMove()),
		Quotas: tenant.Quotas{
			ReadsPerSecond: q.GetReadsPerSecond(), WritesPerSecond: q.GetWritesPerSecond(), StoredBytes: q.GetStoredBytes(),
			Connections: q.GetConnections(), CacheBytes: q.GetCacheBytes(),
		},
	}
}

func moveStatus(s *tenant.MoveStatus) *pb.MoveStatus {
	if s == nil {
		return nil
	}
	return &pb.MoveStatus{
		State: string(s.State), Number: int64(s.Number), Database: s.Database, Shards: int64(s.Shards), Started: timestamppb.New(s.Started),
		CopiedBytes: s.CopiedBytes, VerifiedBytes: s.VerifiedBytes, PausedMs: s.PausedMillis, Reason: s.Reason,
	}
}

func fromMoveStatus(m *pb.MoveStatus) *tenant.MoveStatus {
	if m == nil {
		return nil
	}
	return &tenant.MoveStatus{
		State: tenant.MoveState(m.State), Number: int(m.Number), Database: m.Database, Shards: int(m.Shards), Started: fromTimeIfSet(m.Started),
		CopiedBytes: m.CopiedBytes, VerifiedBytes: m.VerifiedBytes, PausedMillis: m.PausedMs, Reason: m.Reason,
	}
}

// Move returns m as a request.
func Move(m tenant.Move) *pb.TenantMoveRequest {
	return &pb.TenantMoveRequest{Name: m.Name, Number: int64(m.Number), Database: m.Database, Shards: int64(m.Shards), Repoint: m.Repoint, Cancel: m.Cancel}
}

// FromMove undoes Move.
func FromMove(m *pb.TenantMoveRequest) tenant.Move {
	return tenant.Move{Name: m.Name, Number: int(m.Number), Database: m.Database, Shards: int(m.Shards), Repoint: m.Repoint, Cancel: m.Cancel}
}

// TenantChange returns c as a request.
func TenantChange(c tenant.Change) *pb.TenantSetRequest {
	return &pb.TenantSetRequest{
		Name: c.Name, ReadsPerSecond: c.ReadsPerSecond, WritesPerSecond: c.WritesPerSecond, StoredBytes: c.StoredBytes, Connections: c.Connections, CacheBytes: c.CacheBytes,
	}
}

// FromTenantChange undoes TenantChange.
func FromTenantChange(m *pb.TenantSetRequest) tenant.Change {
	return tenant.Change{
		Name: m.Name, ReadsPerSecond: m.ReadsPerSecond, WritesPerSecond: m.WritesPerSecond, StoredBytes: m.StoredBytes, Connections: m.Connections, CacheBytes: m.CacheBytes,
	}
}

// Usage returns u as a response.
func Usage(u tenant.Usage) *pb.UsageResponse {
	return &pb.UsageResponse{
		Tenant: Tenant(u.Tenant), StoredBytes: u.StoredBytes, CacheBytes: u.CacheBytes, Reads: u.Reads, Writes: u.Writes, Refused: u.Refused, Hits: u.Hits, Misses: u.Misses,
	}
}

// FromUsage undoes Usage.
func FromUsage(m *pb.UsageResponse) tenant.Usage {
	return tenant.Usage{
		Tenant: FromTenant(m.GetTenant()), StoredBytes: m.GetStoredBytes(), CacheBytes: m.GetCacheBytes(),
		Reads: m.GetReads(), Writes: m.GetWrites(), Refused: m.GetRefused(), Hits: m.GetHits(), Misses: m.GetMisses(),
	}
}

// KeySpec returns s as a request.
func KeySpec(s tenant.KeySpec) *pb.KeyCreateRequest {
	return &pb.KeyCreateRequest{Role: string(s.Role), Tenant: s.Tenant, Name: s.Name, Expires: timeIfSet(s.Expires)}
}

// FromKeySpec undoes KeySpec.
func FromKeySpec(m *pb.KeyCreateRequest) tenant.KeySpec {
	return tenant.KeySpec{Role: tenant.Role(m.Role), Tenant: m.Tenant, Name: m.Name, Expires: fromTimeIfSet(m.Expires)}
}

// Key returns k as a message.
func Key(k tenant.Key) *pb.Key {
	return &pb.Key{
		Id: k.ID, Role: string(k.Role), Tenant: k.Tenant, Name: k.Name, Key: k.Secret,
		Created: timeIfSet(k.Created), Expires: timeIfSet(k.Expires), Revoked: timeIfSet(k.Revoked),
	}
}

// FromKey undoes Key.
func FromKey(m *pb.Key) tenant.Key {
	return tenant.Key{
		ID: m.GetId(), Role: tenant.Role(m.GetRole()), Tenant: m.GetTenant(), Name: m.GetName(), Secret: m.GetKey(),
		Created: fromTimeIfSet(m.GetCreated()), Expires: fromTimeIfSet(m.GetExpires()), Revoked: fromTimeIfSet(m.GetRevoked()),
	}
}

// Limits returns l as a message.
func Limits(l tenant.Limits) *pb.Limits {
	return &pb.Limits{Queries: l.Queries, Queue: l.Queue, WaitMs: l.WaitMillis, EdgeQueue: l.EdgeQueue, LogRetentionMs: l.LogRetentionMillis}
}

// FromLimits undoes Limits.
func FromLimits(m *pb.Limits) tenant.Limits {
	return tenant.Limits{Queries: m.GetQueries(), Queue: m.GetQueue(), WaitMillis: m.GetWaitMs(), EdgeQueue: m.GetEdgeQueue(), LogRetentionMillis: m.GetLogRetentionMs()}
}

// LimitsChange returns c as a request.
func LimitsChange(c tenant.LimitsChange) *pb.LimitsSetRequest {
	return &pb.LimitsSetRequest{Queries: c.Queries, Queue: c.Queue, WaitMs: c.WaitMillis, EdgeQueue: c.EdgeQueue, LogRetentionMs: c.LogRetentionMillis}
}

// FromLimitsChange undoes LimitsChange.
func FromLimitsChange(m *pb.LimitsSetRequest) tenant.LimitsChange {
	return tenant.LimitsChange{Queries: m.Queries, Queue: m.Queue, WaitMillis: m.WaitMs, EdgeQueue: m.EdgeQueue, LogRetentionMillis: m.LogRetentionMs}
}

func timeIfSet(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}

func fromTimeIfSet(m *timestamppb.Timestamp) time.Time {
	if m == nil {
		return time.Time{}
	}
	return m.AsTime()
}
