package demo

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph"
	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/tenant"
)

func TestTheShopsCatalogue(t *testing.T) {
	ctx := tenant.With(t.Context(), tenant.Default)
	db, err := taograph.Open(ctx, t.TempDir(), taograph.Options{})
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, Load(ctx, db))

	find := func(search catalog.Search) (names []string) {
		found, err := db.Catalog().Search(ctx, search)
		require.NoError(t, err)
		for _, h := range found.Entities {
			var a struct {
				Name string `json:"qualifiedName"`
			}
			require.NoError(t, h.Attributes.Unmarshal(&a))
			names = append(names, a.Name)
		}
		return names
	}
	require.Len(t, find(catalog.Search{Types: []string{"DataSet"}, ExactTypes: true}), 12)
	require.Len(t, find(catalog.Search{Types: []string{"Process"}}), 6)
	require.Len(t, find(catalog.Search{Types: []string{"dataset_column"}}), 44, "lineage names a column that no table has")
	require.ElementsMatch(t, []string{"raw.supplier_stock@shop", "raw.supplier_stock.on_hand@shop"}, find(catalog.Search{Text: "库存"}))
	require.ElementsMatch(t, []string{"core.sales.margin@shop", "marts.daily_revenue.margin@shop"}, find(catalog.Search{Term: "Margin@Shop"}))
	require.ElementsMatch(t, []string{
		"raw.customers.email@shop", "raw.customers.full_name@shop", "raw.newsletter_clicks.recipient@shop",
		"core.customers.email@shop", "core.customers.name@shop", "marts.customer_value.contact@shop",
	}, find(catalog.Search{Classification: "PII"}), "campaign_results only joins on the address")

	report, err := db.Catalog().Check(ctx)
	require.NoError(t, err)
	require.Empty(t, report.Problems)
}
