// Package faultnet is a stretch of loopback network that tests and benchmarks can cut or slow down. It works on
// bytes, for any protocol. To fail one chosen MySQL packet, use testdb.Proxy.
package faultnet

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
)

// Link leads to one server.
type Link struct{ proxy *toxiproxy.Proxy }

// To returns a link to a host:port.
func To(upstream string) (Link, error) {
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	l := Link{toxiproxy.NewProxy(server, upstream, "127.0.0.1:0", upstream)}
	return l, l.proxy.Start()
}

// Addr is the near end.
func (l Link) Addr() string { return l.proxy.Listen }

// Cut drops every byte both ways and closes nothing, so each end hears only silence.
func (l Link) Cut() error { return l.bothWays("timeout", "{}") }

// AddLatency adds to the time of a round trip.
func (l Link) AddLatency(by time.Duration) error {
	return l.bothWays("latency", fmt.Sprintf(`{"latency": %d}`, by.Milliseconds()/2))
}

func (l Link) bothWays(toxic, attributes string) error {
	for _, way := range []string{"upstream", "downstream"} {
		spec := fmt.Sprintf(`{"type": %q, "stream": %q, "attributes": %s}`, toxic, way, attributes)
		if _, err := l.proxy.Toxics.AddToxicJson(strings.NewReader(spec)); err != nil {
			return err
		}
	}
	return nil
}

// Heal closes the connections that lost bytes, and lets new ones through.
func (l Link) Heal() { l.proxy.Toxics.ResetToxics(context.Background()) }

// Close ends every connection.
func (l Link) Close() { l.proxy.Stop() }
