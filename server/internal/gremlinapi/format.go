package gremlinapi

import (
	"context"
	"mime"
	"strings"

	"github.com/google/uuid"

	"github.com/taograph/taograph/gremlin/graphbinary"
	"github.com/taograph/taograph/gremlin/graphson"
	"github.com/taograph/taograph/gremlin/gtype"
	"github.com/taograph/taograph/gremlin/message"
	"github.com/taograph/taograph/internal/fault"
)

// format is how messages are encoded.
type format uint8

const (
	typedJSON format = iota
	untypedJSON
	binary
	// binaryText is GraphBinary with each result as its text, which the Gremlin Console asks for.
	binaryText
)

const jsonMedia = "application/json"

var mediaTypes = [...]string{
	typedJSON:   graphson.MediaType,
	untypedJSON: graphson.MediaType + ";types=false",
	binary:      graphbinary.MediaType,
	binaryText:  graphbinary.MediaType + "-stringd",
}

// formatOf returns typedJSON with its error, since the formats that we lack are JSON too.
func formatOf(mediaType string) (format, error) {
	for f, name := range mediaTypes {
		if mediaType == name {
			return format(f), nil
		}
	}
	name, parameters, _ := mime.ParseMediaType(mediaType)
	switch isJSON := name == graphson.MediaType || name == jsonMedia; {
	case isJSON && strings.EqualFold(parameters["types"], "false"):
		return untypedJSON, nil
	case isJSON:
		return typedJSON, nil
	case name == graphbinary.MediaType:
		return binary, nil
	}
	return typedJSON, fault.Invalid.Errorf("the format %s is not supported: use GraphBinary 1 (%s) or GraphSON 3 (%s)",
		fault.Quote(mediaType), graphbinary.MediaType, graphson.MediaType)
}

var errNoMediaType = fault.Invalid.Errorf("a binary message starts with the length of its media type in one byte, and then that type")

// cutMediaType returns the format that a binary message starts with, and the rest.
func cutMediaType(data []byte) (format, []byte, error) {
	if len(data) == 0 || len(data) <= int(data[0]) {
		return typedJSON, data, errNoMediaType
	}
	end := 1 + int(data[0])
	f, err := formatOf(string(data[1:end]))
	return f, data[end:], err
}

func (f format) isBinary() bool { return f == binary || f == binaryText }

func (f format) decode(ctx context.Context, data []byte) (message.Request, error) {
	if f.isBinary() {
		return graphbinary.DecodeRequest(ctx, data)
	}
	return graphson.DecodeRequest(ctx, data)
}

// requestID needs only the start of a request.
func (f format) requestID(data []byte) uuid.NullUUID {
	if f.isBinary() {
		return graphbinary.RequestID(data)
	}
	return graphson.RequestID(data)
}

// writer is that of graphbinary or of graphson.
type writer interface {
	AddResult(batch *message.Batch, t gtype.Traverser, bulked bool) error
	AppendResponse(b []byte, r message.Response, batch *message.Batch) ([]byte, error)
}

func (f format) writer(to driver) writer {
	switch f {
	case binary:
		return graphbinary.Writer{Substitute: to.substituteInBinary}
	case binaryText:
		return textWriter{}
	}
	return graphson.Writer{Untyped: f == untypedJSON, Substitute: to.substituteDate}
}

type textWriter struct{ graphbinary.Writer }

func (w textWriter) AddResult(batch *message.Batch, t gtype.Traverser, bulked bool) error {
	t.Value = gtype.String(gtype.Text(t.Value))
	return w.Writer.AddResult(batch, t, bulked)
}
