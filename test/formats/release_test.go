package formats

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/test/localdb"
	"github.com/taograph/taograph/test/testdb"
)

// waitTimeout ends a wait for what has not happened and never will.
const waitTimeout = 2 * time.Minute

func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for start := time.Now(); !happened(); time.Sleep(10 * time.Millisecond) {
		require.Less(t, time.Since(start), waitTimeout, "waiting until %s", what)
	}
}

// release runs the last program of format 1, with some leading flags.
type release struct {
	t       *testing.T
	program string
	flags   []string
	stdin   string
}

func releaseOn(t *testing.T, flags ...string) release {
	return release{t: t, program: testdb.Format1(t), flags: flags}
}

func (r release) given(stdin string) release {
	r.stdin = stdin
	return r
}

func (r release) try(line string) (output string, err error) {
	cmd := exec.CommandContext(r.t.Context(), r.program, slices.Concat(r.flags, strings.Fields(line))...)
	cmd.Stdin = strings.NewReader(r.stdin)
	text, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(text)), err
}

func (r release) ok(line string) string {
	r.t.Helper()
	output, err := r.try(line)
	require.NoError(r.t, err, "%s: %s", line, output)
	return output
}

// refuses holds each command to fail, and to name the way out.
func (r release) refuses(lines ...string) {
	r.t.Helper()
	for _, line := range lines {
		output, err := r.try(line)
		require.Error(r.t, err, "%s: %s", line, output)
		require.Contains(r.t, output, "newer release", line)
	}
}

// importStar gives the id star so many followers.
func (r release) importStar(edges int) {
	var file strings.Builder
	file.WriteString("from,to,time,status,rank\n")
	for i := range edges {
		fmt.Fprintf(&file, "%s,star,%d,%s,%d\n", fan(i), 1_700_000_000+i, statusOf(i), i%7)
	}
	r.given(file.String()).ok("import edges - --type follows")
}

func statusOf(fan int) string { return []string{"muted", "new", "new", "new"}[fan%4] }

func (r release) serve(flags ...string) served {
	return spawnServer(r.t, r.program, slices.Concat(r.flags, []string{"serve", "--http", "127.0.0.1:0", "--grpc", "127.0.0.1:0"}, flags)...)
}

// served is a server in a process of its own.
type served struct {
	*localdb.Child
	http, grpc string
}

var servingLine = regexp.MustCompile(`msg=serving http=(\S+) grpc=(\S+)\n`)

func spawnServer(t *testing.T, program string, args ...string) served {
	child := must(localdb.Spawn(t.TempDir(), program, args...))
	t.Cleanup(child.Kill)
	var addresses []string
	await(t, "the server listens", func() bool {
		ended := child.State() != nil
		output := must(child.Output())
		addresses = servingLine.FindStringSubmatch(output)
		require.False(t, ended && addresses == nil, output)
		return addresses != nil
	})
	return served{child, addresses[1], addresses[2]}
}

var httpClient = &http.Client{Timeout: waitTimeout, Transport: &http.Transport{MaxIdleConnsPerHost: 16}}

// post makes a call on the default tenant. A refusal is an error that has the reply.
func (s served) post(call, format string, args ...any) (reply []byte, err error) {
	url := "http://" + s.http + "/v1/tenants/default/" + call
	response, err := httpClient.Post(url, "application/json", bytes.NewReader(fmt.Appendf(nil, format, args...)))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", call, reply)
	}
	return reply, err
}
