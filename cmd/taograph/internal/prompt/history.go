package prompt

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"
)

const (
	// maxQueries is how many are recalled. The file is cut back to them once it has twice as many.
	maxQueries = 1000
	// maxKept is the size of the longest query that is kept.
	maxKept = 16 << 10
)

// History is the last queries, a line each. The zero value keeps them for one run.
type History struct {
	queries []string // oldest first
	file    *os.File
}

// DefaultHistory returns the path of the user's own.
func DefaultHistory() (string, error) {
	home, err := os.UserHomeDir()
	state := os.Getenv("XDG_STATE_HOME")
	if err != nil && state == "" {
		return "", err
	}
	return filepath.Join(cmp.Or(state, filepath.Join(home, ".local", "state")), "taograph", "gremlin_history"), nil
}

// OpenHistory reads a file, which it makes private, since queries hold data. Several shells may add to it at once.
func OpenHistory(path string) (*History, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	h := &History{file: file}
	if err := h.load(); err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

func (h *History) load() error {
	info, err := h.file.Stat()
	if err != nil || !info.Mode().IsRegular() { // as /dev/null is not
		return err
	}
	if err := h.file.Chmod(0o600); err != nil {
		return err
	}
	text, err := io.ReadAll(h.file)
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(text)) {
		h.queries = append(h.queries, escapeControls(strings.TrimSuffix(line, "\n")))
	}
	long := len(h.queries) >= 2*maxQueries
	h.queries = h.queries[max(0, len(h.queries)-maxQueries):]
	if !long {
		return nil
	}
	if err := h.file.Truncate(0); err != nil {
		return err
	}
	_, err = h.file.WriteString(strings.Join(h.queries, "\n") + "\n")
	return err
}

// Add keeps a query, unless it is the same as the last.
func (h *History) Add(query string) {
	if len(query) > maxKept || h.Len() > 0 && h.At(0) == query {
		return
	}
	h.queries = append(h.queries, query)
	if h.file != nil {
		_, _ = h.file.WriteString(query + "\n") // a full disk is no reason to refuse the query
	}
}

// Len returns the number of queries.
func (h *History) Len() int { return len(h.queries) }

// At returns a query, counted back from the last.
func (h *History) At(i int) string { return h.queries[len(h.queries)-1-i] }

// Close closes the file.
func (h *History) Close() {
	if h.file != nil {
		_ = h.file.Close() // each write has been made
	}
}
