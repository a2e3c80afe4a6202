package server

import (
	"maps"

	"github.com/go-json-experiment/json"

	"bufio"
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/server/internal/atlas"
	"github.com/taograph/taograph/server/internal/grpcapi"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

var roles = []tenant.Role{tenant.Read, tenant.Write, tenant.Admin, tenant.Operator}

const public tenant.Role = "public"

// needs is what the manual says. It is written apart from the table of calls, so that no role changes by accident.
var needs = map[tenant.Role]string{
	public: "/{$} /console/{file...} /healthz /readyz /openapi.json",
	tenant.Read: `assoc_get assoc_range assoc_time_range assoc_count assoc_intersect assoc_union assoc_difference assoc_feed object_get
		assoc_top object_find traverse shortest_path batch schema_get stats usage job_list job_wait watch object_export export_graph export_edges
		catalog_types catalog_get catalog_related catalog_audit catalog_get_relationship catalog_lineage catalog_search
		/console/session /console/load`,
	tenant.Write: `assoc_add assoc_update assoc_delete assoc_change_type object_add object_update object_delete object_hide object_unhide object_purge
		load_begin load_part load_end
		catalog_upsert catalog_delete catalog_label catalog_classify catalog_relate catalog_unrelate catalog_ingest`,
	tenant.Admin: `schema_apply index_drop type_drop type_rename check check_caches job_cancel backup restore key_create key_list key_revoke
		catalog_define_types catalog_drop_types catalog_purge catalog_check`,
	tenant.Operator: `tenant_create tenant_extend tenant_move tenant_list tenant_set tenant_suspend tenant_resume tenant_delete limits_get limits_set tenant_route cluster_status
		/metrics /debug/pprof/{name...} /debug/pprof/profile /debug/pprof/trace`,
}

func needed(name string) tenant.Role {
	for role, names := range needs {
		if slices.Contains(strings.Fields(names), name) {
			return role
		}
	}
	return calls.Named(name).Role
}

// keyed is a server whose tenants acme and rival have keys.
type keyed struct {
	*running
	keys                    map[tenant.Role]string // of acme, and the operator's
	rival, revoked, expired string
}

func startKeyed(t *testing.T) *keyed {
	s := &keyed{running: start(t, func(s *Server) { s.pprof = true }), keys: map[tenant.Role]string{}}
	for _, name := range []string{"acme", "rival"} {
		_, err := s.db.TenantCreate(t.Context(), tenant.Spec{Name: name})
		require.NoError(t, err)
		_, err = s.db.SchemaApply(tenant.With(t.Context(), name), testSchema)
		require.NoError(t, err)
	}
	for _, role := range roles[:3] {
		s.keys[role] = s.key(tenant.KeySpec{Role: role, Tenant: "acme"}).Secret
	}
	s.keys[tenant.Operator] = s.key(tenant.KeySpec{Role: tenant.Operator}).Secret
	s.rival = s.key(tenant.KeySpec{Role: tenant.Admin, Tenant: "rival"}).Secret
	revoked := s.key(tenant.KeySpec{Role: tenant.Operator})
	_, err := s.db.KeyRevoke(t.Context(), revoked.ID)
	require.NoError(t, err)
	expired := s.key(tenant.KeySpec{Role: tenant.Operator, Expires: time.Now().Add(300 * time.Millisecond)})
	time.Sleep(time.Until(expired.Expires))
	s.revoked, s.expired = revoked.Secret, expired.Secret
	return s
}

func (r *running) key(spec tenant.KeySpec) tenant.Key {
	key, err := r.db.KeyCreate(r.t.Context(), spec)
	require.NoError(r.t, err)
	return key
}

func (r *running) clientWith(key string) *client.Client {
	c, err := client.Dial(r.GRPCAddr(), client.Options{Key: key})
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _ = c.Close() })
	return c
}

func bearer(key string) []string { return []string{"Authorization", "Bearer " + key} }

// attempt is a key, and the status with which a call on acme must be refused: 0 if it must be let in.
type attempt struct {
	who, key string
	status   int
}

