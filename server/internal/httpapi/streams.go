package server

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"iter"
	"net/http"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/taograph/taograph/graph"
	"github.com/taograph/taograph/internal/fault"
	"github.com/taograph/taograph/internal/rpc/pb"
	"github.com/taograph/taograph/internal/rpc/wire"
	"github.com/taograph/taograph/tao"
	"github.com/taograph/taograph/tenant"
)

// streams is the table of the calls whose request or reply has no bound on its size.
var streams = []*call{
	watchCall,
	export("object_export", "Get all that is stored about an id", "elements",
		func(m *pb.ObjectExportRequest, _ *fields) byID { return byID{m.Id} },
		func(a tao.Admin, ctx context.Context, o byID) iter.Seq2[graph.Element, error] {
			return a.ObjectExport(ctx, o.ID)
		},
		wire.Element, func(e []*pb.Element) *pb.ObjectExportResponse { return &pb.ObjectExportResponse{Elements: e} }),
	export("export_graph", "Get every object, and then every association", "elements",
		func(*pb.ExportGraphRequest, *fields) struct{} { return struct{}{} },
		func(a tao.Admin, ctx context.Context, _ struct{}) iter.Seq2[graph.Element, error] {
			return a.ExportGraph(ctx)
		},
		wire.Element, func(e []*pb.Element) *pb.ExportGraphResponse { return &pb.ExportGraphResponse{Elements: e} }),
	export("export_edges", "Get every association of a type", "assocs",
		func(m *pb.ExportEdgesRequest, _ *fields) graph.EdgeSelection {
			return graph.EdgeSelection{Type: m.Type, ID: m.Id, Hidden: m.Hidden}
		},
		tao.Admin.ExportSelectedEdges,
		wire.Assoc, func(a []*pb.Assoc) *pb.ExportEdgesResponse { return &pb.ExportEdgesResponse{Assocs: a} }),
	backupCall,
	restoreCall,
}

var errGone = fault.Unavailable.Errorf("the client has gone")

// download defines a call that reads, and streams its reply.
func download[In any, Req, Resp proto.Message](
	t task, summary, media string, reply reflect.Type, from func(Req, *fields) In,
	overHTTP func(context.Context, *Server, In, *flow) error, overGRPC func(context.Context, *Server, In, func(Resp) error) error,
) *call {
	return &call{
		task: t, summary: summary, body: reflect.TypeFor[In](), reply: reply, replyMedia: media,
		request: descriptor[Req](), response: descriptor[Resp](),
		streamHTTP: func(s *Server, w http.ResponseWriter, r *http.Request) {
			var in In
			body, err := readBody(w, r)
			if err == nil {
				err = decodeJSON(body, &in)
			}
			if err != nil {
				s.refuse(w, err)
				return
			}
			out := &flow{w: w, media: media}
			run := func(ctx context.Context) error { return overHTTP(ctx, s, in, out) }
			if err := s.handler.admin(r.Context(), taskFor(t, in), run); err != nil {
				out.fail(err)
			}
		},
		streamGRPC: func(s *Server, call grpc.ServerStream) error {
			var raw wire.Raw
			if err := call.RecvMsg(&raw); err != nil {
				return err
			}
			in, tenantName, err := readProto(raw, from)
			if err != nil {
				return s.metrics.failed(err)
			}
			limit := s.stallTimeout
			if media == linesMedia { // a stalled watch holds nothing
				limit = 0
			}
			return s.handler.admin(tenant.With(call.Context(), tenantName), taskFor(t, in), func(ctx context.Context) error {
				var failed error
				return overGRPC(ctx, s, in, func(m Resp) error {
					if failed == nil {
						failed = onPeer(ctx, limit, func() error { return send(call, m) })
					}
					return failed
				})
			})
		},
	}
}

func send(call grpc.ServerStream, m proto.Message) error {
	if call.SendMsg(m) != nil {
		return errGone
	}
	return nil
}

// flow is an HTTP reply that is sent as it is written. Its status goes with the first write.
type flow struct {
	w       http.ResponseWriter
	media   string
	started bool
}

func (f *flow) Write(b []byte) (int, error) {
	if !f.started {
		f.started = true
		f.w.Header().Set("Content-Type", f.media)
	}
	// A stalled export holds a snapshot open. A stalled watch holds nothing, and may take its time.
	if f.media != linesMedia {
		startReply(f.w)
	}
	n, err := f.w.Write(b)
	if err != nil || http.NewResponseController(f.w).Flush() != nil {
		return n, errGone
	}
	return n, nil
}

// fail ends the reply so that it cannot pass for a whole one.
func (f *flow) fail(err error) {
	switch {
	case !f.started:
		writeError(f.w, err)
	case f.media == linesMedia:
		_ = json.MarshalEncode(jsontext.NewEncoder(f, encodingOptions), errorReply{wire.CodeOf(err), err.Error()}) // fails only if the client has gone
	default:
		panic(http.ErrAbortHandler)
	}
}

// export defines a call that replies with one list: {FIELD: [..]} in JSON, and in chunks in gRPC.
func export[In, Item any, Req, M, Resp proto.Message](
	name, summary, field string, from func(Req, *fields) In, open func(tao.Admin, context.Context, In) iter.Seq2[Item, error],
	to func(Item) M, wrap func([]M) Resp,
) *call {
	reply := reflect.StructOf([]reflect.StructField{{Name: "Items", Type: reflect.TypeFor[[]Item](), Tag: reflect.StructTag(`json:"` + field + `"`)}})
	return download(task{name: name, role: tenant.Read}, summary, jsonMedia, reply, from,
		func(ctx context.Context, _ *Server, in In, out *flow) error {
			return writeList(out, field, open(storeOf(ctx), ctx, in))
		},
		func(ctx context.Context, _ *Server, in In, send func(Resp) error) error {
			chunks := chunker[M]{send: func(items []M) error { return send(wrap(items)) }}
			for item, err := range open(storeOf(ctx), ctx, in) {
				if err == nil {
					err = chunks.add(to(item))
				}
				if err != nil {
					return err
				}
			}
			if len(chunks.rest) == 0 {
				return nil
			}
			return chunks.send(chunks.rest)
		})
}

// writeList closes the document only if items ends well.
func writeList[T any](w io.Writer, field string, items iter.Seq2[T, error]) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	e := jsontext.NewEncoder(buffer, encodingOptions)
	if err := cmp.Or(e.WriteToken(jsontext.BeginObject), e.WriteToken(jsontext.String(field)), e.WriteToken(jsontext.BeginArray)); err != nil {
		return err
	}
	for item, err := range items {
		if err == nil {
			err = json.MarshalEncode(e, item)
		}
		if err != nil {
			return err
		}
	}
	return cmp.Or(e.WriteToken(jsontext.EndArray), e.WriteToken(jsontext.EndObject), buffer.Flush())
}

// chunker sends items in groups of up to wire.Chunk bytes. The last group is left in rest.
type chunker[M proto.Message] struct {
	send func([]M) error
	rest []M
	size int
}

func (c *chunker[M]) add(m M) (err error) {
	size := proto.Size(m)
	if len(c.rest) > 0 && c.size+size > wire.Chunk {
		err = c.send(c.rest)
		c.rest, c.size = nil, 0
	}
	c.rest, c.size = append(c.rest, m), c.size+size
	return err
}
