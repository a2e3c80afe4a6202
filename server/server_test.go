package server

import (
	"github.com/go-json-experiment/json"

	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tao/op"
)

func TestListenRefuses(t *testing.T) {
	s := start(t)
	for addr, message := range map[string]string{
		":0": "other machines", "0.0.0.0:0": "other machines", "[::]:0": "other machines", "graph.test:0": "other machines",
		"7420": "is not host:port", "localhost:http": "is not host:port", "127.0.0.1:70000": "is not host:port",
		s.GRPCAddr(): "is in use",
	} {
		_, err := Listen(s.db, Options{HTTP: addr, GRPC: anyPort})
		assert.ErrorContains(t, err, message)
		assert.ErrorContains(t, err, "the HTTP address")
		_, err = Listen(s.db, Options{HTTP: anyPort, GRPC: addr})
		assert.ErrorContains(t, err, message)
		assert.ErrorContains(t, err, "the gRPC address")
	}
}

func TestServeClosesItsListeners(t *testing.T) {
	s, err := Listen(start(t).db, Options{HTTP: "localhost:0", GRPC: anyPort})
	require.NoError(t, err)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.NoError(t, s.Serve(ended))
	for _, l := range []net.Listener{s.httpListener, s.grpcListener} {
		assert.ErrorIs(t, l.Close(), net.ErrClosed)
	}
}

func TestHealthFollowsTheDatabase(t *testing.T) {
	s := start(t)
	health := healthpb.NewHealthClient(s.grpc())
	check := func(service string) healthpb.HealthCheckResponse_ServingStatus {
		r, err := health.Check(t.Context(), &healthpb.HealthCheckRequest{Service: service})
		require.NoError(t, err)
		return r.Status
	}
	assert.Equal(t, http.StatusOK, s.do("GET", "/readyz", "").status)
	assert.Equal(t, healthpb.HealthCheckResponse_SERVING, check(""))
	assert.Equal(t, healthpb.HealthCheckResponse_SERVING, check("taograph.v1.Taograph"))
	_, err := health.Check(t.Context(), &healthpb.HealthCheckRequest{Service: "other"})
	assert.Equal(t, codes.NotFound, status.Code(err))

	require.NoError(t, s.db.Close())
	assertError(t, s.do("GET", "/readyz", ""), 503, fault.Unavailable, "the store is closed")
	assert.Equal(t, healthpb.HealthCheckResponse_NOT_SERVING, check(""))
	assert.Equal(t, http.StatusOK, s.do("GET", "/healthz", "").status)
}

// writer adds an association from an id. Its error has the server's code, if one came.
type writer func(from string) error

func writers(s *running) map[string]writer {
	ctx, c, rpc := s.t.Context(), s.client(), pb.NewTaographClient(s.grpc())
	return map[string]writer{
		"stream": func(from string) error {
			_, err := c.AssocAdd(ctx, tao.AssocAdd{From: from, Type: "follows", To: "b"})
			return err
		},
		"unary": func(from string) error {
			_, err := rpc.AssocAdd(ctx, &pb.AssocAddRequest{From: from, Type: "follows", To: "b"})
			return errors.Join(wire.FromStatus(err), err)
		},
		"http": func(from string) error {
			got, err := s.try("POST", "/v1/tenants/default/assoc_add", strings.NewReader(`{"from":"`+from+`","type":"follows","to":"b"}`))
			if err != nil || got.status == http.StatusOK {
				return err
			}
			var e calls.Failure
			err = json.Unmarshal([]byte(got.body), &e)
			return errors.Join(err, e.Code.Errorf("%s", e.Message))
		},
	}
}

func stored(s *running, from string) bool {
	n, err := s.db.AssocCount(s.t.Context(), tao.AssocCount{From: from, Type: "follows", Consistency: tao.Consistency{Strong: true}})
	assert.NoError(s.t, err)
	return n == 1
}

func TestPanicFailsOnlyItsCall(t *testing.T) {
	s := start(t, intercept(func(_ context.Context, r *op.Request) error {
		if r.Calls[0].ID == "bug" {
			panic("a secret")
		}
		return nil
	}))
	for name, write := range writers(s) {
		err := write("bug")
		assert.Equal(t, fault.OutcomeUnknown, fault.CodeOf(err), name)
		assert.NotContains(t, err.Error(), "secret")
		assert.NoError(t, write(name))
	}
	assertError(t, s.post("object_get", `{"id":"bug"}`), 500, fault.Internal, "a bug")
}

func TestStopAnswersTheCallsUnderWay(t *testing.T) {
	arrived, release := make(chan struct{}), make(chan struct{})
	s := start(t, intercept(func(context.Context, *op.Request) error {
		arrived <- struct{}{}
		<-release
		return nil
	}))
	watch, err := healthpb.NewHealthClient(s.grpc()).Watch(t.Context(), &healthpb.HealthCheckRequest{})
	require.NoError(t, err)
	next := func() healthpb.HealthCheckResponse_ServingStatus {
		r, err := watch.Recv()
		require.NoError(t, err)
		return r.Status
	}
	assert.Equal(t, healthpb.HealthCheckResponse_SERVING, next())

	var all sync.WaitGroup
	for name, write := range writers(s) {
		all.Go(func() {
			assert.NoError(t, write(name))
			assert.True(t, stored(s, name))
		})
		<-arrived
	}
	all.Go(func() {
		assert.NoError(t, s.stop())
		assert.True(t, stored(s, "http") && stored(s, "unary") && stored(s, "stream"), "Serve returned too soon")
	})
	assert.Equal(t, healthpb.HealthCheckResponse_NOT_SERVING, next())
	_, err = watch.Recv()
	assert.ErrorIs(t, err, io.EOF)
	close(release)
	all.Wait()
}

func TestStopUnderLoadLeavesNoWriteInDoubt(t *testing.T) {
	s := start(t)
	const each, beforeStop, most = 8, 10, 100_000
	var busy, done sync.WaitGroup
	for name, write := range writers(s) {
		for w := range each {
			busy.Add(1)
			warm := sync.OnceFunc(busy.Done)
			done.Go(func() {
				defer warm()
				for i := range most {
					from := fmt.Sprint(name, "-", w, "-", i)
					err := write(from)
					assert.Equal(t, err == nil, stored(s, from), "%s: %v", from, err)
					if err != nil {
						assert.Greater(t, i, beforeStop)
						assert.NotErrorIs(t, err, tao.ErrOutcomeUnknown)
						return
					}
					if i == beforeStop {
						warm()
					}
				}
			})
		}
	}
	busy.Wait()
	assert.NoError(t, s.stop())
	done.Wait()
}

func TestStopCutsOffWhatIsStuck(t *testing.T) {
	arrived := make(chan struct{})
	s := start(t, func(s *Server) { s.stopTimeout = time.Millisecond }, intercept(func(context.Context, *op.Request) error {
		arrived <- struct{}{}
		<-t.Context().Done()
		return fault.Unavailable.Errorf("the test is over")
	}))
	var all sync.WaitGroup
	for name, write := range writers(s) {
		all.Go(func() {
			err := write(name)
			if assert.Error(t, err); name == "stream" {
				assert.ErrorIs(t, err, tao.ErrOutcomeUnknown)
			}
		})
		<-arrived
	}
	assert.NoError(t, s.stop())
	all.Wait()
}
