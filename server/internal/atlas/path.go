// Package atlas serves a catalogue to the clients of Apache Atlas's v2 REST API, and takes
// OpenLineage events. docs/atlas.md lists what is served.
package atlas

import (
	"net/url"
	"slices"
	"strings"
)

// Serves reports whether u is under /api/atlas or /api/v1/lineage, with or without /t/{tenant} first.
func Serves(u *url.URL) bool {
	_, path := split(u)
	return under(path, "api", "atlas") || under(path, "api", "v1", "lineage")
}

func under(path []string, prefix ...string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

// split drops empty segments, since the official clients double and trail their slashes. A slash
// that came as %2F stays within its segment. The tenant is empty if the path names none.
func split(u *url.URL) (tenantName string, path []string) {
	for segment := range strings.FieldsFuncSeq(u.EscapedPath(), func(r rune) bool { return r == '/' }) {
		text, _ := url.PathUnescape(segment) // EscapedPath is always valid
		path = append(path, text)
	}
	if len(path) >= 2 && path[0] == "t" {
		return path[1], path[2:]
	}
	return "", path
}
