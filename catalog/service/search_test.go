package service_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/catalog/reason"
	"github.com/taograph/taograph/internal/fault"
)

func TestSearchFindsNamesAsPeopleTypeThem(t *testing.T) {
	f := embedded(t)
	described := func(name, description string) catalog.Entity {
		return catalog.Entity{
			TypeName: "DataSet", Attributes: attributes{QualifiedName: "db." + name + "@x", Name: name, Description: description}.props(),
		}
	}
	f.upsert(append(table("orders", "customerId"), described("customer_ids", ""),
		described("ods_1", "每日用户订单明细"), described("vip", "Our best customers"))...)
	f.upsert(catalog.Entity{TypeName: "DataSet", Attributes: attributes{QualifiedName: "SKU_7", Name: "stock"}.props()})
	for text, want := range map[string][]string{
		"SKU_7":       {"SKU_7"},
		"cust":        {"db.customer_ids@x", "orders.customerId", "db.vip@x"},
		"CUSTOMERID":  {"db.customer_ids@x", "orders.customerId"},
		"id customer": {"db.customer_ids@x", "orders.customerId"},
		"订单":          {"db.ods_1@x"},
		"细":           {"db.ods_1@x"},
		"用户订单":        {"db.ods_1@x"},
		"订户":          nil,
		"db.vip@x":    {"db.vip@x"},
		"stomer":      nil,
		"%":           nil,
	} {
		equal(t, text, f.found(catalog.Search{Text: text}), want)
	}
}

func TestASearchGivesTheRelationshipsThatItIsAskedFor(t *testing.T) {
	f := embedded(t)
	guids := f.upsert(table("t", "a", "b")...).GUIDs
	f.upsert(table("t", "a")...)
	m, err := f.Search(f.ctx, catalog.Search{Attributes: []string{"table", "columns", "db", "type"}})
	f.ok(err)
	ref := func(i int, typeName, name string) string {
		return fmt.Sprintf(`{"guid":%q,"typeName":%q,"uniqueAttributes":{"qualifiedName":%q}}`, guids[i], typeName, name)
	}
	equal(t, "the table", string(m.Entities[0].Attributes), `{"columns":[`+ref(1, "hive_column", "t.a")+`],"name":"t","qualifiedName":"t"}`)
	equal(t, "the column", string(m.Entities[1].Attributes),
		`{"name":"a","qualifiedName":"t.a","table":`+ref(0, "hive_table", "t")+`,"type":"int"}`)
}

func TestSearchRefusesWhatItCannotMean(t *testing.T) {
	f := embedded(t)
	for _, c := range []struct {
		search catalog.Search
		want   error
	}{
		{catalog.Search{Types: []string{"tabel"}}, reason.WrongType},
		{catalog.Search{Classification: "PII"}, reason.NoType},
		{catalog.Search{Term: "nothing"}, reason.NoName},
		{catalog.Search{SortBy: "colour"}, reason.NoAttribute},
		{catalog.Search{Where: &catalog.Filter{Attribute: "colour"}}, reason.NoAttribute},
		{catalog.Search{Where: &catalog.Filter{Attribute: "position", Value: "first"}}, fault.Invalid},
		{catalog.Search{Where: &catalog.Filter{Attribute: "name", Operator: "near"}}, fault.Invalid},
		{catalog.Search{Cursor: "AAAA"}, fault.Invalid},
		{catalog.Search{Limit: 6001}, fault.Invalid},
	} {
		_, err := f.Search(f.ctx, c.search)
		f.refused(err, c.want)
	}
}

type item struct {
	attributes
	typeName              string
	words                 []string
	tagged, gold, deleted bool
}

