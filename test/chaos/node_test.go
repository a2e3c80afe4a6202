package chaos

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/test/localdb"
)

// node is a taograph serve that keeps its addresses from one start to the next.
type node struct {
	t            *testing.T
	name, binary string
	flags        []string
	// The others reach it through front. grpc and http lead straight to it, as from its own machine.
	grpc, http              string
	front, toMySQL, toRedis proxy
	// admin goes to grpc and never writes, so its reads carry no token.
	admin *client.Client
	lives []*localdb.Child
}

func newNode(t *testing.T, name, binary, storeURL, redisURL string, flags ...string) *node {
	n := &node{t: t, name: name, binary: binary, grpc: must(localdb.FreeAddr())(t), http: must(localdb.FreeAddr())(t)}
	n.front = newProxy(t, n.grpc)
	n.toMySQL, storeURL = proxyURL(t, storeURL)
	n.toRedis, redisURL = proxyURL(t, redisURL)
	n.flags = append([]string{
		"serve", "--store", storeURL, "--redis", redisURL, "--grpc", n.grpc, "--http", n.http, "--advertise", n.addr(),
		"--log-level", "debug", "--slow-call", "0",
	}, flags...)
	n.admin = dial(t, n.grpc, client.Options{})
	t.Cleanup(n.close)
	return n
}

func dial(t *testing.T, addr string, o client.Options) *client.Client {
	c := must(client.Dial(addr, o))(t)
	t.Cleanup(func() { _ = c.Close() }) // cannot fail
	return c
}

// addr is the address that it advertises.
func (n *node) addr() string { return n.front.Addr() }

func (n *node) process() *localdb.Child { return n.lives[len(n.lives)-1] }

// start does not wait for it to serve.
func (n *node) start(flags ...string) {
	n.lives = append(n.lives, must(localdb.Spawn(n.t.TempDir(), n.binary, append(n.flags, flags...)...))(n.t))
}

func (n *node) signal(s syscall.Signal) { require.NoError(n.t, n.process().Signal(s), n.name) }

func (n *node) kill() {
	require.Nil(n.t, n.process().State(), "%s ended by itself", n.name)
	n.process().Kill()
}

// drain stops it as an operator would.
func (n *node) drain() {
	n.signal(syscall.SIGTERM)
	eventually(n.t, n.name+" stops", func() error { return unless(n.process().State() != nil, "it runs") })
	require.True(n.t, n.process().State().Success(), "%s: %s", n.name, n.process().State())
}

// log returns what it has written in all its lives.
func (n *node) log() string {
	var all strings.Builder
	for _, life := range n.lives {
		all.WriteString(must(life.Output())(n.t))
	}
	return all.String()
}

var alarming = regexp.MustCompile(`(?m)^.*(level=ERROR|DATA RACE|^panic: |^fatal error: ).*(\n.*){0,40}`)

// outage is the one error that a node is right to log, since the tests take MySQL away.
var outage = regexp.MustCompile(`(?m)^.*level=ERROR msg="the database failed a call".*\n`)

func (n *node) close() {
	for _, life := range n.lives {
		life.Kill()
	}
	log := n.log()
	if assert.Empty(n.t, alarming.FindString(outage.ReplaceAllString(log, "")), "the log of %s", n.name) && n.t.Failed() {
		lines := strings.Split(log, "\n")
		n.t.Logf("%s at %s ended its log with:\n%s", n.name, n.addr(), strings.Join(lines[max(0, len(lines)-40):], "\n"))
	}
}

var commitsMetric = regexp.MustCompile(`(?m)^taograph_commits_total\{tenant="default"\} (\S+)$`)

// commits returns how many groups of writes this process has itself committed.
func (n *node) commits() (float64, error) {
	reply, err := (&http.Client{Timeout: waitTimeout}).Get("http://" + n.http + "/metrics")
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if found := commitsMetric.FindSubmatch(text); found != nil {
		return strconv.ParseFloat(string(found[1]), 64)
	}
	return 0, errors.Join(err, fmt.Errorf("%s has no metric of commits", n.name))
}
