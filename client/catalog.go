package client

import (
	"context"
	"math"

	"github.com/go-json-experiment/json"
	"google.golang.org/grpc"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
)

// Catalog returns the data catalogue. Its calls go to the tenant that their context names, as
// the user that it names.
func (c *Client) Catalog() catalog.API { return catalogClient{c} }

// catalogClient has a generated method for each call.
type catalogClient struct{ client *Client }

func (c catalogClient) call(ctx context.Context, name string, request, reply any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return fault.Invalid.Errorf("the call holds text that is not UTF-8, or attributes that are not JSON: %w", err)
	}
	message := &pb.CatalogRequest{Tenant: tenantOf(ctx), Call: name, Body: body, User: catalog.User(ctx)}
	var response pb.CatalogResponse
	// Only the catalogue's own limits bound a reply, as they do in an embedded store.
	if err := c.client.invoke(ctx, calls.Named(name), message, &response, grpc.MaxCallRecvMsgSize(math.MaxInt32)); err != nil {
		return err
	}
	return json.Unmarshal(response.Body, reply)
}