func TestSearchAgreesWithAModel(t *testing.T) {
	f, r := embedded(t), rand.New(rand.NewPCG(10, 0))
	f.defineTags("PII")
	pick := func(items ...string) string { return items[r.IntN(len(items))] }
	word := func() string { return pick("order", "orders", "ordinal", "user", "use", "day", "sum") }
	items := make([]item, 300)
	var entities []catalog.Entity
	var doomed []catalog.Ref
	for i := range items {
		it := item{
			typeName: pick("DataSet", "hive_table", "dataset_column"),
			words:    []string{word(), word(), word()}, tagged: r.IntN(4) == 0, gold: r.IntN(9) == 0, deleted: r.IntN(6) == 0,
		}
		it.attributes = attributes{
			QualifiedName: fmt.Sprint("q", i), Name: it.words[0] + "_" + it.words[1],
			Description: it.words[2], Owner: pick("ann", "bo", ""),
		}
		if it.typeName == "dataset_column" {
			it.Position = new(r.IntN(20))
		}
		e := catalog.Entity{TypeName: it.typeName, Attributes: it.props()}
		if it.tagged {
			e.Classifications = []catalog.Classification{{TypeName: "PII"}}
		}
		if it.gold {
			e.Labels = []string{"gold"}
		}
		if it.deleted {
			doomed = append(doomed, named(it.QualifiedName))
		}
		items[i], entities = it, append(entities, e)
	}
	f.upsert(entities...)
	_, err := f.Delete(f.ctx, catalog.Delete{Refs: doomed})
	f.ok(err)

	for range 120 {
		s := catalog.Search{Limit: 5 + r.IntN(60), IncludeDeleted: r.IntN(3) == 0, Where: &catalog.Filter{}}
		want := slices.DeleteFunc(slices.Clone(items), func(it item) bool { return it.deleted && !s.IncludeDeleted })
		keep := func(passes func(item) bool) {
			want = slices.DeleteFunc(want, func(it item) bool { return !passes(it) })
		}
		filter := func(attribute, operator, value string) {
			s.Where.All = append(s.Where.All, catalog.Filter{Attribute: attribute, Operator: operator, Value: value})
		}
		for _, condition := range r.Perm(12)[:r.IntN(4)] {
			switch some := items[r.IntN(len(items))]; condition {
			case 0, 1, 10, 11:
				prefix := word()[:3]
				s.Text += " " + strings.ToUpper(prefix)
				keep(func(it item) bool {
					return slices.ContainsFunc(it.words, func(w string) bool { return strings.HasPrefix(w, prefix) })
				})
			case 2:
				s.Types = []string{"DataSet"}
				keep(func(it item) bool { return it.typeName != "dataset_column" })
			case 3:
				s.Classification = pick("PII", "*")
				keep(func(it item) bool { return it.tagged })
			case 4:
				s.Label = "gold"
				keep(func(it item) bool { return it.gold })
			case 5:
				filter("owner", "eq", "ann")
				keep(func(it item) bool { return it.Owner == "ann" })
			case 6:
				filter("name", "eq", some.Name)
				keep(func(it item) bool { return it.Name == some.Name })
			case 7:
				filter("qualifiedName", "eq", some.QualifiedName)
				keep(func(it item) bool { return it.QualifiedName == some.QualifiedName })
			case 8:
				s.Where.All = append(s.Where.All, catalog.Filter{
					Any: []catalog.Filter{{Attribute: "position", Operator: "lt", Value: "9"}, {Attribute: "owner", Operator: "isNull"}},
				})
				keep(func(it item) bool { return (it.Position != nil && *it.Position < 9) || it.Owner == "" })
			case 9:
				filter("name", "startsWith", "Order_")
				keep(func(it item) bool { return it.words[0] == "order" })
			}
		}
		var got, wanted []string
		for paging := s; ; {
			m, err := f.Search(f.ctx, paging)
			f.ok(err)
			got, paging.Cursor = append(got, names(m.Entities)...), m.NextCursor
			if m.NextCursor == "" {
				break
			}
		}
		s.Offset, s.CountTo = len(got)/2, 1000
		m, err := f.Search(f.ctx, s)
		f.ok(err)
		equal(t, "a page by offset", names(m.Entities), got[s.Offset:min(len(got), s.Offset+s.Limit)])
		equal(t, "the count", fmt.Sprint(m.Count, m.Exact), fmt.Sprint(len(got), true))
		for _, it := range want {
			wanted = append(wanted, it.QualifiedName)
		}
		equal(t, fmt.Sprintf("%+v %+v", s, s.Where), slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(wanted)))
	}
}
