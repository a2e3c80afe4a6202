package wire

import (
	"fmt"
	"sync"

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
func NewRequest(c *calls.Call) proto.Message { return messageTypes()[c].request.New().Interface() }

// NewResponse returns an empty response of that method.
func NewResponse(c *calls.Call) proto.Message { return messageTypes()[c].response.New().Interface() }

type methodTypes struct{ request, response protoreflect.MessageType }

var messageTypes = sync.OnceValue(func() map[*calls.Call]methodTypes {
	all := map[*calls.Call]methodTypes{}
	for _, c := range calls.Table {
		all[c] = methodTypes{messageType(Method(c) + "Request"), messageType(Method(c) + "Response")}
	}
	return all
})

func messageType(name string) protoreflect.MessageType {
	t, err := protoregistry.GlobalTypes.FindMessageByName(pb.File_taograph_v1_taograph_proto.Package().Append(protoreflect.Name(name)))
	if err != nil {
		panic(fmt.Sprintf("taograph.proto lacks the message %s", name))
	}
	return t
}
