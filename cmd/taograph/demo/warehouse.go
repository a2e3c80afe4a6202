package demo

// A table of the shop. One with a job is made from the tables that its columns come from.
type table struct {
	name, owner, description string
	job, jobDescription      string
	columns                  []column
	// joins are the columns that only choose or group its rows.
	joins []string
}

type column struct {
	name, dataType, description string
	from                        []string
}

func col(name, dataType, description string, from ...string) column {
	return column{name, dataType, description, from}
}

var warehouse = []table{
	{
		name: "raw.customers", owner: "storefront",
		description: "Everyone with an account at the shop, copied nightly from the storefront.",
		columns: []column{
			col("id", "bigint", "The account's number."),
			col("email", "varchar", "The address that the customer signs in with."),
			col("full_name", "varchar", "The name on the parcel."),
			col("country", "char(2)", "Where the customer lives."),
			col("signed_up_at", "timestamp", "When the account was opened."),
		},
	},
	{
		name: "raw.orders", owner: "storefront", description: "One row for each checkout, cancelled ones included.",
		columns: []column{
			col("id", "bigint", "The number on the receipt."),
			col("customer_id", "bigint", "Who placed the order."),
			col("status", "varchar", "placed, shipped, returned or cancelled."),
			col("placed_at", "timestamp", "When the checkout ended."),
		},
	},
	{
		name: "raw.order_lines", owner: "storefront", description: "The products in each order.",
		columns: []column{
			col("order_id", "bigint", "The order that the line is part of."),
			col("sku", "varchar", "The product that was bought."),
			col("quantity", "int", "How many were bought."),
			col("price_cents", "int", "The price of one, after discounts."),
		},
	},
	{
		name: "raw.products", owner: "buying", description: "Every tea, pot and cup that the shop has sold.",
		columns: []column{
			col("sku", "varchar", "The product's code."),
			col("title", "varchar", "Its name on the shelf."),
			col("category", "varchar", "tea, teaware or gifts."),
			col("cost_cents", "int", "What the shop pays for one."),
		},
	},
	{
		name: "raw.supplier_stock", owner: "buying", description: "杭州仓库的每日库存，由供应商提供。",
		columns: []column{
			col("sku", "varchar", "商品编号"),
			col("on_hand", "int", "现有库存数量"),
			col("counted_on", "date", "盘点日期"),
		},
	},
	{
		name: "raw.newsletter_clicks", owner: "marketing", description: "Clicks on links in the weekly newsletter.",
		columns: []column{
			col("recipient", "varchar", "The address that the newsletter went to."),
			col("campaign", "varchar", "The issue that held the link."),
			col("clicked_at", "timestamp", "When the link was opened."),
		},
	},
	{
		name: "core.customers", owner: "data-platform", description: "One clean row for each customer.",
		job: "clean_customers", jobDescription: "Trims names, folds addresses to lower case and drops test accounts.",
		columns: []column{
			col("customer_id", "bigint", "The account's number.", "raw.customers.id"),
			col("email", "varchar", "The address, in lower case.", "raw.customers.email"),
			col("name", "varchar", "The customer's full name.", "raw.customers.full_name"),
			col("country", "char(2)", "Where the customer lives.", "raw.customers.country"),
		},
	},
	{
		name: "core.sales", owner: "data-platform", description: "One row for each product sold, with its revenue and margin.",
		job: "build_sales", jobDescription: "Joins orders to their lines and products, and leaves out cancelled ones.",
		joins: []string{"raw.order_lines.order_id", "raw.products.sku"},
		columns: []column{
			col("order_id", "bigint", "The number on the receipt.", "raw.orders.id"),
			col("customer_id", "bigint", "Who bought it.", "raw.orders.customer_id"),
			col("sku", "varchar", "The product that was sold.", "raw.order_lines.sku"),
			col("quantity", "int", "How many were sold.", "raw.order_lines.quantity"),
			col("revenue", "decimal(12,2)", "Quantity times price.", "raw.order_lines.quantity", "raw.order_lines.price_cents"),
			col("margin", "decimal(12,2)", "Revenue less cost.", "raw.order_lines.quantity",
				"raw.order_lines.price_cents", "raw.products.cost_cents"),
			col("sold_on", "date", "The day of the order.", "raw.orders.placed_at"),
		},
	},
	{
		name: "marts.daily_revenue", owner: "finance", description: "Revenue and margin for each day, as finance reports them.",
		job: "sum_daily_revenue", jobDescription: "Adds up each day's sales.",
		columns: []column{
			col("day", "date", "The day of the sales.", "core.sales.sold_on"),
			col("revenue", "decimal(14,2)", "The day's revenue.", "core.sales.revenue"),
			col("margin", "decimal(14,2)", "The day's margin.", "core.sales.margin"),
		},
	},
	{
		name: "marts.customer_value", owner: "marketing", description: "What each customer has spent, for the loyalty scheme.",
		job: "score_customers", jobDescription: "Adds up each customer's sales.",
		joins: []string{"core.sales.customer_id"},
		columns: []column{
			col("customer_id", "bigint", "The account's number.", "core.customers.customer_id"),
			col("contact", "varchar", "Name and address, ready for a mailing.", "core.customers.name", "core.customers.email"),
			col("lifetime_value", "decimal(14,2)", "All that the customer has spent.", "core.sales.revenue"),
		},
	},
	{
		name: "marts.campaign_results", owner: "marketing", description: "The revenue that followed each newsletter. It names no customer.",
		job: "attribute_campaigns", jobDescription: "Matches clicks to customers by email, and credits their next week's sales.",
		joins: []string{"core.customers.email", "raw.newsletter_clicks.recipient"},
		columns: []column{
			col("campaign", "varchar", "The issue of the newsletter.", "raw.newsletter_clicks.campaign"),
			col("revenue", "decimal(14,2)", "Sales within a week of a click.", "core.sales.revenue"),
		},
	},
	{
		name: "marts.restock", owner: "buying", description: "The products that will run out first.",
		job: "plan_restock", jobDescription: "Sets the stock against the last four weeks of sales.",
		joins: []string{"core.sales.sku"},
		columns: []column{
			col("sku", "varchar", "The product's code.", "raw.supplier_stock.sku"),
			col("days_left", "int", "How long the stock will last.", "raw.supplier_stock.on_hand", "core.sales.quantity"),
		},
	},
}

// personal are the columns that are tagged PII by hand. The rest get it from these.
var personal = []string{"raw.customers.email", "raw.customers.full_name", "raw.newsletter_clicks.recipient"}

var glossary = []struct {
	term, category, meaning string
	columns                 []string
}{
	{
		"Revenue", "Finance", "What customers pay for products, after discounts and before tax.",
		[]string{"core.sales.revenue", "marts.daily_revenue.revenue"},
	},
	{"Margin", "Finance", "Revenue less what the shop paid for the products.", []string{"core.sales.margin", "marts.daily_revenue.margin"}},
	{"Customer", "Marketing", "A person with an account, whether or not they have ordered.", []string{"core.customers.customer_id"}},
	{"Lifetime value", "Marketing", "All the revenue from one customer so far.", []string{"marts.customer_value.lifetime_value"}},
}
