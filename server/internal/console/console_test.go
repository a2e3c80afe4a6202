package console

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func get(method, path, etag string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(method, path, nil)
	r.Header.Set("If-None-Match", etag)
	Handler().ServeHTTP(w, r)
	return w
}

func TestEveryFileHasItsTypePolicyAndTag(t *testing.T) {
	assert.Equal(t, "text/html; charset=utf-8", get("GET", "/", "").Header().Get("Content-Type"))
	assert.Equal(t, "text/javascript; charset=utf-8", get("GET", "/console/app.js", "").Header().Get("Content-Type"))
	for path, f := range files() {
		w := get("GET", path, `"stale"`)
		assert.Equal(t, http.StatusOK, w.Code, path)
		assert.Equal(t, len(f.body), w.Body.Len(), path)
		assert.NotEmpty(t, w.Header().Get("Content-Type"), "add the type of %s to mediaTypes", path)
		assert.Equal(t, "no-cache", w.Header().Get("Cache-Control"), path)
		policy := w.Header().Get("Content-Security-Policy")
		assert.Subset(t, strings.Split(policy, "; "), []string{"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"}, path)
		assert.NotContains(t, policy, "unsafe", path)
		assert.Equal(t, http.StatusNotModified, get("GET", path, w.Header().Get("ETag")).Code, path)
	}
}

func TestOnlyFilesAreServed(t *testing.T) {
	for _, path := range []string{"/console/", "/console/lib", "/console/index.html", "/console/../console.go", "/app.js"} {
		assert.Equal(t, http.StatusNotFound, get("GET", path, "").Code, path)
	}
	assert.Equal(t, http.StatusMethodNotAllowed, get("POST", "/console/app.js", "").Code)
}

// Chromium enforces this through the policy. Other browsers may not.
func TestNoScriptParsesMarkup(t *testing.T) {
	for path, f := range files() {
		if !strings.HasPrefix(path, "/console/lib/") {
			assert.NotRegexp(t, `(inner|outer|Adjacent)HTML|document\.write|\.html\(|DOMParser|\beval\(`, string(f.body), path)
		}
	}
}
