package atlas

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/internal/fault"
)

func FuzzDSL(f *testing.F) {
	for _, seed := range []string{
		`from t where (a = "x\"y" or t isa PII) and b >= -1.5 limit 5 offset 2`, "`a b` has c", `t a = ['x', true]`, `t where "`,
		"t where " + strings.Repeat("(", 2000),
		"t " + strings.Repeat("(", maxNesting) + "a=1" + strings.Repeat(")", maxNesting), "t İ='\xff'",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		query, err := parseDSL(text)
		if err != nil {
			require.Equal(t, badDSL, codeOf(err))
			return
		}
		require.NotEmpty(t, query.source)
		var check func(catalog.Filter, int)
		check = func(f catalog.Filter, depth int) {
			require.LessOrEqual(t, depth, 2*maxNesting+4)
			require.NotEqual(t, f.Operator == "", len(f.All)+len(f.Any) == 0, "a filter is a test or a group")
			for _, part := range append(f.All, f.Any...) {
				check(part, depth+1)
			}
		}
		if query.where != nil {
			check(*query.where, 0)
		}
	})
}

func TestEachRouteIsFoundByItsOwnPath(t *testing.T) {
	for _, want := range routes {
		got, _ := find(want.Method, strings.Split(want.Path[1:], "/"))
		require.Equal(t, want.Path, got.Path)
		require.Equal(t, want.Method == "GET" || want.Call() == "atlas_search", got.Access == Read, want.Path)
	}
}

// searches is a catalogue, and a host, for what a small store never does.
type searches struct {
	catalog.API
	answer func(catalog.Search) (catalog.Matches, error)
}

func (s searches) Search(_ context.Context, call catalog.Search) (catalog.Matches, error) {
	return s.answer(call)
}

func (searches) Run(r *http.Request, _ Route, serve func(context.Context) error) error {
	return serve(r.Context())
}

func (s searches) Catalog(context.Context) catalog.API { return s }

func (searches) ReadBody(_ http.ResponseWriter, r *http.Request) ([]byte, error) {
	return io.ReadAll(r.Body)
}

func (searches) WriteJSON(w http.ResponseWriter, status int, reply any) {
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, reply)
}

func (s searches) get(query string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	New(s).ServeHTTP(w, httptest.NewRequest("GET", v2+"/search/basic?query=a"+query, nil))
	return w
}

func TestFaults(t *testing.T) {
	for kind, status := range map[fault.Code]int{
		fault.Forbidden: 403, fault.Overloaded: 429, fault.Corrupt: 500, fault.Unavailable: 503, fault.OutcomeUnknown: 504,
	} {
		w := searches{answer: func(catalog.Search) (catalog.Matches, error) { return catalog.Matches{}, kind.New("why") }}.get("")
		require.Equal(t, status, w.Code)
		require.JSONEq(t, `{"errorCode": "ATLAS-`+strconv.Itoa(status)+`-00-001", "errorMessage": "why"}`, w.Body.String())
		require.Equal(t, status == 429, w.Header().Get("Retry-After") != "")
	}
}

func TestShortPagesAreFilled(t *testing.T) {
	// Only every other call finds a match.
	w := searches{answer: func(call catalog.Search) (catalog.Matches, error) {
		page := catalog.Matches{NextCursor: call.Cursor + "."}
		require.Equal(t, call.Cursor == "", call.Offset == 5)
		if len(call.Cursor)%2 == 1 {
			page.Entities = []catalog.Header{{GUID: call.Cursor}}
		}
		return page, nil
	}}.get("&limit=2&offset=5")
	var result searchResult
	require.NoError(t, json.Unmarshal(w.Body.Bytes(), &result))
	require.Equal(t, []string{".", "..."}, each(result.Entities, func(h catalog.Header) string { return h.GUID }))

	endless := searches{answer: func(call catalog.Search) (catalog.Matches, error) {
		return catalog.Matches{Entities: make([]catalog.Header, call.Limit), NextCursor: "more"}, nil
	}}
	require.Contains(t, endless.get("&limit=50000").Body.String(), "past the limit of 10000")
}
