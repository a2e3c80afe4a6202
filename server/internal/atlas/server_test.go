package atlas_test

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/server/internal/atlas"
	"github.com/taograph/taograph/tenant"
)

func TestEveryRouteAnswersNonsenseInAtlassForm(t *testing.T) {
	c := start(t)
	fill := strings.NewReplacer("{guid}", c.dataSet("a"), "{type}", "DataSet", "{name}", "a%2Fb")
	for _, route := range atlas.Routes() {
		for _, body := range []string{"", "null", "{}", "[null]"} {
			call := route.Method + " " + fill.Replace(route.Path)
			r := c.do(call+"/", body)
			require.Less(t, r.status, http.StatusInternalServerError, "%s with %s: %s", call, body, r.body)
			if r.status >= http.StatusBadRequest {
				require.Regexp(t, `^ATLAS-4\d\d-00-\w{3}$`, r.one("errorCode"))
				require.NotEmpty(t, r.one("errorMessage"))
			}
		}
	}
}

func TestOtherRoutesAreNotImplemented(t *testing.T) {
	c := start(t)
	c.get("/api/atlas/admin/version").has("Name", "taograph")
	c.get("//api/atlas//admin/status/").has("Status", "ACTIVE")
	c.get("/api/atlas/admin/session").has("userName", "ada")
	for _, call := range []string{"GET /api/atlas", "GET /api/atlas/admin/metrics", "GET search/saved", "POST lineage/g", "GET entity/bulk/headers",
		"POST entity/guid/g/businessmetadata", "GET glossary/import/template", "GET /api/v1/lineage", "GET entity/../types/typedefs"} {
		require.Contains(t, c.refused("501-00-001", call, ""), "docs/atlas.md")
	}
	metrics := c.get("/metrics").body
	require.Contains(t, metrics, `taograph_calls_total{call="atlas_admin",tenant="default"} 3`)
	require.Contains(t, metrics, `taograph_calls_total{call="atlas_not_served",tenant="default"} 9`)
	require.Equal(t, http.StatusForbidden, c.do("GET types/typedefs", "", "Host", "example.com").status)
	require.Equal(t, http.StatusForbidden, c.do("POST entity", "{}", "Sec-Fetch-Site", "cross-site").status)
}

func TestTenantPrefix(t *testing.T) {
	c := start(t)
	_, err := c.db.TenantCreate(t.Context(), tenant.Spec{Name: "acme"})
	require.NoError(t, err)
	c.ok("POST /t/acme/api/v1/lineage", `{"eventTime": "2024-05-01T12:00:00Z", "dataset": {"namespace": "n", "name": "a"}}`)
	const path = "/api/atlas/v2/entity/uniqueAttribute/type/DataSet?attr:qualifiedName=a@n"
	c.get("/t/acme"+path).has("entity.attributes.name", "a")
	c.refused("404-00-009", "GET "+path, "")
	require.Contains(t, c.refused("404-00-004", "GET /t/nobody"+path, ""), "nobody")
}

func TestBadBodies(t *testing.T) {
	c := start(t)
	for body, cause := range map[string]string{
		`{"entity": `: "not valid JSON", `[]`: "the body must be an object",
		`{"entity": {"labels": "a"}}`:    `"/entity/labels" must be a list`,
		`{"entity": {"version": "one"}}`: "whole number",
	} {
		require.Contains(t, c.refused("400-00-029", "POST entity", body), cause)
	}
	c.refused("400-00-029", "GET search/basic?query=100%", "")
	c.refused("400-00-029", "POST entity", "{}", "Content-Encoding", "gzip")
	c.refused("400-00-029", "POST search/basic", `{"entityFilters": `+strings.Repeat(`{"criterion": [`, 20)+strings.Repeat(`]}`, 20)+`}`)
	require.Contains(t, c.refused("413-00-001", "POST entity/bulk", `{"entities": [`+strings.Repeat("0,", 1_000_000)+`0]}`), "1000000")
	// Members of gzip follow each other, so one mebibyte is compressed once.
	require.Contains(t, c.refused("413-00-001", "POST entity",
		strings.Repeat(gzipped(t, strings.Repeat(" ", 1<<20)), 65), "Content-Encoding", "gzip"), "64")
}

func TestTheManualListsTheRoutes(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/atlas.md")
	require.NoError(t, err)
	var listed, served []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\S+)` \\| ([A-Z, ]*)\\| ([A-Z, ]*)\\| ([A-Z, ]*)\\|$").FindAllStringSubmatch(string(manual), -1) {
		for i, access := range []atlas.Access{atlas.Read, atlas.Write, atlas.Admin} {
			for method := range strings.FieldsSeq(strings.ReplaceAll(row[2+i], ",", "")) {
				listed = append(listed, method+" "+row[1]+" "+string(access))
			}
		}
	}
	for _, r := range atlas.Routes() {
		served = append(served, r.Method+" "+strings.TrimPrefix(r.Path, "/api/atlas/v2/")+" "+string(r.Access))
	}
	require.ElementsMatch(t, served, listed)
}