func (s *keyed) attempts(least tenant.Role, onTenant bool) []attempt {
	all := []attempt{{"no key", "", 401}, {"a wrong key", "tgk_" + strings.Repeat("a", 26), 401}, {"a revoked key", s.revoked, 401}, {"an expired key", s.expired, 401}}
	if onTenant || least == tenant.Operator {
		all = append(all, attempt{"another tenant's key", s.rival, 403})
	}
	for i, role := range roles {
		a := attempt{string(role), s.keys[role], 0}
		if i < slices.Index(roles, least) {
			a.status = 403
		}
		all = append(all, a)
	}
	return all
}

func (a attempt) check(t *testing.T, what string, got int) {
	t.Helper()
	if got != 401 && got != 403 {
		got = 0
	}
	assert.Equal(t, a.status, got, "%s with %s", what, a.who)
}

// status does not wait for the body, which may never end.
func (s *keyed) status(method, path, key string) int {
	r, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+s.HTTPAddr()+path, nil)
	require.NoError(s.t, err)
	if key != "" {
		r.Header.Set("Authorization", "Bearer "+key)
	}
	reply, err := s.http.Do(r)
	require.NoError(s.t, err, path)
	defer reply.Body.Close()
	if reply.StatusCode == 401 {
		assert.Equal(s.t, "Bearer", reply.Header.Get("WWW-Authenticate"), path)
	}
	return reply.StatusCode
}

var wildcard = regexp.MustCompile(`\{[^}]*\}`)

func TestEveryHTTPRouteIsGuarded(t *testing.T) {
	s := startKeyed(t)
	for _, c := range calls.Table {
		path := "/v1/tenants/acme/" + c.Name
		if c.Placement == calls.Global {
			path = "/v1/" + c.Name
		}
		for _, a := range s.attempts(needed(c.Name), c.Placement != calls.Global) {
			a.check(t, c.Name, s.status("POST", path, a.key))
		}
	}
	for _, pattern := range strings.Fields(strings.Join(slices.Collect(maps.Values(needs)), " ")) {
		if !strings.HasPrefix(pattern, "/") {
			continue
		}
		path := wildcard.ReplaceAllString(strings.Replace(pattern, "{file...}", "none", 1), "") + "?tenant=acme&seconds=1"
		role := needed(pattern)
		if role == public {
			attempt{who: "no key"}.check(t, path, s.status("GET", path, ""))
			continue
		}
		for _, a := range s.attempts(role, pattern == "/console/load") {
			a.check(t, path, s.status("GET", path, a.key))
		}
	}
	for _, r := range append(atlas.Routes(), atlas.Route{Method: "GET", Path: "/api/atlas/v2/unheard-of", Access: atlas.Read}) {
		path := "/t/acme" + wildcard.ReplaceAllString(r.Path, "x")
		require.Contains(t, roles[:3], tenant.Role(r.Access))
		assert.True(t, r.Access != atlas.Read || r.Method == "GET" || r.Call() == "atlas_search", "%s %s is open to readers", r.Method, r.Path)
		for _, a := range s.attempts(tenant.Role(r.Access), true) {
			a.check(t, r.Method+" "+path, s.status(r.Method, path, a.key))
		}
	}
}

// invoke sends a request that has nothing but its tenant and its call, and returns the HTTP status of the answer.
func (s *keyed) invoke(conn *grpc.ClientConn, c *calls.Call, key string) int {
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	if key != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+key)
	}
	request := wire.NewRequest(c)
	for name, value := range map[protoreflect.Name]string{"tenant": "acme", "call": c.Name} {
		if f := request.ProtoReflect().Descriptor().Fields().ByName(name); f != nil {
			request.ProtoReflect().Set(f, protoreflect.ValueOf(value))
		}
	}
	call, err := conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true, ClientStreams: true}, "/"+pb.Taograph_ServiceDesc.ServiceName+"/"+wire.Method(c))
	require.NoError(s.t, err)
	_, _ = call.SendMsg(request), call.CloseSend() // a refusal comes to RecvMsg
	return map[codes.Code]int{codes.Unauthenticated: 401, codes.PermissionDenied: 403}[status.Code(call.RecvMsg(wire.NewResponse(c)))]
}

