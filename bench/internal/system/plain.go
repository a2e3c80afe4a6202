package system

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/taograph/taograph/bench/internal/gen"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tao"
)

// Plain is a server whose callers have no SDK, and so make a request for each count or page.
type Plain struct {
	*Taograph
	call  func(context.Context, *calls.Call, tao.Call, *tao.Result) error
	close func() error
}

// OverHTTP keeps a connection for each caller.
func (t *Taograph) OverHTTP(callers int) *Plain {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: callers}}
	call := func(ctx context.Context, row *calls.Call, request tao.Call, result *tao.Result) error {
		body, err := json.Marshal(request)
		if err != nil {
			return err
		}
		url := "http://" + t.process.http + "/v1/tenants/default/" + row.Name
		post, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
		if err != nil {
			return err
		}
		response, err := client.Do(post)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if body, err = io.ReadAll(response.Body); err != nil {
			return err
		}
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s failed: %s", row.Name, body)
		}
		return json.Unmarshal(body, result)
	}
	return &Plain{t, call, func() error { client.CloseIdleConnections(); return nil }}
}

// OverGRPC makes unary calls on one connection, with gRPC's default settings.
func (t *Taograph) OverGRPC() (*Plain, error) {
	conn, err := grpc.NewClient(t.process.grpc, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	if err != nil {
		return nil, err
	}
	call := func(ctx context.Context, row *calls.Call, request tao.Call, result *tao.Result) error {
		in, out := wire.NewRequest(row), wire.NewResponse(row)
		wire.ToProto(request, in)
		if err := conn.Invoke(ctx, wire.Path(row), in, out); err != nil {
			return err
		}
		if counted, ok := out.(interface{ GetCount() int64 }); ok {
			result.Count = counted.GetCount()
			return nil
		}
		return wire.FromProto(out, &result.Page)
	}
	return &Plain{t, call, conn.Close}, nil
}

// Do implements [System].
func (p *Plain) Do(ctx context.Context, ops []gen.Op, answers []gen.Answer) error {
	var result tao.Result
	if err := p.call(ctx, calls.Named(string(ops[0].Kind)), taoCall(ops[0]), &result); err != nil {
		return err
	}
	return decodeTao(&result, &answers[0])
}

// Close ends the connections, and leaves the server.
func (p *Plain) Close() error { return p.close() }
