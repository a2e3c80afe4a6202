package console_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/taograph/taograph/catalog"
)

const (
	results = ".results .what > .row > a"
	flows   = ".flow .name"
	columns = ".related td:first-child a"
)

func TestSearchAndEntity(t *testing.T) {
	s := demoSite(t)
	b := s.open(view("catalog"))
	b.shows(".results h2", "62 matches")
	firstPage := b.texts(results)
	b.click(".pager button", "Next")
	b.shows(".results h2", "Page 2")
	assert.NotEqual(t, firstPage, b.texts(results))

	b.enter("[name=q]", "库存")
	b.shows(results, "raw.supplier_stock", "on_hand")
	b.enter("[name=q]", "zebra")
	b.says(".empty", "Nothing matches")
	b.click(".empty a", "Clear the search")
	b.choose("Tag", "PII")
	b.draws(results, "email", "email", "full_name", "name", "recipient", "contact")
	b.choose("Tag", "")
	b.choose("Type", "DataSet")
	b.enter("[name=owner]", "data-")
	b.shows(results, "core.customers", "core.sales")

	b.click(results, "core.customers")
	b.shows(columns, "customer_id", "email", "name", "country")
	b.says(".fields", "data-platform", "core.customers@shop")
	b.enter("[name=filter]", "pii")
	b.shows(columns, "email", "name")

	b.click(columns, "email")
	b.shows(".origins li", "PIIFrom raw.customers.email@shop")
	b.draws(flows, "email", "email", "contact", "campaign", "revenue")
	assert.Len(t, b.texts(".edge.indirect"), 2)
	b.click(".check", "Direct only")
	b.draws(".flow .below", "raw.customers", "core.customers", "marts.customer_value")
	b.click(".origins a", "raw.customers.email")
	b.shows(".origins li", "PIIPut here, and passed downstream")

	b.visit(view("entity", "guid", "nothing"))
	b.says(".failure", "Could not load the entity", "nothing")

	b.visit(view("catalog", "q", "marts.daily_revenue@shop"))
	b.click(results, "marts.daily_revenue")
	b.says(flows, "raw.orders")
	assert.Zero(t, overlaps(b))
	b.choose("Depth", "1")
	b.draws(flows, "marts.daily_revenue", "sum_daily_revenue", "core.sales")
	assert.Equal(t, []string{"core.sales", "sum_daily_revenue", "marts.daily_revenue"}, eval[[]string](b,
		`(s) => [...document.querySelectorAll(s)].sort((a, b) => a.getBoundingClientRect().x - b.getBoundingClientRect().x).map((e) => e.textContent)`, flows))
	b.shows(".flow:has(.grow) .name", "core.sales")
	b.click(".grow", "")
	expanded := []string{"marts.daily_revenue", "sum_daily_revenue", "core.sales", "build_sales", "raw.orders", "raw.order_lines", "raw.products"}
	b.draws(flows, expanded...)
	b.shows(".grow, .notice")
	s.open(b.hash()).draws(flows, expanded...)
}

func TestWideTableAndLineageAreBounded(t *testing.T) {
	s := emptySite(t)
	b := s.open(view("catalog"))
	b.says(".empty", "The catalogue is empty")

	entities := []catalog.Entity{entity("DataSet", "wide", "wide"), entity("Process", "cycle", "cycle", "inputs", "wide", "outputs", "wide")}
	for i := range 1100 {
		entities = append(entities, entity("dataset_column", fmt.Sprint("c", i), fmt.Sprintf("c%04d", i), "dataset", "wide"))
	}
	for i := range 60 {
		entities = append(entities, entity("Process", fmt.Sprint("p", i), fmt.Sprint("reader", i), "inputs", "wide"))
	}
	s.upsert(entities...)

	b.fetched()
	b.visit(view("entity", "guid", "wide"))
	b.shows(".pager span", "1–50 of 1,100")
	b.says(".lineage .notice", "This lineage is cut")
	assert.LessOrEqual(t, len(b.texts(flows)), 42)
	assert.Less(t, b.elements(), 1200)
	assert.Less(t, b.fetched(), int64(200_000))

	b.click(".notice button", "Draw more")
	b.says(".caption", "62 entities")
	b.shows(".notice")
	b.click(".pager button", "Last")
	b.shows(".pager span", "1,051–1,100 of 1,100")
	b.enter("[name=filter]", "C1099")
	b.shows(columns, "c1099")
	b.click(".relations button", "List all 61")
	b.shows(".pager span", "1–50 of 61")
}
