package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/server"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
	"github.com/taograph/taograph/test/testcluster"
	"github.com/taograph/taograph/test/testdb"
)

type roleKeys struct{ read, write, admin string }

func makeKeys(ctx context.Context, t *testing.T, s store) (k roleKeys, operator string) {
	key := func(role tenant.Role) string { return must(s.KeyCreate(ctx, tenant.KeySpec{Role: role}))(t).Secret }
	operator = key(tenant.Operator)
	return roleKeys{key(tenant.Read), key(tenant.Write), key(tenant.Admin)}, operator
}

// posted runs a query as Gremlin Server's plain HTTP does, which takes the way of a driver's. It returns the reply.
func posted(t *testing.T, s *server.Server, key, text string) (string, error) {
	body := must(json.Marshal(map[string]string{"gremlin": text}))(t)
	request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+s.HTTPAddr()+"/gremlin", bytes.NewReader(body)))(t)
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	reply := must(http.DefaultClient.Do(request))(t) //nolint:bodyclose // on the next line
	defer reply.Body.Close()
	answer := string(must(io.ReadAll(reply.Body))(t))
	switch reply.StatusCode {
	case http.StatusOK:
		return answer, nil
	case http.StatusForbidden:
		return "", fmt.Errorf("%w: %s", tao.ErrForbidden, answer)
	}
	return "", errors.New(answer)
}

// wantRoles checks what each key may do through one server, by the call and as a driver. name is for labels that are new.
func wantRoles(t *testing.T, s *server.Server, k roleKeys, name string) {
	t.Helper()
	called := func(key, text string) error { return queryError(t.Context(), running{Server: s}.dial(t, key), text) }
	driven := func(key, text string) error { return failure(posted(t, s, key, text)) }
	for label, run := range map[string]func(key, text string) error{name + "_called": called, name + "_driven": driven} {
		equal(t, run(k.read, "g.V().has('text', 'a drop (of water)')"), nil)
		wantError(t, run(k.read, "g.addV('user')"), tao.ErrForbidden, "write")
		wantError(t, run(k.read, "g.V().sideEffect(drop /**/ ())"), tao.ErrForbidden, "write")
		wantError(t, run(k.write, "g.addV('user').property(id, '"+valid.ImportPrefix+"x')"), tao.ErrForbidden, "reserved")
		equal(t, run(k.write, "g.addV('user')"), nil)
		for _, declares := range []string{"g.addV('" + label + "')", "g.addV('user').addE('" + label + "')"} {
			wantError(t, run(k.write, declares), tao.ErrForbidden, label)
			equal(t, run(k.admin, declares), nil)
			equal(t, run(k.write, declares), nil)
		}
	}
}

func TestGremlinsRolesHoldOnEveryNode(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), testcluster.New(t, folder(t))
	db := c.Open()
	t.Cleanup(func() { equal(t, db.Close(), nil) })
	prepare(ctx, t, db)
	var keys roleKeys
	keys, c.Key = makeKeys(ctx, t, db)
	router, caches := c.Serve(2)
	for i, n := range append(caches, router) {
		wantRoles(t, n.Server, keys, fmt.Sprint("node", i))
	}
}

func regionRunsGremlin(t *testing.T, r *testdb.Replication, database string) {
	ctx, db := t.Context(), open(t, r.Nodes[0].URL(database), taograph.Options{})
	prepare(ctx, t, db)
	keys, operator := makeKeys(ctx, t, db)
	primary := serve(t, db, nil)
	r.CatchUp(t, r.Nodes[1])
	c := testcluster.New(t, r.Nodes[1].URL(database))
	c.Key, c.Replicas = operator, []string{}
	c.Options = func(o *server.Options) { o.Region = &server.Region{Primary: primary.GRPCAddr()} }
	router, _ := c.Serve(2)
	wantRoles(t, router.Server, keys, "far")

	stall(t, r, r.Nodes[1])
	writes := []func(text string){
		func(text string) { query(ctx, t, c.Client(router), text) },
		func(text string) { must(posted(t, router.Server, keys.write, text))(t) },
	}
	for i, write := range writes {
		id, reader := fmt.Sprint("from", i), c.Client(router)
		equal(t, count(ctx, t, reader, id, "follows"), 0)
		write("g.addV('user').property(id, '" + id + "').addE('follows').to(addV('user').property(id, 'to-" + id + "'))")
		equal(t, count(ctx, t, reader, id, "follows"), 1)
		equal(t, query(ctx, t, reader, "g.V('"+id+"').out().id()"), `["to-`+id+`"]`)
		must(c.Client(router).AssocAdd(ctx, follow(id, "plain")))(t)
		assert.Contains(t, must(posted(t, router.Server, keys.read, "g.V('"+id+"').out().id()"))(t), `"plain"`)
	}
}
