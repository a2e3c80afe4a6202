package prompt

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const up, left = "\x1b[A", "\x1b[D"

func typed(t *testing.T, h *History, keys string) (queries []string) {
	p := newPrompt(strings.NewReader(keys), io.Discard, h)
	for {
		query, err := p.read()
		if errors.Is(err, io.EOF) {
			return queries
		}
		require.NoError(t, err)
		queries = append(queries, query)
	}
}

func TestKeysBecomeQueries(t *testing.T) {
	long := "g.inject('" + strings.Repeat("x", maxTyped) + "')"
	for keys, want := range map[string][]string{
		"g.V()\r\r// nothing\rg.E()\n":                        {"g.V()", "g.E()"},
		"g.V().\r out(\r'a'\r)\r":                             {"g.V().\n out(\n'a'\n)"},
		"g.inject(')', \"'\") // (\r":                         {`g.inject(')', "'") // (`},
		"g.inject('''a\r'b''') /* \r */\r":                    {"g.inject('''a\n'b''') /* \n */"},
		"g.V())\r":                                            {"g.V())"},
		"g.V().drop()\x03g.V(\r1\x03g.E()\r":                  {"g.E()"},
		"g.V()" + left + "'é'\r" + up + ".out()\r":            {"g.V('é')", "g.V('é').out()"},
		"g.V(). // all\r  out()\r" + up + "\r":                {"g.V(). // all\n  out()", "g.V(). out()"},
		"g" + pasteStart + ".V()\r\n.out()" + pasteEnd + "\r": {"g.V()\n.out()"},
		pasteStart + long + pasteEnd + "\r":                   {long},
		long + "\rg.V()\r":                                    {"g.V()"},
		"g.V()\r\x04g.E()\r":                                  {"g.V()"},
	} {
		assert.Equal(t, want, typed(t, new(History), keys), "%.60q", keys)
	}
}

func TestTheHistoryLastsAndIsPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state", "history")
	session := func(keys string) []string {
		h, err := OpenHistory(path)
		require.NoError(t, err)
		defer h.Close()
		return typed(t, h, keys)
	}
	session("g.inject('a\rb')\rg.V()\rg.V()\r")
	require.NoError(t, os.Chmod(path, 0o644))
	assert.Equal(t, []string{`g.inject('a\u000ab')`}, session(up+up+"\r"))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	var many strings.Builder
	for i := range 2 * maxQueries {
		fmt.Fprintf(&many, "g.V(%d)\r", i)
	}
	session(many.String())
	assert.Equal(t, []string{"g.V(1999)"}, session(up+"\r"))
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, maxQueries, strings.Count(string(text), "\n"))
}