func TestEveryGRPCMethodIsGuarded(t *testing.T) {
	s := startKeyed(t)
	conn, walked := s.grpc(), map[string]bool{"Stream": true} // which has a test of its own
	for _, c := range calls.Table {
		walked[wire.Method(c)] = true
		for _, a := range s.attempts(needed(c.Name), wire.NewRequest(c).ProtoReflect().Descriptor().Fields().ByName("tenant") != nil) {
			a.check(t, c.Name, s.invoke(conn, c, a.key))
		}
	}
	for service, info := range grpcapi.New(s.dispatcher, grpcapi.Options{}).GetServiceInfo() {
		for _, m := range info.Methods {
			open := strings.HasPrefix(service, "grpc.health.") || strings.HasPrefix(service, "grpc.reflection.")
			assert.True(t, open || service == wire.PeerService || (service == pb.Taograph_ServiceDesc.ServiceName && walked[m.Name]), "%s/%s is not walked", service, m.Name)
		}
	}
}

func statusOf(err error) int {
	if err == nil {
		return 200
	}
	return wire.Codes[wire.CodeOf(err)].HTTP
}

func TestEveryCallOfAStreamOrABatchIsGuarded(t *testing.T) {
	s := startKeyed(t)
	ctx, read := tenant.With(t.Context(), "acme"), tao.AssocCount{From: "a", Type: "follows"}
	for i := range s.attempts(tenant.Read, true) {
		c := s.clientWith(s.attempts(tenant.Read, true)[i].key)
		for _, entry := range calls.Data {
			a := s.attempts(needed(entry.Name), true)[i]
			call := entry.NewRequest().(tao.Call)
			_, err := c.Do(ctx, call)
			a.check(t, entry.Name, statusOf(err))
			_, err = c.Batch(ctx, tao.Batch{Calls: []tao.Call{read, call}})
			a.check(t, entry.Name+" in a batch", statusOf(err))
			body := `{"calls":[{"assoc_count":{}},{"` + entry.Name + `":{}}]}`
			a.check(t, body, s.do("POST", "/v1/tenants/acme/batch", body, bearer(a.key)...).status)
		}
	}
}

func TestACachedAnswerIsGuardedToo(t *testing.T) {
	s := startKeyed(t)
	ctx, read := tenant.With(t.Context(), "acme"), tao.AssocCount{From: "a", Type: "follows"}
	key := s.key(tenant.KeySpec{Role: tenant.Read, Tenant: "acme"})
	own, rival := s.clientWith(key.Secret), s.clientWith(s.rival)
	for range 3 {
		_, err := own.AssocCount(ctx, read)
		require.NoError(t, err)
	}
	_, err := rival.AssocCount(ctx, read)
	require.ErrorIs(t, err, tao.ErrForbidden)
	_, missing := rival.AssocCount(tenant.With(ctx, "nobody"), read)
	assert.Equal(t, err.Error(), strings.ReplaceAll(missing.Error(), "nobody", "acme"), "a stranger can tell which tenants exist")

	_, err = s.db.KeyRevoke(ctx, key.ID)
	require.NoError(t, err)
	_, err = own.AssocCount(ctx, read)
	require.ErrorIs(t, err, tao.ErrUnauthenticated)
	assert.ErrorContains(t, err, "revoked")
}

func TestTheFirstKeyClosesConnectionsThatAreOpen(t *testing.T) {
	s := start(t)
	c, read := s.client(), tao.AssocCount{From: "a", Type: "follows"}
	_, err := c.AssocCount(t.Context(), read)
	require.NoError(t, err)
	key, err := c.KeyCreate(t.Context(), tenant.KeySpec{Role: tenant.Operator})
	require.NoError(t, err)
	_, err = c.AssocCount(t.Context(), read)
	require.ErrorIs(t, err, tao.ErrUnauthenticated)

	_, err = s.clientWith(key.Secret).KeyRevoke(t.Context(), key.ID)
	require.NoError(t, err)
	assert.Equal(t, 401, s.post("stats", "").status, "with its last key gone, the store is open again")
}

