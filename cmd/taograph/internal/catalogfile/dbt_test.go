package catalogfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/catalog"
)

func artifactOf(what string, nodes []string) string {
	return fmt.Sprintf(`{"metadata":{"dbt_schema_version":"https://schemas.getdbt.com/dbt/%s/v1.json","project_name":"shop"},
		"groups":{"group.shop.money":{"name":"money","owner":{"name":null,"email":"money@example.com"}}},
		"nodes":{%s}}`, what, strings.Join(nodes, ",\n"))
}

func manifestOf(nodes ...string) string { return artifactOf("manifest", nodes) }
func catalogOf(nodes ...string) string  { return artifactOf("catalog", nodes) }

func modelNode(name, more string) string {
	return fmt.Sprintf(`"model.shop.%s":{"name":%[1]q,"package_name":"shop","original_file_path":"%[1]s.sql","schema":"main",%s}`, name, more)
}

var (
	staging = modelNode("staging", `"config":{"materialized":"ephemeral"},"group":"money"`)
	orders  = modelNode("orders", `"description":"Paid orders.","tags":["nightly","no good"],"config":{"materialized":"table","meta":{"owner":["ann","bo"]}},
		"depends_on":{"nodes":["model.shop.staging","snapshot.shop.prices","metric.shop.m"]},
		"columns":{"total":{"description":"With tax.","config":{"tags":["money"]}},"planned":{"data_type":"date"}}`)
	prices      = `"snapshot.shop.prices":{"name":"prices","package_name":"shop","original_file_path":"prices.sql"},"test.shop.t":{"columns":7}`
	shop        = file{"manifest.json", manifestOf(staging, orders, prices)}
	shopCatalog = file{"catalog.json", catalogOf(`"model.shop.orders":{"columns":{"TOTAL":{"type":"NUMBER","index":1},"ID":{"type":"INT","index":2,"comment":"The key."}}}`)}
)

func (s *site) requireAttributes(typeName, name string, members ...string) {
	s.t.Helper()
	for _, member := range members {
		require.Contains(s.t, s.get(typeName, name).Attributes, member)
	}
}

func TestAManifestWithItsCatalog(t *testing.T) {
	s := newSite(t)
	require.Equal(t, DBTSummary{Models: 2, Snapshots: 1, Columns: 3, Changes: Changes{Created: 9}}, twice(s, s.tryDBT, shopCatalog, shop))
	s.requireAttributes(dbtModel, "model.shop.orders@dbt", `"description":"Paid orders."`, `"owner":"ann, bo"`, `"relation":"main.orders"`)
	s.requireAttributes(dbtModel, "model.shop.staging@dbt", `"owner":"money@example.com"`, `"relation":null`)
	s.requireAttributes(columnType, "model.shop.orders.total@dbt", `"name":"TOTAL"`, `"type":"NUMBER"`, `"position":0`, `"description":"With tax."`)
	s.requireAttributes(columnType, "model.shop.orders.id@dbt", `"position":1`, `"description":"The key."`)
	s.requireAttributes(columnType, "model.shop.orders.planned@dbt", `"type":"date"`, `"position":null`)
	require.Equal(t, []string{"nightly"}, s.get(dbtModel, "model.shop.orders@dbt").Labels)
	require.Equal(t, []string{"money"}, s.get(columnType, "model.shop.orders.total@dbt").Labels)
	require.Contains(t, s.notes[0], `the tag "no good" is left out`)
	require.ElementsMatch(t, []string{"staging", "prices"}, related(s.get(dbtBuild, "build.model.shop.orders@dbt"), "inputs"))

	require.Zero(t, must(s, s.tryDBT, shop).Changes, "a manifest alone keeps what the catalog gave")
}

func TestWhatALaterManifestLacksGoesAway(t *testing.T) {
	s := newSite(t)
	must(s, s.tryDBT, shop, shopCatalog)
	later := file{"manifest.json", manifestOf(staging, modelNode("orders", `"tags":[]`))}
	must(s, s.tryDBT, later)
	model := s.get(dbtModel, "model.shop.orders@dbt")
	require.ElementsMatch(t, []string{"TOTAL", "ID"}, related(model, "columns"))
	require.Empty(t, model.Labels)
	require.Empty(t, related(s.get(dbtBuild, "build.model.shop.orders@dbt"), "inputs"))
	require.Empty(t, s.all(dbtSnapshot))
	require.Len(t, s.all(dbtBuild), 2)

	twice(s, s.tryDBT, later, file{"catalog.json", catalogOf(`"model.shop.orders":{"columns":{"id":{"index":1},"Id":{"index":2}}}`)})
	require.ElementsMatch(t, []string{"id", "Id"}, related(s.get(dbtModel, "model.shop.orders@dbt"), "columns"))
}

