package httpapi

import (
	"regexp"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/tenant"
)

func TestOpenAPI(t *testing.T) {
	d := openAPI()
	body, err := json.Marshal(d)
	require.NoError(t, err)
	assert.Len(t, d.Paths, len(calls.Table))
	assert.Len(t, d.Paths["/v1/tenants/{tenant}/batch"].Post.Parameters, 2)
	assert.Len(t, d.Paths["/v1/tenant_list"].Post.Parameters, 1)
	for _, match := range regexp.MustCompile(`#/components/schemas/(\w+)`).FindAllStringSubmatch(string(body), -1) {
		assert.Contains(t, d.Components.Schemas, match[1])
	}
	step := d.Components.Schemas["Step"].Properties
	assert.Equal(t, ref("Step"), step["repeat"].Properties["steps"].Items)
	assert.Equal(t, "object", step["has"].Type)
	assert.Contains(t, d.Paths["/v1/tenants/{tenant}/watch"].Post.Responses["200"].Content, linesMedia)
	assert.Contains(t, d.Paths["/v1/tenants/{tenant}/restore"].Post.RequestBody.Content, fileMedia)
	assert.Contains(t, d.Paths["/v1/tenants/{tenant}/backup"].Post.Responses["200"].Headers, tokenHeader)
	got, err := json.Marshal(d.Components.Schemas["AssocGetRequest"])
	require.NoError(t, err)
	assert.JSONEq(t, `{"type":"object","required":["from","type","to"],"properties":{
		"from":{"type":"string"},"type":{"type":"string"},"to":{"type":"array","items":{"type":"string"}},
		"high":{"type":"string","format":"date-time"},"low":{"type":"string","format":"date-time"},
		"key":{"type":"string"},"after":{"type":"array","items":{"type":"string"}},"strong":{"type":"boolean"}}}`, string(got))
}

// A new page fails here until somebody has decided who may see it, and has added it to the server's test of access.
func TestEachPageHasItsRole(t *testing.T) {
	got := map[tenant.Role][]string{}
	for _, p := range (&adapter{Options: Options{Pprof: true}}).pages() {
		got[p.role] = append(got[p.role], p.pattern)
	}
	assert.Equal(t, map[tenant.Role][]string{
		public:          {"/healthz", "/readyz", "/{$}", "/console/{file...}", "/openapi.json"},
		tenant.Read:     {"/console/session", "/console/load"},
		tenant.Operator: {"/metrics", "/debug/pprof/{name...}", "/debug/pprof/profile", "/debug/pprof/trace"},
	}, got)
}
