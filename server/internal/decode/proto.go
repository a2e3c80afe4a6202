package decode

import (
	"cmp"
	"context"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/memory"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/internal/valid"
	"github.com/taograph/taograph/tenant"
)

// Proto returns a pointer to the request in a gRPC message, with the tenant that it names.
func Proto(ctx context.Context, c *calls.Call, b []byte) (request any, tenantName string, _ error) {
	m := wire.NewRequest(c)
	if err := Message(ctx, b, m); err != nil {
		return nil, "", err
	}
	tenantName = Tenant(m, tenant.Default)
	if batch, isBatch := m.(*pb.BatchRequest); isBatch {
		if err := checkTenants(batch, tenantName); err != nil {
			return nil, "", err
		}
	}
	request = c.NewRequest()
	return request, tenantName, wire.FromProto(m, request)
}

// Message decodes b into m, by the rules that JSON holds a body to.
func Message(ctx context.Context, b []byte, m proto.Message) error {
	if len(b) > valid.MaxRequest {
		return valid.ErrRequestTooLarge
	}
	d := m.ProtoReflect().Descriptor()
	var seen tally
	if err := precheck(b, d, &seen); err != nil {
		return err
	}
	if seen.bytes > memory.CallBytes {
		if err := memory.From(ctx).Take(ctx, seen.bytes); err != nil {
			return err
		}
	}
	if proto.Unmarshal(b, m) != nil {
		return damaged(d)
	}
	return nil
}

func damaged(d protoreflect.MessageDescriptor) error {
	return fault.Invalid.Errorf("the %s is not valid protobuf, or has a string that is not UTF-8", d.Name())
}

// tally is what precheck has met.
type tally struct {
	steps int // of the traversal in hand
	bytes int // about what it all becomes, as a message and then as a request
}

// precheck refuses unknown fields, which protobuf would ignore, and lists past their limits,
// which it would first build. Only a step can contain its own type, so counting the steps of each
// traversal keeps this recursion shallow.
func precheck(b []byte, d protoreflect.MessageDescriptor, seen *tally) error {
	seen.bytes += 2 * objectBytes
	switch d.Name() {
	case "TraverseRequest":
		seen.steps = 0
	case "Step":
		seen.steps++
		if seen.steps > valid.MaxSteps {
			return errManySteps
		}
	}
	var items []int // by the index of a list's field
	for len(b) > 0 {
		number, typ, size := protowire.ConsumeField(b)
		if size < 0 {
			return damaged(d)
		}
		f := d.Fields().ByNumber(number)
		if f == nil {
			return fault.Invalid.Errorf("the field %d of %s is unknown: the server may be older than its client", number, d.Name())
		}
		if f.IsList() {
			if items == nil {
				items = make([]int, d.Fields().Len())
			}
			items[f.Index()]++
			seen.bytes += itemBytes
			if limit, tooMany := listLimit(f); items[f.Index()] > limit {
				return fault.CodeOf(tooMany).Errorf("the field %q: %w", f.Name(), tooMany)
			}
		}
		if f.Message() != nil && typ == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(b)
			inner, _ := protowire.ConsumeBytes(b[tag:])
			if err := precheck(inner, f.Message(), seen); err != nil {
				return err
			}
		}
		b = b[size:]
	}
	return nil
}

func listLimit(f protoreflect.FieldDescriptor) (limit int, tooMany error) {
	switch f.Name() {
	case "calls":
		return valid.MaxBatch, errManyCalls
	case "require":
		return valid.MaxBatch, errManyRequirements
	case "after":
		return valid.MaxTokens, errManyTokens
	}
	return maxItems, errManyItems
}

// Tenant returns the tenant that a request names, if it does.
func Tenant(request proto.Message, otherwise string) string {
	if m, ok := request.(interface{ GetTenant() string }); ok {
		return cmp.Or(m.GetTenant(), otherwise)
	}
	return otherwise
}

// checkTenants refuses a batch whose calls name other tenants.
func checkTenants(batch *pb.BatchRequest, tenantName string) error {
	for i, call := range batch.Calls {
		_, request := wire.Chosen(call)
		if name := Tenant(request, tenantName); name != tenantName {
			return fault.Invalid.Errorf("calls[%d]: its tenant %s is not that of the batch: leave it empty", i, fault.Quote(name))
		}
	}
	return nil
}
