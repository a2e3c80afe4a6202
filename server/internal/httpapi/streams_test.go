package httpapi

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/server/internal/dispatch"
)

func TestFailedExportCannotPassForWhole(t *testing.T) {
	const long = 1 << 17
	for _, size := range []int{1, long} {
		recorder := httptest.NewRecorder()
		out := &streamedReply{w: recorder, media: jsonMedia}
		err := writeList(out, "items", func(yield func(any, error) bool) {
			_ = yield(strings.Repeat("x", size), nil) && yield("y", nil) && yield("", dispatch.ErrStopping)
		})
		require.ErrorIs(t, err, dispatch.ErrStopping)
		if size == long {
			assert.PanicsWithValue(t, http.ErrAbortHandler, func() { out.fail(err) })
			assert.False(t, jsontext.Value(recorder.Body.Bytes()).IsValid())
		} else {
			out.fail(err)
			assert.Equal(t, http.StatusServiceUnavailable, recorder.Code)
			assert.JSONEq(t, `{"code":"unavailable","message":"the server is stopping"}`, recorder.Body.String())
		}
	}
}

func TestAnExportInLinesEndsWithDoneOrItsFailure(t *testing.T) {
	long := strings.Repeat("x", exportBuffer)
	for last, failure := range map[string]error{
		`"y"` + "\n" + `{"done":true}`: nil, `{"code":"unavailable","message":"the server is stopping"}`: dispatch.ErrStopping,
	} {
		recorder := httptest.NewRecorder()
		out := &streamedReply{w: recorder, media: linesMedia}
		err := writeItemLines(out, func(yield func(any, error) bool) { _ = yield(long, nil) && yield("y", failure) })
		if err != nil {
			out.fail(err)
		}
		assert.Equal(t, `"`+long+`"`+"\n"+last+"\n", recorder.Body.String())
	}
}
