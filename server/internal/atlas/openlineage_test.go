package atlas_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/test/testdb"
)

func (c *client) count(typeName string) string {
	c.t.Helper()
	return c.ok("POST search/basic",
		`{"typeName": "`+typeName+`", "includeSubTypes": false, "excludeDeletedEntities": true}`).one("approximateCount")
}

func TestMarquezEvents(t *testing.T) {
	c := start(t)
	c.ok("POST /api/v1/lineage/batch", gzipped(t, publicFile(t, "openlineage/marquez/metadata.json")), "Content-Encoding", "gzip").
		has("status", "success").has("summary.successful", "26")
	require.Equal(t, []string{"13", "13"}, []string{c.count("Process"), c.count("DataSet")})
	files, err := filepath.Glob(filepath.Join(testdb.PublicData(t, "openlineage/marquez"), "event_*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		c.ok("POST /api/v1/lineage", publicFile(t, "openlineage/marquez/"+filepath.Base(file))).has("summary.successful", "1")
	}
}

func TestSparkEvents(t *testing.T) {
	c := start(t)
	for i := 1; i <= 9; i++ {
		c.ok("POST /api/v1/lineage", gzipped(t, publicFile(t, fmt.Sprintf("openlineage/spark/%d.json", i))), "Content-Encoding", "gzip")
	}
	require.Equal(t, []string{"4", "3"}, []string{c.count("Process"), c.count("DataSet")})
}

func TestEventsFailAlone(t *testing.T) {
	c := start(t)
	const event = `{"eventType": "COMPLETE", "eventTime": "2024-05-01T12:00:00Z", "job": {"namespace": "etl", "name": "load"},
		"run": {"runId": "0190f6d2-5c1e-7a3b-8f00-000000000001", "facets": {"plan": {"a": 1, "a": 2, "half": "\ud83d", "latin": "caf` + "\xe9" + `"}}},
		"inputs": [{"namespace": "s3://lake", "name": "raw/a b"}], "outputs": [{"namespace": "pg", "name": "clean"}]}`
	c.ok("POST /api/v1/lineage", `[{}, `+event+`, null]`).has("status", "partial_success").has("failed_events.*.index", "0", "2").has("summary.successful", "1")
	c.get("lineage/uniqueAttribute/type/DataSet?attr:qualifiedName=raw/a+b@s3://lake").
		has("guidEntityMap.*.attributes.qualifiedName", "raw/a b@s3://lake", "load@etl", "clean@pg")
	c.ok("POST /api/v1/lineage", strings.Replace(event, "2024", "2099", 1)).has("status", "success").has("warnings.*.index", "0")
	c.ok("POST /api/v1/lineage/batch", `[]`).has("summary.received", "0")
	for _, body := range []string{``, `{}`, `[{}, 7]`, `{"job":`} {
		c.refused("400-00-029", "POST /api/v1/lineage", body)
	}
	require.Contains(t, c.refused("413-00-001", "POST /api/v1/lineage/batch", "["+strings.Repeat("{},", 10_000)+"{}]"), "10000")
}
