package graph

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taograph/taograph/graph/layout"
	"github.com/taograph/taograph/graph/lookup"
	"github.com/taograph/taograph/kcv"
)

// social is an embedded graph with socialSchema.
func social(t *testing.T) process {
	t.Parallel()
	p := process{Graph: openEmbedded(t), t: t}
	_, err := p.ApplySchema(t.Context(), p.parse(socialSchema))
	ok(t, err)
	return p
}

func TestVerticesAnswersEachIDInItsPlace(t *testing.T) {
	p := social(t)
	p.do(addUser("ann", `{"age":3}`), AddVertex{ID: "memo", Type: "note"}, addUser("shy", ""))
	p.do(HideVertex{ID: "shy"})
	tx := p.Begin()
	ok(t, tx.Write(addUser("new", "")))
	// The ids of interest lie across the end of the first read.
	ids := append(slices.Repeat([]string{"nobody"}, layout.BatchRows-2), "ann", "shy", "memo", "new", "ann")
	found, err := tx.Vertices(t.Context(), ids...)
	ok(t, err)
	var got []string
	for _, v := range found[layout.BatchRows-3:] {
		got = append(got, v.ID+":"+v.Type+v.Props.String())
	}
	prints(t, got, `[:{} ann:user{"age":3} :{} memo:note{} new:user{} ann:user{"age":3}]`)

	_, err = tx.Vertices(t.Context(), "ann", "")
	refused(t, err, kcv.ErrInvalid, "id")
	p.do(addUser("nobody", ""))
	refused(t, tx.Commit(t.Context()).Err, kcv.ErrConflict)
}

func TestPagesAreSlicesOfTheirLists(t *testing.T) {
	p := social(t)
	const fans = lookup.FirstPage + 50
	p.do(numbered(fans, func(i int) Op { // with equal times, which a page may end among
		return PutEdge{From: fmt.Sprint("fan", i), Type: "follows", To: "star", Time: time.UnixMicro(int64(1 + i/7)), Props: Props(fmt.Sprintf(`{"status":%d}`, i%3))}
	})...)
	tx := p.Begin()
	var windows []Window
	var want []Page
	for _, list := range []List{
		{From: "star", Type: "followed_by"},
		{From: "star", Type: "followed_by", Reverse: true},
		{From: "star", Type: "followed_by", OrderBy: "status"},
		{From: "star", Type: "followed_by", Where: `{"status":1}`},
		{From: "fan1", Type: "follows"},
		{From: "nobody", Type: "follows"},
	} {
		var all []Edge
		for e, err := range tx.Edges(t.Context(), list) {
			ok(t, err)
			all = append(all, e)
		}
		for _, c := range []struct{ after, offset, limit int }{{0, 0, 1}, {0, 0, fans}, {0, 3, lookup.FirstPage + 1}, {0, fans, 1}, {10, 0, 5}, {10, 2, 2 * fans}} {
			w, rest := Window{List: list, Offset: c.offset, Limit: c.limit}, all
			if c.after > 0 && c.after <= len(all) {
				w.After, rest = &all[c.after-1], all[c.after:]
			}
			rest = rest[min(c.offset, len(rest)):]
			windows, want = append(windows, w), append(want, Page{rest[:min(c.limit, len(rest))], int64(len(all)), len(rest) > c.limit})
		}
	}
	pages, err := tx.Pages(t.Context(), windows...)
	ok(t, err)
	for i, got := range pages {
		if w := want[i]; got.Count != w.Count || got.More != w.More || !slices.Equal(got.Edges, w.Edges) {
			t.Errorf("%+v gave %d edges of %d, more: %v; want %d of %d, more: %v", windows[i], len(got.Edges), got.Count, got.More, len(w.Edges), w.Count, w.More)
		}
	}

	for _, w := range []Window{{List: windows[0].List}, {List: windows[0].List, Offset: -1, Limit: 1}, {List: List{From: "star", Type: "unknown"}, Limit: 1}} {
		_, err := tx.Pages(t.Context(), w)
		refused(t, err, kcv.ErrInvalid)
	}
}

const placesSchema = `
vertices:
  place:
    indexes:
      - {name: by_code, on: [code], unique: true}
      - {name: by_land, on: [land]}
      - {name: by_name, on: [land, names], ordered: true}
`

func addPlace(id, land, names string) Op {
	return AddVertex{ID: id, Type: "place", Props: Props(fmt.Sprintf(`{"code":%q,"land":%q,"names":[%s]}`, strings.ToUpper(id), land, names))}
}

