//go:build unix

package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/tao"
)

func TestIdleConnectionsLockNobodyOut(t *testing.T) {
	t.Parallel()
	const descriptors = 128
	self, err := os.Executable()
	require.NoError(t, err)
	limited := fmt.Sprintf(`ulimit -n %d && exec "$@"`, descriptors)
	at := startServing(t, child(t, "sh", "-c", limited, "sh", self, "serve", "--store", t.TempDir()))
	s := onServer(t, at.grpc).social()

	serves := func() {
		t.Helper()
		// The server itself would close the silent connections after 10 seconds.
		probe := http.Client{Timeout: 9 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
		reply, err := probe.Get("http://" + at.http + "/readyz")
		require.NoError(t, err)
		require.NoError(t, reply.Body.Close())
		require.Equal(t, http.StatusOK, reply.StatusCode)
		s.ok("assoc add a follows b")
	}
	for i := range descriptors + 32 {
		silent, err := net.Dial("tcp", []string{at.http, at.grpc}[i%2])
		require.NoError(t, err)
		defer silent.Close()
	}
	serves()

	// Each of these keeps a stream open, on two connections.
	var clients []*client.Client
	for range descriptors / 2 {
		c, err := client.Dial(at.grpc, client.Options{})
		require.NoError(t, err)
		defer c.Close()
		_, err = c.AssocCount(t.Context(), tao.AssocCount{From: "a", Type: "follows"})
		require.NoError(t, err)
		clients = append(clients, c)
	}
	serves()
	_, err = clients[0].AssocAdd(t.Context(), tao.AssocAdd{From: "a", Type: "follows", To: "c"})
	require.NoError(t, err)
}