func (f file) generated(at string) file {
	f.text = strings.Replace(f.text, `"project_name"`, `"generated_at":"`+at+`T00:00:00.5Z","project_name"`, 1)
	return f
}

func TestOlderFilesChangeNothing(t *testing.T) {
	s := newSite(t)
	must(s, s.tryDBT, shop.generated("2099-01-01"))
	must(s, s.tryDBT, shop.generated("2026-02-01"), shopCatalog.generated("2026-02-01"))
	require.Zero(t, must(s, s.tryDBT, file{"old.json", manifestOf(staging)}.generated("2026-01-01")))
	require.Contains(t, s.notes[len(s.notes)-1], "old.json is left out: dbt wrote it at 2026-01-01")
	stale := file{"catalog.json", catalogOf(`"model.shop.orders":{"columns":{"TOTAL":{}}}`)}
	require.Zero(t, must(s, s.tryDBT, shop.generated("2026-03-01"), stale.generated("2026-01-01")).Changes)
	require.EqualValues(t, 7, must(s, s.tryDBT, file{"new.json", manifestOf(staging)}.generated("2026-04-01")).Deleted)
}

func TestImportsKeepWhatPeopleGave(t *testing.T) {
	s := newSite(t)
	must(s, s.tryDBT, shop, shopCatalog)
	must(s, s.tryAtlas, file{"pii.json", `{"classificationDefs":[{"name":"PII"}]}`})
	edited := map[string]string{dbtModel: "model.shop.orders@dbt", columnType: "model.shop.orders.id@dbt"}
	guids := map[string]string{}
	for typeName, name := range edited {
		e := s.get(typeName, name)
		guids[name] = e.GUID
		_, err := s.Upsert(s.ctx, catalog.Upsert{Partial: true, Classifications: "add", Entities: []catalog.Entity{{
			GUID: e.GUID, Attributes: `{"description":"Mine.","owner":"me"}`, Labels: append(e.Labels, "gold"),
			Classifications: []catalog.Classification{{TypeName: "PII"}},
		}}})
		require.NoError(t, err)
	}
	for _, without := range [][]file{
		{{"manifest.json", manifestOf(staging)}},
		{shop, {"catalog.json", catalogOf(`"model.shop.orders":{"columns":{"TOTAL":{}}}`)}},
	} {
		require.NotZero(t, must(s, s.tryDBT, without...).Deleted)
		require.Zero(t, twice(s, s.tryDBT, shop, shopCatalog).Created)
		for typeName, name := range edited {
			e := s.get(typeName, name)
			require.Equal(t, guids[name], e.GUID)
			require.Len(t, e.Classifications, 1)
			require.Contains(t, e.Labels, "gold")
			s.requireAttributes(typeName, name, `"description":"Mine."`, `"owner":"me"`)
		}
	}
	require.Len(t, related(s.get(dbtBuild, "build.model.shop.orders@dbt"), "inputs"), 2)
	must(s, s.tryDBT, file{"manifest.json", strings.Replace(shop.text, "With tax.", "Without tax.", 1)}, shopCatalog)
	s.requireAttributes(columnType, "model.shop.orders.total@dbt", `"description":"Without tax."`)
}

func TestAManifestAloneRemovesNoColumn(t *testing.T) {
	s := newSite(t)
	must(s, s.tryDBT, shop)
	twice(s, s.tryDBT, file{"manifest.json", manifestOf(modelNode("orders", `"columns":{"total":{}}`))})
	require.ElementsMatch(t, []string{"total", "planned"}, related(s.get(dbtModel, "model.shop.orders@dbt"), "columns"))
}

func TestAnotherProjectsModelIsLeftAsItIs(t *testing.T) {
	s := newSite(t)
	must(s, s.tryDBT, shop, shopCatalog)
	other := strings.Replace(manifestOf(`"model.shop.orders":{"name":"orders","package_name":"shop"}`), `"project_name":"shop"`, `"project_name":"reports"`, 1)
	require.Zero(t, must(s, s.tryDBT, file{"manifest.json", other}).Changes)
}

func TestDBTFilesThatDoNotGoTogether(t *testing.T) {
	s, _ := sinkSite(t)
	for want, files := range map[string][]file{
		"give the project's manifest.json too":   {shopCatalog},
		"import one manifest":                    {shop, shop},
		"c describes nothing in manifest.json":   {shop, {"c", catalogOf(`"model.other.a":{}`)}},
		"r: the file is not dbt's manifest.json": {{"r", artifactOf("run-results", nil)}},
		"m has no models":                        {{"m", manifestOf()}},
		`m: line 3: "columns" is not an object`:  {{"m", manifestOf(modelNode("a", `"columns":[]`))}},
	} {
		_, err := s.tryDBT(files...)
		require.ErrorContains(t, err, want)
	}
}