func places(t *testing.T) process {
	p := social(t)
	p.declare(placesSchema)
	p.do(addPlace("bx", "be", `"Brussel","Bruxelles"`), addPlace("bg", "be", `"Brugge"`), addPlace("gn", "be", `"Gent"`), addPlace("bn", "ben", `"Brugge"`))
	return p
}

func entryTexts(entries []Entry) (texts []string) {
	for _, e := range entries {
		texts = append(texts, e.ID+"="+e.Value)
	}
	return texts
}

func TestSeekReadsSpansOfEachKindOfIndex(t *testing.T) {
	p := places(t)
	for _, c := range []struct {
		index string
		span  Span
		want  string
	}{
		{"by_code", Span{Values: []string{"GN"}}, "[gn=]"},
		{"by_code", Span{Values: []string{"gn"}}, "[]"},
		{"by_land", Span{Values: []string{"be"}}, "[bg= bx= gn=]"},
		{"by_name", Span{Values: []string{"be"}}, "[bg=Brugge bx=Brussel bx=Bruxelles gn=Gent]"},
		{"by_name", Span{Values: []string{"be"}, Prefix: "Bru"}, "[bg=Brugge bx=Brussel bx=Bruxelles]"},
		{"by_name", Span{Values: []string{"be", "Brugge"}}, "[bg=]"},
		{"by_name", Span{Values: []string{"be", "Bru"}}, "[]"},
		{"by_name", Span{Prefix: "ben"}, "[bn=ben]"},
	} {
		// The span comes last, in a second read.
		found, err := p.Seek(t.Context(), "place", c.index, slices.Repeat([]Span{c.span}, layout.BatchRows+1)...)
		ok(t, err)
		prints(t, entryTexts(found[layout.BatchRows]), c.want)

		var paged []Entry
		for c.span.Limit = 1; len(paged) < 10; c.span.After = paged[len(paged)-1].Place {
			page, err := p.Seek(t.Context(), "place", c.index, c.span)
			ok(t, err)
			if len(page[0]) == 0 {
				break
			}
			paged = append(paged, page[0][0])
		}
		prints(t, entryTexts(paged), c.want)
	}
}

func TestSeekRefusesASpanThatTheIndexCannotServe(t *testing.T) {
	p := places(t)
	for _, c := range []struct {
		index string
		span  Span
		kind  error
		says  string
	}{
		{"by_size", Span{}, kcv.ErrInvalid, "no index"},
		{"by_land", Span{Prefix: "b"}, kcv.ErrInvalid, "all of its fields"},
		{"by_land", Span{Values: []string{"be", "Gent"}}, kcv.ErrInvalid, "all of its fields"},
		{"by_name", Span{Values: []string{"be", "Gent"}, Prefix: "x"}, kcv.ErrInvalid, "all of its fields"},
		{"by_name", Span{Prefix: strings.Repeat("x", 601)}, kcv.ErrTooLarge, "600 bytes"},
		{"by_name", Span{Limit: -1}, kcv.ErrInvalid, "limit"},
	} {
		_, err := p.Seek(t.Context(), "place", c.index, c.span)
		refused(t, err, c.kind, c.says)
	}
}

func TestTxSeekSeesItsWritesAndConflictsWithOthers(t *testing.T) {
	p := places(t)
	tx := p.Begin()
	ok(t, tx.Write(addPlace("an", "be", `"Antwerpen"`), DeleteVertex{ID: "bx"}))
	found, err := tx.Seek(t.Context(), "place", "by_name", Span{Values: []string{"be"}})
	ok(t, err)
	prints(t, entryTexts(found[0]), "[an=Antwerpen bg=Brugge gn=Gent]")
	ok(t, tx.Commit(t.Context()).Err)

	for _, c := range []struct {
		index, value string
		rival        Op
		conflicts    bool
	}{
		{"by_code", "LV", addPlace("lv", "be", ""), true},
		{"by_code", "MS", addPlace("nm", "be", ""), false},
		{"by_land", "nl", addPlace("ut", "nl", ""), true},
		{"by_land", "nl", addPlace("os", "be", ""), false},
		{"by_name", "nl", addPlace("pa", "fr", `"Paris"`), true},
	} {
		tx := p.Begin()
		_, err := tx.Seek(t.Context(), "place", c.index, Span{Values: []string{c.value}})
		ok(t, err)
		p.do(c.rival)
		if err := tx.Commit(t.Context()).Err; c.conflicts {
			refused(t, err, kcv.ErrConflict)
		} else {
			ok(t, err)
		}
	}
}
