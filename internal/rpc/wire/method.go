package wire

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/taograph/taograph/internal/calls"
	"github.com/taograph/taograph/internal/rpc/pb"
)

// ReplyJSON is how a server writes a reply as JSON.
var ReplyJSON = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))

// Method returns the name of a call's gRPC method.
func Method(c *calls.Call) string {
	if c.Form == calls.Catalog {
		return "Catalog"
	}
	return c.Title()
}

// Path returns the path of that method.
func Path(c *calls.Call) string { return "/" + pb.Taograph_ServiceDesc.ServiceName + "/" + Method(c) }

// NewRequest returns an empty request of that method.
func NewRequest(c *calls.Call) proto.Message { return newMessage(Method(c) + "Request") }

// NewResponse returns an empty response of that method.
func NewResponse(c *calls.Call) proto.Message { return newMessage(Method(c) + "Response") }

func newMessage(name string) proto.Message {
	t, err := protoregistry.GlobalTypes.FindMessageByName(pb.File_taograph_v1_taograph_proto.Package().Append(protoreflect.Name(name)))
	if err != nil {
		panic(fmt.Sprintf("taograph.proto lacks the message %s", name))
	}
	return t.New().Interface()
}
