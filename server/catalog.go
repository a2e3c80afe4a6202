package server

import (
	"bytes"
	"context"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"google.golang.org/protobuf/proto"

	"github.com/taograph/taograph/catalog"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tenant"
)

// catalogCalls share the gRPC method Catalog.
var catalogCalls = wire.Each(wire.CatalogCalls, func(c wire.CatalogCall) *call {
	return &call{
		task: catalogTask(c), summary: c.Summary, body: c.Body, reply: c.Reply, replyMedia: jsonMedia,
		request: descriptor[*pb.CatalogRequest](), response: descriptor[*pb.CatalogResponse](),
		serveJSON:  func(ctx context.Context, s *Server, body []byte) (any, error) { return s.runCatalog(ctx, c, body) },
		serveProto: serveCatalogProto,
	}
})

func catalogTask(c wire.CatalogCall) task {
	return task{name: c.Name, role: c.Role, effect: effect(c.Writes)}
}

// mostObjects bounds the memory that a body can take, since {} becomes an entity of 250 bytes. The
// catalogue's lists nest, so a bound on each would not.
const mostObjects = 2_000_000

var errManyObjects = fault.TooLarge.Errorf("the body is past the limit of %d opening braces: split the call", mostObjects)

// catalogDecoding keeps what is empty apart from what is absent: the first clears labels or
// business attributes, and the second leaves them.
var catalogDecoding = json.JoinOptions(json.RejectUnknownMembers(true), json.WithUnmarshalers(
	json.UnmarshalFunc(func(b []byte, p *catalog.Props) error {
		if string(b) != "null" {
			*p = catalog.Props(b)
		}
		return nil
	})))

func (s *Server) runCatalog(ctx context.Context, c wire.CatalogCall, body []byte) (reply any, err error) {
	if bytes.Count(body, []byte("{")) > mostObjects {
		return nil, s.metrics.failed(errManyObjects)
	}
	in := reflect.New(c.Body).Interface()
	if err := decodeWith(catalogDecoding, body, in); err != nil {
		return nil, s.metrics.failed(err)
	}
	err = s.handler.admin(ctx, catalogTask(c), func(ctx context.Context) (err error) {
		reply, err = c.Run(ctx, storeOf(ctx).Catalog(), in)
		return err
	})
	return reply, err
}

func serveCatalogProto(ctx context.Context, s *Server, request []byte) (proto.Message, error) {
	var m pb.CatalogRequest
	if err := decodeProto(request, &m); err != nil {
		return nil, s.metrics.failed(err)
	}
	i := slices.IndexFunc(wire.CatalogCalls, func(c wire.CatalogCall) bool { return c.Name == m.Call })
	if i < 0 {
		return nil, s.metrics.failed(fault.NotFound.Errorf("the catalogue has no call %s: /openapi.json lists those of this server", fault.Quote(m.Call)))
	}
	ctx = signed(tenant.With(ctx, tenantOf(&m, tenant.Default)), m.User)
	if err := s.check(ctx, catalogTask(wire.CatalogCalls[i])); err != nil {
		return nil, err
	}
	reply, err := s.runCatalog(ctx, wire.CatalogCalls[i], m.Body)
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(reply, encodingOptions)
	return &pb.CatalogResponse{Body: body}, err
}
