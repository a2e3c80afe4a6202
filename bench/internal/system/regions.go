package system

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/taograph/taograph/client"
	"github.com/taograph/taograph/test/faultnet"
)

// Regions is two servers, each with a MySQL. The further one's is a replica, and both its replication
// and its calls to the primary region take the long way.
type Regions struct {
	Primary, Further *Taograph
	closers          []func() error
}

// StartRegions starts them a round trip apart, and applies the schema.
func StartRegions(ctx context.Context, binary string, roundTrip time.Duration) (r *Regions, err error) {
	r = &Regions{Primary: &Taograph{binary: binary, sharesDatabase: true}, Further: &Taograph{binary: binary, sharesDatabase: true}}
	var starting errgroup.Group
	for i, t := range []*Taograph{r.Primary, r.Further} {
		starting.Go(func() (err error) {
			t.database, err = startDatabase(ctx, 0, "--gtid-mode=ON", "--enforce-gtid-consistency", fmt.Sprint("--server-id=", i+1))
			return err
		})
	}
	err = starting.Wait()
	for _, t := range []*Taograph{r.Primary, r.Further} {
		if t.database != nil {
			r.closers = append(r.closers, t.close)
		}
	}
	if err == nil {
		err = r.connect(ctx, roundTrip)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *Regions) link(to string, roundTrip time.Duration) (addr string, _ error) {
	l, err := faultnet.To(to)
	if err != nil {
		return "", err
	}
	r.closers = append(r.closers, func() error { l.Close(); return nil })
	return l.Addr(), l.AddLatency(roundTrip)
}

func (r *Regions) connect(ctx context.Context, roundTrip time.Duration) error {
	if err := r.Primary.start(ctx, DefaultCache); err != nil {
		return err
	}
	r.closers = append(r.closers, r.Primary.Close)
	_, err := r.Primary.client.SchemaApply(ctx, schema)
	toServer, errServer := r.link(r.Primary.process.grpc, roundTrip)
	toMySQL, errMySQL := r.link(r.Primary.server.Addr, roundTrip)
	admin, errAdmin := url.Parse(r.Primary.server.URL)
	replica, errReplica := url.Parse(r.Further.server.URL)
	if err := errors.Join(err, errServer, errMySQL, errAdmin, errReplica); err != nil {
		return err
	}
	host, port, _ := net.SplitHostPort(toMySQL)
	password, _ := admin.User.Password()
	for _, statement := range []string{
		fmt.Sprintf("CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %s, SOURCE_USER = '%s', SOURCE_PASSWORD = '%s', "+
			"SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1",
			host, port, admin.User.Username(), password),
		"START REPLICA",
	} {
		if _, err := r.Further.admin.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	if err := r.Replicate(ctx); err != nil {
		return err
	}
	replica.Path = "/" + r.Primary.Name
	r.Further.process, err = serve(ctx, r.Further.binary, replica.String(), anyPort, DefaultCache, "--primary-region", toServer)
	if err != nil {
		return err
	}
	if r.Further.client, err = client.Dial(r.Further.process.grpc, client.Options{}); err != nil {
		r.Further.process.kill()
		return err
	}
	r.closers = append(r.closers, r.Further.Close)
	return nil
}

// Replicate returns once the replica has all that has been committed.
func (r *Regions) Replicate(ctx context.Context) error {
	var executed string
	var late bool
	err := r.Primary.admin.QueryRowContext(ctx, "SELECT @@GLOBAL.gtid_executed").Scan(&executed)
	if err == nil {
		err = r.Further.admin.QueryRowContext(ctx, "SELECT WAIT_FOR_EXECUTED_GTID_SET(?, 300)", executed).Scan(&late)
	}
	if late {
		return errors.New("the replica did not catch up in five minutes")
	}
	return err
}

// Close stops the processes and removes their files.
func (r *Regions) Close() (err error) {
	for _, closer := range slices.Backward(r.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
