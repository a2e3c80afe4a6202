package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/taograph/taograph/bench/internal/system"
	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/tenant"
)

const defaultTimeout = 15 * time.Minute

// deployment is a server of the user's own, to measure in place of any that the harness starts.
type deployment struct {
	server, tenant, key string
	tls                 bool
	authorities         *x509.CertPool
	timeout             time.Duration
}

// define names the flags as the command line does. Of its variables only the key's is read, so that
// no run goes to a server that it was not aimed at.
func (d *deployment) define(flags *flag.FlagSet) {
	flags.Func("server", "measure the running server with this gRPC `address`, in place of starting any", func(addr string) error {
		d.server = addr
		if addr == "" {
			return errors.New("give host:port")
		}
		return nil
	})
	flags.StringVar(&d.tenant, "tenant", "", "with --server: fill the empty tenant of this `name`, in place of creating and deleting one")
	flags.StringVar(&d.key, "key", "", "with --server: the `key` to give it. TAOGRAPH_KEY keeps it out of ps")
	flags.BoolVar(&d.tls, "tls", false, "with --server: call it over TLS")
	flags.Func("tls-ca", "with --server: call it over TLS, and trust the authorities in this PEM `file`", func(path string) error {
		pem, err := os.ReadFile(path)
		d.tls, d.authorities = true, x509.NewCertPool()
		if err == nil && !d.authorities.AppendCertsFromPEM(pem) {
			return errors.New("it holds no certificate in PEM")
		}
		return err
	})
	timeFlag(flags, &d.timeout, "timeout", time.Second, 24*time.Hour, "with --server: give up after this long, in place of 15m")
}

func (d deployment) check(o options) error {
	switch {
	case d.server == "" && d != deployment{}:
		return errors.New("--tenant, --key, --tls, --tls-ca and --timeout go with --server")
	case d.server == "":
		return nil
	case d.tenant == tenant.Default:
		return errors.New("the harness keeps out of the default tenant: leave out --tenant, or name an empty one")
	case o.settings != system.Settings{} || o.cpuProfile != "" || len(o.systems) > 0:
		return errors.New("--pool, --cache, --cpuprofile and --system are for servers that the harness starts: " +
			"leave them out with --server")
	}
	for _, w := range workloads {
		if w.run != nil && slices.Contains(o.workloads, w.name) {
			return fmt.Errorf("%s needs servers that the harness starts: leave out it or --server", w.name)
		}
	}
	return nil
}

// bound ends the context after the timeout. It is not a deadline, which the client would work to pass on with every call.
func (d deployment) bound(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timeout := cmp.Or(d.timeout, defaultTimeout)
	timer := time.AfterFunc(timeout, func() {
		cancel(fmt.Errorf("the run was stopped after %v: raise --timeout, or lower --vertices or --rounds", timeout))
	})
	return ctx, func() { timer.Stop(); cancel(nil) }
}

func (l *lab) joinDeployment(ctx context.Context) (system.System, error) {
	d := l.deployment
	o := client.Options{Key: cmp.Or(d.key, os.Getenv("TAOGRAPH_KEY"))}
	if d.tls || d.authorities != nil {
		o.TLS = &tls.Config{RootCAs: d.authorities}
	}
	return system.JoinRemote(ctx, d.server, o, d.tenant, l.log)
}

const deploymentNote = "CPU µs/op and SQL/op are unknown, since the harness sees neither the server's processes nor its MySQL." +
	" The hit rate is that of the process that answered, and a router has none. Latency includes the network."
