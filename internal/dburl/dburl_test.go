package dburl

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHosts(t *testing.T) {
	for hosts, want := range map[string]string{
		"a":               "a:3306",
		"a:1,b:2":         "a:1 b:2",
		"a:1,b":           "a:1 b:3306",
		"a,[::1]:2,[::2]": "a:3306 [::1]:2 [::2]:3306",
		"a,":              "",
		"a:x,b":           "",
	} {
		text := "mysql://u:se,cr@et@" + hosts + "/db?connections=8"
		u, addrs, ok := split(text)
		require.Equal(t, want, strings.Join(addrs, " "))
		require.Equal(t, want != "", ok)
		if !ok {
			require.Equal(t, "(unreadable)", Redacted(text))
			continue
		}
		password, _ := u.User.Password()
		require.Equal(t, "se,cr@et", password)
		require.Equal(t, "mysql://u:xxxxx@"+hosts+"/db?connections=8", Redacted(text))
	}
}