func TestAWatchEndsWithItsRight(t *testing.T) {
	s := startKeyed(t)
	ends := map[string]func(tenant.Key) error{
		"unauthenticated": func(k tenant.Key) error { return errorOf(s.db.KeyRevoke(t.Context(), k.ID)) },
		"forbidden":       func(k tenant.Key) error { return errorOf(s.db.TenantSuspend(t.Context(), k.Tenant)) },
	}
	for code, name := range map[string]string{"unauthenticated": "acme", "forbidden": "rival"} {
		key := s.key(tenant.KeySpec{Role: tenant.Read, Tenant: name})
		r, err := http.NewRequestWithContext(t.Context(), "POST", "http://"+s.HTTPAddr()+"/v1/tenants/"+name+"/watch", nil)
		require.NoError(t, err)
		r.SetBasicAuth("ada", key.Secret)
		reply, err := s.http.Do(r)
		require.NoError(t, err)
		lines := bufio.NewReader(reply.Body)
		_, err = lines.ReadString('\n')
		require.NoError(t, err)

		var overGRPC error
		for _, overGRPC = range s.clientWith(key.Secret).Watch(tenant.With(t.Context(), name), tao.Token{}) {
			require.NoError(t, ends[code](key))
		}
		assert.Equal(t, code, string(wire.CodeOf(overGRPC)))
		rest, err := io.ReadAll(lines)
		require.NoError(t, err)
		require.NoError(t, reply.Body.Close())
		assert.Contains(t, string(rest), `{"code":"`+code+`"`)
	}
}

func TestAnAdminManagesTheKeysOfItsTenantAlone(t *testing.T) {
	s := startKeyed(t)
	ctx, admin := t.Context(), s.clientWith(s.keys[tenant.Admin])
	made, err := admin.KeyCreate(ctx, tenant.KeySpec{Role: tenant.Write, Name: "etl"})
	require.NoError(t, err)
	assert.Equal(t, "acme", made.Tenant)
	for _, spec := range []tenant.KeySpec{{Role: tenant.Operator}, {Role: tenant.Read, Tenant: "rival"}, {Role: tenant.Read, Tenant: tenant.Default}} {
		_, err = admin.KeyCreate(ctx, spec)
		assert.ErrorIs(t, err, tao.ErrForbidden, spec)
	}
	listed, err := admin.KeyList(ctx, "")
	require.NoError(t, err)
	assert.Len(t, listed, 4)
	for _, k := range listed {
		assert.Equal(t, "acme", k.Tenant+k.Secret)
	}

	all, err := s.clientWith(s.keys[tenant.Operator]).KeyList(ctx, "")
	require.NoError(t, err)
	require.Len(t, all, 8)
	for _, k := range all {
		if k.Tenant != "acme" {
			_, err = admin.KeyRevoke(ctx, k.ID)
			assert.ErrorIs(t, err, tao.ErrNotFound)
		}
	}
	revoked, err := admin.KeyRevoke(ctx, made.ID)
	require.NoError(t, err)
	assert.False(t, revoked.Revoked.IsZero())
}

