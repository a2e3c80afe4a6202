package catalogfile

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/catalog"
)

func (s *site) countRelated(attribute string) (n int) {
	for _, job := range s.all("Process") {
		n += len(related(s.get("Process", qualifiedName(job.Attributes)), attribute))
	}
	return n
}

func isMetadata(f file) bool { return strings.HasSuffix(f.name, "metadata.json") }

func TestMarquezMetadata(t *testing.T) {
	s := newSite(t)
	files := s.public(EventNames, "openlineage/marquez")
	require.Equal(t, EventSummary{Accepted: 26}, twice(s, s.tryEvents, files[slices.IndexFunc(files, isMetadata)]))
	require.Len(t, s.all("Process"), 13)
	require.Len(t, s.all("DataSet"), 13)
	require.Equal(t, 14, s.countRelated("inputs"))
	require.Equal(t, 13, s.countRelated("outputs"))
	require.Len(t, s.flows("dataset_column"), 39)
}

func TestMarquezSingleEvents(t *testing.T) {
	s := newSite(t)
	files := slices.DeleteFunc(s.public(EventNames, "openlineage/marquez"), isMetadata)
	require.Equal(t, EventSummary{Accepted: 7}, twice(s, s.tryEvents, files...), s.notes)
}

func TestSparkEvents(t *testing.T) {
	s := newSite(t)
	require.Equal(t, EventSummary{Accepted: 9}, twice(s, s.tryEvents, s.public(EventNames, "openlineage/spark")...))
	require.Len(t, s.all("Process"), 4)
	require.Len(t, s.all("DataSet"), 3)
	flows := s.flows("dataset_column")
	require.Len(t, flows, 10)
	require.Len(t, slices.DeleteFunc(flows, func(f catalog.Flow) bool { return !f.Indirect }), 7)
	require.Equal(t, s.get("DataSet", "/tmp/cll_test/tbl1@file").GUID, s.get("DataSet", "default.tbl1@file:/tmp/cll_test").GUID)
}

func TestAtlasModelsAndStocks(t *testing.T) {
	s := newSite(t)
	files := slices.Concat(s.public(AtlasNames, "atlas/models"), s.public(AtlasNames, "atlas/stocks"))
	slices.Reverse(files)
	summary := twice(s, s.tryAtlas, files...)
	require.EqualValues(t, 14, summary.Entities)
	require.EqualValues(t, 11, summary.Patches)
	require.Empty(t, summary.Missing)
	require.Empty(t, s.all("hdfs_path"), "the type is defined")
	s.requireStocks()
}

func TestAnExportWithADeletedSourceKeepsEveryTag(t *testing.T) {
	s := newSite(t)
	files := slices.DeleteFunc(s.public(AtlasNames, "atlas/exports"), func(f file) bool { return !strings.Contains(f.name, "deleted_tab") })
	twice(s, s.tryAtlas, files...)
	found, err := s.Search(s.ctx, catalog.Search{Classification: "classification1", IncludeDeleted: true})
	require.NoError(t, err)
	exported := slices.DeleteFunc(found.Entities, func(h catalog.Header) bool { return h.Incomplete })
	require.Len(t, exported, 5)
	for _, h := range exported {
		require.Len(t, h.Classifications, 1)
		require.Equal(t, "089c1ad4-9dde-4f9e-80c8-12a3046be337", h.Classifications[0].EntityGUID)
		require.Equal(t, catalog.Deleted, h.Classifications[0].EntityStatus)
	}
}

func TestStocksOneFileAtATime(t *testing.T) {
	s := newSite(t)
	files := s.public(AtlasNames, "atlas/stocks")
	slices.Reverse(files)
	var missing []int
	for _, f := range files {
		missing = append(missing, len(must(s, s.tryAtlas, f).Missing))
	}
	require.Equal(t, []int{0, 1, 1, 1, 0}, missing, "the view lacks its database, the process its table, and the table its database")
	s.requireStocks()
}

func (s *site) requireStocks() {
	table := s.get("hive_table", "stocks_base.stocks_daily@cl1")
	require.Equal(s.t, "df122fc3-5555-40f8-a30f-3090b8a622f8", table.GUID)
	require.EqualValues(s.t, 1528238679952, table.CreateTime)
	require.Len(s.t, related(table, "columns"), 7)
	require.ElementsMatch(s.t, []string{"stocks_daily", "stocks_view"}, related(s.get("hive_db", "stocks_base@cl1"), "tables"))
	lineage, err := s.Lineage(s.ctx, catalog.Lineage{Ref: catalog.Ref{GUID: table.GUID}, Direction: catalog.Downstream})
	require.NoError(s.t, err)
	require.Len(s.t, lineage.Relations, 2)
	require.Equal(s.t, s.get("hive_table", "stocks.stocks_view@cl1").GUID, lineage.Relations[1].To)
}

func TestJaffleShop(t *testing.T) {
	s := newSite(t)
	summary := twice(s, s.tryDBT, s.public(DBTNames, "dbt")...)
	require.Equal(t, DBTSummary{Models: 13, Seeds: 6, Sources: 6, Columns: 138, Changes: Changes{Created: 13 + 6 + 6 + 138 + 13}}, summary)
	for typeName, want := range map[string]int{dbtModel: 13, dbtSeed: 6, dbtSource: 6, dbtBuild: 13, columnType: 138} {
		require.Len(t, s.all(typeName), want, typeName)
	}
	source := dbtRef("source.jaffle_shop.ecom.raw_customers")
	must(s, s.tryAtlas, file{"pii.json", `{"classificationDefs":[{"name":"PII"}]}`})
	require.NoError(t, s.Classify(s.ctx, catalog.Classify{Refs: []catalog.Ref{source}, Add: []catalog.Classification{{TypeName: "PII"}}}))
	require.Len(t, s.get(dbtModel, "model.jaffle_shop.customers@dbt").Classifications, 1)
	require.Empty(t, s.get(dbtModel, "model.jaffle_shop.orders@dbt").Classifications)
}
