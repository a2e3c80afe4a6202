package graphson_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/gremlin/graphbinary"
	"github.com/taograph/taograph/gremlin/graphson"
	"github.com/taograph/taograph/test/testdb"
)

// vectors returns the files that end in a suffix, by the rest of their names.
func vectors(t *testing.T, format, suffix string) map[string][]byte {
	paths, err := filepath.Glob(filepath.Join(testdb.PublicData(t, "tinkerpop/vectors/"+format), "*"+suffix))
	require.NoError(t, err)
	files := map[string][]byte{}
	for _, path := range paths {
		files[strings.TrimSuffix(filepath.Base(path), suffix)], err = os.ReadFile(path)
		require.NoError(t, err)
	}
	return files
}

func compact(t *testing.T, json []byte) string {
	v := jsontext.Value(json).Clone()
	require.NoError(t, v.Compact())
	return string(v)
}

// again decodes a value or a message, and encodes it.
func again(t *testing.T, name string, data []byte, w graphson.Writer) string {
	var out []byte
	switch {
	case name == "standardresult", name == "authenticationchallenge":
		r, err := graphson.DecodeResponse(t.Context(), data)
		require.NoError(t, err, name)
		out, err = w.AppendResponse(nil, r, nil)
		require.NoError(t, err, name)
	case name == "authenticationresponse", strings.HasPrefix(name, "session"):
		r, err := graphson.DecodeRequest(t.Context(), data)
		require.NoError(t, err, name)
		out, err = w.AppendRequest(nil, r)
		require.NoError(t, err, name)
	default:
		v, err := graphson.Decode(t.Context(), data)
		require.NoError(t, err, name)
		out, err = w.Append(nil, v)
		require.NoError(t, err, name)
	}
	return string(out)
}

func TestVectorsEncodeAgainButForTheirSpaces(t *testing.T) {
	typed, untyped := vectors(t, "graphson", "-v3.json"), vectors(t, "graphson", "-v3-no-types.json")
	require.GreaterOrEqual(t, len(typed), 68)
	require.GreaterOrEqual(t, len(untyped), 13)
	for name, data := range typed {
		assert.Equal(t, compact(t, data), again(t, name, data, graphson.Writer{}), name)
	}
	for name, data := range untyped {
		assert.Equal(t, compact(t, data), again(t, name, typed[name], graphson.Writer{Untyped: true}), name)
		assert.Equal(t, compact(t, data), again(t, name, data, graphson.Writer{Untyped: true}), name)
	}
}

func TestTheVectorsOfBothFormatsHaveTheSameValues(t *testing.T) {
	typed := vectors(t, "graphson", "-v3.json")
	differ := map[string]string{
		"inetaddress":   `{"@type":"gx:InetAddress","@value":"127.0.0.1"}`,
		"zoneddatetime": `{"@type":"gx:ZonedDateTime","@value":"2016-12-23T12:12:24.000000036+02:00"}`,
	}
	for name, data := range vectors(t, "graphbinary", "-v1.gbin") {
		v, err := graphbinary.Decode(t.Context(), data)
		require.NoError(t, err, name)
		got, err := graphson.Writer{}.Append(nil, v)
		require.NoError(t, err, name)
		want, found := differ[name]
		if !found {
			want = compact(t, typed[name])
		}
		assert.Equal(t, want, string(got), name)
	}
}