func TestAtlasTakesTheTenantAndTheUserFromTheKey(t *testing.T) {
	s := startKeyed(t)
	key := s.key(tenant.KeySpec{Role: tenant.Write, Tenant: "acme", Name: "etl"})
	basic := []string{"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte("ada:"+key.Secret))}
	claims := map[string]string{"ada": " as ada"}
	for user, headers := range map[string][]string{"ada": basic, "etl": bearer(key.Secret)} {
		got := s.do("POST", "/api/atlas/v2/entity", `{"entity":{"typeName":"DataSet","attributes":{"qualifiedName":"`+user+`","name":"n"}}}`, headers...)
		require.Equal(t, 200, got.status, got.body)
		stored, err := s.db.Catalog().Get(tenant.With(t.Context(), "acme"), catalog.Get{Refs: []catalog.Ref{{TypeName: "DataSet", QualifiedName: user}}})
		require.NoError(t, err)
		assert.Equal(t, "key "+key.ID+" (etl)"+claims[user], stored.Entities[0].CreatedBy)
	}
}

func TestTheConsoleSeesWhatItsKeyMay(t *testing.T) {
	s := startKeyed(t)
	own := bearer(s.keys[tenant.Read])
	assert.JSONEq(t, `{"keys":true,"cluster":false,"role":"read","name":"","tenants":[{"name":"acme","state":"active"}]}`, s.do("GET", "/console/session", "", own...).body)
	assert.Contains(t, s.do("GET", "/console/session", "", bearer(s.keys[tenant.Operator])...).body, `"rival"`)
	s.do("POST", "/v1/tenants/acme/assoc_count", `{"from":"a","type":"follows"}`, own...)
	s.do("POST", "/v1/tenants/acme/assoc_add", `{}`, own...)
	var load struct {
		Reads   uint64 `json:"reads"`
		Misses  uint64 `json:"misses"`
		Refused uint64 `json:"refused"`
		Latency struct {
			Bounds []float64 `json:"bounds"`
			Counts []int64   `json:"counts"`
		} `json:"latency"`
	}
	require.NoError(t, json.Unmarshal([]byte(s.do("GET", "/console/load?tenant=acme", "", own...).body), &load))
	assert.Equal(t, []uint64{1, 1, 1}, []uint64{load.Reads, load.Misses, load.Refused})
	assert.Len(t, load.Latency.Counts, len(load.Latency.Bounds)+1)
	assert.Equal(t, int64(1), slices.Max(load.Latency.Counts))
}

func TestHostileTenantNamesAreOnlyText(t *testing.T) {
	s := startKeyed(t)
	operator := s.clientWith(s.keys[tenant.Operator])
	for _, name := range []string{"a`; DROP TABLE b; --", "a'b", "a%", "a_b", "../acme", "ACME", "acme\x00", "acme\n", "taograph", "<b>", strings.Repeat("a", 33)} {
		ctx := tenant.With(t.Context(), name)
		for _, err := range []error{
			errorOf(operator.TenantCreate(ctx, tenant.Spec{Name: name})), errorOf(operator.TenantSet(ctx, tenant.Change{Name: name})),
			errorOf(operator.TenantSuspend(ctx, name)), operator.TenantDelete(ctx, name), errorOf(operator.Usage(ctx)),
			errorOf(operator.KeyCreate(ctx, tenant.KeySpec{Role: tenant.Read, Tenant: name})), errorOf(operator.KeyList(ctx, name)),
			errorOf(operator.ObjectGet(ctx, tao.ObjectGet{ID: "a"})),
		} {
			assert.ErrorIs(t, err, tao.ErrInvalid, "%q", name)
		}
	}
	labels := regexp.MustCompile(`tenant="[^"]*"`).FindAllString(s.do("GET", "/metrics", "", bearer(s.keys[tenant.Operator])...).body, -1)
	assert.Subset(t, []string{`tenant=""`, `tenant="default"`, `tenant="acme"`, `tenant="rival"`}, labels)
}

func TestATenantsCallsOnKeysTakeTurnsAndHoldUpNobodyElse(t *testing.T) {
	t.Parallel()
	s := startKeyed(t)
	create := func(key string) int { return s.do("POST", "/v1/key_create", `{"role":"read"}`, bearer(key)...).status }
	ctx := s.dispatcher.Identify(t.Context(), "Bearer "+s.keys[tenant.Admin])
	require.NoError(t, s.dispatcher.Serve(ctx, calls.Named("key_list"), nil, func(context.Context, calls.Store) error {
		assert.Equal(t, []int{429, 200, 200}, []int{create(s.keys[tenant.Admin]), create(s.rival), create(s.keys[tenant.Operator])})
		return nil
	}))
	assert.Equal(t, 200, create(s.keys[tenant.Admin]))
}
