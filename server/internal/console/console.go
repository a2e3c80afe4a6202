// Package console is the web console: static files that call the server's HTTP API.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"
)

//go:embed static
var static embed.FS

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// mediaTypes is fixed here because package mime asks the machine, which may call JavaScript plain text.
var mediaTypes = map[string]string{
	".html":  "text/html; charset=utf-8",
	".js":    "text/javascript; charset=utf-8",
	".css":   "text/css; charset=utf-8",
	".svg":   "image/svg+xml",
	".txt":   "text/plain; charset=utf-8",
	".woff2": "font/woff2",
}

type file struct {
	body      []byte
	mediaType string
	etag      string
}

// files maps the path of a URL to what it serves.
var files = sync.OnceValue(func() map[string]file {
	byPath := map[string]file{}
	_ = fs.WalkDir(static, "static", func(name string, entry fs.DirEntry, _ error) error { // an embed.FS cannot fail
		if entry.IsDir() {
			return nil
		}
		body, _ := static.ReadFile(name)
		url := "/console" + strings.TrimPrefix(name, "static")
		if url == "/console/index.html" {
			url = "/"
		}
		sum := sha256.Sum256(body)
		byPath[url] = file{body, mediaTypes[path.Ext(name)], fmt.Sprintf(`"%x"`, sum[:12])}
		return nil
	})
	return byPath
})

// Handler serves the page at / and its files under /console/.
func Handler() http.Handler { return http.HandlerFunc(serve) }

func serve(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", policy)
	h.Set("Referrer-Policy", "no-referrer")
	f, ok := files()[r.URL.Path]
	switch {
	case !ok:
		http.Error(w, "the console has no such file: its page is at /", http.StatusNotFound)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		h.Set("Allow", "GET, HEAD")
		http.Error(w, "the console's files take GET", http.StatusMethodNotAllowed)
	default:
		h.Set("Content-Type", f.mediaType)
		h.Set("ETag", f.etag)
		h.Set("Cache-Control", "no-cache") // so that an upgrade shows at once
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(f.body))
	}
}
