package mysql_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/kcv"
	"github.com/taograph/taograph/kcv/mysql"
	"github.com/taograph/taograph/test/testdb"
)

// twoHosts gives two ways to one server, which stand for a primary and a replica that never lags. The
// second is down. test/moves has the tests with real replication.
func twoHosts(t *testing.T, url string) (first, second *testdb.Proxy, both string) {
	first, second = testdb.NewProxy(t, url), testdb.NewProxy(t, url)
	second.SetDown(true)
	host := parse(t, first.URL()).Host
	return first, second, strings.Replace(first.URL(), host, host+","+parse(t, second.URL()).Host, 1)
}

func (p process) awaitService() {
	p.t.Helper()
	require.Eventually(p.t, func() bool { _, err := p.Head(p.t.Context()); return err == nil }, time.Minute, 10*time.Millisecond)
}

func TestHostsAtOpen(t *testing.T) {
	first, _, url := twoHosts(t, testdb.MySQL(t))
	var err error
	for i := range 12 { // MySQL refuses an unknown user in one of several ways, by its name
		_, err = mysql.Open(t.Context(), fmt.Sprint("mysql://nobody", i, ":secret@", url[strings.LastIndex(url, "@")+1:]))
		fails(t, err, fault.Forbidden)
		hides(t, err, "secret")
	}

	first.SetDown(true)
	_, err = mysql.Open(t.Context(), url)
	fails(t, err, kcv.ErrUnavailable)
	mentions(t, err, "no database host is writable")
	_, err = mysql.OpenReplica(t.Context(), url)
	mentions(t, err, "no host of the replica answers")
}

func TestHostIsKeptUntilItFails(t *testing.T) {
	onBoth(t, func(t *testing.T, url string) {
		first, second, url := twoHosts(t, url)
		p := start(t, url)
		second.SetDown(false)
		strayed := second.Once(isCommit, testdb.DropReply)
		first.Once(holds("FOR UPDATE"), testdb.DropRequest) // which has the hosts probed
		p.add("k")
		select {
		case <-strayed:
			t.Fatal("a write went to the second writable host")
		default:
		}

		first.SetDown(true)
		p.awaitService()
		p.add("k")
		await(t, "a write to the second host", strayed)

		second.SetDown(true)
		_, err := p.tryAdd("k")
		fails(t, err, kcv.ErrUnavailable)
		mentions(t, err, "no database host is writable")

		first.SetDown(false)
		p.awaitService()
		p.wantCount("k", 2)
	})
}

func TestFrozenHostIsLeft(t *testing.T) {
	t.Parallel()
	first, second, url := twoHosts(t, testdb.MySQL(t))
	p := start(t, url)
	p.add("k")
	second.SetDown(false)
	for range 100 { // every connection that there is or will be
		first.Once(func([]byte) bool { return true }, testdb.Freeze)
	}
	p.wantCount("k", 1) // which first waits on the frozen host
	p.add("k")
	p.wantCount("k", 2)
}

// Both hosts lead to the server that took the commit, so it can say what became of that.
func TestLostReplyAcrossHosts(t *testing.T) {
	for _, fault := range []testdb.Fault{testdb.DropReply, testdb.DropRequest} {
		first, second, url := twoHosts(t, testdb.MySQL(t))
		p := start(t, url)
		before(first, "PROCESSLIST", func() {
			second.SetDown(false)
			first.SetDown(true)
		})
		first.Once(isCommit, fault)
		p.add("k")
		p.wantCount("k", 1)
	}
}
