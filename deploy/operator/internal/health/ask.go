package health

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/taograph/taograph/deploy/operator/internal/workload"
)

const (
	// askTimeout is more than the 2 seconds for which a node waits for the others.
	askTimeout = 5 * time.Second
	maxBytes   = 64 << 20
)

var errKeyRefused = errors.New("the key of keySecret is refused")

// Credentials let the operator call a cluster.
type Credentials struct {
	Key string
	// Authorities is nil without TLS.
	Authorities *x509.CertPool
}

// view is the reply to cluster_status: the cluster as one node sees it.
type view struct {
	Nodes   []node `json:"nodes"`
	Tenants []struct {
		Leader string `json:"leader"`
	} `json:"tenants"`
	Problems []string `json:"problems"`
}

type node struct {
	Addr  string `json:"addr"`
	State string `json:"state"`
	Zone  string `json:"zone"`
}

// ask dials the pod's address, which DNS may not have yet, and verifies the name that its peers would.
func (c Credentials) ask(ctx context.Context, ip, host string) (*view, error) {
	scheme, transport := "http://", &http.Transport{DisableKeepAlives: true}
	if c.Authorities != nil {
		scheme, transport.TLSClientConfig = "https://", &tls.Config{RootCAs: c.Authorities, ServerName: host}
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	url := scheme + net.JoinHostPort(ip, strconv.Itoa(workload.HTTPPort)) + "/v1/cluster_status"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader("{}"))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Key)
	request.Header.Set("Content-Type", "application/json")
	reply, err := transport.RoundTrip(request) // which follows no redirect
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	switch reply.StatusCode {
	case http.StatusOK:
		var v view
		if err := json.NewDecoder(io.LimitReader(reply.Body, maxBytes)).Decode(&v); err != nil {
			return nil, fmt.Errorf("read the cluster's status: %w", err)
		}
		return &v, nil
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, errKeyRefused
	}
	return nil, fmt.Errorf("the answer is %s", reply.Status)
}
